// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/rewrite.h"

#include "common/policy/job/quantity.h"
#include "common/policy/request/count.h"
#include "common/policy/request/desc.h"
#include "common/policy/request/mail.h"
#include "common/policy/request/tres.h"
#include "job_submit/environment.h"
#include "job_submit/spread.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NODE_FIELDS (SFIT_BIT(SFIT_NODES) | SFIT_BIT(SFIT_MAX_NODES))
#define CPU_FIELDS (SFIT_BIT(SFIT_CPUS) | SFIT_BIT(SFIT_CPUS_PER_NODE))
#define TRES_FIELDS                                                                                \
	(SFIT_GPU_FAMILY | SFIT_BIT(SFIT_GPU_TYPE) | SFIT_BIT(SFIT_GRES) |                         \
	 SFIT_BIT(SFIT_CPUS_PER_GPU) | SFIT_BIT(SFIT_CPUS_PER_TASK))

// Each variable that is set is compared with all that the job has, and sfit sets up to about 20.
#define OWN_VARIABLES 20
#define COMPARISONS_MAX 200000
#define JOB_SIZES_BYTES_MAX 8192

struct edit {
	job_desc_msg_t *desc;
	const struct sfit_job *job;
	uint64_t changed;
	uint64_t spread; // see verdict.h
};

static bool changed(const struct edit *edit, enum sfit_field field)
{
	return edit->changed & SFIT_BIT(field);
}

static void replace(char **member, char *text)
{
	slurm_xfree((void **)member);
	*member = text;
}

// scrontab entries and federated jobs also arrive as component 0.
static bool is_component(const job_desc_msg_t *desc)
{
	return desc->het_job_offset != NO_VAL && !(desc->bitflags & CRON_JOB) &&
	       !desc->fed_siblings_viable;
}

// Sets a variable that sbatch exports for an option, or removes it for NULL.
static void export(const struct edit *edit, const char *name, const char *value)
{
	char suffixed[64];

	if (is_component(edit->desc)) {
		snprintf(suffixed, sizeof(suffixed), "%s_HET_GROUP_%" PRIu32, name,
			 edit->desc->het_job_offset);
		name = suffixed;
	}
	sfit_environment_set(edit->desc, name, value);
}

static void export_amount(const struct edit *edit, const char *name, enum sfit_field field)
{
	char digits[24];

	snprintf(digits, sizeof(digits), "%" PRId64, sfit_job_amount(edit->job, field, 0));
	export(edit, name, sfit_job_has(edit->job, field) ? digits : NULL);
}

static void write16(const struct edit *edit, enum sfit_field field, uint16_t *member)
{
	if (changed(edit, field))
		*member = (uint16_t)sfit_job_amount(edit->job, field, NO_VAL16);
}

static void write32(const struct edit *edit, enum sfit_field field, uint32_t *member)
{
	int64_t amount = sfit_job_amount(edit->job, field, NO_VAL);

	if (changed(edit, field))
		*member = amount == SFIT_UNLIMITED ? INFINITE : (uint32_t)amount;
}

static void write_bit(const struct edit *edit, enum sfit_field field, uint64_t bit)
{
	if (!changed(edit, field))
		return;
	edit->desc->bitflags &= ~bit;
	if (sfit_job_amount(edit->job, field, 0))
		edit->desc->bitflags |= bit;
}

static void write_plain_fields(const struct edit *edit)
{
	job_desc_msg_t *desc = edit->desc;

	write32(edit, SFIT_TIME, &desc->time_limit);
	if (changed(edit, SFIT_TIME) && !desc->time_limit)
		desc->time_limit = INFINITE;
	write32(edit, SFIT_TIME_MIN, &desc->time_min);
	write32(edit, SFIT_TMP, &desc->pn_min_tmp_disk);
	write16(edit, SFIT_REQUEUE, &desc->requeue);
	if (changed(edit, SFIT_HOLD))
		desc->priority = sfit_job_amount(edit->job, SFIT_HOLD, 0) ? 0 : NO_VAL;
	if (changed(edit, SFIT_MAIL_TYPE))
		desc->mail_type =
			sfit_job_has(edit->job, SFIT_MAIL_TYPE)
				? sfit_mail_type_bits(sfit_job_word(edit->job, SFIT_MAIL_TYPE))
				: 0;
	if (changed(edit, SFIT_NICE))
		desc->nice = (uint32_t)(NICE_OFFSET + sfit_job_amount(edit->job, SFIT_NICE, 0));
	if (edit->changed & SFIT_SHARING) {
		bool exclusive = sfit_job_amount(edit->job, SFIT_EXCLUSIVE, 0);

		if (sfit_job_amount(edit->job, SFIT_OVERSUBSCRIBE, 0))
			desc->shared = JOB_SHARED_OK;
		else
			desc->shared = exclusive ? JOB_SHARED_NONE : NO_VAL16;
		if (!exclusive)
			desc->core_spec = NO_VAL16;
	}
}

