// SPDX-License-Identifier: GPL-2.0-or-later
// Which columns of a dump a replay needs, and what accounting cannot show at all.
#include "cli/replay/replay.h"
#include "cli/replay/rows.h"
#include "common/policy/model.h"

#include <string.h>

#define HAS(name) SFIT_SACCT_BIT(name)
#define FIELD(name) SFIT_BIT(SFIT_##name)
#define ANY_TRES (HAS(ReqTRES) | HAS(AllocTRES))
#define RESOURCES (HAS(NNodes) | HAS(NCPUS) | HAS(ReqMem))
#define FOR_SIZING                                                                                 \
	(HAS(User) | HAS(JobName) | HAS(State) | HAS(Submit) | HAS(Start) | HAS(End) | RESOURCES)

#define USUAL(name) #name, HAS(name)
static const struct usual_column {
	const char *name;
	uint64_t bit;
	uint64_t others; // the columns that can stand for this one
	uint64_t fields; // of a job, that are read from it
} usual_columns[] = {
	{USUAL(JobID), HAS(JobIDRaw), FIELD(ARRAY_SIZE)},
	{USUAL(User), HAS(UID), FIELD(USER) | FIELD(GROUP)},
	{USUAL(JobName), 0, FIELD(JOB_NAME)},
	{USUAL(Partition), 0, FIELD(PARTITION)},
	{USUAL(State), 0, 0},
	{USUAL(Submit), 0, 0},
	{USUAL(Start), 0, 0},
	{USUAL(End), 0, 0},
	{USUAL(NNodes), HAS(AllocNodes) | HAS(ReqNodes) | ANY_TRES,
	 FIELD(NODES) | FIELD(CPUS_PER_NODE)},
	{USUAL(NCPUS), HAS(AllocCPUS) | HAS(ReqCPUS) | ANY_TRES,
	 FIELD(CPUS) | FIELD(CPUS_PER_NODE) | FIELD(CPUS_PER_GPU) | FIELD(CPU_HOURS) |
		 FIELD(MEM_PER_CPU)},
	{USUAL(ReqMem), ANY_TRES, SFIT_MEMORY_FAMILY | FIELD(ALL_MEMORY)},
	{USUAL(Timelimit), HAS(TimelimitRaw), FIELD(TIME) | SFIT_HOURS_FIELDS},
	{USUAL(MaxRSS), HAS(TRESUsageInTot) | HAS(AdminComment) | HAS(SystemComment), 0},
	{USUAL(ReqTRES), ANY_TRES, SFIT_GPU_FAMILY | FIELD(GPU_HOURS) | FIELD(GPU_TYPE)},
	{USUAL(Account), 0, FIELD(ACCOUNT) | FIELD(ACCOUNT_TREE)},
	{USUAL(QOS), 0, FIELD(QOS)},
	{USUAL(Cluster), 0, 0},
	{USUAL(Reservation), 0, FIELD(RESERVATION)},
	{USUAL(WCKey), 0, FIELD(WCKEY)},
	{USUAL(Constraints), 0, FIELD(CONSTRAINT)},
	{USUAL(Comment), 0, FIELD(COMMENT)},
	{USUAL(WorkDir), 0, FIELD(CHDIR)},
	{USUAL(SubmitLine), 0, FIELD(INTERACTIVE) | FIELD(EXCLUSIVE) | FIELD(REQUEUE)},
	{0},
};

// Adds "column ReqMem" or "columns User, ReqMem".
static void name_columns(uint64_t columns, struct sfit_text *text)
{
	const char *joint = columns & (columns - 1) ? "columns " : "column ";

	for (const struct usual_column *column = usual_columns; column->name; column++) {
		if (columns & column->bit) {
			sfit_text_printf(text, "%s%s", joint, column->name);
			joint = ", ";
		}
	}
}

static void note_columns(struct sfit_text *notes, uint64_t columns, const char *effect)
{
	if (!columns)
		return;
	sfit_text_add(notes, "the dump lacks the ");
	name_columns(columns, notes);
	sfit_text_printf(notes, ", so %s\n", effect);
}

