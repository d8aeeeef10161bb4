// SPDX-License-Identifier: GPL-2.0-or-later
// Narrows the job's node counts to those within every limit on an amount, and the hardware.
#include "common/policy/engine/pass.h"

// A `multiple` can rule out any count, so counts are tried in turn, but no more than this many.
#define COUNTS_TRIED_MAX 1024

#define NOT_NODES (SFIT_ALL_FIELDS & ~SFIT_BIT(SFIT_NODES))

// What one layout costs; see pattern.h.
#define LAYOUT_EFFORT 100

struct search {
	struct sfit_pass *pass;
	const struct sfit_node_kind *kind; // NULL for the job as it asks to be
	bool is_for_most;		   // or for the least that it gets
	struct sfit_layout low, high;	   // at the ends of what is left
	bool is_estimate;		   // finds no faults, and narrows even an update
};

static void lay_out(const struct search *search, int64_t nodes, struct sfit_layout *layout)
{
	const struct sfit_job *job = &search->pass->job;

	sfit_spend(search->pass->decision, LAYOUT_EFFORT);
	if (!search->kind)
		sfit_lay_out(job, nodes, layout);
	else if (search->is_for_most)
		sfit_lay_out_most(job, nodes, search->kind, layout);
	else
		sfit_lay_out_least(job, nodes, search->kind, layout);
}

static void search_range(struct search *search, struct sfit_node_counts range)
{
	lay_out(search, range.low, &search->low);
	if (range.high == range.low)
		search->high = search->low;
	else
		lay_out(search, range.high, &search->high);
}

static struct sfit_node_counts range_left(const struct search *search)
{
	return (struct sfit_node_counts){search->low.nodes, search->high.nodes};
}

static struct sfit_ratio value_at(const struct search *search, const struct sfit_setting *limit,
				  const struct sfit_layout *layout)
{
	const struct sfit_pass *pass = search->pass;
	struct sfit_ratio value = sfit_quantity(&pass->job, layout, limit->field);

	if (limit->kind != SFIT_MAX && limit->kind != SFIT_CLAMP)
		return value;
	if ((SFIT_BIT(limit->field) & (SFIT_BIT(SFIT_TIME) | SFIT_HOURS_FIELDS) && !value.per) ||
	    (SFIT_BIT(limit->field) & (SFIT_GPU_FAMILY | SFIT_BIT(SFIT_GPU_HOURS)) &&
	     sfit_has_open_gpus(pass)))
		return (struct sfit_ratio){SFIT_UNLIMITED, 1}; // up to Slurm
	return value;
}

static bool is_within(const struct search *search, const struct sfit_setting *limit,
		      const struct sfit_layout *layout)
{
	struct sfit_ratio value = value_at(search, limit, layout);

	if (!value.per)
		return true;
	if (limit->kind == SFIT_MULTIPLE)
		return value.total != SFIT_UNLIMITED &&
		       value.total % sfit_times(limit->amount, value.per) == 0;
	int order = sfit_compare(value, limit->amount);

	return limit->kind == SFIT_MIN ? order >= 0 : order <= 0;
}

static bool is_worse(const struct sfit_setting *limit, struct sfit_ratio a, struct sfit_ratio b)
{
	return limit->kind == SFIT_MIN ? sfit_is_more(b, a) : sfit_is_more(a, b);
}

static void add_fault(struct search *search, const struct sfit_setting *limit,
		      const struct sfit_layout *layout, bool is_of_range)
{
	struct sfit_fault fault = {.kind = SFIT_FAULT_SETTING,
				   .field = limit->field,
				   .setting = limit,
				   .limit = limit->amount,
				   .value = value_at(search, limit, layout),
				   .layout = *layout,
				   .is_of_range = is_of_range};
	struct sfit_fault *known = search->is_estimate ? NULL : sfit_add_fault(search->pass, fault);

	if (known && is_worse(limit, fault.value, known->value)) {
		fault.next = known->next;
		*known = fault;
	}
}

static bool may_narrow(const struct search *search)
{
	return search->is_estimate || search->pass->mode != SFIT_UPDATE;
}

