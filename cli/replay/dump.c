// SPDX-License-Identifier: GPL-2.0-or-later
// Each row is turned into what slurmdbd would have sent, and then read by sfit_row_read().
#include "cli/accounting/jobid.h"
#include "cli/output/progress.h"
#include "cli/replay/replay.h"
#include "cli/replay/rows.h"
#include "common/sizing/submit_line.h"
#include "common/policy/request/count.h"

#include <argz.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define TEXT(name) row->text[SFIT_SACCT_##name]
#define NUMBER(name) row->number[SFIT_SACCT_##name]
#define ROWS_FOR_PROGRESS 1024
#define GPU_TRES_ID SFIT_TRES_ID_FIRST_OF_SITE

static double either(double first, double second)
{
	return first > 0 ? first : second;
}

// Of a whole job. Memory is in MiB, and what is unknown is NAN.
struct amounts {
	double cpus, mem, nodes, gpus;
};

// Of "cpu=4,mem=8G,gres/gpu=1". NAN if the list has no amount of that name.
static double tres_amount(const char *list, const char *name, enum sfit_value_type type)
{
	const char *value = sfit_tres_value(list, name);
	double amount;

	return value && sfit_span_parse(type, (struct sfit_span){value, strcspn(value, ",")},
					&amount)
		       ? amount
		       : NAN;
}

static struct amounts amounts_in(const char *tres)
{
	return (struct amounts){tres_amount(tres, "cpu", SFIT_VALUE_COUNT),
				tres_amount(tres, "mem", SFIT_VALUE_REQUEST),
				tres_amount(tres, "node", SFIT_VALUE_COUNT),
				tres_amount(tres, "gres/gpu", SFIT_VALUE_COUNT)};
}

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
	return sfit_whole(value) | (is_per_cpu && value > 0 ? MEM_PER_CPU : 0);
}

static void read_resources(const struct sfit_sacct_row *row, slurmdb_job_rec_t *job)
{
	static char given_tres[64], asked_tres[16]; // valid until the next row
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
	job->req_cpus = sfit_whole(asked.cpus);
	job->req_mem = read_memory(row, &asked, &given);
	snprintf(given_tres, sizeof(given_tres), "1=%u,2=%u,4=%u,%d=%u", sfit_whole(given.cpus),
		 sfit_whole(given.mem), sfit_whole(given.nodes), GPU_TRES_ID,
		 sfit_whole(given.gpus));
	snprintf(asked_tres, sizeof(asked_tres), "4=%u", sfit_whole(asked.nodes));
	job->tres_alloc_str = given_tres;
	job->tres_req_str = asked_tres;
}

