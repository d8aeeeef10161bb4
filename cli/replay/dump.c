// SPDX-License-Identifier: GPL-2.0-or-later
// Each row is turned into what slurmdbd would have sent, and then read by sfit_row_read().
#include "cli/replay/dump.h"

#include "cli/accounting/jobid.h"
#include "client/submit_line.h"
#include "common/policy/request/count.h"

#include <argz.h>
#include <stdio.h>
#include <string.h>

#define TEXT(name) row->text[SFIT_SACCT_##name]
#define NUMBER(name) row->number[SFIT_SACCT_##name]
#define HAS(name) SFIT_SACCT_BIT(name)
#define ANY_TRES (HAS(ReqTRES) | HAS(AllocTRES))
#define GPU_TRES_ID SFIT_TRES_ID_FIRST_OF_SITE

static const struct {
	const char *name; // of the usual column
	uint64_t columns, fields;
} facts[SFIT_FACT_COUNT] = {
	[SFIT_FACT_ID] = {"JobID", HAS(JobID) | HAS(JobIDRaw), SFIT_BIT(SFIT_ARRAY_SIZE)},
	[SFIT_FACT_USER] = {"User", HAS(User) | HAS(UID),
			    SFIT_BIT(SFIT_USER) | SFIT_BIT(SFIT_GROUP)},
	[SFIT_FACT_NAME] = {"JobName", HAS(JobName), SFIT_BIT(SFIT_JOB_NAME)},
	[SFIT_FACT_PARTITION] = {"Partition", HAS(Partition), SFIT_BIT(SFIT_PARTITION)},
	[SFIT_FACT_STATE] = {"State", HAS(State), 0},
	[SFIT_FACT_SUBMIT] = {"Submit", HAS(Submit), 0},
	[SFIT_FACT_START] = {"Start", HAS(Start), 0},
	[SFIT_FACT_END] = {"End", HAS(End), 0},
	[SFIT_FACT_NODES] = {"NNodes", HAS(NNodes) | HAS(AllocNodes) | HAS(ReqNodes) | ANY_TRES,
			     SFIT_BIT(SFIT_NODES) | SFIT_BIT(SFIT_CPUS_PER_NODE)},
	[SFIT_FACT_CPUS] = {"NCPUS", HAS(NCPUS) | HAS(AllocCPUS) | HAS(ReqCPUS) | ANY_TRES,
			    SFIT_BIT(SFIT_CPUS) | SFIT_BIT(SFIT_CPUS_PER_NODE) |
				    SFIT_BIT(SFIT_CPUS_PER_GPU) | SFIT_BIT(SFIT_CPU_HOURS) |
				    SFIT_BIT(SFIT_MEM_PER_CPU)},
	[SFIT_FACT_MEMORY] = {"ReqMem", HAS(ReqMem) | ANY_TRES,
			      SFIT_MEMORY_FAMILY | SFIT_BIT(SFIT_ALL_MEMORY)},
	[SFIT_FACT_TIME] = {"Timelimit", HAS(Timelimit) | HAS(TimelimitRaw),
			    SFIT_BIT(SFIT_TIME) | SFIT_HOURS_FIELDS},
	[SFIT_FACT_USE] = {"MaxRSS",
			   HAS(MaxRSS) | HAS(TRESUsageInTot) | HAS(AdminComment) |
				   HAS(SystemComment),
			   0},
	[SFIT_FACT_GPUS] = {"ReqTRES", ANY_TRES,
			    SFIT_GPU_FAMILY | SFIT_BIT(SFIT_GPU_HOURS) | SFIT_BIT(SFIT_GPU_TYPE)},
	[SFIT_FACT_ACCOUNT] = {"Account", HAS(Account),
			       SFIT_BIT(SFIT_ACCOUNT) | SFIT_BIT(SFIT_ACCOUNT_TREE)},
	[SFIT_FACT_QOS] = {"QOS", HAS(QOS), SFIT_BIT(SFIT_QOS)},
	[SFIT_FACT_CLUSTER] = {"Cluster", HAS(Cluster), 0},
	[SFIT_FACT_RESERVATION] = {"Reservation", HAS(Reservation), SFIT_BIT(SFIT_RESERVATION)},
	[SFIT_FACT_WCKEY] = {"WCKey", HAS(WCKey), SFIT_BIT(SFIT_WCKEY)},
	[SFIT_FACT_CONSTRAINT] = {"Constraints", HAS(Constraints), SFIT_BIT(SFIT_CONSTRAINT)},
	[SFIT_FACT_COMMENT] = {"Comment", HAS(Comment), SFIT_BIT(SFIT_COMMENT)},
	[SFIT_FACT_DIRECTORY] = {"WorkDir", HAS(WorkDir), SFIT_BIT(SFIT_CHDIR)},
	[SFIT_FACT_COMMAND] = {"SubmitLine", HAS(SubmitLine),
			       SFIT_BIT(SFIT_INTERACTIVE) | SFIT_BIT(SFIT_EXCLUSIVE) |
				       SFIT_BIT(SFIT_REQUEUE)},
};

