// SPDX-License-Identifier: GPL-2.0-or-later
// The nodes that a job could land on, from the policy's `hardware` or from the cluster.
#include "common/policy/job/hosts.h"
#include "common/policy/engine/pass.h"

#define NAMED_NODES_MAX 64

const struct sfit_hardware *sfit_hardware_of(const struct sfit_pass *pass)
{
	if (pass->terms.hardware_block)
		return &pass->terms.hardware_block->hardware;
	if (pass->nodes_left.count)
		return &pass->nodes_left;
	return pass->live && pass->live->hardware.count ? &pass->live->hardware : NULL;
}

bool sfit_has_choice_of_shapes(const struct sfit_pass *pass)
{
	return !pass->terms.hardware_block && pass->live && pass->live->hardware.count > 1;
}

static bool excludes(const struct sfit_pass *pass, const char *list, const struct sfit_shape *shape)
{
	if (!shape->hosts || !sfit_spend_on_text(pass->effort, list, 1))
		return false;
	const char *at = strstr(list, shape->hosts);

	return at && (at == list || at[-1] == ',') && strchr(",", at[strlen(shape->hosts)]);
}

void sfit_heed_exclusion(struct sfit_pass *pass)
{
	// A later rule's `none` may take back what a block has added.
	const bool is_final = !(pass->decision->policy->lifted_fields & SFIT_BIT(SFIT_EXCLUDE));
	const char *list = sfit_job_word(is_final ? &pass->job : pass->asked, SFIT_EXCLUDE);
	enum { LONGEST = 16384 };

	if (!list || pass->nodes_left.count || !sfit_has_choice_of_shapes(pass) ||
	    strnlen(list, LONGEST) == LONGEST)
		return;
	const struct sfit_hardware *all = &pass->live->hardware;
	struct sfit_hardware left = {0};

	for (size_t i = 0; i < all->count; i++)
		if (!excludes(pass, list, &all->shapes[i]))
			SFIT_APPEND(pass->pool, left.shapes, left.count, all->shapes[i]);
	if (left.count < all->count)
		pass->nodes_left = left;
}

bool sfit_owner_is_exclusive(const struct sfit_pass *pass)
{
	return sfit_asked(&pass->job, SFIT_EXCLUSIVE) &&
	       !sfit_asked(&pass->terms.sets.job, SFIT_EXCLUSIVE) &&
	       !sfit_asked(&pass->terms.defaults.job, SFIT_EXCLUSIVE);
}

bool sfit_takes_whole_nodes(const struct sfit_pass *pass)
{
	return sfit_asked(&pass->job, SFIT_EXCLUSIVE) || pass->slurm.unit == SFIT_UNIT_NODE;
}

bool sfit_knows_slurm(const struct sfit_pass *pass)
{
	return pass->live || pass->terms.hardware_block;
}

bool sfit_has_open_gpus(const struct sfit_pass *pass)
{
	if (sfit_takes_whole_nodes(pass) && sfit_hardware_of(pass))
		return false;
	return sfit_owner_is_exclusive(pass) || sfit_has_open_sockets(&pass->job);
}

struct named {
	const struct sfit_cluster *cluster;
	const struct sfit_live_node *nodes[NAMED_NODES_MAX];
	size_t count, visits;
};

static bool add_named(const char *host, size_t length __attribute__((unused)), void *context)
{
	struct named *named = context;
	const struct sfit_live_node *node = sfit_cluster_node(named->cluster, host);

	if (!node || ++named->visits > NAMED_NODES_MAX)
		return false;
	for (size_t i = 0; i < named->count; i++)
		if (named->nodes[i] == node)
			return true;
	named->nodes[named->count++] = node;
	return true;
}

// Finds the shapes of --nodelist. Returns 0 if the job may get other nodes, or a node is unknown.
static size_t find_named_shapes(const struct sfit_pass *pass, const struct sfit_shape **shapes)
{
	const char *list = sfit_job_word(&pass->job, SFIT_NODELIST);
	struct named named = {.cluster = pass->decision->request->cluster};

	if (!list || pass->terms.hardware_block || strnlen(list, 1024) == 1024)
		return 0;
	bool is_known = sfit_each_host(list, add_named, &named);

	sfit_spend(pass->decision, 300 * (int64_t)named.visits);
	if (!is_known || (int64_t)named.count < sfit_node_counts(&pass->job).high)
		return 0;
	for (size_t i = 0; i < named.count; i++)
		shapes[i] = named.nodes[i]->shape;
	return named.count;
}

static bool suits(const struct sfit_shape *shape, const struct sfit_job *job, bool any_size)
{
	const char *preferred = sfit_job_word(job, SFIT_PREFER);

	// Slurm tries --prefer in place of --constraint, and not on top of it.
	if (!sfit_shape_may_meet(shape, sfit_job_word(job, SFIT_CONSTRAINT)) &&
	    !(preferred && sfit_shape_may_meet(shape, preferred)))
		return false;
	if (any_size)
		return !sfit_wants_gpus(job) ||
		       sfit_shape_gpus(shape, sfit_job_word(job, SFIT_GPU_TYPE));
	return sfit_shape_serves(shape, job);
}

static int64_t features_effort(const struct sfit_job *job, enum sfit_field field)
{
	const char *features = sfit_job_word(job, field);
	int64_t effort = features ? 100 : 0;

	for (size_t i = 0; features && features[i] && i < SFIT_FEATURES_BYTES_MAX; i++)
		effort += features[i] == '&' || features[i] == ',' || features[i] == '|' ? 100 : 4;
	return effort;
}