static void read_times(const struct sfit_sacct_row *row, slurmdb_job_rec_t *job)
{
	const bool is_over = job->state != JOB_PENDING && job->state != JOB_RUNNING &&
			     job->state != JOB_SUSPENDED;
	double elapsed = sfit_known(NUMBER(ElapsedRaw)) ? NUMBER(ElapsedRaw) : NUMBER(Elapsed);
	double limit = either(NUMBER(TimelimitRaw), NUMBER(Timelimit));

	job->submit = sfit_whole(NUMBER(Submit));
	job->eligible = sfit_whole(NUMBER(Eligible));
	job->start = sfit_whole(*TEXT(Start) ? NUMBER(Start) : NUMBER(End) - elapsed);
	job->end = is_over ? sfit_whole(either(NUMBER(End), NUMBER(Start) + elapsed)) : 0;
	job->elapsed = sfit_whole(sfit_known(elapsed) ? elapsed : NUMBER(End) - NUMBER(Start));
	job->timelimit = isinf(limit) ? INFINITE : limit > 0 ? sfit_whole(limit) : NO_VAL;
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
			 struct sfit_attempt *attempt)
{
	static char unknown[] = "unknown";
	slurmdb_job_rec_t job = {
		.jobid = id->id,
		.array_job_id = id->tasks || id->array_task != SFIT_NO_INDEX ? id->id : 0,
		.array_task_id = id->array_task != SFIT_NO_INDEX ? id->array_task : NO_VAL,
		.het_job_id = id->het_offset != SFIT_NO_INDEX ? id->id : 0,
		.het_job_offset = id->het_offset,
		.state = sfit_whole(NUMBER(State)),
		.user = *TEXT(User)  ? TEXT(User)
			: *TEXT(UID) ? TEXT(UID)
				     : unknown,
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

	read_resources(row, &job);
	read_times(row, &job);
	sfit_row_read(&job, &(struct sfit_gpu_tres){.count = GPU_TRES_ID}, attempt);
	take_spelling_from_record(&attempt->run, *TEXT(AllocTRES));
}

// MaxRSS is that of one task.
static double mib_on_a_node(const struct sfit_sacct_row *row)
{
	double nodes = either(either(NUMBER(NNodes), NUMBER(AllocNodes)),
			      either(tres_amount(TEXT(AllocTRES), "node", SFIT_VALUE_COUNT), 1));
	double total = either(tres_amount(TEXT(TRESUsageInTot), "mem", SFIT_VALUE_BYTES),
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
static bool is_wanted(const struct sfit_report_options *options, const struct sfit_sacct_row *row,
		      const struct sfit_attempt *job)
{
	const struct sfit_filter *filter = &options->filter;

	return allows(&filter->accounts, job->account) &&
	       allows(&filter->partitions, job->partition) &&
	       (filter->all_clusters || allows(&filter->clusters, job->cluster)) &&
	       (sfit_filter_has_globs(filter) || allows(&filter->names, job->name)) &&
	       (allows(&options->users, job->user) || allows(&options->users, TEXT(UID))) &&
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
static const char *read_id(const struct sfit_sacct_row *row, struct sfit_jobid *id)
{
	if (!sfit_jobid_read(*TEXT(JobID) ? TEXT(JobID) : TEXT(JobIDRaw), id))
		return "no JobID";
	if (id->step)
		return NULL;
	if (row->columns & (SFIT_SACCT_BIT(User) | SFIT_SACCT_BIT(UID)) && !*TEXT(User) &&
	    !*TEXT(UID))
		return "no User";
	if (row->columns & SFIT_SACCT_BIT(State) && !sfit_known(NUMBER(State)))
		return "no State";
	if (row->columns & SFIT_SACCT_BIT(Submit) && !sfit_known(NUMBER(Submit)))
		return "no Submit";
	return NULL;
}

// By itself, sacct never prints less than 1 of a unit.
static bool is_part_of_a_tib(const char *size)
{
	return size && strncmp(size, "0.", 2) == 0 &&
	       strspn(size + 2 + strspn(size + 2, "0123456789"), "TP");
}

static bool has_coarse_sizes(const struct sfit_sacct_row *row)
{
	return is_part_of_a_tib(TEXT(MaxRSS)) || is_part_of_a_tib(TEXT(ReqMem)) ||
	       is_part_of_a_tib(sfit_tres_value(TEXT(ReqTRES), "mem")) ||
	       is_part_of_a_tib(sfit_tres_value(TEXT(AllocTRES), "mem"));
}

struct reader {
	struct sfit_replay *replay;
	struct sfit_text *why;
	int fd;
	size_t size; // of the file; 0 for a pipe
	bool has_coarse_sizes, has_jobs, has_steps;
	uint32_t unwanted_id, unwanted_index; // of the last job, whose steps follow it
};

// False if memory ran out.
static bool log_row(struct reader *reader, const struct sfit_sacct_row *row,
		    const struct sfit_jobid *id)
{
	const uint32_t index = id->array_task != SFIT_NO_INDEX ? id->array_task : id->het_offset;
	struct sfit_joblog *joblog = &reader->replay->joblog;

	reader->has_jobs |= !id->step;
	reader->has_steps |= id->step != NULL;
	// Each change of a job's nodes leaves a row. The last row covers the whole attempt.
	if (!id->step && NUMBER(State) != JOB_RESIZING) {
		const struct sfit_job_extras extras = {TEXT(QOS), TEXT(Group), TEXT(ReqTRES),
						       count_tasks(id)};
		struct sfit_attempt job;

		read_attempt(row, id, &job);
		reader->unwanted_id = is_wanted(reader->replay->options, row, &job) ? 0 : id->id;
		reader->unwanted_index = index;
		if (!reader->unwanted_id && !sfit_joblog_add(joblog, &job, &extras))
			return false;
	}
	return (id->id == reader->unwanted_id && index == reader->unwanted_index) ||
	       sfit_joblog_add_step(joblog, id->id, index, mib_on_a_node(row));
}

static void take_row(const struct sfit_sacct_row *row, void *context)
{
	struct reader *reader = context;
	struct sfit_jobid id;
	const char *flaw = row->flaw ? row->flaw : read_id(row, &id);

	if (reader->size && row->line % ROWS_FOR_PROGRESS == 0)
		sfit_progress_set((double)lseek(reader->fd, 0, SEEK_CUR) / (double)reader->size);
	reader->has_coarse_sizes |= !flaw && has_coarse_sizes(row);
	if (!row->line)
		sfit_check_columns(reader->replay, row->columns, reader->why);
	else if (flaw)
		sfit_joblog_skip(&reader->replay->joblog, flaw, row->line);
	else if (!log_row(reader, row, &id))
		sfit_fail(reader->why, "out of memory");
}

bool sfit_dump_read(struct sfit_replay *replay, int fd, struct sfit_text *why)
{
	struct stat file;
	struct reader reader = {.replay = replay, .why = why, .fd = fd};

	if (fstat(fd, &file) == 0 && S_ISREG(file.st_mode))
		reader.size = (size_t)file.st_size;
	sfit_progress_stage("Reading the dump");
	sfit_rows_read(fd, take_row, &reader, why);
	if (!why->length && reader.has_steps && !reader.has_jobs && !replay->joblog.skipped_rows)
		sfit_fail(why, "it has steps but no jobs: each JobID has a dot, as in 12.0");
	if (reader.has_coarse_sizes)
		sfit_text_add(&replay->notes,
			      "the dump has sizes such as 0.01T, which are too coarse to judge "
			      "memory by; run sacct without --units\n");
	return !why->length;
}
