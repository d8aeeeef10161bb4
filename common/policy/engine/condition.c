// SPDX-License-Identifier: GPL-2.0-or-later
// Tests `when` and `unless`. A result may be undecided: see enum sfit_truth.
#include "common/policy/engine/pass.h"
#include "common/policy/job/licenses.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define UNSURE_YES (SFIT_POSSIBLE | SFIT_NOMINAL)

// The amounts that Slurm has a default for.
#define FILLED_BY_SLURM (SFIT_BIT(SFIT_TIME) | SFIT_MEMORY_FAMILY | SFIT_HOURS_FIELDS)

static unsigned truth_of(bool holds)
{
	return holds ? SFIT_TRUE : SFIT_FALSE;
}

static unsigned negate(unsigned truth)
{
	return (truth & SFIT_CERTAIN ? 0 : SFIT_POSSIBLE) | (~truth & SFIT_NOMINAL) |
	       (truth & SFIT_POSSIBLE ? 0 : SFIT_CERTAIN);
}

static unsigned test_groups(struct sfit_pass *pass, const struct sfit_patterns *patterns)
{
	const struct sfit_request *request = pass->decision->request;

	for (size_t i = 0; i < request->group_count; i++)
		if (sfit_patterns_match(patterns, request->groups[i], pass->effort))
			return SFIT_TRUE;
	if (request->groups_known || sfit_patterns_are_empty(patterns))
		return SFIT_FALSE;
	pass->doubts_groups = true;
	return SFIT_POSSIBLE;
}

static void find_accounts(struct sfit_decision *decision, const char *account)
{
	enum { DEPTH_MAX = 32 };
	struct sfit_pool *pool = &decision->verdict->pool;

	decision->account_count = 0;
	for (int depth = 0; account && decision->account_count < DEPTH_MAX;
	     account = sfit_next_account(decision->request, account, &depth, pool)) {
		SFIT_APPEND(pool, decision->accounts, decision->account_count, account);
		sfit_spend(decision, 1000);
	}
}

static unsigned test_account_tree(struct sfit_pass *pass, const struct sfit_patterns *patterns)
{
	struct sfit_decision *decision = pass->decision;
	const char *account = sfit_seen_word(pass, SFIT_ACCOUNT);

	if (!account)
		return SFIT_FALSE;
	if (!decision->account_count || decision->accounts[0] != account)
		find_accounts(decision, account);
	for (size_t i = 0; i < decision->account_count; i++)
		if (sfit_patterns_match(patterns, decision->accounts[i], pass->effort))
			return SFIT_TRUE;
	return SFIT_FALSE;
}

static bool leaves_gpu_type_open(struct sfit_pass *pass)
{
	sfit_rewrite_job(pass);
	return sfit_wants_gpus(&pass->job) && !sfit_job_has(&pass->job, SFIT_GPU_TYPE);
}

// Matches the types of GPU on the nodes that the job could land on, as `gpu-type` or as `gres`.
static struct sfit_item_matches match_gpus_of_nodes(struct sfit_pass *pass, enum sfit_field field,
						    const struct sfit_patterns *patterns)
{
	const struct sfit_shape *shapes[SFIT_SHAPES_MAX];
	size_t count = sfit_find_shapes(pass, false, shapes);
	int64_t gpus = sfit_seen_amount(pass, SFIT_GPUS_PER_NODE).total;
	struct sfit_item_matches found = {.all = true};

	pass->has_tested_gpus = true;
	for (size_t i = 0; i < count && sfit_spend(pass->decision, 300); i++) {
		for (size_t k = 0; k < shapes[i]->gpu_type_count; k++) {
			const char *type = shapes[i]->gpu_types[k].type;
			char gres[128];

			if (!type)
				continue;
			snprintf(gres, sizeof(gres), "gpu:%s:%" PRId64, type, gpus);
			const char *item = field == SFIT_GRES ? gres : type;
			bool matches = sfit_match_items(patterns, field, item, pass->effort).any;

			found.any |= matches;
			found.all &= matches;
		}
	}
	return found;
}

