// SPDX-License-Identifier: GPL-2.0-or-later
// The message for an amount that breaks a limit: the request, the limit, and what would work.
#include "common/policy/engine/pass.h"

#include <inttypes.h>

static const struct {
	const char *one, *several;
} units[SFIT_AMOUNT_COUNT] = {
	[SFIT_TIME] = {"", ""},
	[SFIT_NODES] = {" node", " nodes"},
	[SFIT_NTASKS] = {" task", " tasks"},
	[SFIT_NTASKS_PER_NODE] = {" task per node", " tasks per node"},
	[SFIT_CPUS] = {" CPU", " CPUs"},
	[SFIT_CPUS_PER_NODE] = {" CPU per node", " CPUs per node"},
	[SFIT_CPUS_PER_TASK] = {" CPU per task", " CPUs per task"},
	[SFIT_CPUS_PER_GPU] = {" CPU per GPU", " CPUs per GPU"},
	[SFIT_THREADS_PER_CORE] = {" thread per core", " threads per core"},
	[SFIT_MEM] = {" per node", " per node"},
	[SFIT_MEM_PER_CPU] = {" per CPU", " per CPU"},
	[SFIT_MEM_PER_GPU] = {" per GPU", " per GPU"},
	[SFIT_GPUS] = {" GPU", " GPUs"},
	[SFIT_GPUS_PER_NODE] = {" GPU per node", " GPUs per node"},
	[SFIT_TMP] = {" of temporary disk", " of temporary disk"},
	[SFIT_NICE] = {" as its nice value", " as its nice value"},
	[SFIT_ARRAY_SIZE] = {" array task", " array tasks"},
	[SFIT_ARRAY_THROTTLE] = {" array task at once", " array tasks at once"},
	[SFIT_CPU_HOURS] = {" CPU-hour", " CPU-hours"},
	[SFIT_GPU_HOURS] = {" GPU-hour", " GPU-hours"},
};

// Rounds away from the limit, so that the value never looks as if it were within it.
static void add_ratio(struct sfit_text *text, enum sfit_field field, struct sfit_ratio value,
		      bool rounds_up)
{
	int64_t whole = value.total / value.per, rest = value.total % value.per;
	int64_t scaled = sfit_times(rest, 100);
	int hundredths = (int)(rounds_up ? sfit_divide_up(scaled, value.per) : scaled / value.per);

	if (!rest || sfit_fields[field].type != SFIT_TYPE_COUNT || scaled == SFIT_UNLIMITED ||
	    hundredths == 100)
		sfit_text_add(text, sfit_field_format(field, whole + (rest && rounds_up)).text);
	else if (hundredths % 10)
		sfit_text_printf(text, "%" PRId64 ".%02d", whole, hundredths);
	else
		sfit_text_printf(text, "%" PRId64 ".%d", whole, hundredths / 10);
	sfit_text_add(text, whole == 1 && !rest ? units[field].one : units[field].several);
}

static void add_count(struct sfit_text *text, const char *before, enum sfit_field field,
		      int64_t count)
{
	sfit_text_add(text, before);
	add_ratio(text, field, (struct sfit_ratio){count, 1}, true);
}

static void add_options(struct sfit_text *text, const struct sfit_pass *pass, uint64_t fields)
{
	while (fields) {
		enum sfit_field field = sfit_next_field(&fields);

		sfit_job_add_option(text, &pass->job, field);
		if (pass->defaulted & SFIT_BIT(field))
			sfit_text_add(text, " (the default)");
		else if (pass->changed_by[field] && pass->changed_by[field]->kind == SFIT_SET)
			sfit_text_add(text, " (set by the site)");
		sfit_text_add(text, fields ? " with " : "");
	}
}