static void write_throttle(const struct edit *edit)
{
	char **indexes = &edit->desc->array_inx;

	if (!changed(edit, SFIT_ARRAY_THROTTLE) || !*indexes)
		return;
	char *throttled = NULL;
	const char *percent = strchrnul(*indexes, '%');

	// Slurm reads the first throttle, which may stand before further indexes, as in 1-9%2,20.
	slurm_xstrfmtcat(&throttled, "%.*s%%%" PRId64 "%s", (int)(percent - *indexes), *indexes,
			 sfit_job_amount(edit->job, SFIT_ARRAY_THROTTLE, 0),
			 strchrnul(percent, ','));
	replace(indexes, throttled);
}

// A new word may be the old text of another member, so all are copied before any is freed.
static void write_words(const struct edit *edit)
{
	char *copies[SFIT_WORD_MEMBER_COUNT] = {0};

	if (changed(edit, SFIT_JOB_NAME))
		sfit_environment_set(edit->desc, "SLURM_JOB_NAME",
				     sfit_job_word(edit->job, SFIT_JOB_NAME));
	for (size_t i = 0; i < SFIT_WORD_MEMBER_COUNT; i++)
		if (changed(edit, sfit_word_members[i].field))
			copies[i] =
				slurm_xstrdup(sfit_job_word(edit->job, sfit_word_members[i].field));
	for (size_t i = 0; i < SFIT_WORD_MEMBER_COUNT; i++)
		if (changed(edit, sfit_word_members[i].field))
			replace(sfit_desc_string(edit->desc, sfit_word_members[i].offset),
				copies[i]);
}

// The counts of a list such as "2,4,16" that are in the job's range, or NULL; for slurm_xfree().
static char *clip_job_sizes(char *sizes, const struct sfit_job *job)
{
	const unsigned long least = (unsigned long)sfit_asked(job, SFIT_NODES);
	const unsigned long most = (unsigned long)sfit_job_amount(job, SFIT_MAX_NODES, NO_VAL);
	sfit_auto_text clipped = {0};

	for (char *at = sizes; at; at = *at == ',' ? at + 1 : NULL) {
		unsigned long first = strtoul(at, &at, 10);
		unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;

		first = first < least ? least : first;
		last = last > most ? most : last;
		if (first <= last)
			sfit_text_printf(&clipped, "%s%lu-%lu", clipped.length ? "," : "", first,
					 last);
	}
	return slurm_xstrdup(clipped.data);
}

static bool has_job_size(char *sizes, const struct sfit_job *job)
{
	char *clipped = clip_job_sizes(sizes, job);
	bool has_any = clipped;

	replace(&clipped, NULL);
	return has_any;
}

static void write_nodes(const struct edit *edit)
{
	job_desc_msg_t *desc = edit->desc;
	char **sizes = SFIT_JOB_SIZES(desc);

	write32(edit, SFIT_NODES, &desc->min_nodes);
	write32(edit, SFIT_MAX_NODES, &desc->max_nodes);
	write_bit(edit, SFIT_USE_MIN_NODES, USE_MIN_NODES);
	// Slurm drops the whole list of "-N 2,4,16" if one count is outside the range.
	if (sizes && (edit->changed & NODE_FIELDS))
		replace(sizes, clip_job_sizes(*sizes, edit->job));
}

// What this release's sbatch would have made of a typed --ntasks-per-node.
static bool derive_tasks(struct sfit_job *job, uint64_t changed_fields)
{
	int64_t nodes = sfit_job_amount(job, SFIT_NODES, 1);
	int64_t tasks = nodes * sfit_job_amount(job, SFIT_NTASKS_PER_NODE, 0);

	if (!SFIT_SBATCH_DERIVES_TASKS || !(changed_fields & SFIT_BIT(SFIT_NTASKS_PER_NODE)) ||
	    sfit_job_has(job, SFIT_NTASKS) || sfit_job_has(job, SFIT_INTERACTIVE) ||
	    nodes != sfit_job_amount(job, SFIT_MAX_NODES, nodes) || !tasks || tasks > INT32_MAX)
		return false;
	sfit_job_set(job, SFIT_NTASKS, tasks);
	return true;
}