// NULL if the field is unset. The word is kept, so that many tests of it pay for its length once.
static const char *word_to_test(struct sfit_pass *pass, enum sfit_field field)
{
	if (pass->has_word & SFIT_BIT(field))
		return pass->word[field];

	const char *word = sfit_seen_word(pass, field);

	pass->is_list &= ~SFIT_BIT(field);
	if (word && !sfit_is_plain_item(field, word))
		pass->is_list |= SFIT_BIT(field);
	// These two change with the job's amounts, so they cannot be kept.
	if (field != SFIT_GRES && field != SFIT_GPU_TYPE)
		pass->has_word |= SFIT_BIT(field);
	return pass->word[field] = word;
}

// Whether Slurm picks just one of the items, so that one matching item decides nothing.
static bool items_are_choices(enum sfit_field field, const char *word)
{
	return field == SFIT_QOS || field == SFIT_RESERVATION || field == SFIT_GPU_TYPE ||
	       strchr(word, '|');
}

static unsigned test_asked_word(struct sfit_pass *pass, enum sfit_field field,
				const struct sfit_patterns *patterns)
{
	if (field == SFIT_GROUP)
		return test_groups(pass, patterns);
	if (field == SFIT_ACCOUNT_TREE)
		return test_account_tree(pass, patterns);
	const char *word = word_to_test(pass, field);

	if (!word) {
		bool is_unknown = field == SFIT_USER && !sfit_patterns_are_empty(patterns);

		pass->doubts_groups |= is_unknown;
		return is_unknown ? SFIT_POSSIBLE : SFIT_FALSE;
	}
	if (!(pass->is_list & SFIT_BIT(field)))
		return truth_of(sfit_patterns_match(patterns, word, pass->effort));
	struct sfit_item_matches items = sfit_match_items(patterns, field, word, pass->effort);

	if (!items.any)
		return truth_of(field != SFIT_QOS &&
				sfit_patterns_match(patterns, word, pass->effort));
	return items.all || !items_are_choices(field, word) ? SFIT_TRUE : UNSURE_YES;
}

// A job that names no type of GPU, or takes whole nodes, gets the types that its nodes have.
static unsigned test_word(struct sfit_pass *pass, enum sfit_field field,
			  const struct sfit_patterns *patterns)
{
	unsigned truth = test_asked_word(pass, field, patterns);

	if ((field != SFIT_GPU_TYPE && field != SFIT_GRES) || truth == SFIT_TRUE)
		return truth;
	bool is_open = leaves_gpu_type_open(pass);

	if (!is_open && !sfit_takes_whole_nodes(pass))
		return truth;
	struct sfit_item_matches types = match_gpus_of_nodes(pass, field, patterns);

	if (!types.any)
		return truth;
	return is_open && types.all ? SFIT_TRUE : truth | SFIT_POSSIBLE;
}

unsigned sfit_test_allowed(struct sfit_pass *pass, const struct sfit_setting *allow)
{
	enum sfit_field field = allow->field;

	if (field >= SFIT_USER)
		return test_word(pass, field, &allow->patterns);
	if (field == SFIT_GPU_TYPE && leaves_gpu_type_open(pass))
		return truth_of(match_gpus_of_nodes(pass, field, &allow->patterns).all);
	const char *word = word_to_test(pass, field);

	if (!word)
		return SFIT_TRUE;
	if (!(pass->is_list & SFIT_BIT(field)))
		return truth_of(sfit_patterns_match(&allow->patterns, word, pass->effort));
	return truth_of(sfit_match_items(&allow->patterns, field, word, pass->effort).all);
}

// Negative, zero or positive as the value is below, within or above the bounds.
static int compare_with_bounds(struct sfit_ratio value, const struct sfit_bounds *bounds)
{
	if (sfit_compare(value, bounds->low) < bounds->excludes_low)
		return -1;
	return sfit_compare(value, bounds->high) > -bounds->excludes_high;
}

static bool takes_unknown_gpus(const struct sfit_pass *pass, enum sfit_field field)
{
	return (SFIT_BIT(field) & SFIT_GPU_FAMILY) && sfit_has_open_gpus(pass) &&
	       sfit_wants_gpus(&pass->job);
}

static unsigned test_asked_bounds(struct sfit_pass *pass, const struct sfit_test *test,
				  struct sfit_ratio value)
{
	int first = compare_with_bounds(value, &test->bounds);

