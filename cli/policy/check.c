// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/commands.h"
#include "cli/files/policy_file.h"
#include "cli/files/saved_cluster.h"
#include "cli/policy/compare.h"
#include "cli/policy/lending.h"
#include "client/controller.h"
#include "client/session.h"
#include "common/sizing/phrase.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char usage[] =
	"Usage: sfit check [OPTION...] [FILE]\n\n"
	"Lists every mistake in a policy, by default the sfit.yaml beside slurm.conf. If a\n"
	"controller answers, also warns where the policy disagrees with the cluster, and\n"
	"where a job can bypass a limit.\n\n"
	"  --description FILE  use a file from \"sfit describe\", not the running cluster\n"
	"  --offline           do not ask a controller\n"
	"  --strict            exit with 1 for warnings too\n\n"
	"Exits with 1 if there are mistakes, and otherwise with 0.\n";

struct check {
	const char *saved_cluster;
	bool is_offline, is_strict;
};

static void print_findings(const struct sfit_loaded_policy *loaded, bool was_compared,
			   bool is_strict)
{
	const struct sfit_findings *findings = &loaded->findings;
	const char *path = sfit_text_str(&loaded->path);
	sfit_auto_text lines = {0};

	sfit_findings_format(findings, path, &lines);
	fputs(sfit_text_str(&lines), stdout);
	if (findings->mistakes)
		return;
	if (is_strict && findings->warnings) {
		printf("%s has %s\n", path, sfit_say_count(findings->warnings, "warning").text);
		return;
	}
	printf("%s is good", path);
	if (findings->warnings)
		printf(", with %s", sfit_say_count(findings->warnings, "warning").text);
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
	struct sfit_cluster *cluster = is_offline ? NULL : sfit_find_cluster();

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

// slurm.conf names SlurmUser, who must be able to read the policy. Without that file, libslurm
// would look for a controller.
static void read_slurm_conf(bool is_offline)
{
	const char *path = getenv("SLURM_CONF");

	if ((is_offline || !sfit_controller_answers()) &&
	    access(path ? path : "/etc/slurm/slurm.conf", R_OK) == 0)
		sfit_client_init(NULL);
}

static int check_policy(const struct check *check, const char *path)
{
	struct sfit_loaded_policy loaded;
	enum sfit_load_status status;

	// With a saved cluster, the files are a copy, such as a checkout, and their modes say
	// nothing.
	if (check->saved_cluster) {
		status = sfit_load_policy(path, &loaded);
	} else {
		read_slurm_conf(check->is_offline);
		status = sfit_load_policy_as_controller(path, &loaded);
	}
	if (status == SFIT_LOAD_OK || status == SFIT_LOAD_MISTAKES)
		print_findings(
			&loaded,
			loaded.policy &&
				add_warnings(&loaded, check->is_offline && !check->saved_cluster),
			check->is_strict);
	else
		fprintf(stderr, "sfit: %s", sfit_text_str(&loaded.why));

	const bool fails =
		loaded.findings.mistakes || (check->is_strict && loaded.findings.warnings);

	sfit_unload_policy(&loaded);
	if (fails)
		return SFIT_EXIT_NO;
	return status == SFIT_LOAD_OK ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE;
}

int sfit_check_main(int argc, char **argv)
{
	static const struct option options[] = {{"description", required_argument, NULL, 'C'},
						{"offline", no_argument, NULL, 'o'},
						{"strict", no_argument, NULL, 's'},
						{"help", no_argument, NULL, 'h'},
						{0}};
	struct check check = {0};
	sfit_auto_text why = {0};
	int option;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) > 0 &&
	       !strchr("h?", option)) {
		check.saved_cluster = option == 'C' ? optarg : check.saved_cluster;
		check.is_offline |= option == 'o';
		check.is_strict |= option == 's';
	}
	if (option != -1 || argc - optind > 1) {
		fputs(usage, option == 'h' ? stdout : stderr);
		return option == 'h' ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE;
	}
	if (check.saved_cluster && !sfit_use_saved_cluster(check.saved_cluster, &why)) {
		fprintf(stderr, "sfit check: %s\n", sfit_text_str(&why));
		return SFIT_EXIT_TROUBLE;
	}
	return check_policy(&check, argv[optind]);
}