static bool tells_partitions_apart(const struct sfit_policy *policy)
{
	for (size_t i = 0; i < policy->block_count; i++)
		if (strcmp(policy->blocks[i].origin, "partition *") != 0)
			return true;
	return policy->route_count || policy->named_fields & SFIT_BIT(SFIT_PARTITION);
}

static uint64_t columns_for_groups(const struct sfit_columns *by)
{
	static const uint64_t behind[SFIT_GROUPINGS] = {[SFIT_BY_USER] = HAS(User),
							[SFIT_BY_ACCOUNT] = HAS(Account),
							[SFIT_BY_PARTITION] = HAS(Partition),
							[SFIT_BY_NAME] = HAS(JobName),
							[SFIT_BY_KIND] = HAS(JobName),
							[SFIT_BY_QOS] = HAS(QOS),
							[SFIT_BY_DAY] = HAS(End)};
	uint64_t columns = 0;

	for (size_t i = 0; i < by->count; i++)
		columns |= behind[by->column[i] - sfit_groupings];
	return columns;
}

static uint64_t columns_for_filter(const struct sfit_report_options *options)
{
	const struct sfit_filter *filter = &options->filter;

	return (options->users.length ? HAS(User) : 0) |
	       (filter->accounts.length ? HAS(Account) : 0) |
	       (filter->partitions.length ? HAS(Partition) : 0) |
	       (filter->names.length || filter->kinds.length ? HAS(JobName) : 0) |
	       (filter->clusters.length ? HAS(Cluster) : 0) | (filter->states ? HAS(State) : 0) |
	       (filter->start ? HAS(End) | HAS(State) : 0) | (filter->end ? HAS(Submit) : 0);
}

bool sfit_check_columns(struct sfit_replay *replay, uint64_t present, struct sfit_text *why)
{
	uint64_t lacking = 0, named = 0;

	if (present & (HAS(Start) | HAS(End)) && present & (HAS(Elapsed) | HAS(ElapsedRaw)))
		present |= HAS(Start) | HAS(End);
	for (const struct usual_column *column = usual_columns; column->name; column++) {
		lacking |= present & (column->bit | column->others) ? 0 : column->bit;
		named |= replay->policy->named_fields & column->fields ? column->bit : 0;
	}

	// A policy with `sizing: auto` also has limits, which can be replayed by themselves.
	const bool asks_for_sizing =
		replay->options->sizing == SFIT_SIZING_AUTO || replay->options->full_queue;
	// Every job has an owner, resources and a time limit, so a verdict without them would be
	// wrong.
	const uint64_t needed = HAS(JobID) | (named & (HAS(User) | RESOURCES | HAS(Timelimit))) |
				(tells_partitions_apart(replay->policy) ? HAS(Partition) : 0) |
				(asks_for_sizing ? FOR_SIZING : 0) |
				columns_for_groups(&replay->by) |
				columns_for_filter(replay->options);

	if (lacking & needed) {
		sfit_text_add(why, "it lacks the ");
		name_columns(lacking & needed, why);
		return sfit_fail(why, "\nthis makes a dump that has all: " SFIT_SACCT_COMMAND);
	}
	replay->skips_sizing = lacking & (FOR_SIZING | HAS(MaxRSS));
	note_columns(&replay->notes, lacking & named,
		     "the policy sees jobs without what it would show");
	note_columns(&replay->notes, lacking & (FOR_SIZING | HAS(MaxRSS)), "sizing is left out");
	if (sfit_replay_lowers(replay) || replay->options->filter.kinds.length)
		note_columns(&replay->notes, lacking & (HAS(WorkDir) | HAS(SubmitLine)),
			     "jobs with a generic name or a label may be given other kinds");
	return true;
}

void sfit_note_unkept_fields(const struct sfit_policy *policy, struct sfit_text *notes)
{
	uint64_t fields = policy->named_fields & sfit_fields_with(SFIT_IN_POLICY);

	for (const struct usual_column *column = usual_columns; column->name; column++)
		fields &= ~column->fields;
	sfit_text_add(notes, "accounting holds requests as Slurm and any earlier policy completed "
			     "them, and no task layout");
	for (const char *joint = ". The policy sees jobs without "; fields; joint = ", ")
		sfit_text_printf(notes, "%s%s", joint, sfit_fields[sfit_next_field(&fields)].name);
	sfit_text_add(notes, "\n");
}
