// SPDX-License-Identifier: GPL-2.0-or-later
// Runs a pass: applies the blocks and rules, rewrites the job, and finds its faults.
// A job that Slurm might spread so unevenly that a node is over a limit is spread evenly.
// A job may be within the limits on only some of a partition's nodes, as with --exclusive on nodes
// of different sizes. Such a job is steered: the other nodes are added to its --exclude.
#include "common/policy/engine/pass.h"

#define EVEN_COUNTS_TRIED_MAX 16

static void apply_rules(struct sfit_pass *pass)
{
	const struct sfit_policy *policy = pass->decision->policy;

	for (size_t i = 0; i < policy->rule_count && *pass->effort >= 0; i++) {
		const struct sfit_section *rule = &policy->rules[i];
		unsigned truth = sfit_test_conditions(pass, &rule->when, &rule->unless, 0);

		if (truth)
			sfit_pass_match(pass, rule, truth);
	}
}

static void check_access(struct sfit_pass *pass)
{
	const struct sfit_decision *decision = pass->decision;
	enum sfit_obstacle obstacle = sfit_find_obstacle(decision->request, &pass->job,
							 pass->partition, &decision->verdict->pool);

	sfit_spend(decision, 5000);
	if (obstacle >= SFIT_FIRST_FIRM_OBSTACLE ||
	    (obstacle && pass->chooser == SFIT_POLICY_CHOSE))
		sfit_add_fault(pass, (struct sfit_fault){.kind = SFIT_FAULT_ACCESS,
							 .field = SFIT_PARTITION,
							 .limit = obstacle});
}

static void judge_once(struct sfit_pass *pass)
{
	const struct sfit_policy *policy = pass->decision->policy;

	sfit_spend(pass->decision,
		   1000 + (int64_t)(8 * policy->block_count + 5 * policy->rule_count));
	sfit_pass_apply_blocks(pass, policy->block_count);
	sfit_heed_exclusion(pass);
	apply_rules(pass);
	sfit_rewrite_job(pass);
	if (pass->chooser != SFIT_USER_CHOSE)
		check_access(pass);
	// If the owner cannot use the partition, other faults would only confuse.
	if (pass->faults && pass->faults->kind == SFIT_FAULT_ACCESS)
		return;
	sfit_check_amounts(pass);
	sfit_check_demands(pass);
	// An update is excused the faults that the job has already, so it needs the whole list.
	if (!pass->faults || pass->mode == SFIT_UPDATE)
		sfit_check_fullest_node(pass);
}

// Starts a pass over the job of `like`, which may be `pass` itself.
static void start_again(struct sfit_pass *pass, const struct sfit_pass *like,
			struct sfit_premises premises, struct sfit_hardware nodes)
{
	const enum sfit_chooser chooser = like->chooser;
	const uint64_t open_fields = like->open_fields;

	sfit_pass_start(pass, like->decision, like->asked, like->partition, like->mode);
	pass->chooser = chooser;
	pass->open_fields = open_fields;
	pass->premises = premises;
	pass->nodes_left = nodes;
	pass->is_rewritten = !premises.even_nodes;
}

// Judges again if a rule has tested a time or memory that was filled in only after the rule.
static bool judge_as_filled_in(struct sfit_pass *pass)
{
	struct sfit_premises premises = pass->premises;

	judge_once(pass);
	premises.filled_in = sfit_find_filled_in(pass);
	if (premises.filled_in) {
		start_again(pass, pass, premises, pass->nodes_left);
		judge_once(pass);
	}
	return !pass->faults;
}

static bool depends_on_nodes(const struct sfit_fault *fault)
{
	return fault->field < SFIT_AMOUNT_COUNT && !(SFIT_BIT(fault->field) & SFIT_PLAIN_AMOUNTS);
}

// Whether a node would still be over a block's limit. This saves going through the rules again.
static bool stays_uneven(const struct sfit_pass *pass, struct sfit_premises premises,
			 struct sfit_pass *trial)
{
	*trial = *pass;
	trial->premises = premises;
	trial->is_rewritten = false;
	trial->fewest_nodes = premises.even_nodes;
	trial->faults = NULL;
	trial->fault_count = 0;
	sfit_rewrite_job(trial);
	sfit_check_fullest_node(trial);
	for (const struct sfit_fault *fault = trial->faults; fault; fault = fault->next)
		if (!sfit_is_rule(fault->setting->section) &&
		    !(pass->decision->policy->lifted_fields & SFIT_BIT(fault->field)))
			return true;
	return false;
}

// Takes the fewest nodes on which the job has no fault when it is spread evenly.
SFIT_OWN_FRAME static bool spread_evenly(struct sfit_pass *pass, bool rounds_gpus)
{
	struct sfit_premises premises = {pass->fewest_nodes, pass->faults->setting, NULL,
					 rounds_gpus};
	int64_t most =
		sfit_smaller(pass->range.high, pass->fewest_nodes + EVEN_COUNTS_TRIED_MAX - 1);
	struct sfit_pass trial;

	if (pass->live && pass->live->max_nodes >= pass->fewest_nodes)
		most = sfit_smaller(most, pass->live->max_nodes);
	for (; premises.even_nodes <= most && sfit_spend(pass->decision, 0);
	     premises.even_nodes++) {
		if (stays_uneven(pass, premises, &trial))
			continue;
		start_again(&trial, pass, premises, pass->nodes_left);
		if (judge_as_filled_in(&trial)) {
			*pass = trial;
			return true;
		}
		if (!depends_on_nodes(trial.faults))
			break;
	}
	return false;
}

