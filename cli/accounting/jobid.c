// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/jobid.h"

#include "cli/output/memory.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

// What sbatch writes for %a in a job that is not an array. No ID is as large.
#define NOT_A_TASK (UINT32_MAX - 1)
// Seconds by which the clocks of a file server and of the controller may differ.
#define CLOCK_SLACK 5

static const char *read_number(const char *at, uint32_t *number)
{
	char *end;

	if (!isdigit((unsigned char)*at))
		return NULL;

	unsigned long long value = strtoull(at, &end, 10);
	*number = (uint32_t)value;
	return value <= NOT_A_TASK ? end : NULL;
}

// Returns where the ID ends, or NULL if none starts at `at`.
static const char *read_id(const char *at, struct sfit_jobid *id)
{
	*id = (struct sfit_jobid){.array_task = SFIT_NO_INDEX, .het_offset = SFIT_NO_INDEX};
	at = read_number(at, &id->id);
	if (at && (*at == '_' || *at == '+') && isdigit((unsigned char)at[1]))
		at = read_number(at + 1, *at == '_' ? &id->array_task : &id->het_offset);
	if (id->array_task == NOT_A_TASK)
		id->array_task = SFIT_NO_INDEX;
	return id->id && id->id != NOT_A_TASK && id->het_offset != NOT_A_TASK ? at : NULL;
}

static bool starts_a_number(const char *name, const char *at)
{
	if (at == name || !isalnum((unsigned char)at[-1]))
		return true;
	// name.o123 and name.e123, as other schedulers name their output.
	return at - name >= 2 && at[-2] == '.' && strchr("oe", at[-1]);
}

// Takes the last ID before a dot or the end. Other numbers tend to come from the job's name.
static bool find_in_file_name(const char *path, const char *name, struct sfit_jobid *id)
{
	bool found = false;

	for (const char *at = name; *at; at++) {
		struct sfit_jobid candidate;
		const char *end = starts_a_number(name, at) ? read_id(at, &candidate) : NULL;

		if (end && (!*end || *end == '.')) {
			*id = candidate;
			id->file = at - name == 6 && strncmp(name, "slurm-", 6) == 0 ? NULL : path;
			found = true;
			at = end - 1;
		}
	}
	return found;
}

struct range {
	uint32_t first, last, stride;
};

// 7, 1-9 or 1-9:2; or 1..9, as sfit shows tasks with gaps. Returns where it ends, or NULL.
static const char *read_range(const char *at, struct range *range)
{
	at = read_number(at, &range->first);
	if (!at)
		return NULL;
	*range = (struct range){range->first, range->first, 1};
	if (*at == '-' || strncmp(at, "..", 2) == 0)
		at = read_number(at + (*at == '-' ? 1 : 2), &range->last);
	if (at && *at == ':')
		at = read_number(at + 1, &range->stride);
	return range->stride && range->first <= range->last ? at : NULL;
}

// As squeue prints them: [1-5,9%2].
static bool is_task_list(const char *at)
{
	struct range range;

	do
		at = read_range(at + 1, &range);
	while (at && *at == ',');
	if (at && *at == '%')
		at = read_number(at + 1, &range.stride);
	return at && strcmp(at, "]") == 0;
}

bool sfit_step_id_read(const char *text, uint32_t *step)
{
	static const struct {
		const char *name;
		uint32_t step;
	} named[] = {{"batch", SLURM_BATCH_SCRIPT},
		     {"extern", SLURM_EXTERN_CONT},
		     {"interactive", SLURM_INTERACTIVE_STEP}};

	for (size_t i = 0; i < SFIT_COUNT(named); i++) {
		*step = named[i].step;
		if (strcmp(text, named[i].name) == 0)
			return true;
	}
	text = read_number(text, step);
	return text && !*text;
}

bool sfit_jobid_read(const char *text, struct sfit_jobid *id)
{
	const char *end = read_id(text, id);

	if (end && strncmp(end, "_[", 2) == 0 && end == text + strspn(text, "0123456789"))
		id->tasks = end + 1;
	if (end && *end == '.')
		id->step = end + 1;
	return end && (!*end || id->tasks || id->step);
}

