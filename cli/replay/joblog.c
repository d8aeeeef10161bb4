// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/joblog.h"

#include "common/sizing/fit.h"
#include "common/util/hash.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

#define OWN_TEXTS (SFIT_BIT(SFIT_JOB_NAME) | SFIT_BIT(SFIT_COMMENT) | SFIT_BIT(SFIT_CHDIR))

// In the order of a job's words. The name of its kind comes last.
static const enum sfit_field word_fields[] = {
	SFIT_PARTITION,	 SFIT_ACCOUNT, SFIT_QOS,      SFIT_RESERVATION, SFIT_WCKEY,
	SFIT_CONSTRAINT, SFIT_COMMENT, SFIT_JOB_NAME, SFIT_CHDIR,	SFIT_GPU_TYPE};

// The largest of the steps that did not follow their job's row, as in a dump that was sorted.
struct stray_step {
	uint32_t id, index;
	float mib;
};

// The tree's item that equals `key`. A new one is a copy. NULL if memory ran out.
static void *find_or_add(struct sfit_joblog *joblog, void **tree, const void *key, size_t size,
			 int (*compare)(const void *, const void *))
{
	void **node = tsearch(key, tree, compare);

	if (node && *node == key) {
		void *copy = sfit_pool_array(&joblog->pool, 1, size);

		*node = copy ? memcpy(copy, key, size) : NULL;
	}
	return node ? *node : NULL;
}

static int compare_users(const void *a, const void *b)
{
	return strcmp(((const struct sfit_logged_user *)a)->name,
		      ((const struct sfit_logged_user *)b)->name);
}

static struct sfit_logged_user *user_named(struct sfit_joblog *joblog, const char *name,
					   const char *group)
{
	const struct sfit_logged_user key = {.name = name};
	struct sfit_logged_user *user =
		find_or_add(joblog, &joblog->users_by_name, &key, sizeof(key), compare_users);

	if (user && !user->group) {
		user->name = sfit_pool_copy(&joblog->pool, name, strlen(name));
		user->group = sfit_pool_copy(&joblog->pool, group, strlen(group));
		user->number = (uint32_t)joblog->user_count;
		SFIT_APPEND(&joblog->pool, joblog->users, joblog->user_count, user);
	}
	return user;
}

static int compare_words(const void *left, const void *right)
{
	const struct sfit_job_words *a = left, *b = right;

	if (a->user != b->user)
		return a->user->number < b->user->number ? -1 : 1;
	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return memcmp(a->text, b->text, a->size);
}

static void add_gpu_types(struct sfit_text *text, const char *tres)
{
	static const char prefix[] = "gres/gpu:";

	for (const char *joint = ""; (tres = strstr(tres, prefix)); joint = ",") {
		tres += strlen(prefix);
		sfit_text_add(text, joint);
		sfit_text_add_bytes(text, tres, strcspn(tres, "=,"));
	}
	sfit_text_add_bytes(text, "", 1);
}

static const struct sfit_job_words *words_of(struct sfit_joblog *joblog,
					     const struct sfit_attempt *job,
					     const struct sfit_job_extras *extras)
{
	const char *const texts[] = {
		job->cluster, job->partition, job->account, extras->qos, job->reservation,
		// A star marks the default, which the job did not name.
		*job->wckey == '*' ? "" : job->wckey, job->constraints,
		*job->comment && !(joblog->tested_fields & SFIT_BIT(SFIT_COMMENT)) ? "-"
										   : job->comment,
		joblog->tested_fields & SFIT_BIT(SFIT_JOB_NAME) ? job->name : "-",
		joblog->tested_fields & SFIT_BIT(SFIT_CHDIR) ? job->work_dir : "/"};
	struct sfit_job_words head = {user_named(joblog, job->user, extras->group), 0};
	struct sfit_text *draft = &joblog->scratch;

	sfit_text_truncate(draft, 0);
	sfit_text_add_bytes(draft, &head, sizeof(head));
	for (size_t i = 0; i < SFIT_COUNT(texts); i++)
		sfit_text_add_bytes(draft, texts[i], strlen(texts[i]) + 1);
	add_gpu_types(draft, extras->tres);
	sfit_text_add(draft, joblog->keeps_kinds ? job->kind.name : "");
	sfit_text_add_bytes(draft, "", 1);
	if (!head.user || draft->failed)
		return NULL;
	head.size = draft->length - sizeof(head);
	memcpy(draft->data, &head, sizeof(head));

	const void *last = joblog->count ? joblog->jobs[joblog->count - 1].words : NULL;

	if (last && compare_words(last, draft->data) == 0)
		return last;
	// Jobs seldom share a name, comment or directory, so a tree of those is not worth its time.
	if (joblog->tested_fields & OWN_TEXTS)
		return (const void *)sfit_pool_copy(&joblog->pool, draft->data, draft->length);
	return find_or_add(joblog, &joblog->known_words, draft->data, draft->length, compare_words);
}

