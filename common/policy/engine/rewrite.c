// SPDX-License-Identifier: GPL-2.0-or-later
// Makes the amounts and flags of a job from the request and the settings gathered so far.
#include "common/policy/engine/pass.h"

#include <string.h>

#define PER_GPU (SFIT_BIT(SFIT_CPUS_PER_GPU) | SFIT_BIT(SFIT_MEM_PER_GPU))

static void change(struct sfit_pass *pass, enum sfit_field field, int64_t amount,
		   const struct sfit_setting *by)
{
	sfit_job_set(&pass->job, field, amount);
	pass->changed_by[field] = by;
}

static void lower(struct sfit_pass *pass, enum sfit_field field, int64_t amount,
		  const struct sfit_setting *by)
{
	if (sfit_job_has(&pass->job, field) && pass->job.value[field].amount > amount)
		change(pass, field, amount, by);
}

static void take(struct sfit_pass *pass, const struct sfit_values *values, uint64_t fields)
{
	while (fields) {
		enum sfit_field field = sfit_next_field(&fields);
		int64_t amount = values->job.value[field].amount;

		for (uint64_t rivals = pass->job.has & sfit_rival_spellings(field); rivals;) {
			enum sfit_field rival = sfit_next_field(&rivals);

			sfit_job_unset(&pass->job, rival);
			pass->changed_by[rival] = values->by[field];
		}
		if (amount && SFIT_BIT(field) & SFIT_SHARING) {
			lower(pass, SFIT_EXCLUSIVE, 0, values->by[field]);
			lower(pass, SFIT_OVERSUBSCRIBE, 0, values->by[field]);
		}
		if (!(SFIT_BIT(field) & (SFIT_SHARING | SFIT_BIT(SFIT_HOLD))) || amount ||
		    sfit_job_has(&pass->job, field))
			change(pass, field, amount, values->by[field]);
		if (field == SFIT_NODES)
			change(pass, SFIT_MAX_NODES, amount, values->by[field]);
	}
}

// Giving one of a family turns off that family's defaults.
static uint64_t wanted_defaults(const struct sfit_pass *pass)
{
	static const uint64_t families[] = {SFIT_MEMORY_FAMILY, SFIT_TASK_FAMILY, SFIT_NODE_RANGE};
	uint64_t has = pass->asked->has, taken = has | pass->terms.sets.job.has;

	for (size_t i = 0; i < SFIT_COUNT(families); i++)
		if (has & families[i])
			taken |= families[i];
	if (has & (SFIT_GPU_FAMILY | SFIT_BIT(SFIT_NTASKS_PER_GPU)))
		taken |= SFIT_GPU_FAMILY;
	for (uint64_t set = pass->terms.sets.job.has & ~PER_GPU; set;)
		taken |= sfit_rival_spellings(sfit_next_field(&set));
	if (!(has & SFIT_BIT(SFIT_ARRAY_SIZE)))
		taken |= SFIT_BIT(SFIT_ARRAY_THROTTLE);
	return pass->terms.defaults.job.has & ~taken & ~SFIT_WORD_FIELDS;
}

static void take_defaults_and_sets(struct sfit_pass *pass)
{
	uint64_t defaults = wanted_defaults(pass),
		 sets = pass->terms.sets.job.has & ~SFIT_WORD_FIELDS;

	if (!sfit_job_has(pass->asked, SFIT_ARRAY_SIZE))
		sets &= ~SFIT_BIT(SFIT_ARRAY_THROTTLE);
	take(pass, &pass->terms.defaults, defaults & ~PER_GPU);
	take(pass, &pass->terms.sets, sets & ~PER_GPU);
	if (((defaults | sets) & PER_GPU) && sfit_wants_gpus(&pass->job)) {
		take(pass, &pass->terms.defaults, defaults & PER_GPU);
		take(pass, &pass->terms.sets, sets & PER_GPU);
	}
	pass->defaulted = defaults & pass->job.has;
}

