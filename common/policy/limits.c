// SPDX-License-Identifier: GPL-2.0-or-later
// Narrows the job's node counts to those within every limit on an amount, and the hardware.
#include "common/policy/pass.h"

// A `multiple` can rule out any count, so counts are tried in turn, but no more than this many.
#define COUNTS_TRIED_MAX 1024

#define NOT_NODES (SFIT_ALL_FIELDS & ~SFIT_BIT(SFIT_NODES))

struct search {
	struct sfit_pass *pass;
	const struct sfit_whole_node *whole;
	struct sfit_layout low, high; // at the ends of what is left
	bool is_trial;		      // finds no faults, and narrows even an update
};

bool sfit_owner_is_exclusive(const struct sfit_pass *pass)
{
	return sfit_job_amount(&pass->job, SFIT_EXCLUSIVE, 0) &&
	       !sfit_job_amount(&pass->sets.job, SFIT_EXCLUSIVE, 0) &&
	       !sfit_job_amount(&pass->defaults.job, SFIT_EXCLUSIVE, 0);
}

bool sfit_has_open_gpus(const struct sfit_pass *pass)
{
	return sfit_owner_is_exclusive(pass) ? !pass->hardware_block
					     : sfit_has_open_sockets(&pass->job);
}

bool sfit_next_size(const struct sfit_pass *pass, const struct sfit_job *job,
		    struct sfit_sizes *sizes)
{
	bool is_first = sizes->next == 0, is_exclusive = sfit_owner_is_exclusive(pass);

	sizes->whole = NULL;
	if (pass->hardware_block && (is_exclusive || sfit_wants_all_memory(job))) {
		const struct sfit_hardware *hardware = &pass->hardware_block->hardware;

		while (sizes->next < hardware->count && !sizes->whole) {
			const struct sfit_shape *shape = &hardware->shapes[sizes->next++];

			// A job that no node serves is refused anyway, and any size will do.
			if (!sfit_shape_serves(shape, job) &&
			    !(is_first && sizes->next == hardware->count))
				continue;
			sizes->node = (struct sfit_whole_node){is_exclusive ? shape->cpus : 0,
							       is_exclusive ? shape->gpus : 0,
							       shape->mem};
			sizes->whole = &sizes->node;
		}
		return sizes->whole;
	}
	sizes->next++;
	return is_first;
}

static void search_span(struct search *search, struct sfit_node_span span)
{
	sfit_lay_out(&search->pass->job, span.low, search->whole, &search->low);
	if (span.high == span.low)
		search->high = search->low;
	else
		sfit_lay_out(&search->pass->job, span.high, search->whole, &search->high);
}

static struct sfit_node_span span_left(const struct search *search)
{
	return (struct sfit_node_span){search->low.nodes, search->high.nodes};
}

static struct sfit_ratio value_at(const struct search *search, const struct sfit_setting *limit,
				  const struct sfit_layout *layout)
{
	const struct sfit_pass *pass = search->pass;
	struct sfit_ratio value = sfit_quantity(&pass->job, layout, limit->field);

	if (limit->kind != SFIT_MAX && limit->kind != SFIT_CLAMP)
		return value;
	if ((limit->field == SFIT_TIME && !value.per) ||
	    (SFIT_BIT(limit->field) & SFIT_GPU_FAMILY && sfit_has_open_gpus(pass)))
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
	struct sfit_fault *known = search->is_trial ? NULL : sfit_add_fault(search->pass, fault);

	if (known && is_worse(limit, fault.value, known->value)) {
		fault.next = known->next;
		*known = fault;
	}
}

static bool may_narrow(const struct search *search)
{
	return search->is_trial || search->pass->mode != SFIT_UPDATE;
}

// Moves `bad` to the count nearest to it that is within the limit, as `good` is.
static void bisect(const struct search *search, const struct sfit_setting *limit,
		   struct sfit_layout good, struct sfit_layout *bad)
{
	int64_t bad_nodes = bad->nodes;
	struct sfit_layout middle;