static void write_tasks(const struct edit *edit)
{
	static const struct {
		enum sfit_field field;
		const char *name;
	} variables[] = {
		{SFIT_NTASKS, "SLURM_NTASKS"},
		{SFIT_NTASKS, "SLURM_NPROCS"},
		{SFIT_NTASKS_PER_NODE, "SLURM_NTASKS_PER_NODE"},
		{SFIT_NTASKS_PER_SOCKET, "SLURM_NTASKS_PER_SOCKET"},
		{SFIT_NTASKS_PER_GPU, "SLURM_NTASKS_PER_GPU"},
		{SFIT_CPUS_PER_TASK, "SLURM_CPUS_PER_TASK"},
		{SFIT_CPUS_PER_GPU, "SLURM_CPUS_PER_GPU"},
		{SFIT_THREADS_PER_CORE, "SLURM_THREADS_PER_CORE"},
	};
	job_desc_msg_t *desc = edit->desc;

	write32(edit, SFIT_NTASKS, &desc->num_tasks);
	write16(edit, SFIT_NTASKS_PER_NODE, &desc->ntasks_per_node);
	write16(edit, SFIT_NTASKS_PER_SOCKET, &desc->ntasks_per_socket);
	write16(edit, SFIT_NTASKS_PER_GPU, &desc->ntasks_per_tres);
	write16(edit, SFIT_CPUS_PER_TASK, &desc->cpus_per_task);
	write16(edit, SFIT_THREADS_PER_CORE, &desc->threads_per_core);
	write16(edit, SFIT_SOCKETS_PER_NODE, &desc->sockets_per_node);
	write_bit(edit, SFIT_NTASKS, JOB_NTASKS_SET);
	write_bit(edit, SFIT_CPUS_PER_TASK, JOB_CPUS_SET);
	for (size_t i = 0; i < SFIT_COUNT(variables); i++)
		if (edit->changed & ~edit->spread & SFIT_BIT(variables[i].field))
			export_amount(edit, variables[i].name, variables[i].field);
}

// Keeps Slurm to a --ntasks-per-node that only spreads the job.
static void write_spread(const struct edit *edit)
{
	job_desc_msg_t *desc = edit->desc;

	if (edit->spread)
		sfit_mark_spread(desc, edit->job, edit->spread);
	if (!(edit->spread & SFIT_BIT(SFIT_NTASKS_PER_NODE)))
		return;
	// Slurm 22.05 would fill all the room with tasks, if they only follow from the GPUs.
	if (sfit_job_has(edit->job, SFIT_NTASKS) && sfit_asked(edit->job, SFIT_GPUS_PER_TASK)) {
		export_amount(edit, "SLURM_NTASKS", SFIT_NTASKS);
		export_amount(edit, "SLURM_NPROCS", SFIT_NTASKS);
	}
	// Before 24.05, planes can leave a node too few CPUs and GPUs. Steps still deal planes.
	if ((desc->task_dist & SLURM_DIST_STATE_BASE) == SLURM_DIST_PLANE)
		desc->task_dist =
			(desc->task_dist & ~SLURM_DIST_STATE_BASE) | SLURM_DIST_BLOCK_BLOCK;
}

static int64_t within(int64_t value, int64_t least, int64_t most)
{
	return sfit_smaller(sfit_larger(value, least), most);
}

// Slurm raises min_cpus and pn_min_cpus to fit the tasks, but not always, and never lowers them.
static void write_cpus(const struct edit *edit)
{
	const struct sfit_job *job = edit->job;
	job_desc_msg_t *desc = edit->desc;

	if (!(edit->changed & (SFIT_TASK_FAMILY | NODE_FIELDS | CPU_FIELDS)))
		return;
	desc->min_cpus = (uint32_t)within(sfit_job_implied_cpus(job),
					  sfit_job_amount(job, SFIT_CPUS, 0), NO_VAL - 1);
	if (desc->max_cpus < desc->min_cpus)
		desc->max_cpus = NO_VAL;
	desc->pn_min_cpus =
		(uint16_t)within(sfit_job_amount(job, SFIT_CPUS_PER_TASK, 1),
				 sfit_job_amount(job, SFIT_CPUS_PER_NODE, 1), NO_VAL16 - 1);
}

static void write_per_gpu(const struct edit *edit, enum sfit_field field, char **member)
{
	if (!changed(edit, field))
		return;
	replace(member, NULL);
	if (sfit_job_has(edit->job, field))
		slurm_xstrfmtcat(member, "%sgpu:%" PRId64, SFIT_GRES_PREFIX,
				 sfit_job_amount(edit->job, field, 0));
}