// Slurm needs a task on every node, and a GPU too with --gpus. If the total is a default, raise it
// to the user's node count. If the policy changed either, lower the node count to the total.
static void reconcile_nodes(struct sfit_pass *pass, enum sfit_field total)
{
	int64_t amount = sfit_job_amount(&pass->job, total, 0);
	int64_t nodes = sfit_job_amount(&pass->job, SFIT_NODES, 1);
	const struct sfit_setting *by = pass->changed_by[total];

	if (!amount)
		return;
	if (pass->defaulted & SFIT_BIT(total) && !(pass->defaulted & SFIT_BIT(SFIT_NODES))) {
		change(pass, total, sfit_larger(amount, nodes), by);
		return;
	}
	if (!by && pass->defaulted & SFIT_BIT(SFIT_NODES))
		by = pass->changed_by[SFIT_NODES];
	if (by) {
		lower(pass, SFIT_NODES, amount, by);
		lower(pass, SFIT_MAX_NODES, amount, by);
	}
}

// Slurm gives a job all nodes of its --nodelist, so a lower count would only hide them from limits.
static void keep_named_nodes(struct sfit_pass *pass)
{
	int64_t named = sfit_asked(pass->asked, SFIT_NODES);

	if (!sfit_job_has(pass->asked, SFIT_NODELIST) || !sfit_job_has(&pass->job, SFIT_NODELIST))
		return;
	for (uint64_t ends = pass->job.has & SFIT_NODE_RANGE; ends;) {
		union sfit_value *end = &pass->job.value[sfit_next_field(&ends)];

		end->amount = sfit_larger(end->amount, named);
	}
}

static void fill_in_time(struct sfit_pass *pass)
{
	const struct sfit_setting *ceiling = sfit_ceiling(&pass->terms, SFIT_TIME);
	int64_t shortest = sfit_asked(&pass->job, SFIT_TIME_MIN);

	if (pass->defaulted & SFIT_BIT(SFIT_TIME) && pass->job.value[SFIT_TIME].amount < shortest)
		sfit_job_set(&pass->job, SFIT_TIME, shortest);
	if (ceiling && !sfit_job_has(&pass->job, SFIT_TIME)) {
		change(pass, SFIT_TIME, ceiling->amount, ceiling);
		pass->defaulted |= SFIT_BIT(SFIT_TIME);
	}
}

static void fill_in_throttle(struct sfit_pass *pass)
{
	const struct sfit_setting *ceiling = sfit_ceiling(&pass->terms, SFIT_ARRAY_THROTTLE);

	if (ceiling && !sfit_job_has(&pass->job, SFIT_ARRAY_THROTTLE) &&
	    sfit_asked(&pass->job, SFIT_ARRAY_SIZE) > ceiling->amount)
		change(pass, SFIT_ARRAY_THROTTLE, ceiling->amount, ceiling);
}

// Puts Slurm's own defaults into the job, so that a limit can lower them too. Returns their fields.
static uint64_t assume_slurm_defaults(struct sfit_pass *pass)
{
	const struct sfit_slurm_settings *slurm = &pass->slurm;
	const uint64_t cpus =
		SFIT_BIT(SFIT_CPUS) | SFIT_BIT(SFIT_CPUS_PER_NODE) | SFIT_BIT(SFIT_CPUS_PER_GPU);
	uint64_t limited = sfit_ceiling_fields(&pass->terms);
	struct sfit_job *job = &pass->job;
	uint64_t had = job->has;
	enum sfit_field memory;
	int64_t amount;

	if (limited & cpus && (amount = sfit_default_cpus_per_gpu(slurm, job)))
		sfit_job_set(job, SFIT_CPUS_PER_GPU, amount);
	if (limited & SFIT_MEMORY_FAMILY &&
	    (memory = sfit_default_memory(slurm, job, &amount)) != SFIT_NO_FIELD)
		sfit_job_set(job, memory, amount);
	if (limited & SFIT_HOURS_FIELDS && !sfit_job_has(job, SFIT_TIME))
		sfit_job_set(job, SFIT_TIME,
			     slurm->default_time ? slurm->default_time : SFIT_UNLIMITED);
	pass->defaulted |= job->has & ~had;
	return job->has & ~had;
}