	while (bad_nodes - good.nodes > 1 || good.nodes - bad_nodes > 1) {
		sfit_lay_out(&search->pass->job, good.nodes + (bad_nodes - good.nodes) / 2,
			     search->whole, &middle);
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
	bool high_is_good = search->low.nodes == search->high.nodes
				    ? low_is_good
				    : is_within(search, limit, &search->high);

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

static void hold_to_bounds(struct search *search, uint64_t fields)
{
	const struct sfit_pass *pass = search->pass;

	for (uint64_t left = fields & (pass->bounded[SFIT_MAX] | pass->bounded[SFIT_CLAMP]); left;)
		hold_to_bound(search, sfit_ceiling(pass, sfit_next_field(&left)));
	for (uint64_t left = fields & pass->bounded[SFIT_MIN]; left;)
		hold_to_bound(search, pass->bound[SFIT_MIN][sfit_next_field(&left)]);
}

// The next `multiple` from *index on that the layout breaks, or NULL.
static const struct sfit_setting *broken_multiple(const struct search *search,
						  const struct sfit_layout *layout, size_t *index)
{
	while (*index < search->pass->listed_count) {
		const struct sfit_setting *limit = search->pass->listed[(*index)++];

		if (limit->kind == SFIT_MULTIPLE && !is_within(search, limit, layout))
			return limit;
	}
	return NULL;
}

static bool multiples_vary(const struct search *search)
{
	for (size_t i = 0; i < search->pass->listed_count; i++) {
		const struct sfit_setting *limit = search->pass->listed[i];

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

	for (; nodes < end; nodes++) {
		size_t index = 0;

		sfit_lay_out(&search->pass->job, nodes, search->whole, &layout);
		if (!broken_multiple(search, &layout, &index) == keeping)
			break;
	}
	return nodes;
}

// A range cannot skip counts, so what is left is the first unbroken run of them.
static void hold_to_multiples(struct search *search)
{
	struct sfit_node_span span = span_left(search);
	struct sfit_layout at = search->low;
	const struct sfit_setting *limit;
	bool is_of_range = false;

	if (span.low < span.high && multiples_vary(search)) {
		int64_t end = sfit_smaller(span.high + 1, span.low + COUNTS_TRIED_MAX);
		int64_t first = next_count(search, span.low, end, true);
		int64_t after = next_count(search, first, end, false);

		if (first < end && may_narrow(search)) {
			search_span(search, (struct sfit_node_span){first, after - 1});
			return;
		}
		is_of_range = first < end;
		if (first == span.low && after < end)
			sfit_lay_out(&search->pass->job, after, search->whole, &at);
	}
	for (size_t index = 0; (limit = broken_multiple(search, &at, &index));)
		add_fault(search, limit, &at, is_of_range);
}

static void add_hardware_fault(struct search *search, enum sfit_field field, int64_t limit)
{
	const struct sfit_layout *layout = field == SFIT_NODES ? &search->low : &search->high;
	struct sfit_fault fault = {.kind = SFIT_FAULT_HARDWARE};

	fault.field = field;
	fault.limit = limit;
	fault.layout = *layout;
	if (field < SFIT_AMOUNT_COUNT) {
		fault.value = sfit_quantity(&search->pass->job, layout, field);
		if (fault.value.total <= limit || fault.value.total == SFIT_UNLIMITED)
			return;
	}
	sfit_add_fault(search->pass, fault);
}

// Names each resource of which the job wants more than any node has, or else the mix of them.
static void blame_hardware(struct search search, const struct sfit_hardware *hardware)
{
	const char *types = sfit_job_word(&search.pass->job, SFIT_GPU_TYPE);
	struct sfit_shape extent = sfit_hardware_extent(hardware, types);
	struct sfit_node_span span = span_left(&search);

	span.high = sfit_larger(span.low, sfit_smaller(span.high, extent.count));
	search_span(&search, span);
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

// Slurm cannot pick a count that the hardware rules out, so this narrows an update too.
static void hold_to_hardware(struct search *search)
{
	const struct sfit_hardware *hardware = &search->pass->hardware_block->hardware;
	struct sfit_node_span fits = sfit_hardware_span(hardware, &search->pass->job);

	fits.low = sfit_larger(fits.low, search->low.nodes);
	fits.high = sfit_smaller(fits.high, search->high.nodes);
	if (fits.low > fits.high) {
		if (!search->is_trial)
			blame_hardware(*search, hardware);
	} else if (fits.low != search->low.nodes || fits.high != search->high.nodes) {
		search_span(search, fits);
	}
}

static void narrow(struct search *search, uint64_t node_field)
{
	struct sfit_pass *pass = search->pass;
	struct sfit_sizes sizes = {0};

	if (may_narrow(search))
		hold_to_bounds(search, node_field);
	if (pass->hardware_block)
		hold_to_hardware(search);
	if (!may_narrow(search))
		hold_to_bounds(search, node_field);
	while (sfit_next_size(pass, &pass->job, &sizes)) {
		search->whole = sizes.whole;
		if (sizes.whole)
			search_span(search, span_left(search));
		hold_to_bounds(search, NOT_NODES);
	}
	for (sizes.next = 0; pass->listed_count && sfit_next_size(pass, &pass->job, &sizes);) {
		search->whole = sizes.whole;
		if (sizes.whole)
			search_span(search, span_left(search));
		hold_to_multiples(search);
	}
	search->whole = NULL;
}

struct sfit_node_span sfit_likely_span(struct sfit_pass *pass)
{
	struct sfit_node_span span = sfit_node_span(&pass->job);
	struct search search = {.pass = pass, .is_trial = true};

	if (span.low == span.high)
		return span;
	// The nodes that the job needs come before the nodes that it may have, as a later rule may
	// lift that limit or ask about the need.
	search_span(&search, span);
	narrow(&search, 0);
	hold_to_bounds(&search, SFIT_BIT(SFIT_NODES));
	return span_left(&search);
}

void sfit_check_amounts(struct sfit_pass *pass)
{
	struct search search = {.pass = pass};

	search_span(&search, sfit_node_span(&pass->job));
	narrow(&search, SFIT_BIT(SFIT_NODES));
	pass->span = span_left(&search);
}