unsigned sfit_dump_lacks(const struct sfit_sacct_rows *rows)
{
	const uint64_t columns = sfit_rows_columns(rows);
	const unsigned ends = SFIT_FACT(START) | SFIT_FACT(END);
	unsigned lacking = 0;

	for (unsigned i = 0; i < SFIT_FACT_COUNT; i++)
		lacking |= columns & facts[i].columns ? 0 : 1U << i;
	if ((lacking & ends) != ends && columns & (HAS(Elapsed) | HAS(ElapsedRaw)))
		lacking &= ~ends;
	return lacking;
}

unsigned sfit_facts_behind(uint64_t fields)
{
	unsigned behind = 0;

	for (unsigned i = 0; i < SFIT_FACT_COUNT; i++)
		behind |= fields & facts[i].fields ? 1U << i : 0;
	return behind;
}

uint64_t sfit_fields_beyond_accounting(void)
{
	uint64_t fields = SFIT_ALL_FIELDS;

	for (unsigned i = 0; i < SFIT_FACT_COUNT; i++)
		fields &= ~facts[i].fields;
	return fields;
}

void sfit_name_columns(unsigned named, struct sfit_text *text)
{
	const char *joint = named & (named - 1) ? "columns " : "column ";

	for (unsigned i = 0; i < SFIT_FACT_COUNT; i++) {
		if (named & 1U << i) {
			sfit_text_printf(text, "%s%s", joint, facts[i].name);
			joint = ", ";
		}
	}
}

static double either(double first, double second)
{
	return first > 0 ? first : second;
}

static uint32_t whole(double number)
{
	return number > 0 && number < NO_VAL ? (uint32_t)ceil(number) : 0;
}

// Of a whole job. Memory is in MiB, and what is unknown is NAN.
struct amounts {
	double cpus, mem, nodes, gpus;
};

static struct amounts amounts_in(const char *tres)
{
	return (struct amounts){sfit_named_tres(tres, "cpu", SFIT_VALUE_COUNT),
				sfit_named_tres(tres, "mem", SFIT_VALUE_REQUEST),
				sfit_named_tres(tres, "node", SFIT_VALUE_COUNT),
				sfit_named_tres(tres, "gres/gpu", SFIT_VALUE_COUNT)};
}

// What a job's row points to.
struct tres_lists {
	char given[64], asked[16];
};

static bool is_near(double a, double b)
{
	return fabs(a - b) <= 0.02 * b;
}

// `total` is for the fewest nodes and CPUs that the job would have taken, which is one node for -n
// without -N. If the allocation's memory grew with its CPUs, the option was --mem-per-cpu.
static enum sfit_field guess_spelling(double total, const struct amounts *asked,
				      const struct amounts *given)
{
	const double growth = either(given->mem / total, 1);

	return !is_near(growth, given->nodes / asked->nodes) &&
			       (is_near(growth, given->cpus / asked->cpus) || is_near(growth, 1))
		       ? SFIT_MEM_PER_CPU
		       : SFIT_MEM;
}

// Until 21.08, ReqMem was for each CPU or node, and ended with c or n. Since then it is the job's.
static uint64_t read_memory(const struct sfit_sacct_row *row, const struct amounts *asked,
			    struct amounts *given)
{
	const struct sfit_submit_line line = sfit_submit_line_read(TEXT(SubmitLine));
	double value = sfit_known(NUMBER(ReqMem)) ? NUMBER(ReqMem) : either(asked->mem, given->mem);
	bool is_per_cpu = strpbrk(TEXT(ReqMem), "cC");

	if (!strpbrk(TEXT(ReqMem), "cCnN")) {
		const enum sfit_field spelling = line.memory != SFIT_NO_FIELD
							 ? line.memory
							 : guess_spelling(value, asked, given);

		is_per_cpu = spelling == SFIT_MEM_PER_CPU && asked->cpus > 0;
		if (spelling == SFIT_MEM_PER_GPU && given->gpus > 0)
			given->mem =
				either(given->mem, value * either(given->gpus / asked->gpus, 1));
		value = is_per_cpu ? round(value / asked->cpus) : value / asked->nodes;
	}
	given->mem = either(given->mem, value * (is_per_cpu ? given->cpus : given->nodes));
	// slurmdbd stores 0 for --mem=0 and for --mem-per-gpu.
	if (line.all_memory || (line.memory == SFIT_MEM_PER_GPU && given->gpus > 0))
		return 0;
	if (!sfit_known(value))
		return NO_VAL64;
	return whole(value) | (is_per_cpu && value > 0 ? MEM_PER_CPU : 0);
}