// Removes those of Slurm's defaults that no limit lowered: Slurm fills them in itself.
static void drop_slurm_defaults(struct sfit_pass *pass, uint64_t assumed)
{
	while (assumed) {
		enum sfit_field field = sfit_next_field(&assumed);

		if (pass->changed_by[field]) {
			pass->lowered_from_slurm |= SFIT_BIT(field);
		} else {
			sfit_job_unset(&pass->job, field);
			pass->defaulted &= ~SFIT_BIT(field);
		}
	}
}

static bool is_within_on(const struct sfit_job *job, int64_t nodes,
			 const struct sfit_node_kind *kind, enum sfit_field field, int64_t limit)
{
	struct sfit_layout layout;

	sfit_lay_out_most(job, nodes, kind, &layout);
	struct sfit_ratio value = sfit_quantity(job, &layout, field);

	return !value.per || sfit_compare(value, limit) <= 0;
}

static int64_t most_nodes_allowed(const struct sfit_pass *pass, enum sfit_field field)
{
	const struct sfit_setting *most_nodes = sfit_ceiling(&pass->terms, SFIT_NODES);
	const struct sfit_hardware *hardware = sfit_hardware_of(pass);
	int64_t most = SFIT_UNLIMITED;

	if (most_nodes && field != SFIT_NODES)
		most = most_nodes->amount;
	if (hardware && (pass->terms.hardware_block || !sfit_may_fit_more(pass->live)))
		most = sfit_smaller(most, sfit_hardware_extent(hardware, NULL).count);
	return most;
}

// Whether, on each kind of node, the quantity is within the limit at one end of the node range.
static bool can_be_within(const struct sfit_pass *pass, const struct sfit_job *job,
			  const struct sfit_node_kinds *found, enum sfit_field field, int64_t limit)
{
	struct sfit_node_counts range = sfit_node_counts(job);

	if (range.low < range.high)
		range.high = sfit_smaller(range.high, most_nodes_allowed(pass, field));
	for (size_t i = 0; i < found->count && sfit_spend(pass->decision, 200); i++)
		if (!is_within_on(job, range.low, &found->kinds[i], field, limit) &&
		    !(range.high > range.low &&
		      is_within_on(job, range.high, &found->kinds[i], field, limit)))
			return false;
	return true;
}

int64_t sfit_highest_input(const struct sfit_pass *pass, enum sfit_field input,
			   enum sfit_field field, int64_t limit)
{
	struct sfit_job job = pass->job;
	int64_t within = 0, most = job.value[input].amount;
	struct sfit_node_kinds found;

	if (most == SFIT_UNLIMITED || (!most && (SFIT_BIT(input) & SFIT_MEMORY_FAMILY)))
		most = sfit_fields[input].largest;
	// A smaller job may land on smaller nodes.
	sfit_find_node_kinds(pass, true, &found);
	while (within < most) {
		int64_t guess = most - (most - within) / 2;

		job.value[input].amount = guess;
		if (can_be_within(pass, &job, &found, field, limit))
			within = guess;
		else
			most = guess - 1;
	}
	return within;
}

// Lowers the options that make up a quantity, one by one. Restores them if that is not enough.
static void lower_inputs(struct sfit_pass *pass, const struct sfit_setting *limit, uint64_t inputs)
{
	struct sfit_node_kinds found;

	if (!inputs)
		return;
	sfit_find_node_kinds(pass, false, &found);
	if (can_be_within(pass, &pass->job, &found, limit->field, limit->amount))
		return;
	struct sfit_job before = pass->job;

	for (uint64_t left = inputs; left;) {
		enum sfit_field input = sfit_next_input(&left, limit->field);
		int64_t highest = sfit_highest_input(pass, input, limit->field, limit->amount);

		sfit_job_set(&pass->job, input, sfit_larger(highest, 1));
		if (!highest)
			continue;
		for (uint64_t lowered = sfit_job_difference(&before, &pass->job); lowered;)
			pass->changed_by[sfit_next_field(&lowered)] = limit;
		return;
	}
	pass->job = before;
}