static void take_memory(struct sfit_logged_job *job, const struct sfit_run *run)
{
	job->mem_option = (uint8_t)run->mem_option;
	job->mem_asked =
		sfit_whole(sfit_known(run->recorded.asked) ? run->recorded.asked : run->mem_asked);
	job->wants_all_memory = run->all_memory;
	job->was_sized = sfit_known(run->recorded.asked);
	job->was_cut = sfit_run_was_cut(run);
	job->has_record = sfit_run_was_measured(run) && sfit_known(run->most_need);
	job->used = (float)fmax(run->most_need, 0);
	// Memory that goes by CPUs can be tightest on a node that has few of them.
	if (run->mem_option != SFIT_OPTION_MEM && run->nodes > 1)
		job->used = (float)fmax(job->used, sfit_run_mem_share(run) * job->run.mem);
	if (job->was_cut)
		job->run.mem =
			sfit_whole(run->mem_allocated / job->run.nodes * sfit_run_share_asked(run));
}

bool sfit_joblog_add(struct sfit_joblog *joblog, const struct sfit_attempt *attempt,
		     const struct sfit_job_extras *extras)
{
	const struct sfit_run *run = &attempt->run;
	struct sfit_logged_job job = {
		.run = sfit_attempt_as_past(attempt),
		.words = words_of(joblog, attempt, extras),
		.submit = (uint32_t)attempt->submit,
		.eligible = (uint32_t)(attempt->start && sfit_known(attempt->wait)
					       ? attempt->start - (time_t)attempt->wait
					       : attempt->submit),
		.cpus_asked = run->cpus_asked,
		.nodes_asked = (uint16_t)sfit_whole(
			sfit_tres_amount(attempt->requested, SFIT_TRES_ID_NODE)),
		.gpus = run->gpus,
		.array_size = extras->tasks,
		.copies = extras->tasks ? extras->tasks : 1,
		.curve = sfit_need_curve_of(attempt),
		.own_sizing = (uint8_t)attempt->own_sizing,
		.has_ended = sfit_run_ended(run) && attempt->end,
		.was_requeued = attempt->is_requeued,
		.is_component = attempt->het_id,
		.is_interactive = run->is_interactive,
		.is_told_nothing = attempt->is_told_nothing,
		.is_unlimited = isinf(run->time_limit),
		// Nextflow writes --no-requeue into its scripts.
		.refuses_requeue =
			attempt->refuses_requeue || attempt->kind.workflow == SFIT_NEXTFLOW,
	};

	if (attempt->het_id) {
		job.run.job_id = attempt->het_id;
		job.run.task = attempt->het_offset;
	} else if (*attempt->kind.name) {
		job.kind = sfit_kind_key(0, &attempt->kind).name ^
			   sfit_hash(attempt->cluster, strlen(attempt->cluster)) << 1;
	}
	// The history has the time limit that the run requires, but replay needs its length.
	if (run->warning_lead)
		job.run.seconds = sfit_whole(ceil(run->elapsed));
	take_memory(&job, run);
	sfit_text_add_bytes(&joblog->job_bytes, &job, sizeof(job));
	joblog->jobs = (void *)joblog->job_bytes.data;
	joblog->count = joblog->job_bytes.length / sizeof(job);
	return job.words && !joblog->pool.failed && !joblog->job_bytes.failed;
}

static int order_of(uint32_t a, uint32_t b)
{
	return (a > b) - (a < b);
}