static void read_resources(const struct sfit_sacct_row *row, slurmdb_job_rec_t *job,
			   struct tres_lists *tres)
{
	struct amounts asked = amounts_in(TEXT(ReqTRES));
	struct amounts given =
		strcmp(TEXT(AllocTRES), TEXT(ReqTRES)) ? amounts_in(TEXT(AllocTRES)) : asked;

	given.cpus = either(given.cpus, either(NUMBER(AllocCPUS), NUMBER(NCPUS)));
	asked.cpus = either(NUMBER(ReqCPUS), either(asked.cpus, given.cpus));
	given.cpus = either(given.cpus, asked.cpus);
	given.nodes = either(given.nodes, either(NUMBER(AllocNodes), NUMBER(NNodes)));
	asked.nodes = either(either(asked.nodes, NUMBER(ReqNodes)), either(given.nodes, 1));
	given.nodes = either(given.nodes, asked.nodes);
	given.gpus = either(given.gpus, asked.gpus);
	job->req_cpus = whole(asked.cpus);
	job->req_mem = read_memory(row, &asked, &given);
	snprintf(tres->given, sizeof(tres->given), "1=%u,2=%u,4=%u,%d=%u", whole(given.cpus),
		 whole(given.mem), whole(given.nodes), GPU_TRES_ID, whole(given.gpus));
	snprintf(tres->asked, sizeof(tres->asked), "4=%u", whole(asked.nodes));
	job->tres_alloc_str = tres->given;
	job->tres_req_str = tres->asked;
}

static void read_times(const struct sfit_sacct_row *row, slurmdb_job_rec_t *job)
{
	const bool is_over = job->state != JOB_PENDING && job->state != JOB_RUNNING &&
			     job->state != JOB_SUSPENDED;
	double elapsed = sfit_known(NUMBER(ElapsedRaw)) ? NUMBER(ElapsedRaw) : NUMBER(Elapsed);
	double limit = either(NUMBER(TimelimitRaw), NUMBER(Timelimit));

	job->submit = whole(NUMBER(Submit));
	job->start = whole(*TEXT(Start) ? NUMBER(Start) : NUMBER(End) - elapsed);
	job->end = is_over ? whole(either(NUMBER(End), NUMBER(Start) + elapsed)) : 0;
	job->elapsed = whole(sfit_known(elapsed) ? elapsed : NUMBER(End) - NUMBER(Start));
	job->timelimit = isinf(limit) ? INFINITE : limit > 0 ? whole(limit) : NO_VAL;
}

// A dump does not say which option gave the memory, but `given` in a record shows it.
static void take_spelling_from_record(struct sfit_run *run, bool has_allocation)
{
	const double given = run->recorded.given;

	if (!sfit_known(given))
		return;
	// A requeue overwrites ReqMem.
	if (!has_allocation && sfit_known(run->limit))
		run->mem_allocated = run->limit * run->nodes;
	run->mem_option = run->mem_allocated == given * run->nodes  ? SFIT_OPTION_MEM
			  : run->mem_allocated == given * run->cpus ? SFIT_OPTION_MEM_PER_CPU
			  : run->mem_allocated == given * run->gpus ? SFIT_OPTION_MEM_PER_GPU
								    : run->mem_option;
}

static void read_attempt(const struct sfit_sacct_row *row, const struct sfit_jobid *id,
			 struct tres_lists *tres, struct sfit_attempt *attempt)
{
	static char unknown[] = "unknown";
	slurmdb_job_rec_t job = {
		.jobid = id->id,
		.array_job_id = id->tasks || id->array_task != SFIT_NO_INDEX ? id->id : 0,
		.array_task_id = id->array_task != SFIT_NO_INDEX ? id->array_task : NO_VAL,
		.het_job_id = id->het_offset != SFIT_NO_INDEX ? id->id : 0,
		.het_job_offset = id->het_offset,
		.state = whole(NUMBER(State)),
		.user = *TEXT(User) ? TEXT(User) : TEXT(UID),
		.jobname = TEXT(JobName),
		.account = TEXT(Account),
		.partition = *TEXT(Partition) ? TEXT(Partition) : unknown,
		.cluster = TEXT(Cluster),
		.constraints = TEXT(Constraints),
		.resv_name = TEXT(Reservation),
		.wckey = TEXT(WCKey),
		.work_dir = TEXT(WorkDir),
		.derived_es = TEXT(Comment),
		.submit_line = TEXT(SubmitLine),
		.admin_comment = TEXT(AdminComment),
		.system_comment = TEXT(SystemComment),
	};