// Moves `bad` to the count nearest to it that is within the limit, as `good` is.
static void bisect(const struct search *search, const struct sfit_setting *limit,
		   struct sfit_layout good, struct sfit_layout *bad)
{
	int64_t bad_nodes = bad->nodes;
	struct sfit_layout middle;

	while (bad_nodes - good.nodes > 1 || good.nodes - bad_nodes > 1) {
		lay_out(search, good.nodes + (bad_nodes - good.nodes) / 2, &middle);
		if (is_within(search, limit, &middle))
			good = middle;
		else
			bad_nodes = middle.nodes;
	}
	*bad = good;
}

static void hold_to_bound(struct search *search, const struct sfit_setting *limit)
{
	bool low_is_good = is_within(search, limit, &search->low);
	bool high_is_good = is_within(search, limit, &search->high);

	if (low_is_good && high_is_good)
		return;
	if (low_is_good != high_is_good) {
		struct sfit_layout *bad = low_is_good ? &search->high : &search->low;

		if (may_narrow(search))
			bisect(search, limit, low_is_good ? search->low : search->high, bad);
		else
			add_fault(search, limit, bad, true);
		return;
	}
	// A new job is told its nearest miss. An update is judged by its worst.
	struct sfit_ratio low = value_at(search, limit, &search->low);
	struct sfit_ratio high = value_at(search, limit, &search->high);
	bool at_high = may_narrow(search) ? is_worse(limit, low, high) : is_worse(limit, high, low);

	add_fault(search, limit, at_high ? &search->high : &search->low, false);
}

static void hold_to_ceilings(struct search *search, uint64_t fields)
{
	for (uint64_t left = fields & sfit_ceiling_fields(&search->pass->terms); left;)
		hold_to_bound(search, sfit_ceiling(&search->pass->terms, sfit_next_field(&left)));
}

static void hold_to_minimums(struct search *search, uint64_t fields)
{
	for (uint64_t left = fields & search->pass->terms.bounded[SFIT_MIN]; left;)
		hold_to_bound(search, search->pass->terms.bound[SFIT_MIN][sfit_next_field(&left)]);
}

static void hold_to_node_limits(struct search *search)
{
	hold_to_ceilings(search, SFIT_BIT(SFIT_NODES));
	hold_to_minimums(search, SFIT_BIT(SFIT_NODES));
}

// The next `multiple` from *index on that the layout breaks, or NULL.
static const struct sfit_setting *broken_multiple(const struct search *search,
						  const struct sfit_layout *layout, size_t *index)
{
	while (*index < search->pass->terms.listed_count &&
	       sfit_spend(search->pass->decision, 10)) {
		const struct sfit_setting *limit = search->pass->terms.listed[(*index)++];

		if (limit->kind == SFIT_MULTIPLE && !is_within(search, limit, layout))
			return limit;
	}
	return NULL;
}

static bool multiples_vary(const struct search *search)
{
	for (size_t i = 0; i < search->pass->terms.listed_count; i++) {
		const struct sfit_setting *limit = search->pass->terms.listed[i];

		if (limit->kind != SFIT_MULTIPLE)
			continue;
		struct sfit_ratio low = value_at(search, limit, &search->low);
		struct sfit_ratio high = value_at(search, limit, &search->high);

		if (sfit_is_more(low, high) || sfit_is_more(high, low))
			return true;
	}
	return false;
}

// The first count from `nodes` on that keeps all multiples, or that does not; `end` if none.
static int64_t next_count(const struct search *search, int64_t nodes, int64_t end, bool keeping)
{
	struct sfit_layout layout;

	for (; nodes < end && sfit_spend(search->pass->decision, 0); nodes++) {
		size_t index = 0;

		lay_out(search, nodes, &layout);
		if (!broken_multiple(search, &layout, &index) == keeping)
			break;
	}
	return nodes;
}

// A range cannot skip counts, so what is left is the first unbroken run of them.
static void hold_to_multiples(struct search *search)
{
	struct sfit_node_counts range = range_left(search);
	struct sfit_layout at = search->low;
	const struct sfit_setting *limit;
	bool is_of_range = false;

	if (range.low < range.high && multiples_vary(search)) {
		int64_t end = sfit_smaller(range.high + 1, range.low + COUNTS_TRIED_MAX);
		int64_t first = next_count(search, range.low, end, true);
		int64_t after = next_count(search, first, end, false);

		if (first < after && may_narrow(search)) {
			search_range(search, (struct sfit_node_counts){first, after - 1});
			return;
		}
		is_of_range = first < end;
		if (first == range.low && after < end)
			lay_out(search, after, &at);
	}
	for (size_t index = 0; (limit = broken_multiple(search, &at, &index));)
		add_fault(search, limit, &at, is_of_range);
}

