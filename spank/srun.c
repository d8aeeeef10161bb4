// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/srun.h"

#include "common/util/units.h"

#include <getopt.h>
#include <stdlib.h>

// The names of options, with a comma after each. Even with --export=NONE, srun passes on the
// variables that start with SLURM_. A false value only changes the advice for the owner's own job.
#define NAMED_VARIABLE "SLURM_SFIT_STEP_NAMES"

// These are in no installed header.
extern char opt[] __attribute__((weak));
extern bool slurm_option_isset(void *options, const char *name) __attribute__((weak));
extern char *slurm_option_get(void *options, const char *name) __attribute__((weak));
extern int slurm_option_set(void *options, const char *name, const char *value, bool early)
	__attribute__((weak));
extern bool slurm_option_set_by_cli(void *options, int value) __attribute__((weak));
extern struct option *slurm_option_table_create(void *options, char **letters)
	__attribute__((weak));
extern void slurm_option_table_destroy(struct option *table) __attribute__((weak));
extern void slurm_xfree(void **pointer) __attribute__((weak));

static bool has_options(void)
{
	return opt && slurm_option_isset && slurm_option_get && slurm_option_set &&
	       slurm_option_set_by_cli && slurm_option_table_create && slurm_option_table_destroy &&
	       slurm_xfree;
}

int64_t sfit_srun_option(const char *name)
{
	char *text =
		has_options() && slurm_option_isset(opt, name) ? slurm_option_get(opt, name) : NULL;
	int64_t value = 0;

	if (text) {
		sfit_parse_size(text, &value);
		slurm_xfree((void **)&text);
	}
	return value;
}

void sfit_srun_set_option(const char *name, const char *value)
{
	slurm_option_set(opt, name, value, false);
}

// An amount of 0 stands for all that the job has.
static bool is_named(const struct option *option)
{
	static const char *const amounts[] = {"mem", "mem-per-cpu", "mem-per-gpu", "cpus-per-task"};

	for (size_t i = 0; i < SFIT_COUNT(amounts); i++)
		if (strcmp(option->name, amounts[i]) == 0)
			return slurm_option_set_by_cli(opt, option->val) &&
			       sfit_srun_option(option->name);
	return strcmp(option->name, "overlap") == 0 && slurm_option_isset(opt, option->name);
}

// Without a job ID, srun makes a job of its own, and the options are that job's request.
void sfit_srun_pass_on_named(void)
{
	struct sfit_text names = {0};
	char *letters = NULL;

	if (!sfit_srun_option("jobid"))
		return;

	struct option *table = slurm_option_table_create(opt, &letters);

	for (const struct option *option = table; option && option->name; option++)
		if (is_named(option))
			sfit_text_printf(&names, "%s,", option->name);
	if (names.length)
		setenv(NAMED_VARIABLE, sfit_text_str(&names), 1);
	sfit_text_free(&names);
	slurm_option_table_destroy(table);
	slurm_xfree((void **)&letters);
}

struct sfit_named_amounts sfit_srun_named(spank_t spank, const struct sfit_step *step)
{
	char names[128] = "";

	spank_getenv(spank, NAMED_VARIABLE, names, sizeof(names));
	spank_unsetenv(spank, NAMED_VARIABLE);

	// A script can also name an amount by changing the variable that srun takes for --mem.
	const bool names_memory =
		strstr(names, "mem") ||
		(step->own_limit < step->limit &&
		 sfit_job_variable(spank, "SLURM_MEM_PER_NODE") * SFIT_MIB == step->own_limit);

	return (struct sfit_named_amounts){.memory = names_memory ? fmax(step->own_limit, 0) : 0,
					   .cpus = strstr(names, "cpus-per-task") ? step->own_cpus
										  : 0,
					   .overlaps = strstr(names, "overlap")};
}