// The options that make up the quantity.
static uint64_t causes(const struct sfit_pass *pass, enum sfit_field field)
{
	uint64_t fields = sfit_inputs_of(field);

	if (field == SFIT_NODES &&
	    sfit_node_counts(&pass->job).low > sfit_asked(&pass->job, SFIT_NODES))
		fields = sfit_inputs_of(SFIT_NTASKS) | SFIT_GPU_FAMILY;
	if (SFIT_BIT(field) & SFIT_GPU_FAMILY &&
	    pass->job.has & (SFIT_BIT(SFIT_GPUS_PER_TASK) | SFIT_BIT(SFIT_NTASKS_PER_GPU)))
		fields |= sfit_inputs_of(SFIT_NTASKS);
	if (sfit_owner_is_exclusive(pass) &&
	    (SFIT_BIT(field) & SFIT_GPU_FAMILY ||
	     (sfit_hardware_of(pass) &&
	      (field == SFIT_CPUS || field == SFIT_CPUS_PER_NODE || field == SFIT_CPUS_PER_GPU))))
		fields = SFIT_BIT(SFIT_EXCLUSIVE);
	return fields & pass->job.has;
}

static void add_factors(struct sfit_text *text, const struct sfit_pass *pass,
			const struct sfit_fault *fault)
{
	const struct sfit_layout *layout = &fault->layout;
	enum sfit_field field = fault->field;

	if (field == SFIT_MEM && sfit_asked(&pass->job, SFIT_MEM_PER_CPU))
		add_count(text, " x ", SFIT_CPUS, layout->cpus_with_memory);
	else if (field == SFIT_MEM && sfit_asked(&pass->job, SFIT_MEM_PER_GPU))
		add_count(text, " x ", SFIT_GPUS, layout->node.gpus);
	else if (field == SFIT_CPU_HOURS)
		add_count(text, " x ", SFIT_CPUS, layout->job.cpus);
	else if (field == SFIT_GPU_HOURS)
		add_count(text, " x ", SFIT_GPUS, layout->job.gpus);
	else if (field == SFIT_MEM_PER_CPU)
		add_count(text, " for ", SFIT_CPUS, layout->job.cpus);
	if (field == SFIT_MEM_PER_GPU || field == SFIT_CPUS_PER_GPU)
		add_count(text, " for ", SFIT_GPUS, layout->job.gpus);
	if (layout->nodes > 1 && (field != SFIT_MEM || fault->is_uneven) && field != SFIT_NODES &&
	    !(SFIT_BIT(field) & SFIT_PLAIN_AMOUNTS))
		add_count(text, " on ", SFIT_NODES, layout->nodes);
}

// Whether the fault is about one option exactly as given, so the message needs no arithmetic.
static bool is_as_typed(const struct sfit_pass *pass, const struct sfit_fault *fault)
{
	return sfit_job_has(&pass->job, fault->field) &&
	       sfit_compare(fault->value, pass->job.value[fault->field].amount) == 0;
}

// Says why the job would get more than it asks for, if that caused the fault.
static void add_growth(struct sfit_text *text, const struct sfit_pass *pass,
		       const struct sfit_fault *fault)
{
	static const char *const reasons[] = {"whole cores", "whole sockets", "whole nodes",
					      "DefCpuPerGPU", "the CPUs that MaxMemPerCPU adds"};
	const char *before = " with ";
	struct sfit_layout asked;

	sfit_lay_out(&pass->job, fault->layout.nodes, &asked);
	if (causes(pass, fault->field) == SFIT_BIT(SFIT_EXCLUSIVE) ||
	    !sfit_is_more(fault->value, sfit_quantity(&pass->job, &asked, fault->field)))
		return;
	for (size_t i = 0; i < SFIT_COUNT(reasons); i++) {
		if (fault->layout.growth & 1U << i) {
			sfit_text_printf(text, "%s%s", before, reasons[i]);
			before = " and ";
		}
	}
}