static void add_hardware_fault(struct search *search, enum sfit_field field, int64_t limit)
{
	const struct sfit_layout *layout = field == SFIT_NODES ? &search->low : &search->high;
	struct sfit_fault fault = {
		.kind = SFIT_FAULT_HARDWARE, .field = field, .limit = limit, .layout = *layout};

	if (field < SFIT_AMOUNT_COUNT) {
		fault.value = sfit_quantity(&search->pass->job, layout, field);
		if (fault.value.total <= limit || fault.value.total == SFIT_UNLIMITED)
			return;
	}
	sfit_add_fault(search->pass, fault);
}

// Names each resource of which the job wants more than any node has, or else the mix of them.
static void add_hardware_faults(struct search search, const struct sfit_hardware *hardware)
{
	const char *types = sfit_job_word(&search.pass->job, SFIT_GPU_TYPE);
	struct sfit_shape extent = sfit_hardware_extent(hardware, types);
	struct sfit_node_counts range = range_left(&search);

	search.kind = NULL;
	range.high = sfit_larger(range.low, sfit_smaller(range.high, extent.count));
	search_range(&search, range);
	add_hardware_fault(&search, SFIT_NODES, extent.count);
	add_hardware_fault(&search, SFIT_CPUS_PER_NODE, extent.cpus);
	add_hardware_fault(&search, SFIT_MEM, extent.mem);
	if (!sfit_hardware_has_types(hardware, types))
		add_hardware_fault(&search, SFIT_GPU_TYPE, 0);
	else
		add_hardware_fault(&search, SFIT_GPUS_PER_NODE, extent.gpus);
	for (const struct sfit_fault *fault = search.pass->faults; fault; fault = fault->next)
		if (fault->kind == SFIT_FAULT_HARDWARE)
			return;
	add_hardware_fault(&search, SFIT_NO_FIELD, 0);
}

static struct sfit_node_counts fitting_range(const struct search *search,
					     const struct sfit_hardware *hardware)
{
	const struct sfit_pass *pass = search->pass;

	sfit_spend(pass->decision, (search->low.nodes == search->high.nodes ? 3 : 6) *
					   sfit_fit_effort(hardware, &pass->job));
	return sfit_hardware_range(hardware, &pass->job);
}

static bool is_empty(struct sfit_node_counts fits, const struct search *search)
{
	return sfit_larger(fits.low, search->low.nodes) >
	       sfit_smaller(fits.high, search->high.nodes);
}

// Slurm cannot pick a count that the hardware rules out, so this narrows an update too.
static void hold_to_stated_hardware(struct search *search)
{
	const struct sfit_hardware *hardware = &search->pass->terms.hardware_block->hardware;
	struct sfit_node_counts fits = fitting_range(search, hardware);

	if (is_empty(fits, search)) {
		if (!search->is_estimate)
			add_hardware_faults(*search, hardware);
	} else if (fits.low > search->low.nodes || fits.high < search->high.nodes) {
		search_range(search, (struct sfit_node_counts){
					     sfit_larger(fits.low, search->low.nodes),
					     sfit_smaller(fits.high, search->high.nodes)});
	}
}

static bool limits_size(const struct sfit_pass *pass)
{
	return (sfit_ceiling_fields(&pass->terms) | pass->terms.bounded[SFIT_MIN]) &
		       ~SFIT_PLAIN_AMOUNTS ||
	       pass->terms.listed_kinds & 1U << SFIT_MULTIPLE;
}

// Where the policy has no say in a job's size or place, whether it fits is left to Slurm.
static bool needs_live_hardware(const struct search *search)
{
	const struct sfit_pass *pass = search->pass;

	return !pass->terms.hardware_block && sfit_hardware_of(pass) &&
	       !sfit_may_fit_more(pass->live) &&
	       (search->is_estimate || pass->chooser != SFIT_USER_CHOSE || limits_size(pass));
}

