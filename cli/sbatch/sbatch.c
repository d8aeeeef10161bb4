// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/sbatch/sbatch.h"

#include <string.h>

// Reads one component's options, which follow argv[*at], and leaves *at on the word after them.
static bool read_arguments(struct sfit_options *options, int argc, char **argv, int *at,
			   struct sfit_text *why)
{
	int end = sfit_options_read_words(options, argc - *at, argv + *at, why);

	*at += end;
	return end >= 0;
}

static bool at_separator(int argc, char **argv, int at)
{
	return at < argc && !strcmp(argv[at], ":");
}

int sfit_sbatch_find_script(int argc, char **argv, struct sfit_text *why)
{
	struct sfit_options unused = {0};
	int at = 0;

	do {
		if (!read_arguments(&unused, argc, argv, &at, why))
			return -1;
	} while (at_separator(argc, argv, at));
	return at;
}

static char *default_name(const struct sfit_options *options, char *script_path)
{
	static char wrap[] = "wrap", sbatch[] = "sbatch";

	if (options->value[SFIT_OPT_WRAP])
		return wrap;
	return script_path ? basename(script_path) : sbatch;
}

bool sfit_sbatch_read(const struct sfit_sbatch_call *call, struct sfit_submission *submission,
		      struct sfit_text *why)
{
	static char some_script[] = "#!/bin/sh";
	struct sfit_script script = {.at = call->script};
	struct sfit_options options = {0};
	int script_at = sfit_sbatch_find_script(call->argc, call->argv, why);
	bool more_arguments = true;
	int at = 0;

	if (script_at < 0)
		return false;
	submission->components =
		sfit_pool_array(&submission->pool, SFIT_MAX_COMPONENTS, sizeof(job_desc_msg_t));
	if (!submission->components)
		return sfit_fail(why, "out of memory");

	// The command line overrides the environment, and that the script.
	for (; more_arguments || script.at; sfit_options_next_component(&options)) {
		if (submission->count == SFIT_MAX_COMPONENTS)
			return sfit_fail(why, "a job has at most %d components",
					 SFIT_MAX_COMPONENTS);
		if (!sfit_options_read_script(&options, &script, why))
			return false;
		sfit_options_read_environment(&options, call->environment);
		if (more_arguments && !read_arguments(&options, call->argc, call->argv, &at, why))
			return false;
		more_arguments = more_arguments && at_separator(call->argc, call->argv, at);

		job_desc_msg_t *desc = &submission->components[submission->count++];

		if (!sfit_sbatch_fill(&options, desc, &submission->pool, why) ||
		    !sfit_sbatch_infer(desc, why))
			return false;
		desc->script = some_script;
		submission->clusters = options.value[SFIT_OPT_CLUSTERS];
		submission->has_deadline = options.value[SFIT_OPT_DEADLINE];
		submission->has_mem_update = options.value[SFIT_OPT_MEM_UPDATE];
		if (!desc->name)
			desc->name = default_name(
				&options, script_at < call->argc ? call->argv[script_at] : NULL);
	}
	return !submission->pool.failed || sfit_fail(why, "out of memory");
}