// "--mem-per-cpu=1G x 48 CPUs is 48G per node"
static void add_derivation(struct sfit_text *text, const struct sfit_pass *pass,
			   const struct sfit_fault *fault, bool rounds_up)
{
	uint64_t options = fault->value.total ? causes(pass, fault->field) : 0;

	if (fault->value.total == SFIT_UNLIMITED) {
		add_options(text, pass, options);
		if (!options)
			sfit_text_printf(text, "the job's %s is unlimited",
					 sfit_fields[fault->field].name);
		else if (options == SFIT_BIT(SFIT_EXCLUSIVE))
			sfit_text_add(text, " takes every GPU of a node");
		else if (options & SFIT_BIT(SFIT_GPUS_PER_SOCKET) && sfit_has_open_gpus(pass))
			sfit_text_add(text, " takes GPUs on every socket that the job lands on");
		else if (options & SFIT_MEMORY_FAMILY && sfit_wants_all_memory(&pass->job))
			sfit_text_add(text, " takes all of a node's memory");
		else
			sfit_text_add(text, " is too much to count");
		return;
	}
	if (fault->is_of_range && fault->field == SFIT_NODES) {
		sfit_text_add(text, "the job could get ");
	} else if (options) {
		add_options(text, pass, options);
		add_factors(text, pass, fault);
		sfit_text_add(text, fault->is_uneven ? " can be " : " is ");
	} else {
		sfit_text_add(text, fault->is_uneven ? "the job can get " : "the job has ");
	}
	add_ratio(text, fault->field, fault->value, rounds_up);
	if (fault->is_uneven)
		sfit_text_add(text, " if Slurm spreads it unevenly");
	else
		add_growth(text, pass, fault);
}

// Whether lowering an option may remove the fault.
static bool is_excess(const struct sfit_fault *fault)
{
	if (fault->field >= SFIT_AMOUNT_COUNT)
		return false;
	if (fault->kind == SFIT_FAULT_SETTING)
		return fault->setting->kind == SFIT_MAX || fault->setting->kind == SFIT_CLAMP;
	return fault->kind == SFIT_FAULT_HARDWARE;
}

// The option of the pass's job to lower for this fault, and how far. SFIT_NO_FIELD if none helps.
static enum sfit_field option_to_lower(const struct sfit_pass *pass, const struct sfit_fault *fault,
				       int64_t *highest)
{
	for (uint64_t inputs = causes(pass, fault->field) & ~SFIT_BIT(SFIT_EXCLUSIVE); inputs;) {
		enum sfit_field input = sfit_next_input(&inputs, fault->field);

		*highest = sfit_highest_input(pass, input, fault->field, fault->limit);
		if (*highest && *highest != pass->job.value[input].amount)
			return input;
	}
	return SFIT_NO_FIELD;
}

// Lowers the options of `advised` for each fault, by as much as the job of `pass` needs.
static void lower_for_faults(struct sfit_job *advised, const struct sfit_pass *pass)
{
	for (const struct sfit_fault *fault = pass->faults; fault; fault = fault->next) {
		int64_t highest = 0;
		enum sfit_field input =
			is_excess(fault) ? option_to_lower(pass, fault, &highest) : SFIT_NO_FIELD;

		// 0 is all of a node's memory.
		if (input != SFIT_NO_FIELD &&
		    (highest < sfit_asked(advised, input) || !sfit_asked(advised, input)))
			sfit_job_set(advised, input, highest);
	}
}

// The amount of an option in a job that follows the advice of every line of the refusal.
static int64_t agreed_amount(const struct sfit_pass *pass, enum sfit_field input)
{
	struct sfit_pass advised = *pass;

	lower_for_faults(&advised.job, pass);
	// With fewer CPUs or GPUs, a limit on a ratio allows less.
	lower_for_faults(&advised.job, &advised);
	return sfit_asked(&advised.job, input);
}

// The nearest amount of a field, from this one on in steps of `direction`, that meets the field's
// `min`, `max` and `multiple` settings. 0 if there is none.
static int64_t nearest_allowed(const struct sfit_pass *pass, enum sfit_field field, int64_t amount,
			       int direction)
{
	const struct sfit_setting *min = sfit_bound(&pass->terms, SFIT_MIN, field);
	const struct sfit_setting *max = sfit_ceiling(&pass->terms, field);
	const int64_t low = min ? min->amount : 1;
	const int64_t high =
		sfit_smaller(max ? max->amount : SFIT_UNLIMITED, sfit_fields[field].largest);

	amount = direction > 0 ? sfit_larger(amount, low) : sfit_smaller(amount, high);
	for (size_t i = 0; amount >= low && amount <= high && sfit_spend(pass->decision, 5);) {
		if (i == pass->terms.listed_count)
			return amount;
		const struct sfit_setting *limit = pass->terms.listed[i++];

		if (limit->kind != SFIT_MULTIPLE || limit->field != field ||
		    amount % limit->amount == 0)
			continue;
		amount = (amount / limit->amount + (direction > 0)) * limit->amount;
		i = 0;
	}
	return 0;
}