static int compare_strays(const void *left, const void *right)
{
	const struct stray_step *a = left, *b = right;

	return a->id != b->id ? order_of(a->id, b->id) : order_of(a->index, b->index);
}

static void take_step(struct sfit_logged_job *job, float mib)
{
	if (!job->has_record && mib > job->used)
		job->used = mib;
}

bool sfit_joblog_add_step(struct sfit_joblog *joblog, uint32_t id, uint32_t index, double mib)
{
	struct sfit_logged_job *last = joblog->count ? &joblog->jobs[joblog->count - 1] : NULL;

	if (!(mib > 0))
		return true;
	if (last && last->run.job_id == id && last->run.task == index) {
		take_step(last, (float)mib);
		return true;
	}

	const struct stray_step key = {id, index, 0};
	struct stray_step *stray =
		find_or_add(joblog, &joblog->stray_steps, &key, sizeof(key), compare_strays);

	if (stray)
		stray->mib = fmaxf(stray->mib, (float)mib);
	return stray;
}

void sfit_joblog_skip(struct sfit_joblog *joblog, const char *reason, size_t line)
{
	struct sfit_skipped *skipped = joblog->skipped;

	while (skipped->reason && strcmp(skipped->reason, reason) != 0)
		skipped++;
	joblog->skipped_rows++;
	if (!skipped->rows++)
		*skipped = (struct sfit_skipped){reason, 1, line};
}

static int compare_ids(const struct sfit_logged_job *a, const struct sfit_logged_job *b)
{
	int order = order_of(a->run.job_id, b->run.job_id);

	if (!order && a->words != b->words)
		order = strcmp(a->words->text, b->words->text);
	return order;
}

// Of two rows of one attempt, the one with more information comes last.
static int compare_attempts(const void *left, const void *right)
{
	const struct sfit_logged_job *a = left, *b = right;
	int order = compare_ids(a, b);

	order = order ? order : order_of(a->run.task, b->run.task);
	order = order ? order : order_of(a->run.submit, b->run.submit);
	order = order ? order : order_of(a->run.end, b->run.end);
	return order ? order : (a->used > b->used) - (a->used < b->used);
}

static int compare_submit_times(const void *left, const void *right)
{
	const struct sfit_logged_job *a = left, *b = right;

	return a->submit != b->submit ? order_of(a->submit, b->submit) : compare_attempts(a, b);
}

// The plugin does not use MaxRSS, but a site without records has no other figure.
static void let_steps_stand_in(struct sfit_joblog *joblog, struct sfit_logged_job *job)
{
	struct stray_step **stray = tfind(&(struct stray_step){job->run.job_id, job->run.task, 0},
					  &joblog->stray_steps, compare_strays);

	if (stray)
		take_step(job, (*stray)->mib);
	if (job->has_record || !job->used)
		return;
	job->run.need = sfit_whole(job->used);
	if ((job->run.flags & (SFIT_PAST_COMPLETED | SFIT_PAST_KEEPS_MEM)) == SFIT_PAST_COMPLETED)
		job->run.flags |= SFIT_PAST_PROVES_MEM;
}

static bool have_one_id(const struct sfit_logged_job *a, const struct sfit_logged_job *b)
{
	return compare_ids(a, b) == 0 && a->run.task == b->run.task &&
	       a->words->user == b->words->user;
}

// As sfit_attempt_same_job().
static bool is_next_attempt(const struct sfit_logged_job *job, const struct sfit_logged_job *next)
{
	return have_one_id(job, next) &&
	       (job->was_requeued ||
		((int64_t)next->run.submit - job->run.end <= SFIT_LATEST_REQUEUE &&
		 job->kind == next->kind));
}

// Dumps of periods that overlap have some jobs twice, perhaps first as running.
static bool is_repeated(const struct sfit_logged_job *job, const struct sfit_logged_job *next)
{
	return have_one_id(job, next) && job->run.submit == next->run.submit &&
	       (!job->was_requeued || job->run.end == next->run.end);
}