// slurmstepd exports SLURM_MEM_PER_NODE or SLURM_MEM_PER_CPU, but does not remove the other, and
// srun fails if two such variables are set.
static void write_memory(const struct edit *edit)
{
	const struct sfit_job *job = edit->job;

	if (!(edit->changed & SFIT_MEMORY_FAMILY))
		return;
	if (sfit_job_has(job, SFIT_MEM_PER_CPU))
		edit->desc->pn_min_memory =
			(uint64_t)sfit_job_amount(job, SFIT_MEM_PER_CPU, 0) | MEM_PER_CPU;
	else
		edit->desc->pn_min_memory =
			(uint64_t)sfit_job_amount(job, SFIT_MEM, (int64_t)NO_VAL64);
	write_per_gpu(edit, SFIT_MEM_PER_GPU, &edit->desc->mem_per_tres);
	export(edit, "SLURM_MEM_PER_NODE", NULL);
	export(edit, "SLURM_MEM_PER_CPU", NULL);
	export_amount(edit, "SLURM_MEM_PER_GPU", SFIT_MEM_PER_GPU);
}

// Rebuilds a TRES string without the items of one kind, and returns what must precede a new one.
static const char *drop_items(char **tres, enum sfit_tres_kind kind)
{
	struct sfit_tres_item item;
	char *kept = NULL;

	for (const char *at = *tres; sfit_tres_next(&at, &item);)
		if (item.kind != kind)
			slurm_xstrfmtcat(&kept, "%s%.*s", kept ? "," : "", (int)item.text.length,
					 item.text.start);
	replace(tres, kept);
	return kept ? "," : "";
}

static void write_gpus(const struct edit *edit, const struct sfit_gpu_spelling *spelling)
{
	char **tres = sfit_desc_string(edit->desc, spelling->offset);
	const char *type = sfit_job_word(edit->job, SFIT_GPU_TYPE);
	int64_t count = sfit_job_amount(edit->job, spelling->field, 0);
	char *value = NULL;

	// --gres=gpu:N exports nothing, and so leaves a step free to ask for none.
	bool exported = !sfit_tres_total(*tres, SFIT_TRES_GPU) ||
			sfit_environment_get(edit->desc, spelling->variable);
	const char *comma = drop_items(tres, SFIT_TRES_GPU);

	// Slurm 22.05 refuses a rounded total beside --gpus-per-task. The count for a node gives
	// it.
	if (edit->spread & SFIT_BIT(spelling->field) & SFIT_BIT(SFIT_GPUS) &&
	    sfit_asked(edit->job, SFIT_GPUS_PER_TASK))
		return;
	if (count) {
		slurm_xstrfmtcat(tres, "%s%sgpu%s%s%c%" PRId64, comma, SFIT_GRES_PREFIX,
				 type ? ":" : "", type ? type : "",
				 spelling->field == SFIT_GPUS_PER_TASK ? SFIT_PER_TASK_SEPARATOR
								       : ':',
				 count);
		slurm_xstrfmtcat(&value, "%s%s%" PRId64, type ? type : "", type ? ":" : "", count);
	}
	if (exported && !(edit->spread & SFIT_BIT(spelling->field)))
		export(edit, spelling->variable, value);
	replace(&value, NULL);
}

static void write_other_gres(const struct edit *edit)
{
	char **per_node = &edit->desc->tres_per_node;
	const char *at = sfit_job_word(edit->job, SFIT_GRES);

	for (size_t i = 0; i < SFIT_GPU_SPELLING_COUNT; i++)
		drop_items(sfit_desc_string(edit->desc, sfit_gpu_spellings[i].offset),
			   SFIT_TRES_GRES);
	for (int length; at && *(at += strspn(at, ",")); at += length) {
		length = (int)strcspn(at, ",");
		slurm_xstrfmtcat(per_node, "%s%s%.*s", *per_node ? "," : "", SFIT_GRES_PREFIX,
				 length, at);
	}
}

// srun fails if SLURM_TRES_PER_TASK disagrees with SLURM_CPUS_PER_TASK.
static void repeat_cpus_per_task(const struct edit *edit)
{
	char **tres = &edit->desc->tres_per_task;
	int64_t cpus = sfit_job_amount(edit->job, SFIT_CPUS_PER_TASK, 0);
	const char *comma = drop_items(tres, SFIT_TRES_CPU);

	if (cpus)
		slurm_xstrfmtcat(tres, "%scpu%c%" PRId64, comma, SFIT_PER_TASK_SEPARATOR, cpus);
	export(edit, "SLURM_TRES_PER_TASK", *tres);
}