	if (SFIT_BIT(test->field) & SFIT_PLAIN_AMOUNTS)
		return truth_of(first == 0);
	if (takes_unknown_gpus(pass, test->field))
		value.total = SFIT_UNLIMITED;
	else if (pass->view[0].nodes != pass->view[1].nodes)
		value = sfit_quantity(&pass->job, &pass->view[1], test->field);
	else
		return truth_of(first == 0);
	int last = compare_with_bounds(value, &test->bounds);

	if (first == 0)
		return last == 0 ? SFIT_TRUE : UNSURE_YES;
	return first == last ? SFIT_FALSE : SFIT_POSSIBLE;
}

static bool is_within_bounds(struct sfit_ratio value, const struct sfit_test *test)
{
	return value.per && compare_with_bounds(value, &test->bounds) == 0;
}

// A later rule or Slurm may fill the amount in. If that meets the test, the job gets a second pass.
static unsigned test_unset(struct sfit_pass *pass, const struct sfit_test *test)
{
	const struct sfit_ratio *filled_in = pass->premises.filled_in;

	if (!(SFIT_BIT(test->field) & FILLED_BY_SLURM))
		return SFIT_FALSE;
	if (!filled_in)
		SFIT_APPEND(pass->pool, pass->unset_tests, pass->unset_test_count, test);
	return filled_in && is_within_bounds(filled_in[test->field], test) ? SFIT_POSSIBLE
									   : SFIT_FALSE;
}

static struct sfit_ratio final_amount(struct sfit_pass *pass, enum sfit_field field)
{
	int64_t minutes = sfit_job_amount(&pass->job, SFIT_TIME, pass->slurm.default_time);

	return field == SFIT_TIME ? (struct sfit_ratio){minutes, minutes != 0}
				  : sfit_most_allocated(pass, field);
}

const struct sfit_ratio *sfit_find_filled_in(struct sfit_pass *pass)
{
	struct sfit_ratio *filled_in = NULL;

	for (size_t i = 0; i < pass->unset_test_count && sfit_spend(pass->decision, 15); i++) {
		const struct sfit_test *test = pass->unset_tests[i];
		struct sfit_ratio value = final_amount(pass, test->field);

		if (!is_within_bounds(value, test))
			continue;
		if (!filled_in)
			filled_in = sfit_pool_array(pass->pool, SFIT_AMOUNT_COUNT, sizeof(value));
		if (filled_in)
			filled_in[test->field] = value;
	}
	return filled_in;
}

// No job gets less than a core, so a test such as `cpus: 1` holds for one with several threads.
static bool is_one_core(const struct sfit_pass *pass, enum sfit_field field, struct sfit_ratio most)
{
	struct sfit_node_kinds found;

	if (field != SFIT_CPUS && field != SFIT_CPUS_PER_NODE)
		return false;
	sfit_find_node_kinds(pass, false, &found);
	for (size_t i = 0; i < found.count; i++)
		if (most.total <= found.kinds[i].threads)
			return true;
	return false;
}

// Slurm may allocate more than the request, and so take the job into the bounds or out of them.
static unsigned test_bounds(struct sfit_pass *pass, const struct sfit_test *test)
{
	const enum sfit_field field = test->field;
	const struct sfit_ratio asked = sfit_seen_amount(pass, field);

	if (!asked.per)
		return test_unset(pass, test);
	unsigned truth = test_asked_bounds(pass, test, asked);
	bool may_enter = !truth && compare_with_bounds(asked, &test->bounds) < 0;
	bool may_leave = truth == SFIT_TRUE && test->bounds.high != SFIT_UNLIMITED;

	if ((!may_enter && !may_leave) || field >= SFIT_AMOUNT_COUNT ||
	    SFIT_BIT(field) & SFIT_PLAIN_AMOUNTS || !sfit_knows_slurm(pass))
		return truth;
	struct sfit_ratio most = sfit_most_allocated(pass, field);

	if (!most.per || compare_with_bounds(most, &test->bounds) < (may_enter ? 0 : 1) ||
	    (may_leave && is_one_core(pass, field, most)))
		return truth;
	pass->doubts_spread |= SFIT_BIT(field) & SFIT_NODE_AMOUNTS && pass->view[0].nodes > 1;
	return may_enter ? SFIT_POSSIBLE : UNSURE_YES;
}