// Whether only the idle threads of cores break the limit. An even spread may leave fewer of them.
static bool may_be_of_idle_threads(const struct sfit_pass *pass, const struct sfit_fault *fault)
{
	struct sfit_layout asked;

	if (fault->layout.nodes < 2 || !(fault->layout.growth & SFIT_GROWS_TO_CORES) ||
	    !depends_on_nodes(fault) || SFIT_BIT(fault->field) & SFIT_NODE_AMOUNTS)
		return false;
	sfit_lay_out(&pass->job, fault->layout.nodes, &asked);
	return sfit_compare(sfit_quantity(&pass->job, &asked, fault->field), fault->limit) <= 0;
}

bool sfit_pass_judge(struct sfit_pass *pass)
{
	if (judge_as_filled_in(pass))
		return true;
	if (pass->mode != SFIT_SUBMIT || pass->faults->kind != SFIT_FAULT_SETTING ||
	    !(pass->faults->is_uneven || pass->doubts_spread ||
	      may_be_of_idle_threads(pass, pass->faults)))
		return false;
	// GPUs that the job did not ask for are the last resort.
	return spread_evenly(pass, false) ||
	       (sfit_wants_gpus(&pass->job) && !sfit_asked(&pass->job, SFIT_NTASKS_PER_GPU) &&
		spread_evenly(pass, true));
}

// Whether the faults might disappear on some of the partition's shapes.
static bool may_be_steered(const struct sfit_pass *pass)
{
	bool has_any_cause = pass->has_tested_gpus || pass->doubts_spread ||
			     sfit_takes_whole_nodes(pass) || sfit_wants_all_memory(&pass->job);

	// A node list or a reservation may tie the job to the very nodes that would be excluded.
	if (pass->mode != SFIT_SUBMIT || !sfit_has_choice_of_shapes(pass) ||
	    pass->live->has_unknown_nodes || sfit_job_has(&pass->job, SFIT_NODELIST) ||
	    sfit_job_has(&pass->job, SFIT_RESERVATION))
		return false;
	for (const struct sfit_fault *fault = pass->faults; fault; fault = fault->next)
		if (fault->kind != SFIT_FAULT_SETTING ||
		    (!has_any_cause && !depends_on_nodes(fault)))
			return false;
	return true;
}

// Judges the job of `like` again, as if its partition had only these nodes.
static bool admits_on(const struct sfit_pass *like, const struct sfit_hardware *nodes,
		      struct sfit_pass *pass)
{
	start_again(pass, like, (struct sfit_premises){0}, *nodes);
	return sfit_pass_judge(pass);
}

static bool is_among(const struct sfit_shape *shape, const struct sfit_shape *const *shapes,
		     size_t count)
{
	while (count--)
		if (shapes[count] == shape)
			return true;
	return false;
}

// Fills `good` with the shapes on which the job is accepted, and `hosts` with the nodes of the
// other shapes that it could get. False if either is empty, or a shape's hosts are unknown.
static bool sort_shapes(const struct sfit_pass *pass, struct sfit_hardware *good,
			struct sfit_text *hosts)
{
	const struct sfit_hardware *all = sfit_hardware_of(pass);
	const struct sfit_shape *possible[SFIT_SHAPES_MAX];
	size_t count = sfit_find_shapes(pass, false, possible);
	int64_t all_nodes = sfit_hardware_extent(all, NULL).count;
	struct sfit_pass trial;

	for (size_t i = 0; i < all->count && sfit_spend(pass->decision, 500); i++) {
		struct sfit_shape shape = all->shapes[i];

		if (!is_among(&all->shapes[i], possible, count))
			continue;
		shape.count = all_nodes; // are_enough() checks the real count later
		if (admits_on(pass, &(struct sfit_hardware){&shape, 1, 0}, &trial))
			SFIT_APPEND(pass->pool, good->shapes, good->count, all->shapes[i]);
		else if (shape.hosts && sfit_spend_on_text(pass->effort, shape.hosts, 10))
			sfit_text_printf(hosts, "%s%s", hosts->length ? "," : "", shape.hosts);
		else
			return false;
	}
	return good->count && hosts->length;
}

// A pass checks the hardware only under a limit on size. A `reject` is not one, so check here.
static bool are_enough(const struct sfit_pass *pass, const struct sfit_hardware *nodes)
{
	struct sfit_node_counts fits =
		sfit_overlap(sfit_hardware_range(nodes, &pass->job), pass->range);

	return fits.low <= fits.high;
}

SFIT_OWN_FRAME static bool steer(struct sfit_pass *pass)
{
	const struct sfit_setting *cause = pass->faults->setting;
	struct sfit_hardware good = {0};
	struct sfit_text list = {0};
	struct sfit_pass trial;
	bool is_sorted = sort_shapes(pass, &good, &list);
	const char *hosts = sfit_pool_take(pass->pool, &list);

	if (!is_sorted || !admits_on(pass, &good, &trial) || !are_enough(&trial, &good) ||
	    !admits_on(pass, &good, pass))
		return false;

	const char *typed = sfit_seen_word(pass, SFIT_EXCLUDE);

	pass->kept_off = hosts;
	sfit_job_set_word(&pass->job, SFIT_EXCLUDE,
			  typed ? sfit_phrase(pass, "%s,%s", typed, hosts) : hosts);
	pass->changed_by[SFIT_EXCLUDE] = cause;
	return true;
}

bool sfit_judge_or_steer(struct sfit_pass *pass)
{
	return sfit_pass_judge(pass) || (may_be_steered(pass) && steer(pass));
}