// In 23.02 only --tres-per-task sets SLURM_TRES_PER_TASK, which may name CPUs too.
static void refresh_tres_per_task(const struct edit *edit)
{
	if (sfit_tres_largest(edit->desc->tres_per_task, SFIT_TRES_CPU))
		repeat_cpus_per_task(edit);
	else
		export(edit, "SLURM_TRES_PER_TASK", edit->desc->tres_per_task);
}

static void write_tres(const struct edit *edit)
{
	bool retyped = changed(edit, SFIT_GPU_TYPE);

	for (size_t i = 0; i < SFIT_GPU_SPELLING_COUNT; i++) {
		enum sfit_field field = sfit_gpu_spellings[i].field;

		if (changed(edit, field) || (retyped && sfit_job_has(edit->job, field)))
			write_gpus(edit, &sfit_gpu_spellings[i]);
	}
	if (changed(edit, SFIT_GRES))
		write_other_gres(edit);
	write_per_gpu(edit, SFIT_CPUS_PER_GPU, &edit->desc->cpus_per_tres);
	if (!retyped && !changed(edit, SFIT_CPUS_PER_TASK) && !changed(edit, SFIT_GPUS_PER_TASK))
		return;
	if (SFIT_CPUS_IN_TRES_PER_TASK)
		repeat_cpus_per_task(edit);
	else if (sfit_environment_get(edit->desc, "SLURM_TRES_PER_TASK"))
		refresh_tres_per_task(edit);
}

bool sfit_can_rewrite(const job_desc_msg_t *desc, const struct sfit_verdict *verdict,
		      struct sfit_text *why)
{
	char **sizes = SFIT_JOB_SIZES((job_desc_msg_t *)desc);
	uint64_t variables = OWN_VARIABLES;

	for (const struct sfit_variable *variable = verdict->env; variable;
	     variable = variable->next)
		variables++;
	// The policy's own variables never count against a job with a usual environment.
	uint64_t most = (uint64_t)sfit_larger(COMPARISONS_MAX / variables, 2000);

	if (desc->env_size > most)
		return sfit_fail(why,
				 "the job has more than %" PRIu64
				 " environment variables; use --export to pass fewer",
				 most);
	if (verdict->changed & NODE_FIELDS && sizes && *sizes &&
	    strnlen(*sizes, JOB_SIZES_BYTES_MAX) == JOB_SIZES_BYTES_MAX)
		return sfit_fail(why, "--nodes lists too many counts; give a range");
	if (verdict->spread & NODE_FIELDS && sizes && *sizes &&
	    !has_job_size(*sizes, &verdict->job))
		return sfit_fail(why,
				 "the job must be spread evenly to keep within the limits on a "
				 "node; give --nodes one count");
	if (verdict->changed & SFIT_BIT(SFIT_ARRAY_THROTTLE) && desc->array_inx &&
	    strnlen(desc->array_inx, SFIT_COUNTED_BYTES_MAX) == SFIT_COUNTED_BYTES_MAX)
		return sfit_fail(why, "--array is too long to be given a throttle; use ranges");
	return true;
}

void sfit_rewrite(job_desc_msg_t *desc, const struct sfit_verdict *verdict)
{
	struct sfit_job job = verdict->job;
	struct edit edit = {desc, &job, verdict->changed, verdict->spread};

	if (derive_tasks(&job, edit.changed))
		edit.changed |= SFIT_BIT(SFIT_NTASKS);
	for (const struct sfit_variable *variable = verdict->env; variable;
	     variable = variable->next)
		if (!sfit_environment_get(desc, variable->name))
			sfit_environment_set(desc, variable->name, variable->value);
	write_plain_fields(&edit);
	write_throttle(&edit);
	write_nodes(&edit);
	write_tasks(&edit);
	write_spread(&edit);
	write_cpus(&edit);
	write_memory(&edit);
	if (edit.changed & TRES_FIELDS)
		write_tres(&edit);
	// The job's list of licenses has those of its tasks too, which must not count twice.
	if (changed(&edit, SFIT_LICENSES) &&
	    sfit_tres_total(desc->tres_per_task, SFIT_TRES_LICENSE))
		drop_items(&desc->tres_per_task, SFIT_TRES_LICENSE);
	if (edit.changed & SFIT_WORD_FIELDS)
		write_words(&edit);
}