// These four return what would work, starting with a semicolon, or "".
static const char *advise_less(const struct sfit_pass *pass, const struct sfit_fault *fault)
{
	uint64_t options = causes(pass, fault->field);

	if (options == SFIT_BIT(SFIT_EXCLUSIVE))
		return "; leave out --exclusive";
	if (options & SFIT_BIT(SFIT_GPUS_PER_SOCKET) && sfit_has_open_gpus(pass))
		return "; use --gpus-per-node instead";
	if (fault->field == SFIT_TIME && !options)
		return sfit_phrase(pass, "; ask for --time=%s or less",
				   sfit_format_time(fault->limit).text);
	int64_t highest = 0;
	enum sfit_field input = option_to_lower(pass, fault, &highest);

	if (input != SFIT_NO_FIELD) {
		bool names_option = options != SFIT_BIT(input) || input == SFIT_TIME;

		if (pass->faults && pass->faults->next)
			highest = agreed_amount(pass, input);
		if (input < SFIT_AMOUNT_COUNT)
			highest = nearest_allowed(pass, input, highest, -1);
		if (highest)
			return sfit_phrase(pass, "; ask for %s%s%s or less",
					   names_option ? sfit_fields[input].option : "",
					   names_option ? "=" : "",
					   sfit_field_format(input, highest).text);
	}
	return fault->layout.growth & SFIT_GROWS_BY_MEMORY ? "; ask for less memory" : "";
}

static const char *advise_more(const struct sfit_pass *pass, const struct sfit_fault *fault)
{
	if (SFIT_BIT(fault->field) & SFIT_HOURS_FIELDS)
		return "";
	if (fault->field == SFIT_CPUS)
		return "; ask for more --ntasks or --cpus-per-task";
	int64_t lowest = nearest_allowed(pass, fault->field, fault->limit, 1);

	return sfit_phrase(pass, "; ask for %s=%s or more", sfit_fields[fault->field].option,
			   sfit_field_format(fault->field, lowest ? lowest : fault->limit).text);
}

static const char *advise_multiple(const struct sfit_pass *pass, const struct sfit_fault *fault)
{
	const enum sfit_field field = fault->field;
	int64_t amount = fault->value.total / fault->value.per;

	if (fault->value.total == SFIT_UNLIMITED)
		return "";
	int64_t lowered = is_as_typed(pass, fault) ? agreed_amount(pass, field) : amount;
	int64_t below = nearest_allowed(pass, field, lowered, -1);
	int64_t above = lowered < amount ? 0 : nearest_allowed(pass, field, amount + 1, 1);

	if (!below && !above)
		return "";
	return sfit_phrase(
		pass, "; make it %s%s%s", below ? sfit_field_format(field, below).text : "",
		below && above ? " or " : "", above ? sfit_field_format(field, above).text : "");
}

static const char *advise_even(const struct sfit_pass *pass, const struct sfit_fault *fault)
{
	const struct sfit_own_distribution own = sfit_distribution_of(&pass->job);
	const int64_t nodes = fault->layout.nodes;
	const bool has_task_gpus = sfit_asked(&pass->job, SFIT_GPUS_PER_TASK);
	struct sfit_layout even;

	sfit_lay_out(&pass->job, nodes, &even);
	bool is_of_gpus = !has_task_gpus && (fault->layout.node.gpus > even.node.gpus ||
					     sfit_asked(&pass->job, SFIT_NTASKS_PER_GPU));
	int64_t total = is_of_gpus ? even.job.gpus : even.job.tasks;

	if (own.listed && !own.most_on_a_host)
		return "; use another --distribution";
	if (own.most_on_a_host > even.node.tasks)
		return "; name the hosts of --nodelist equally often";
	if ((is_of_gpus || has_task_gpus) && total > nodes && total % nodes)
		return sfit_phrase(
			pass, "; submit the job with %" PRId64 "%s, which divide by its nodes",
			total - total % nodes, units[is_of_gpus ? SFIT_GPUS : SFIT_NTASKS].several);
	if (own.plane_size && fault->field == SFIT_NTASKS_PER_NODE &&
	    even.node.tasks % own.plane_size)
		return sfit_phrase(pass, "; use a plane size that divides %" PRId64,
				   even.node.tasks);
	return sfit_phrase(
		pass, "; submit the job with --nodes and %s",
		sfit_fields[is_of_gpus ? SFIT_GPUS_PER_NODE : SFIT_NTASKS_PER_NODE].option);
}

