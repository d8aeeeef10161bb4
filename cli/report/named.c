// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/named.h"

#include "cli/commands.h"
#include "common/sizing/phrase.h"

#include <argz.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

bool sfit_named_add_words(struct sfit_strings *words, const char *list, struct sfit_text *why)
{
	size_t start = words->length;
	bool in_brackets = false;

	if (!sfit_strings_add(words, list, why))
		return false;
	for (char *at = words->argz + start; at + 1 < words->argz + words->length; at++) {
		in_brackets = *at == '[' || (in_brackets && *at != ']');
		if (!*at && in_brackets)
			*at = ',';
	}
	return true;
}

static bool refuse(const char *word, struct sfit_text *why)
{
	const char *command = sfit_nearest_command(word);

	sfit_text_add(why, "\"");
	sfit_text_add_escaped(why, word);
	if (command)
		return sfit_fail(why, "\" is not a command or a job; did you mean \"%s\"?",
				 command);
	return sfit_fail(why,
			 "\" is not a command, a job ID such as 123, 123_7 or 123+1, or a file "
			 "such as slurm-123.out; --name and --kind find jobs by name");
}

bool sfit_named_read(struct sfit_named *named, const struct sfit_strings *words,
		     struct sfit_text *why)
{
	named->id = calloc(argz_count(words->argz, words->length) + 1, sizeof(*named->id));
	if (!named->id)
		return sfit_fail(why, "out of memory");
	for (char *word = NULL; (word = argz_next(words->argz, words->length, word));) {
		if (strcmp(word, "last") == 0)
			named->last = named->last ? named->last : &named->id[named->count++];
		else if (*word && !sfit_jobid_parse(word, &named->id[named->count++]))
			return refuse(word, why);
	}
	return true;
}

struct latest {
	struct sfit_jobid *id;
	time_t end;
};

static bool take_if_later(const struct sfit_attempt *job, void *context)
{
	struct latest *latest = context;
	uint32_t id = job->array_id ? job->array_id : job->het_id ? job->het_id : job->raw_id;

	if (sfit_run_ended(&job->run) &&
	    (job->end > latest->end || (job->end == latest->end && id > latest->id->id))) {
		latest->id->id = id;
		latest->end = job->end;
	}
	return true;
}

static bool has_found_one(time_t reached __attribute__((unused)), void *context)
{
	return ((const struct latest *)context)->end;
}

static bool find_last(struct sfit_jobid *id, struct sfit_accounting *accounting,
		      struct sfit_filter filter, struct sfit_text *why)
{
	struct latest latest = {.id = id};
	const struct sfit_visitor visitor = {take_if_later, &latest, NULL, has_found_one, 0};
	char uid[16];

	*id = (struct sfit_jobid){.array_task = SFIT_NO_INDEX, .het_offset = SFIT_NO_INDEX};
	if (!filter.uids.length)
		filter.uids = (struct sfit_strings){uid, sprintf(uid, "%u", getuid()) + 1U};
	if (!filter.start)
		filter.start = sfit_filter_end(&filter) - SFIT_KIND_SECONDS;
	filter.only_ended = true;
	return sfit_accounting_walk(accounting, &filter, SFIT_STEPS_NONE, &visitor, why);
}

bool sfit_named_select(struct sfit_named *named, struct sfit_selection *selection,
		       struct sfit_accounting *accounting, const struct sfit_filter *filter,
		       struct sfit_text *why)
{
	if (named->last && !find_last(named->last, accounting, *filter, why))
		return false;
	named->has_no_last = named->last && !named->last->id;
	if (named->has_no_last)
		*named->last = named->id[--named->count];
	return !named->count || sfit_select(selection, accounting, filter, named->id, named->count,
					    SFIT_STEPS_ALL, why);
}

static void say_doubt(const struct sfit_jobid *id, struct sfit_text *lines)
{
	struct sfit_text job = {0};

	sfit_jobid_format(id, &job);
	sfit_text_add(lines, "cannot tell which job wrote \"");
	sfit_text_add_escaped(lines, id->file);
	sfit_text_printf(lines, "\"; if it was job %s, run \"sfit %s\"\n", sfit_text_str(&job),
			 sfit_text_str(&job));
	sfit_text_free(&job);
}

static struct sfit_phrase say_moment(time_t moment)
{
	struct sfit_phrase phrase = {""};
	struct tm local;

	if (localtime_r(&moment, &local))
		strftime(phrase.text, sizeof(phrase.text), "%Y-%m-%dT%H:%M:%S", &local);
	return phrase;
}

bool sfit_named_check(const struct sfit_named *named, const struct sfit_selection *selection,
		      struct sfit_text *lines)
{
	struct sfit_text missing = {0};
	bool has_step = false;
	bool ok = !named->has_no_last;

	if (!ok)
		sfit_text_add(lines, "there is no last job: none has ended lately\n");
	for (const struct sfit_jobid *id = named->id; id < named->id + named->count; id++) {
		if (sfit_selection_find(selection, id)) {
			has_step = has_step || id->step;
			continue;
		}
		ok = false;
		if (id->file) {
			say_doubt(id, lines);
			continue;
		}
		sfit_text_add(&missing, missing.length ? ", " : id->step ? "step " : "job ");
		sfit_jobid_format(id, &missing);
		if (id->step)
			sfit_text_printf(&missing, ".%s", id->step);
	}
	if (has_step)
		sfit_text_add(lines, "steps are not measured apart, so this is the whole job\n");
	if (selection->reused_id)
		sfit_text_printf(lines, "an earlier job had the ID %u too; -E %s shows that one\n",
				 selection->reused_id, say_moment(selection->reused_at).text);
	if (missing.length)
		sfit_text_printf(lines, "%s not found in accounting, or not recorded yet\n",
				 sfit_text_str(&missing));
	sfit_text_free(&missing);
	return ok;
}