// An earlier attempt stays as history, unless sfit had lowered its memory.
static void join_attempts(struct sfit_joblog *joblog)
{
	size_t kept = 0;

	for (struct sfit_logged_job *job = joblog->jobs; job < joblog->jobs + joblog->count;
	     job++) {
		struct sfit_logged_job *earlier = kept ? &joblog->jobs[kept - 1] : NULL;

		if (job + 1 < joblog->jobs + joblog->count && is_repeated(job, job + 1)) {
			sfit_joblog_skip(joblog, "listed twice", 0);
			continue;
		}
		let_steps_stand_in(joblog, job);
		if (earlier && is_next_attempt(earlier, job)) {
			job->submit = earlier->submit;
			job->eligible = earlier->eligible;
			if (earlier->was_sized && !job->was_sized) {
				job->mem_option = earlier->mem_option;
				job->mem_asked = earlier->mem_asked;
			}
			earlier->is_earlier = true;
			kept -= earlier->was_cut;
		}
		joblog->jobs[kept++] = *job;
	}
	joblog->count = kept;
}

// Until now, a row's array_size has been the number of tasks that the row stands for.
static void count_tasks(struct sfit_joblog *joblog)
{
	const struct sfit_logged_job *end = joblog->jobs + joblog->count;

	for (struct sfit_logged_job *job = joblog->jobs, *next = job; job < end;) {
		double size = 0;

		for (; next < end && compare_ids(job, next) == 0; next++)
			size += next->is_earlier ? 0 : next->array_size;
		for (; job < next; job++)
			job->array_size = job->array_size ? sfit_whole(fmin(size, INT32_MAX)) : 0;
	}
}

void sfit_joblog_settle(struct sfit_joblog *joblog)
{
	if (!joblog->count)
		return;
	qsort(joblog->jobs, joblog->count, sizeof(*joblog->jobs), compare_attempts);
	join_attempts(joblog);
	count_tasks(joblog);
	qsort(joblog->jobs, joblog->count, sizeof(*joblog->jobs), compare_submit_times);
}

const char *sfit_logged_word(const struct sfit_logged_job *job, enum sfit_field field)
{
	const char *word = strchr(job->words->text, '\0') + 1;

	for (size_t i = 0; i < SFIT_COUNT(word_fields) && word_fields[i] != field; i++)
		word = strchr(word, '\0') + 1;
	return word;
}

void sfit_logged_request(const struct sfit_logged_job *logged, struct sfit_job *job)
{
	const struct sfit_run run = {
		.is_interactive = logged->is_interactive,
		.nodes = logged->run.nodes,
		.cpus_asked = logged->cpus_asked,
		.gpus = logged->gpus,
		.mem_option = logged->mem_option,
		.mem_asked = logged->mem_asked,
		.time_limit =
			logged->is_unlimited ? INFINITY : sfit_positive(logged->run.minutes * 60.0),
	};
	const char *word = logged->words->text;

	job->has = 0;
	sfit_add_request_of_run(job, &run);
	if (logged->nodes_asked && logged->nodes_asked < run.nodes)
		sfit_job_set(job, SFIT_NODES, logged->nodes_asked);
	for (size_t i = 0; i < SFIT_COUNT(word_fields); i++)
		sfit_job_set_word(job, word_fields[i], word += strlen(word) + 1);
	if (logged->wants_all_memory)
		sfit_job_set(job, SFIT_MEM, 0);
	if (logged->run.flags & SFIT_PAST_WHOLE_NODES)
		sfit_job_set(job, SFIT_EXCLUSIVE, 1);
	if (logged->refuses_requeue)
		sfit_job_set(job, SFIT_REQUEUE, 0);
	if (logged->array_size)
		sfit_job_set(job, SFIT_ARRAY_SIZE, logged->array_size);
}

void sfit_joblog_free(struct sfit_joblog *joblog)
{
	for (size_t i = 0; i < joblog->user_count; i++)
		free(joblog->users[i]->owner);
	tdestroy(joblog->users_by_name, sfit_keep_item);
	tdestroy(joblog->known_words, sfit_keep_item);
	tdestroy(joblog->stray_steps, sfit_keep_item);
	sfit_text_free(&joblog->job_bytes);
	sfit_text_free(&joblog->scratch);
	sfit_pool_free(&joblog->pool);
}
