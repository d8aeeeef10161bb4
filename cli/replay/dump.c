// SPDX-License-Identifier: GPL-2.0-or-later
// Each row becomes what slurmdbd would have sent, for the one reader of accounting's rows.
#include "cli/replay/dump.h"

#include "client/submit_line.h"

#include <argz.h>
#include <string.h>

#define TEXT(name) row->text[SFIT_SACCT_##name]
#define NUMBER(name) row->number[SFIT_SACCT_##name]
#define HAS(name) SFIT_SACCT_BIT(name)
#define ANY_TRES (HAS(ReqTRES) | HAS(AllocTRES))
#define GPU_TRES_ID 1001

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

static void add_amount(struct sfit_text *tres, const char *start, double amount)
{
	char digits[16] = "", *first = digits + sizeof(digits) - 1;

	// printf() here would take a twentieth of a replay's time.
	for (uint32_t rest = whole(amount); rest; rest /= 10)
		*--first = (char)('0' + rest % 10);
	if (*first) {
		sfit_text_add(tres, start);
		sfit_text_add(tres, first);
	}
}

static bool is_near(double a, double b)
{
	return fabs(a - b) <= 0.02 * b;
}

// `total` is for the fewest nodes and CPUs that the job would have taken, which is one node for -n
// without -N. So what it grew by in the allocation shows what it went by.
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
	// slurmdbd has no amount for these.
	if (line.all_memory || (line.memory == SFIT_MEM_PER_GPU && given->gpus > 0))
		return 0;
	if (!sfit_known(value))
		return NO_VAL64;
	return whole(value) | (is_per_cpu && value > 0 ? MEM_PER_CPU : 0);
}

static void read_resources(const struct sfit_sacct_row *row, slurmdb_job_rec_t *job,
			   struct sfit_text *tres)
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
	sfit_text_truncate(tres, 0);
	add_amount(tres, ",1=", given.cpus);
	add_amount(tres, ",2=", given.mem);
	add_amount(tres, ",4=", given.nodes);
	add_amount(tres, ",1001=", given.gpus);
	sfit_text_add_bytes(tres, "", 1);
	add_amount(tres, ",4=", asked.nodes);
	if (!tres->failed) {
		job->tres_alloc_str = tres->data;
		job->tres_req_str = strchr(tres->data, '\0') + 1;
	}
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

// A dump does not say how memory was spelled, but a record that has `given` shows it.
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

static void read_attempt(const struct sfit_sacct_row *row, const struct sfit_listed_id *id,
			 struct sfit_text *tres, struct sfit_attempt *attempt)
{
	static char unknown[] = "unknown";
	slurmdb_job_rec_t job = {
		.jobid = id->id,
		.array_job_id = id->tasks ? id->id : 0,
		.array_task_id = id->tasks && id->index != SFIT_NO_INDEX ? id->index : NO_VAL,
		.het_job_id = id->is_component ? id->id : 0,
		.het_job_offset = id->index,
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

// What slurmdbd would have left out.
static bool passes(const struct sfit_filter *filter, const struct sfit_attempt *job)
{
	int state = sfit_state_index(job->state_code);

	return allows(&filter->accounts, job->account) &&
	       allows(&filter->partitions, job->partition) &&
	       (filter->all_clusters || allows(&filter->clusters, job->cluster)) &&
	       (sfit_filter_has_globs(filter) || allows(&filter->names, job->name)) &&
	       (!filter->states || (state >= 0 && filter->states & 1U << state)) &&
	       (!job->end || job->end >= filter->start) &&
	       (!filter->end || job->submit < filter->end) && sfit_filter_picks(filter, job);
}

// Returns why the row cannot be judged, or NULL.
static const char *read_id(const struct sfit_sacct_row *row, uint64_t columns,
			   struct sfit_listed_id *id)
{
	if (!sfit_listed_id_parse(*TEXT(JobID) ? TEXT(JobID) : TEXT(JobIDRaw), id))
		return "no JobID";
	if (id->is_step)
		return NULL;
	if (!*TEXT(User) && !*TEXT(UID))
		return "no User";
	if (columns & HAS(State) && !sfit_known(NUMBER(State)))
		return "no State";
	if (columns & HAS(Submit) && !sfit_known(NUMBER(Submit)))
		return "no Submit";
	return NULL;
}

static bool is_wanted(const struct sfit_filter *filter, const struct sfit_strings *users,
		      const struct sfit_sacct_row *row, const struct sfit_attempt *job)
{
	return passes(filter, job) && (allows(users, job->user) || allows(users, TEXT(UID)));
}

bool sfit_dump_read(struct sfit_sacct_rows *rows, const struct sfit_filter *filter,
		    const struct sfit_strings *users, struct sfit_joblog *joblog)
{
	struct sfit_listed_id id = {0}, left_out = {0};
	struct sfit_text tres = {0};
	bool ok = true;

	for (const struct sfit_sacct_row *row; ok && (row = sfit_rows_next(rows));) {
		const char *flaw =
			row->flaw ? row->flaw : read_id(row, sfit_rows_columns(rows), &id);
		struct sfit_attempt job;

		if (flaw) {
			sfit_joblog_skip(joblog, flaw, row->line);
			continue;
		}
		// Each resize leaves a row behind, and the last row stands for the whole attempt.
		if (!id.is_step && NUMBER(State) != JOB_RESIZING) {
			const struct sfit_job_extras extras = {TEXT(QOS), TEXT(Group),
							       TEXT(ReqTRES), id.tasks};

			read_attempt(row, &id, &tres, &job);
			left_out = is_wanted(filter, users, row, &job) ? (struct sfit_listed_id){0}
								       : id;
			ok = !tres.failed &&
			     (left_out.id || sfit_joblog_add(joblog, &job, &extras));
		}
		if (ok && (id.id != left_out.id || id.index != left_out.index))
			ok = sfit_joblog_add_step(joblog, id.id, id.index, mib_on_a_node(row));
	}
	sfit_text_free(&tres);
	return ok;
}
