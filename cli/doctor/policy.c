// SPDX-License-Identifier: GPL-2.0-or-later
// Checks sfit.yaml, the policy in force, and the plugin's description of the cluster.
#include "cli/doctor/checks.h"
#include "cli/policy/compare.h"
#include "cli/policy/lending.h"
#include "client/controller.h"
#include "client/describe.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

struct sfit_label sfit_doctor_check_policy_file(struct sfit_diagnosis *diagnosis,
						struct sfit_loaded_policy *loaded)
{
	enum sfit_load_status status = sfit_load_policy_as_controller(NULL, loaded);
	const char *path = sfit_text_str(&loaded->path);
	struct sfit_label digest = {""};
	sfit_auto_text misnamed = {0};

	if (status == SFIT_LOAD_MISSING && sfit_find_misnamed_policy(path, &misnamed))
		sfit_problem(diagnosis, "Rename it to " SFIT_CONFIG_NAME ".",
			     "%s is not read, as it has the wrong name.", sfit_text_str(&misnamed));
	else if (status == SFIT_LOAD_MISSING)
		sfit_not_checked(diagnosis, "There is no %s on this host.", path);
	else if (loaded->lacks_parts && !loaded->policy)
		sfit_not_checked(diagnosis, "Some parts of %s cannot be read on this host.", path);
	else if (status == SFIT_LOAD_UNREADABLE)
		sfit_problem(diagnosis, "Let everyone read it: \"sfit try\" needs it too.", "%s",
			     sfit_text_str(&loaded->why));
	else if (status == SFIT_LOAD_MISTAKES)
		sfit_problem(diagnosis, "Correct the mistakes until \"sfit check\" finds none.",
			     "%s has mistakes:\n%s", path, sfit_text_str(&loaded->why));
	else
		digest = loaded->digest;
	return digest;
}

static const char *fix_for_rejection(const struct sfit_status *status)
{
	if (sfit_status_is(status, "cause", "unreadable"))
		return "SlurmUser cannot read it, or one of its parts. On the controller, run "
		       "chmod a+r on the file, and a+x on its directory.";
	if (sfit_status_is(status, "cause", "unsafe"))
		return "It and each of its parts must be a regular file of at most 4 MiB that "
		       "others cannot write to.";
	return "Run \"sfit check\" on the controller, and see slurmctld's log.";
}

static void check_in_force(struct sfit_diagnosis *diagnosis, const struct sfit_status *status,
			   const char *path, const char *digest)
{
	bool has_policy = !sfit_status_is(status, "policy", "none");

	if (sfit_status_is(status, "file", "rejected"))
		sfit_problem(diagnosis, fix_for_rejection(status),
			     "slurmctld has rejected its sfit.yaml, and %s.",
			     has_policy ? "still uses the last good one"
			     : sfit_status_is(status, "cause", "lost") ? "refuses every job"
								       : "has no limits");
	else if (sfit_status_is(status, "file", "missing") && has_policy)
		sfit_problem(
			diagnosis,
			"Put it back, from sfit/policy.yaml in StateSaveLocation. For no "
			"limits, let it hold only \"version: 1\".",
			"The controller's sfit.yaml is gone, and the last one is still in force.");
	else if (*digest && !sfit_status_is(status, "policy", digest))
		sfit_problem(diagnosis, "Keep the same sfit.yaml on the controller and here.",
			     "%s is not the policy in force.", path);
	else if (has_policy && !*digest)
		sfit_passed(diagnosis, "The controller has a policy in force.");
	else if (has_policy)
		sfit_passed(diagnosis, "%s is in force.", path);
	else
		sfit_passed(diagnosis, "There is no sfit.yaml, and so there are no limits.");
}

static void check_mode(struct sfit_diagnosis *diagnosis, const struct sfit_status *status)
{
	if (sfit_status_is(status, "mode", "warn") || sfit_status_is(status, "mode", "log"))
		sfit_warning(diagnosis, "When the log shows what you want, set mode: enforce.",
			     "The policy is in %s mode, so nothing is refused or changed.",
			     sfit_status_value(status, "mode"));
}

static void check_description(struct sfit_diagnosis *diagnosis, const struct sfit_status *status)
{
	const char *state = sfit_status_value(status, "cluster");

	if (strcmp(state, "ok") == 0)
		sfit_passed(diagnosis, "The controller's description of the cluster is fresh.");
	else
		sfit_problem(
			diagnosis,
			"See that \"sfit-relay watch\" runs on the controller and can write to "
			"sfit/ in StateSaveLocation; slurmctld's log names the cause.",
			"The controller's description of the cluster is %s. Jobs are accepted, but "
			"some may get more than a limit, or be routed to a closed partition.",
			state);
}

static void check_against_cluster(struct sfit_diagnosis *diagnosis,
				  const struct sfit_loaded_policy *loaded)
{
	struct sfit_cluster *cluster = sfit_ask_cluster(NULL);
	sfit_auto_findings findings = {0};
	sfit_auto_text lines = {0};

	if (cluster) {
		sfit_check_names(loaded->policy, cluster, &findings);
		sfit_compare_with_cluster(loaded->policy, cluster, &findings);
		sfit_check_sizing(loaded->policy, cluster, &findings);
	}
	for (const struct sfit_finding *finding = findings.first; finding;
	     finding = finding->next) {
		sfit_text_add(&lines, "\n");
		sfit_findings_name_line(&loaded->findings, finding->line, 1, &lines);
		sfit_text_printf(&lines, ": %s", finding->text);
	}
	if (findings.first)
		sfit_warning(diagnosis,
			     "Change the policy or slurm.conf, unless that is what you want.",
			     "%s and the cluster differ:%s", sfit_text_str(&loaded->path),
			     sfit_text_str(&lines));
	sfit_cluster_free(cluster);
}

static void add_count_row(struct sfit_text *table, char *line)
{
	for (int column = 0; line && column <= SFIT_EFFECT_COUNT; column++)
		sfit_text_printf(table, "%s%8s", column ? " " : "\n", strsep(&line, "\t"));
	const char *mode = line ? strsep(&line, "\t") : "";

	sfit_text_printf(table, "  %-8s %s", mode, line ? line : "");
}

static void show_counts(struct sfit_diagnosis *diagnosis, const struct sfit_status *status)
{
	time_t since = sfit_status_number(status, "since");
	sfit_auto_text answer = {0}, table = {0};
	char date[32] = "";

	if (sfit_controller_call(SFIT_CALL_counts, NULL, &answer) == SFIT_ANSWER_STORED &&
	    answer.length) {
		for (char *rest = answer.data, *line; (line = strsep(&rest, "\n")) && *line;)
			add_count_row(&table, line);
		strftime(date, sizeof(date), "%FT%T", localtime(&since));
		sfit_passed(diagnosis,
			    "Requests since the policy was loaded, at %s:\n matched  refused  "
			    "changed   warned  mode%s",
			    date, sfit_text_str(&table));
	}
}

void sfit_doctor_check_policy(struct sfit_diagnosis *diagnosis, const struct sfit_status *status,
			      const struct sfit_loaded_policy *loaded, const char *digest)
{
	check_in_force(diagnosis, status, sfit_text_str(&loaded->path), digest);
	check_mode(diagnosis, status);
	check_description(diagnosis, status);
	if (loaded->policy)
		check_against_cluster(diagnosis, loaded);
	if (diagnosis->verbose)
		show_counts(diagnosis, status);
}
