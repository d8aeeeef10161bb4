// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"
#include "cli/files/policy_file.h"
#include "cli/policy/compare.h"
#include "cli/policy/lending.h"
#include "client/describe.h"
#include "common/sizing/phrase.h"

#include <getopt.h>
#include <stdio.h>
#include <sys/stat.h>

#define NOT_LOADED "%s: warning: %s, so slurmctld will not load it; run chmod %s\n"

static const char usage[] =
	"Usage: sfit check [--offline] [FILE]\n\n"
	"Lists every mistake in a config, by default the sfit.yaml beside slurm.conf. If a\n"
	"controller answers, also warns where the config disagrees with the cluster, and\n"
	"where a job can bypass a limit.\n\n"
	"  --offline  do not ask a controller\n\n"
	"Exits with 0 if there are no mistakes, even if there are warnings, and with 1 if there "
	"are.\n";

static void print_findings(const struct sfit_loaded_policy *loaded, bool was_compared)
{
	const struct sfit_findings *findings = &loaded->findings;
	const char *path = sfit_text_str(&loaded->path);
	sfit_auto_text lines = {0};
	struct stat status;

	sfit_findings_format(findings, path, &lines);
	fputs(sfit_text_str(&lines), stdout);
	bool is_unsafe =
		stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_mode & S_IWOTH;
	bool is_closed = was_compared && sfit_is_closed_to_slurm(path);
	size_t warnings = findings->warnings + is_unsafe + is_closed;

	if (is_unsafe)
		printf(NOT_LOADED, path, "anyone can write to it", "o-w");
	if (is_closed)
		printf(NOT_LOADED, path, "SlurmUser cannot read it", "a+r");
	if (findings->mistakes)
		return;
	printf("%s is good", path);
	if (warnings)
		printf(", with %s", sfit_say_count(warnings, "warning").text);
	puts(was_compared ? "" : " (not compared with a running cluster)");
}

static void note_modes(const struct sfit_policy *policy, struct sfit_findings *findings)
{
	if (policy->mode != SFIT_ENFORCE)
		sfit_warn(findings, policy->mode_line, "in %s mode, nothing is refused or changed",
			  sfit_mode_names[policy->mode]);
	for (size_t i = 0; policy->mode == SFIT_ENFORCE && i < sfit_section_count(policy); i++) {
		const struct sfit_section *section = sfit_policy_section(policy, i);

		if (section->mode != SFIT_ENFORCE && section->setting_count)
			sfit_warn(findings, section->mode_line,
				  "in %s mode, %s refuses and changes nothing",
				  sfit_mode_names[section->mode], section->origin);
	}
}

// Returns whether there was a cluster to compare with.
static bool add_warnings(struct sfit_loaded_policy *loaded, bool is_offline)
{
	struct sfit_cluster *cluster = is_offline ? NULL : sfit_ask_cluster(NULL);

	note_modes(loaded->policy, &loaded->findings);
	if (!cluster)
		return false;
	sfit_check_names(loaded->policy, cluster, &loaded->findings);
	sfit_compare_with_cluster(loaded->policy, cluster, &loaded->findings);
	sfit_check_sizing(loaded->policy, cluster, &loaded->findings);
	sfit_find_loopholes(loaded->policy, cluster, &loaded->findings);
	sfit_cluster_free(cluster);
	return true;
}

int sfit_check_main(int argc, char **argv)
{
	static const struct option options[] = {
		{"offline", no_argument, NULL, 'o'}, {"help", no_argument, NULL, 'h'}, {0}};
	struct sfit_loaded_policy loaded;
	bool is_offline = false;
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) == 'o')
		is_offline = true;
	if (option != -1 || argc - optind > 1) {
		fputs(usage, option == 'h' ? stdout : stderr);
		return option == 'h' ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE;
	}
	enum sfit_load_status status = sfit_load_policy(argv[optind], &loaded);

	if (status == SFIT_LOAD_OK || status == SFIT_LOAD_MISTAKES)
		print_findings(&loaded, loaded.policy && add_warnings(&loaded, is_offline));
	else
		fprintf(stderr, "sfit: %s", sfit_text_str(&loaded.why));
	sfit_unload_policy(&loaded);
	if (status == SFIT_LOAD_OK)
		return SFIT_EXIT_OK;
	return status == SFIT_LOAD_MISTAKES ? SFIT_EXIT_NO : SFIT_EXIT_TROUBLE;
}
