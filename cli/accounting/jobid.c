// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/jobid.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

// What sbatch writes for %a in a job that is not an array. No ID is as large.
#define NOT_A_TASK (UINT32_MAX - 1)

static bool is_digit(char c)
{
	return isdigit((unsigned char)c);
}

static const char *read_number(const char *at, uint32_t *number)
{
	char *end;

	if (!is_digit(*at))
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
	if (at && (*at == '_' || *at == '+') && is_digit(at[1]))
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

// The last ID that ends a part of the name: other numbers tend to come from the job's name.
static bool find_in_file_name(const char *name, struct sfit_jobid *id)
{
	bool found = false;

	for (const char *at = name; *at; at++) {
		struct sfit_jobid candidate;
		const char *end = starts_a_number(name, at) ? read_id(at, &candidate) : NULL;

		if (end && (!*end || *end == '.')) {
			*id = candidate;
			found = true;
			at = end - 1;
		}
	}
	return found;
}

bool sfit_jobid_parse(const char *word, struct sfit_jobid *id)
{
	const char *slash = strrchr(word, '/');
	const char *name = slash ? slash + 1 : word;
	const char *end = read_id(name, id);

	if (end && (!*end || *end == '.'))
		return true;
	return strchr(name, '.') && find_in_file_name(name, id);
}

bool sfit_jobid_matches(const struct sfit_jobid *id, const struct sfit_attempt *job)
{
	if (id->array_task != SFIT_NO_INDEX)
		return job->array_id == id->id && job->array_task == id->array_task;
	if (id->het_offset != SFIT_NO_INDEX)
		return job->het_id == id->id && job->het_offset == id->het_offset;
	return job->raw_id == id->id || job->array_id == id->id || job->het_id == id->id;
}

void sfit_jobid_format(const struct sfit_jobid *id, struct sfit_text *text)
{
	sfit_text_printf(text, "%u", id->id);
	if (id->array_task != SFIT_NO_INDEX)
		sfit_text_printf(text, "_%u", id->array_task);
	else if (id->het_offset != SFIT_NO_INDEX)
		sfit_text_printf(text, "+%u", id->het_offset);
}