	read_resources(row, &job, tres);
	read_times(row, &job);
	sfit_row_read(&job, &(struct sfit_gpu_tres){.count = GPU_TRES_ID}, attempt);
	take_spelling_from_record(&attempt->run, *TEXT(AllocTRES));
}

// MaxRSS is that of one task.
static double mib_on_a_node(const struct sfit_sacct_row *row)
{
	double nodes =
		either(either(NUMBER(NNodes), NUMBER(AllocNodes)),
		       either(sfit_named_tres(TEXT(AllocTRES), "node", SFIT_VALUE_COUNT), 1));
	double total = either(sfit_named_tres(TEXT(TRESUsageInTot), "mem", SFIT_VALUE_BYTES),
			      either(NUMBER(AveRSS), NUMBER(MaxRSS)) * NUMBER(NTasks));

	return fmax(NUMBER(MaxRSS), total / nodes);
}

static bool allows(const struct sfit_strings *list, const char *word)
{
	for (char *item = NULL; (item = argz_next(list->argz, list->length, item));)
		if (strcasecmp(item, word) == 0)
			return true;
	return !list->length;
}

// Does the filtering that slurmdbd would have done.
static bool is_wanted(const struct sfit_filter *filter, const struct sfit_strings *users,
		      const struct sfit_sacct_row *row, const struct sfit_attempt *job)
{
	return allows(&filter->accounts, job->account) &&
	       allows(&filter->partitions, job->partition) &&
	       (filter->all_clusters || allows(&filter->clusters, job->cluster)) &&
	       (sfit_filter_has_globs(filter) || allows(&filter->names, job->name)) &&
	       (allows(users, job->user) || allows(users, TEXT(UID))) &&
	       sfit_filter_passes(filter, job);
}

// How many tasks of an array the row stands for. A list that sacct has cut short counts as one.
static uint32_t count_tasks(const struct sfit_jobid *id)
{
	char list[256];
	uint32_t count;

	if (!id->tasks)
		return id->array_task != SFIT_NO_INDEX;
	snprintf(list, sizeof(list), "%.*s", (int)strcspn(id->tasks + 1, "]"), id->tasks + 1);
	return sfit_count_array_tasks(list, &count) ? count : 1;
}

// Returns why the row cannot be judged, or NULL.
static const char *read_id(const struct sfit_sacct_row *row, uint64_t columns,
			   struct sfit_jobid *id)
{
	if (!sfit_jobid_read(*TEXT(JobID) ? TEXT(JobID) : TEXT(JobIDRaw), id))
		return "no JobID";
	if (id->step)
		return NULL;
	if (!*TEXT(User) && !*TEXT(UID))
		return "no User";
	if (columns & HAS(State) && !sfit_known(NUMBER(State)))
		return "no State";
	if (columns & HAS(Submit) && !sfit_known(NUMBER(Submit)))
		return "no Submit";
	return NULL;
}

bool sfit_dump_read(struct sfit_sacct_rows *rows, const struct sfit_filter *filter,
		    const struct sfit_strings *users, struct sfit_joblog *joblog)
{
	uint32_t unwanted_id = 0, unwanted_index = 0; // of the last job, whose steps follow it
	bool ok = true;

	for (const struct sfit_sacct_row *row; ok && (row = sfit_rows_next(rows));) {
		struct sfit_jobid id;
		struct tres_lists tres;
		struct sfit_attempt job;
		const char *flaw =
			row->flaw ? row->flaw : read_id(row, sfit_rows_columns(rows), &id);

		if (flaw) {
			sfit_joblog_skip(joblog, flaw, row->line);
			continue;
		}

		const uint32_t index =
			id.array_task != SFIT_NO_INDEX ? id.array_task : id.het_offset;

		// Each change of a job's nodes leaves a row. The last row covers the whole attempt.
		if (!id.step && NUMBER(State) != JOB_RESIZING) {
			const struct sfit_job_extras extras = {TEXT(QOS), TEXT(Group),
							       TEXT(ReqTRES), count_tasks(&id)};

			read_attempt(row, &id, &tres, &job);
			unwanted_id = is_wanted(filter, users, row, &job) ? 0 : id.id;
			unwanted_index = index;
			ok = unwanted_id || sfit_joblog_add(joblog, &job, &extras);
		}
		if (ok && (id.id != unwanted_id || index != unwanted_index))
			ok = sfit_joblog_add_step(joblog, id.id, index, mib_on_a_node(row));
	}
	return ok;
}