// With several GPU types, sfit cannot choose which count to change.
static bool has_mixed_gpus(const struct sfit_pass *pass)
{
	const char *types = sfit_job_word(pass->asked, SFIT_GPU_TYPE);

	return types && strchr(types, ',');
}

// The fields that this kind of limit may lower.
static uint64_t lowerable(const struct sfit_pass *pass, enum sfit_setting_kind kind)
{
	uint64_t fields = kind == SFIT_CLAMP ? pass->job.has : pass->defaulted & pass->job.has;

	return has_mixed_gpus(pass) ? fields & ~SFIT_GPU_FAMILY : fields;
}

static void lower_own_fields(struct sfit_pass *pass, enum sfit_setting_kind kind)
{
	for (uint64_t fields = pass->terms.bounded[kind] & lowerable(pass, kind); fields;) {
		const struct sfit_setting *limit =
			pass->terms.bound[kind][sfit_next_field(&fields)];

		lower(pass, limit->field, limit->amount, limit);
		if (limit->field == SFIT_NODES)
			lower(pass, SFIT_MAX_NODES, limit->amount, limit);
	}
}

// CPUs can depend on tasks and GPUs, and memory on all three, so lower them in that order.
static void lower_other_spellings(struct sfit_pass *pass, enum sfit_setting_kind kind)
{
	const uint64_t tasks = SFIT_BIT(SFIT_NTASKS) | SFIT_BIT(SFIT_NTASKS_PER_NODE);
	uint64_t inputs = lowerable(pass, kind),
		 left = pass->terms.bounded[kind] & ~SFIT_PLAIN_AMOUNTS;

	while (left) {
		uint64_t first =
			left & (tasks | SFIT_GPU_FAMILY) ? left & (tasks | SFIT_GPU_FAMILY) : left;
		enum sfit_field field = sfit_next_field(&first);
		uint64_t own = sfit_inputs_of(field) & inputs;

		left &= ~SFIT_BIT(field);
		// Slurm may round up even the option that the limit names.
		if (own != SFIT_BIT(field) || sfit_wants_all_memory(&pass->job) ||
		    (sfit_hardware_of(pass) && field != SFIT_NODES))
			lower_inputs(pass, pass->terms.bound[kind][field], own);
	}
}

// Adds --gpus-per-node, so that more sockets cannot bring more GPUs, and their CPUs and memory.
static void pin_socket_gpus(struct sfit_pass *pass)
{
	const uint64_t totals = SFIT_GPU_FAMILY | SFIT_BIT(SFIT_CPUS) | SFIT_HOURS_FIELDS;
	uint64_t limited = sfit_ceiling_fields(&pass->terms) & (totals | SFIT_NODE_AMOUNTS);
	struct sfit_job *job = &pass->job;

	if (!limited || !sfit_has_open_sockets(job) ||
	    !(lowerable(pass, SFIT_CLAMP) & SFIT_GPU_FAMILY))
		return;
	const struct sfit_setting *limit = sfit_ceiling(&pass->terms, sfit_next_field(&limited));
	int64_t gpus = job->value[SFIT_GPUS_PER_SOCKET].amount *
		       sfit_job_amount(job, SFIT_SOCKETS_PER_NODE, 1);

	if (gpus <= sfit_fields[SFIT_GPUS_PER_NODE].largest &&
	    sfit_asked(job, SFIT_GPUS) % gpus == 0)
		change(pass, SFIT_GPUS_PER_NODE, gpus, limit);
}