// Returns whether the job fits. Nodes may be added while it waits, so only its least count moves.
static bool hold_to_live_hardware(struct search *search, struct sfit_node_counts fits)
{
	if (!is_empty(fits, search)) {
		if (fits.low > search->low.nodes)
			search_range(search,
				     (struct sfit_node_counts){fits.low, search->high.nodes});
		return true;
	}
	if (!search->is_estimate && !search->pass->decision->request->cluster_is_stale)
		add_hardware_faults(*search, sfit_hardware_of(search->pass));
	return false;
}

static struct search *on_kind(struct search *search, const struct sfit_node_kind *kind)
{
	search->kind = kind;
	search_range(search, range_left(search));
	return search;
}

static void hold_on_each_kind(struct search *search)
{
	struct sfit_pass *pass = search->pass;
	bool has_multiples = pass->terms.listed_kinds & 1U << SFIT_MULTIPLE;
	struct sfit_node_kinds found;

	if (!((sfit_ceiling_fields(&pass->terms) | pass->terms.bounded[SFIT_MIN]) & NOT_NODES) &&
	    !has_multiples)
		return;
	sfit_find_node_kinds(pass, false, &found);
	search->is_for_most = true;
	for (size_t i = 0; i < found.count && sfit_ceiling_fields(&pass->terms) & NOT_NODES; i++)
		hold_to_ceilings(on_kind(search, &found.kinds[i]), NOT_NODES);
	search->is_for_most = false;
	for (size_t i = 0; i < found.count && pass->terms.bounded[SFIT_MIN] & NOT_NODES; i++)
		hold_to_minimums(on_kind(search, &found.kinds[i]), NOT_NODES);
	for (size_t i = 0; i < found.count && has_multiples; i++)
		hold_to_multiples(on_kind(search, &found.kinds[i]));
	search->kind = NULL;
}

// Returns the fewest nodes that Slurm would take anyway, which need not be written into the job.
static int64_t narrow(struct search *search, bool with_node_limits)
{
	struct sfit_pass *pass = search->pass;
	struct sfit_node_counts fits = {0};
	bool fits_live = false;

	if (with_node_limits && may_narrow(search))
		hold_to_node_limits(search);
	if (pass->terms.hardware_block) {
		hold_to_stated_hardware(search);
	} else if (needs_live_hardware(search)) {
		fits = fitting_range(search, sfit_hardware_of(pass));
		fits_live = hold_to_live_hardware(search, fits);
	}
	if (with_node_limits && !may_narrow(search))
		hold_to_node_limits(search);
	hold_on_each_kind(search);
	if (fits_live && !pass->faults)
		hold_to_live_hardware(search, fits);
	return fits_live ? fits.low : 0;
}

// Slurm raises a job without a range to the partition's MinNodes.
static struct sfit_node_counts open_range(const struct sfit_pass *pass)
{
	struct sfit_node_counts range = sfit_node_counts(&pass->job);

	if (pass->live && !sfit_job_has(&pass->job, SFIT_MAX_NODES)) {
		range.low = sfit_larger(range.low, pass->live->min_nodes);
		range.high = sfit_larger(range.high, range.low);
	}
	return range;
}

struct sfit_node_counts sfit_likely_range(struct sfit_pass *pass)
{
	struct sfit_node_counts range = open_range(pass);
	struct search search = {.pass = pass, .is_estimate = true};

	if (range.low == range.high)
		return range;
	// The limit on nodes comes last: a later rule may lift it, or test how many the job needs.
	search_range(&search, range);
	narrow(&search, false);
	hold_to_node_limits(&search);
	return range_left(&search);
}

void sfit_check_amounts(struct sfit_pass *pass)
{
	struct sfit_node_counts asked = sfit_node_counts(&pass->job), open = open_range(pass);
	struct search search = {.pass = pass};

	search_range(&search, open);
	int64_t anyway = sfit_larger(narrow(&search, true), open.low);

	pass->range = range_left(&search);
	if (pass->range.low <= anyway)
		pass->range.low = asked.low;
	if (pass->range.high == open.high && pass->range.low == asked.low)
		pass->range.high = asked.high;
}
