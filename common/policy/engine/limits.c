// SPDX-License-Identifier: GPL-2.0-or-later
// Narrows the job's node range to the counts that fit the hardware and every limit on an amount.
#include "common/policy/engine/pass.h"

// A `multiple` can rule out any node count, so counts are tried one by one, up to this many.
#define COUNTS_TRIED_MAX 1024

#define NOT_NODES (SFIT_ALL_FIELDS & ~SFIT_BIT(SFIT_NODES))

// The effort of one layout; see pattern.h.
#define LAYOUT_EFFORT 100

struct search {
	struct sfit_pass *pass;
	const struct sfit_node_kind *kind; // NULL for the request as it is
	bool is_for_most;		   // lay out the most that the job can get, or the least
	struct sfit_layout low, high;	   // at both ends of the remaining node range
	bool is_uneven;			   // lay out the most on one node
	bool is_estimate;		   // add no faults, and narrow the range even in an update
};

static void lay_out(const struct search *search, int64_t nodes, struct sfit_layout *layout)
{
	const struct sfit_job *job = &search->pass->job;

	sfit_spend(search->pass->decision, LAYOUT_EFFORT);
	if (!search->kind)
		sfit_lay_out(job, nodes, layout);
	else if (search->is_uneven)
		sfit_lay_out_fullest(job, nodes, search->kind, layout);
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
		return (struct sfit_ratio){SFIT_UNLIMITED, 1}; // Slurm decides, so assume the worst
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
				   .is_of_range = is_of_range,
				   .is_uneven = search->is_uneven};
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

// `good` is within the limit and `bad` is not. Moves `bad` to the nearest count that is within.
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

static void check_bound(struct search *search, const struct sfit_setting *limit)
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
	// For a new job, report the value nearest to the limit. For an update, report the worst.
	struct sfit_ratio low = value_at(search, limit, &search->low);
	struct sfit_ratio high = value_at(search, limit, &search->high);
	bool at_high = may_narrow(search) ? is_worse(limit, low, high) : is_worse(limit, high, low);

	add_fault(search, limit, at_high ? &search->high : &search->low, false);
}

static void check_ceilings(struct search *search, uint64_t fields)
{
	for (uint64_t left = fields & sfit_ceiling_fields(&search->pass->terms); left;)
		check_bound(search, sfit_ceiling(&search->pass->terms, sfit_next_field(&left)));
}

static void check_minimums(struct search *search, uint64_t fields)
{
	for (uint64_t left = fields & search->pass->terms.bounded[SFIT_MIN]; left;)
		check_bound(search, search->pass->terms.bound[SFIT_MIN][sfit_next_field(&left)]);
}

static void check_node_limits(struct search *search)
{
	check_ceilings(search, SFIT_BIT(SFIT_NODES));
	check_minimums(search, SFIT_BIT(SFIT_NODES));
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

// The first count from `nodes` on that meets every `multiple` (or, without `keeping`, breaks one).
// Returns `end` if there is none.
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

// A node range cannot have gaps, so keep the first consecutive counts that meet every `multiple`.
static void check_multiples(struct search *search)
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

// Adds a fault for each resource that the job wants more of than any node has. If there is no such
// resource, adds one fault for the combination.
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

// Slurm cannot pick a count that the hardware rules out, so this narrows an update too.
static void check_stated_hardware(struct search *search)
{
	const struct sfit_hardware *hardware = &search->pass->terms.hardware_block->hardware;
	struct sfit_node_counts fits =
		sfit_overlap(fitting_range(search, hardware), range_left(search));

	if (fits.low <= fits.high)
		search_range(search, fits);
	else if (!search->is_estimate)
		add_hardware_faults(*search, hardware);
}

static bool limits_size(const struct sfit_pass *pass)
{
	return (sfit_ceiling_fields(&pass->terms) | pass->terms.bounded[SFIT_MIN]) &
		       ~SFIT_PLAIN_AMOUNTS ||
	       pass->terms.listed_kinds & 1U << SFIT_MULTIPLE;
}

// If the policy neither limits the job's size nor chose its partition, Slurm checks that it fits.
static bool needs_live_hardware(const struct search *search)
{
	const struct sfit_pass *pass = search->pass;

	return !pass->terms.hardware_block && sfit_hardware_of(pass) &&
	       !sfit_may_fit_more(pass->live) &&
	       (search->is_estimate || pass->chooser != SFIT_USER_CHOSE || limits_size(pass));
}

// Returns whether the job fits. Nodes may be added while it waits, so only raise the low end.
static bool check_live_hardware(struct search *search, struct sfit_node_counts fits)
{
	fits = sfit_overlap(fits, range_left(search));
	if (fits.low <= fits.high) {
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

static void check_each_kind(struct search *search)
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
		check_ceilings(on_kind(search, &found.kinds[i]), NOT_NODES);
	search->is_for_most = false;
	// Whole nodes that only the policy gave the job meet no minimum.
	for (size_t i = 0; i < found.count; i++)
		found.kinds[i].is_whole &=
			sfit_owner_is_exclusive(pass) || pass->slurm.unit == SFIT_UNIT_NODE;
	for (size_t i = 0; i < found.count && pass->terms.bounded[SFIT_MIN] & NOT_NODES; i++)
		check_minimums(on_kind(search, &found.kinds[i]), NOT_NODES);
	for (size_t i = 0; i < found.count && has_multiples; i++)
		check_multiples(on_kind(search, &found.kinds[i]));
	search->kind = NULL;
}

// Narrows the range. Returns the fewest nodes that Slurm would use anyway: a low end up to that
// count need not be written into the job.
static int64_t narrow(struct search *search, bool with_node_limits)
{
	struct sfit_pass *pass = search->pass;
	struct sfit_node_counts fits = {0};
	bool fits_live = false;

	if (with_node_limits && may_narrow(search))
		check_node_limits(search);
	if (pass->terms.hardware_block) {
		check_stated_hardware(search);
	} else if (needs_live_hardware(search)) {
		fits = fitting_range(search, sfit_hardware_of(pass));
		fits_live = check_live_hardware(search, fits);
	}
	if (with_node_limits && !may_narrow(search))
		check_node_limits(search);
	check_each_kind(search);
	if (fits_live && !pass->faults)
		check_live_hardware(search, fits);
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
	check_node_limits(&search);
	return range_left(&search);
}

void sfit_check_amounts(struct sfit_pass *pass)
{
	struct sfit_node_counts asked = sfit_node_counts(&pass->job), open = open_range(pass);
	struct search search = {.pass = pass};

	search_range(&search, open);
	int64_t anyway = sfit_larger(narrow(&search, true), open.low);

	pass->range = range_left(&search);
	pass->fewest_nodes = pass->range.low;
	if (pass->range.low <= anyway)
		pass->range.low = asked.low;
	if (pass->range.high == open.high && pass->range.low == asked.low)
		pass->range.high = asked.high;
}

// The fewer nodes the job has, the more one of them can get.
void sfit_check_fullest_node(struct sfit_pass *pass)
{
	struct search search = {.pass = pass, .is_uneven = true};
	struct sfit_node_kinds found;

	if (pass->fewest_nodes < 2 || !(sfit_ceiling_fields(&pass->terms) & SFIT_NODE_AMOUNTS) ||
	    !sfit_knows_slurm(pass))
		return;
	search.low.nodes = search.high.nodes = pass->fewest_nodes;
	sfit_find_node_kinds(pass, false, &found);
	for (size_t i = 0; i < found.count; i++)
		check_ceilings(on_kind(&search, &found.kinds[i]), SFIT_NODE_AMOUNTS);
}