static void pin(struct sfit_pass *pass, enum sfit_field field, int64_t amount)
{
	if (sfit_asked(&pass->job, field) == amount || amount > sfit_fields[field].largest)
		return;
	change(pass, field, amount, pass->premises.spread_by);
	pass->spread |= SFIT_BIT(field);
}

// Gives each node that many GPUs, and returns whether it did. --ntasks-per-gpu would turn further
// GPUs into further tasks, and so would --gpus-per-task without --ntasks.
static bool pin_gpus(struct sfit_pass *pass, const struct sfit_layout *even)
{
	const struct sfit_job *job = &pass->job;
	const int64_t in_all = sfit_times(even->node.gpus, even->nodes);
	const bool adds_tasks =
		sfit_asked(job, SFIT_NTASKS_PER_GPU) ||
		(sfit_asked(job, SFIT_GPUS_PER_TASK) && !sfit_asked(job, SFIT_NTASKS));

	if (even->job.gpus <= even->nodes || sfit_gpus_on_each_node(job) || has_mixed_gpus(pass) ||
	    (in_all > even->job.gpus && (!pass->premises.rounds_gpus || adds_tasks)))
		return false;
	pin(pass, SFIT_GPUS_PER_NODE, even->node.gpus);
	if (sfit_asked(job, SFIT_GPUS))
		pin(pass, SFIT_GPUS, in_all);
	return true;
}

// Slurm has no upper bound for a node, only an exact amount. So every node gets the CPUs for the
// same number of tasks, rounded up, and the same number of GPUs.
static void spread_evenly(struct sfit_pass *pass)
{
	const struct sfit_job *job = &pass->job;
	const int64_t nodes = pass->premises.even_nodes;
	const int64_t gpus_per_task = sfit_asked(job, SFIT_GPUS_PER_TASK);
	const struct sfit_node_counts range = sfit_node_counts(job);
	const struct sfit_own_distribution own = sfit_distribution_of(job);
	// A job whose list places its tasks would never start with room for more.
	bool pins_tasks = !own.allocates_as_listed;
	struct sfit_layout even;

	if (nodes < range.low || nodes > (own.listed ? range.low : range.high))
		return;
	sfit_lay_out(job, nodes, &even);
	const bool has_spare_room = sfit_times(even.node.tasks, nodes) > even.job.tasks;

	pin(pass, SFIT_NODES, nodes);
	pin(pass, SFIT_MAX_NODES, nodes);
	// With spare room but no count of GPUs for a node, Slurm 26.05 may never start the job.
	if (!gpus_per_task)
		pin_gpus(pass, &even);
	else if (pins_tasks && has_spare_room)
		pins_tasks = pin_gpus(pass, &even);
	if (sfit_asked(job, SFIT_NTASKS_PER_GPU))
		pins_tasks &=
			!has_spare_room && (sfit_gpus_on_each_node(job) || even.job.gpus == nodes);
	if (pins_tasks && even.job.tasks > nodes)
		pin(pass, SFIT_NTASKS_PER_NODE, even.node.tasks);
	if (sfit_asked(job, SFIT_CPUS))
		pin(pass, SFIT_CPUS_PER_NODE, even.node.cpus);
}

static void choose_gpu_type(struct sfit_pass *pass)
{
	const char *asked = sfit_job_word(pass->asked, SFIT_GPU_TYPE);
	const struct sfit_setting *recount = NULL;

	if (!sfit_job_has(&pass->terms.sets.job, SFIT_GPU_TYPE) &&
	    !sfit_job_has(&pass->terms.defaults.job, SFIT_GPU_TYPE))
		sfit_job_set_word(&pass->job, SFIT_GPU_TYPE, asked);
	else
		sfit_refresh_word(pass, SFIT_GPU_TYPE);
	if (!sfit_job_has(&pass->job, SFIT_GPU_TYPE))
		return;
	for (uint64_t spellings = SFIT_GPU_FAMILY; spellings && !recount;)
		recount = pass->changed_by[sfit_next_field(&spellings)];
	const char *types = pass->job.value[SFIT_GPU_TYPE].word;

	if (!sfit_wants_gpus(&pass->job))
		types = recount ? NULL : asked;
	else if (recount && strchr(types, ','))
		types = sfit_pool_copy(pass->pool, types, strcspn(types, ","));
	if (recount && types != pass->job.value[SFIT_GPU_TYPE].word)
		pass->changed_by[SFIT_GPU_TYPE] = recount;
	sfit_job_set_word(&pass->job, SFIT_GPU_TYPE, types);
}