bool sfit_jobid_parse(const char *word, struct sfit_jobid *id)
{
	const char *name = basename(word);

	if (!sfit_jobid_read(name, id))
		return strchr(name, '.') && find_in_file_name(word, name, id);
	// 123.out and logs/123.0 are files.
	if (id->step && (name != word || !sfit_step_id_read(id->step, &(uint32_t){0})))
		id->step = NULL;
	return !id->tasks || is_task_list(id->tasks);
}

static bool lists_task(const char *at, const struct sfit_attempt *job)
{
	struct range own = {job->array_task, job->array_task, 1};
	struct range range;

	// Tasks that wait together have their range in their ID.
	if (job->array_task == SFIT_NO_INDEX &&
	    !(strchr(job->id, '[') && read_range(strchr(job->id, '[') + 1, &own)))
		return false;
	while (strchr("[,", *at) && (at = read_range(at + 1, &range))) {
		if (own.first <= range.last && own.last >= range.first &&
		    (own.first < own.last || (own.first - range.first) % range.stride == 0))
			return true;
	}
	return false;
}

bool sfit_jobid_matches(const struct sfit_jobid *id, const struct sfit_attempt *job)
{
	if (id->tasks)
		return job->array_id == id->id && lists_task(id->tasks, job);
	if (id->array_task != SFIT_NO_INDEX)
		return job->array_id == id->id && job->array_task == id->array_task;
	if (id->het_offset != SFIT_NO_INDEX)
		return job->het_id == id->id && job->het_offset == id->het_offset;
	return job->raw_id == id->id || job->array_id == id->id || job->het_id == id->id;
}

static bool has_step(const slurmdb_job_rec_t *row, const char *name)
{
	SFIT_LIST_ITERATOR *each = NULL;
	uint32_t wanted;
	bool found = false;

	if (!sfit_step_id_read(name, &wanted))
		return false;
	for (const slurmdb_step_rec_t *step; (step = sfit_list_next(row->steps, &each));)
		found |= step->step_id.step_id == wanted;
	return found;
}

// Whether the command line has the file's name up to the ID, as out_%j.log has of out_3.log.
static bool has_pattern_for(const char *submit_line, const char *name)
{
	for (const char *at = submit_line; at && (at = strchr(at, '%')); at++) {
		const char *start = at;

		while (start > submit_line && !strchr(" =/", start[-1]))
			start--;
		if (start < at && strncmp(start, name, at - start) == 0 &&
		    isdigit((unsigned char)name[at - start]) && strspn(at + 1, "jJA"))
			return true;
	}
	return false;
}

// As --output=%x_%j.log names it.
static bool starts_with_job_name(const char *name, const char *job_name)
{
	size_t length = job_name ? strlen(job_name) : 0;

	return length && strncmp(name, job_name, length) == 0 &&
	       !isalnum((unsigned char)name[length]);
}

// sample_3.log may be job 3's, or be about sample 3.
static bool wrote(const slurmdb_job_rec_t *row, const char *path)
{
	const char *name = basename(path);
	struct stat file;

	if (starts_with_job_name(name, row->jobname) || has_pattern_for(row->submit_line, name))
		return true;
	return stat(path, &file) == 0 && file.st_uid == row->uid && row->start &&
	       file.st_mtime >= row->start - CLOCK_SLACK &&
	       (!row->end || file.st_mtime <= row->end + CLOCK_SLACK);
}

bool sfit_jobid_is_borne_out(const struct sfit_jobid *id, const slurmdb_job_rec_t *row)
{
	return (!id->step || has_step(row, id->step)) && (!id->file || wrote(row, id->file));
}

const char *sfit_jobid_format(const struct sfit_jobid *id)
{
	if (id->tasks)
		return sfit_string("%u_%s", id->id, id->tasks);
	if (id->array_task != SFIT_NO_INDEX)
		return sfit_string("%u_%u", id->id, id->array_task);
	if (id->het_offset != SFIT_NO_INDEX)
		return sfit_string("%u+%u", id->id, id->het_offset);
	return sfit_string("%u", id->id);
}