static unsigned test_license_count(struct sfit_pass *pass, const struct sfit_test *test)
{
	const char *list = word_to_test(pass, SFIT_LICENSES);
	int64_t count = list ? sfit_count_licenses(&test->patterns, list, pass->effort) : 0;
	int most = compare_with_bounds((struct sfit_ratio){count, 1}, &test->bounds);

	if (!list || !strchr(list, '|'))
		return truth_of(most == 0);
	// Slurm picks one license of a|b, so the job may get none of those that were counted.
	int least = compare_with_bounds((struct sfit_ratio){0, 1}, &test->bounds);

	if (most == 0)
		return least == 0 ? SFIT_TRUE : UNSURE_YES;
	return least == most ? SFIT_FALSE : SFIT_POSSIBLE;
}

static unsigned test_listed(struct sfit_pass *pass, const struct sfit_patterns *patterns)
{
	const char *list = sfit_job_word(&pass->decision->asked, SFIT_PARTITION);

	if (list && sfit_match_items(patterns, SFIT_PARTITION, list, pass->effort).any)
		return SFIT_TRUE;
	return test_asked_word(pass, SFIT_PARTITION, patterns);
}

uint64_t sfit_filled_in(const struct sfit_pass *pass)
{
	const struct sfit_job *defaults = &pass->terms.defaults.job, *sets = &pass->terms.sets.job;

	if (pass->mode != SFIT_UPDATE)
		return 0;
	return (defaults->has & ~sfit_job_difference(defaults, pass->asked)) |
	       (sets->has & ~sfit_job_difference(sets, pass->asked));
}

static unsigned test_given(const struct sfit_pass *pass, uint64_t spellings)
{
	uint64_t given = pass->decision->given & spellings;

	if (!given)
		return SFIT_FALSE;
	return given & ~sfit_filled_in(pass) ? SFIT_TRUE : UNSURE_YES;
}

static unsigned run_test(struct sfit_pass *pass, const struct sfit_test *test)
{
	sfit_spend(pass->decision, test->kind == SFIT_TEST_WORD ? 5 : 15);
	if (pass->open_fields & SFIT_BIT(test->field))
		return test->kind == SFIT_TEST_WORD && sfit_patterns_are_empty(&test->patterns)
			       ? SFIT_FALSE
			       : SFIT_POSSIBLE;
	switch (test->kind) {
	case SFIT_TEST_WORD:
		return test_word(pass, test->field, &test->patterns);
	case SFIT_TEST_LISTED:
		return test_listed(pass, &test->patterns);
	case SFIT_TEST_LICENSE_COUNT:
		return test_license_count(pass, test);
	case SFIT_TEST_GIVEN:
		return test_given(pass, test->spellings);
	case SFIT_TEST_MISSING:
		return negate(test_given(pass, test->spellings));
	case SFIT_TEST_FLAG:
		return truth_of(sfit_seen_flag(pass, test->field) == test->flag);
	default:
		return test_bounds(pass, test);
	}
}

static unsigned test_condition(struct sfit_pass *pass, const struct sfit_condition *condition,
			       uint64_t needed_fields)
{
	unsigned any = truth_of(!condition->count && !needed_fields);

	for (size_t i = 0; i < condition->count && any != SFIT_TRUE;
	     i += condition->tests[i].clause_length) {
		const struct sfit_test *first = &condition->tests[i];
		unsigned all = truth_of((first->clause_fields & needed_fields) == needed_fields);

		for (size_t k = 0; k < first->clause_length && all; k++)
			all &= run_test(pass, first + k);
		any |= all;
	}
	return any;
}

unsigned sfit_test_conditions(struct sfit_pass *pass, const struct sfit_condition *when,
			      const struct sfit_condition *unless, uint64_t needed_fields)
{
	unsigned truth = test_condition(pass, when, needed_fields);

	if (truth && unless && unless->count)
		truth &= negate(test_condition(pass, unless, 0));
	return truth;
}