// Some clients work out --ntasks from -N and --ntasks-per-node. If those change, --ntasks must too.
static bool has_implied_tasks(const struct sfit_pass *pass)
{
	int64_t nodes = sfit_asked(pass->asked, SFIT_NODES);
	int64_t tasks = sfit_times(nodes, sfit_asked(pass->asked, SFIT_NTASKS_PER_NODE));

	return tasks && tasks == sfit_asked(pass->asked, SFIT_NTASKS) &&
	       nodes == sfit_asked(pass->asked, SFIT_MAX_NODES) &&
	       !sfit_job_has(&pass->terms.sets.job, SFIT_NTASKS);
}

static void restore_implied_tasks(struct sfit_pass *pass)
{
	const struct sfit_setting *by = pass->changed_by[SFIT_NTASKS_PER_NODE];
	int64_t tasks = sfit_times(pass->job.value[SFIT_NODES].amount,
				   pass->job.value[SFIT_NTASKS_PER_NODE].amount);

	change(pass, SFIT_NTASKS, sfit_smaller(tasks, sfit_fields[SFIT_NTASKS].largest),
	       by ? by : pass->changed_by[SFIT_NODES]);
}

static void start_over(struct sfit_pass *pass)
{
	memcpy(pass->job.value, pass->asked->value, SFIT_PARTITION * sizeof(union sfit_value));
	memset(pass->changed_by, 0, SFIT_PARTITION * sizeof(const struct sfit_setting *));
	pass->job.has = (pass->job.has & SFIT_WORD_FIELDS) | (pass->asked->has & ~SFIT_WORD_FIELDS);
	pass->defaulted = pass->lowered_from_slurm = pass->spread = 0;
}

static void change_amounts(struct sfit_pass *pass)
{
	bool tasks_are_implied = has_implied_tasks(pass);

	if (tasks_are_implied)
		sfit_job_unset(&pass->job, SFIT_NTASKS);
	take_defaults_and_sets(pass);
	fill_in_time(pass);
	fill_in_throttle(pass);
	uint64_t assumed = assume_slurm_defaults(pass);

	lower_own_fields(pass, SFIT_MAX);
	lower_own_fields(pass, SFIT_CLAMP);
	reconcile_nodes(pass, SFIT_NTASKS);
	reconcile_nodes(pass, SFIT_GPUS);
	keep_named_nodes(pass);
	lower_other_spellings(pass, SFIT_CLAMP);
	lower_other_spellings(pass, SFIT_MAX);
	drop_slurm_defaults(pass, assumed);
	if (pass->changed_by[SFIT_TIME])
		lower(pass, SFIT_TIME_MIN, pass->job.value[SFIT_TIME].amount,
		      pass->changed_by[SFIT_TIME]);
	if (tasks_are_implied)
		restore_implied_tasks(pass);
	pin_socket_gpus(pass);
	if (pass->premises.even_nodes)
		spread_evenly(pass);
}

void sfit_rewrite_job(struct sfit_pass *pass)
{
	if (pass->is_rewritten)
		return;
	pass->is_rewritten = true;
	if (pass->mode != SFIT_SUBMIT)
		return;
	sfit_spend(pass->decision, 150);
	start_over(pass);
	change_amounts(pass);
	choose_gpu_type(pass);
}