const char *sfit_explain_amount(const struct sfit_pass *pass, const struct sfit_fault *fault)
{
	const struct sfit_section *section = fault->setting->section;
	enum sfit_setting_kind kind = fault->setting->kind;
	bool is_plain = is_as_typed(pass, fault);
	const char *advice = "";
	struct sfit_text text = {0};

	if (is_plain)
		add_options(&text, pass, SFIT_BIT(fault->field));
	else
		add_derivation(&text, pass, fault, kind != SFIT_MIN);
	sfit_text_printf(&text, "%s%s %s", is_plain ? " is " : ", ",
			 kind == SFIT_MIN	 ? "under the minimum of"
			 : kind == SFIT_MULTIPLE ? "not a multiple of"
						 : "over the limit of",
			 sfit_field_format(fault->field, fault->limit).text);
	if (fault->is_of_range)
		advice = "; set NumNodes as well, to counts that are allowed";
	else if (fault->is_uneven)
		advice = advise_even(pass, fault);
	else if (kind == SFIT_MULTIPLE)
		advice = advise_multiple(pass, fault);
	else if (!is_plain)
		advice = (kind == SFIT_MIN ? advise_more : advise_less)(pass, fault);
	if (*advice)
		sfit_text_printf(&text, "%s (%s)", advice, sfit_section_text(pass, section));
	else
		sfit_text_printf(&text, " %s", sfit_place_text(pass, section));
	return sfit_pool_take(pass->pool, &text);
}

// For a job whose GPU type, or whose combination of resources, no node has.
static void explain_mix(struct sfit_text *text, const struct sfit_pass *pass,
			const struct sfit_fault *fault, const char *place)
{
	const struct sfit_resources *node = &fault->layout.node;

	if (fault->field == SFIT_GPU_TYPE) {
		add_options(text, pass, SFIT_BIT(SFIT_GPU_TYPE));
		sfit_text_add(text, " is asked for");
	} else {
		add_count(text, "the job needs ", SFIT_NODES, fault->layout.nodes);
		add_count(text, " with ", SFIT_CPUS, node->cpus);
		if (node->mem && node->mem != SFIT_UNLIMITED)
			sfit_text_printf(text, " and %s of memory",
					 sfit_format_size(node->mem).text);
		if (node->gpus)
			add_count(text, " and ", SFIT_GPUS, node->gpus);
	}
	sfit_text_printf(text, ", but the nodes %s are ", place);
	sfit_describe_hardware(text, sfit_hardware_of(pass));
}

const char *sfit_explain_hardware(const struct sfit_pass *pass, const struct sfit_fault *fault)
{
	const char *place = sfit_place_text(pass, sfit_fault_section(pass, fault));
	struct sfit_text text = {0};

	if (fault->field >= SFIT_AMOUNT_COUNT) {
		explain_mix(&text, pass, fault, place);
		return sfit_pool_take(pass->pool, &text);
	}
	bool is_plain = is_as_typed(pass, fault);

	if (is_plain)
		add_options(&text, pass, SFIT_BIT(fault->field));
	else
		add_derivation(&text, pass, fault, true);
	sfit_text_add(&text, is_plain ? " is too much: " : ", but ");
	if (fault->field == SFIT_NODES)
		sfit_text_printf(&text, "there are only %" PRId64 " nodes %s", fault->limit, place);
	else if (!fault->limit)
		sfit_text_printf(&text, "there are no GPUs %s", place);
	else
		sfit_text_printf(&text, "no node has more than %s %s",
				 sfit_field_format(fault->field, fault->limit).text, place);
	if (fault->limit && !is_plain && !sfit_owner_is_exclusive(pass))
		sfit_text_add(&text, advise_less(pass, fault));
	return sfit_pool_take(pass->pool, &text);
}
