// SPDX-License-Identifier: GPL-2.0-or-later
// The checks of `sfit doctor`. Each reads slurm_conf, so sfit_client_init() comes first.
#pragma once

#include "cli/files/policy_file.h"
#include "cli/policy/lending.h"
#include "client/controller.h"

#include <jansson.h>

// A report or a record that is this late is stuck.
#define SFIT_BACKLOG_SECONDS 30

enum sfit_grade {
	SFIT_GRADE_PROBLEM, // limits or records do not work as they should
	SFIT_GRADE_WARNING, // they work, but the admin should know
	SFIT_GRADE_PASSED,  // this and the next have no fix, and are shown only with --verbose
	SFIT_GRADE_NOT_CHECKED,
};

struct sfit_diagnosis {
	bool verbose;
	json_t *findings;  // collects them for --json; otherwise NULL
	const char *check; // the name of the one that runs
	unsigned problems;
	unsigned warnings;
};

// Prints what a check has found, and counts it. Any text may come from a file or a daemon.
void sfit_diagnose(enum sfit_grade grade, struct sfit_diagnosis *diagnosis, const char *fix,
		   const char *format, ...) SFIT_PRINTF(4, 5);

#define sfit_problem(...) sfit_diagnose(SFIT_GRADE_PROBLEM, __VA_ARGS__)
#define sfit_warning(...) sfit_diagnose(SFIT_GRADE_WARNING, __VA_ARGS__)
#define sfit_passed(diagnosis, ...) sfit_diagnose(SFIT_GRADE_PASSED, diagnosis, NULL, __VA_ARGS__)
#define sfit_not_checked(diagnosis, ...)                                                           \
	sfit_diagnose(SFIT_GRADE_NOT_CHECKED, diagnosis, NULL, __VA_ARGS__)

// Whether the plugins and the relay are named in Slurm's config, installed, and built for it.
void sfit_doctor_check_plugins(struct sfit_diagnosis *diagnosis);

// Whether jobs get the cgroups that the figures come from.
void sfit_doctor_check_cgroups(struct sfit_diagnosis *diagnosis);
bool sfit_nodes_have_cgroup_v2(void);

// sfit.yaml, and the status of the plugin in slurmctld. Returns the file's record settings.
struct sfit_record_settings sfit_doctor_check_controller(struct sfit_diagnosis *diagnosis);

// The key=value words that client/controller.h lists. A key that is missing gives "" or 0.
struct sfit_status {
	char *words; // an envz vector
	size_t length;
};

// Returns as sfit_controller_call(). Replaces `status`, whose words are for free().
int sfit_status_ask(struct sfit_status *status);

const char *sfit_status_value(const struct sfit_status *status, const char *key);
long long sfit_status_number(const struct sfit_status *status, const char *key);
bool sfit_status_is(const struct sfit_status *status, const char *key, const char *value);

// Calls `visit` for each node that is up and should have called the controller, but has not.
// False if the controller does not list its nodes.
bool sfit_each_silent_node(const struct sfit_status *status, const struct sfit_heard_nodes *heard,
			   void (*visit)(const char *name, void *context), void *context);

// Parts of sfit_doctor_check_controller(). The second returns the digest that the plugin should
// give, or "" if this host cannot say.
void sfit_doctor_check_nodes(struct sfit_diagnosis *diagnosis, const struct sfit_status *status);
struct sfit_label sfit_doctor_check_policy_file(struct sfit_diagnosis *diagnosis,
						struct sfit_loaded_policy *loaded);
void sfit_doctor_check_policy(struct sfit_diagnosis *diagnosis, const struct sfit_status *status,
			      const struct sfit_loaded_policy *loaded, const char *digest);

// Reports that wait on this host, and GPUs that are not measured.
void sfit_doctor_check_spools(struct sfit_diagnosis *diagnosis);

// slurmdbd and its settings. Returns whether it answers, which the last two checks need.
bool sfit_doctor_check_database(struct sfit_diagnosis *diagnosis,
				struct sfit_record_settings settings);

// Submits a tiny job with these further sbatch options, and waits for its record.
void sfit_doctor_try_job(struct sfit_diagnosis *diagnosis, char *const *sbatch_options,
			 int wait_seconds);

// How many of the last day's jobs have a record, and who else writes AdminComment.
void sfit_doctor_check_jobs(struct sfit_diagnosis *diagnosis, struct sfit_record_settings settings);