size_t sfit_find_shapes(const struct sfit_pass *pass, bool any_size,
			const struct sfit_shape *shapes[SFIT_SHAPES_MAX])
{
	const struct sfit_hardware *hardware = sfit_hardware_of(pass);
	size_t count = 0;

	if (hardware && hardware->count > 1) {
		count = find_named_shapes(pass, shapes);
		if (count)
			return count;
		sfit_spend(pass->decision,
			   sfit_fit_effort(hardware, &pass->job) +
				   (int64_t)hardware->count *
					   (features_effort(&pass->job, SFIT_CONSTRAINT) +
					    features_effort(&pass->job, SFIT_PREFER)));
		for (size_t i = 0; i < hardware->count; i++)
			if (suits(&hardware->shapes[i], &pass->job, any_size))
				shapes[count++] = &hardware->shapes[i];
	}
	if (count || !hardware)
		return count;
	// The job seems to fit no node. If Slurm runs it anyway, it could be on any shape.
	for (; count < hardware->count; count++)
		shapes[count] = &hardware->shapes[count];
	return count;
}

// `hardware` may leave out threads, and has no sockets. Take those from the cluster.
static void add_grouping(const struct sfit_live_partition *live, struct sfit_node_kind *kind)
{
	int64_t threads = 0, threads_of_any = 0;

	for (size_t i = 0; i < live->hardware.count; i++) {
		const struct sfit_shape *shape = &live->hardware.shapes[i];

		threads_of_any = sfit_larger(threads_of_any, shape->threads);
		if (shape->cpus == kind->cpus) {
			threads = sfit_larger(threads, shape->threads);
			kind->sockets = shape->sockets;
		}
	}
	if (!kind->threads)
		kind->threads = threads ? threads : threads_of_any;
}

// Leaves out the sizes that do not affect the job, so that most shapes give the same kind.
static struct sfit_node_kind kind_of(const struct sfit_pass *pass, const struct sfit_shape *shape)
{
	const struct sfit_job *job = &pass->job;
	struct sfit_node_kind kind = {.slurm = &pass->slurm,
				      .cpus = shape->cpus,
				      .threads = shape->threads,
				      .sockets = shape->sockets,
				      .is_whole = sfit_takes_whole_nodes(pass)};
	int64_t by_default;

	if (pass->terms.hardware_block && pass->live)
		add_grouping(pass->live, &kind);
	if (kind.slurm->unit == SFIT_UNIT_CPU)
		kind.threads = 1;
	if (kind.is_whole)
		kind.gpus = shape->gpus;
	else if (kind.slurm->unit != SFIT_UNIT_SOCKET)
		kind.cpus = kind.sockets = 0;
	if (sfit_wants_all_memory(job) ||
	    (sfit_default_memory(kind.slurm, job, &by_default) != SFIT_NO_FIELD && !by_default))
		kind.mem = shape->mem;
	return kind;
}

static bool are_alike(const struct sfit_node_kind *a, const struct sfit_node_kind *b)
{
	return a->cpus == b->cpus && a->gpus == b->gpus && a->mem == b->mem &&
	       a->threads == b->threads && a->sockets == b->sockets;
}

// When the array is full, its last entry takes the most of each resource among the further kinds.
static void add_kind(struct sfit_node_kinds *found, const struct sfit_node_kind *kind)
{
	struct sfit_node_kind *last = &found->kinds[SFIT_NODE_KINDS_MAX - 1];

	for (size_t i = 0; i < found->count; i++)
		if (are_alike(&found->kinds[i], kind))
			return;
	if (found->count < SFIT_NODE_KINDS_MAX) {
		found->kinds[found->count++] = *kind;
		return;
	}
	last->cpus = sfit_larger(last->cpus, kind->cpus);
	last->gpus = sfit_larger(last->gpus, kind->gpus);
	last->mem = sfit_larger(last->mem, kind->mem);
	last->threads = sfit_larger(last->threads, kind->threads);
}

void sfit_find_node_kinds(const struct sfit_pass *pass, bool any_size,
			  struct sfit_node_kinds *found)
{
	const struct sfit_shape *shapes[SFIT_SHAPES_MAX];
	size_t count = sfit_find_shapes(pass, any_size, shapes);
	const struct sfit_live_partition *live = pass->terms.hardware_block ? NULL : pass->live;
	struct sfit_resources most = {0};

	found->count = 0;
	for (size_t i = 0; i < count; i++) {
		struct sfit_node_kind kind = kind_of(pass, shapes[i]);

		add_kind(found, &kind);
		most.cpus = sfit_larger(most.cpus, shapes[i]->cpus);
		most.gpus = sfit_larger(most.gpus, shapes[i]->gpus);
		most.mem = sfit_larger(most.mem, shapes[i]->mem);
	}
	if (!count)
		add_kind(found, &(struct sfit_node_kind){.slurm = &pass->slurm});
	if (live && live->has_unknown_nodes)
		return;
	for (size_t i = 0; i < found->count; i++) {
		found->kinds[i].most_cpus = most.cpus;
		found->kinds[i].most_gpus = most.gpus;
		found->kinds[i].most_mem = live && live->shares_memory ? 0 : most.mem;
	}
}
