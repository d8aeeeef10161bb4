// SPDX-License-Identifier: GPL-2.0-or-later
// Picks the subcommand.
#include "cli/commands.h"
#include "common/util/text.h"

#include <errno.h>
#include <locale.h>
#include <slurm/slurm_version.h>
#include <stdio.h>
#include <string.h>

static const struct command {
	const char *name;
	int (*run)(int argc, char **argv);
	const char *summary;
} commands[] = {
	{"report", sfit_report_main, "what jobs used, and what to ask for next time (the default)"},
	{"top", sfit_top_main, "who leaves the most CPUs, memory and GPUs unused"},
	{"seff", sfit_seff_main, "one job, in the format of Slurm's seff"},
	{"try", sfit_try_main, "whether the policy would accept a request, and why"},
	{"replay", sfit_replay_main, "what a policy would have done to past jobs"},
	{"limits", sfit_limits_main, "the site's limits as a table"},
	{"check", sfit_check_main, "every mistake in a policy"},
	{"test", sfit_test_main, "whether a policy passes the test cases in a file"},
	{"describe", sfit_describe_main,
	 "the cluster as a file, to run test, check and try without Slurm"},
	{"init", sfit_init_main, "a first sfit.yaml, from the running cluster"},
	{"doctor", sfit_doctor_main, "problems of the installation, and how to fix them"},
	{"notify", sfit_notify_main, "mail to users about unused memory, cores and GPUs"},
	{"metrics", sfit_metrics_main, "metrics for Prometheus"},
};

const char *sfit_nearest_command(const char *word)
{
	const char *names[SFIT_COUNT(commands) + 3] = {"help", "last", "--kinds"};

	for (size_t i = 0; i < SFIT_COUNT(commands); i++)
		names[i + 3] = commands[i].name;

	const char *nearest = sfit_nearest_name(word, names, SFIT_COUNT(names));
	// An exact match is a real command in the wrong position, so suggest nothing.
	return nearest && strcmp(nearest, word) != 0 ? nearest : NULL;
}

static int show_help(void)
{
	puts("Usage: sfit [JOBID...] [OPTION...]\n"
	     "       sfit COMMAND [OPTION...]\n\n"
	     "For one job, shows a report with advice. For several jobs or none, a table.\n"
	     "With --kinds, shows what each kind of job that you run should ask for.\n\n"
	     "Commands:");
	for (size_t i = 0; i < SFIT_COUNT(commands); i++)
		printf("  %-8s %s\n", commands[i].name, commands[i].summary);
	puts("\n\"sfit COMMAND --help\" lists a command's options; see also sfit(1).");
	return SFIT_EXIT_OK;
}

static int show_version(void)
{
	printf("sfit %s (built for Slurm %d.%02d.%d)\n", PACKAGE_VERSION,
	       SLURM_VERSION_MAJOR(SLURM_VERSION_NUMBER), SLURM_VERSION_MINOR(SLURM_VERSION_NUMBER),
	       SLURM_VERSION_MICRO(SLURM_VERSION_NUMBER));
	return SFIT_EXIT_OK;
}

static int dispatch(int argc, char **argv)
{
	const char *first = argc > 1 ? argv[1] : "";

	if (strcmp(program_invocation_short_name, "seff") == 0)
		return sfit_seff_main(argc, argv);
	if (strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0)
		return show_help();
	if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0)
		return show_version();
	for (size_t i = 0; i < SFIT_COUNT(commands); i++) {
		if (strcmp(first, commands[i].name) == 0)
			return commands[i].run(argc - 1, argv + 1);
	}
	return sfit_report_main(argc, argv);
}

int main(int argc, char **argv)
{
	// Only the character set: numbers keep their decimal point in every locale.
	setlocale(LC_CTYPE, "");

	int status = dispatch(argc, argv);
	if (fflush(stdout) != 0 || ferror(stdout)) {
		perror("sfit: cannot write the output");
		return SFIT_EXIT_TROUBLE;
	}
	return status;
}
