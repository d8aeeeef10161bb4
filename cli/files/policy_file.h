// SPDX-License-Identifier: GPL-2.0-or-later
// Finds and loads sfit.yaml for the subcommands.
#pragma once

#include "common/policy/config/config.h"

#include <sys/types.h>

enum sfit_load_status {
	SFIT_LOAD_OK,
	SFIT_LOAD_MISSING,
	SFIT_LOAD_UNREADABLE,
	SFIT_LOAD_MISTAKES, // or a file that slurmctld would not use
};

struct sfit_loaded_policy {
	struct sfit_policy *policy; // NULL unless SFIT_LOAD_OK
	struct sfit_text path;
	struct sfit_text why; // what to print if not: whole lines, each with the path
	struct sfit_findings findings;
	struct sfit_label digest; // empty unless it was read
	bool lacks_parts;	  // some cannot be read here, or a glob matches nothing
};

// Loads `path`, or if that is NULL, sfit.yaml beside slurm.conf. Prints nothing. Whatever the
// status, the result is for sfit_unload_policy().
enum sfit_load_status sfit_load_policy(const char *path, struct sfit_loaded_policy *loaded);

// The same, but a file that slurmctld would not use is a mistake, or in a copy of the installed
// policy a warning. What SlurmUser can read is known only after sfit_client_init().
enum sfit_load_status sfit_load_policy_as_controller(const char *path,
						     struct sfit_loaded_policy *loaded);

// As sfit_load_policy(), but where this host has no sfit.yaml or lacks its parts, takes the one in
// force from the controller.
enum sfit_load_status sfit_load_site_policy(const char *path, struct sfit_loaded_policy *loaded);

void sfit_unload_policy(struct sfit_loaded_policy *loaded);

// Adds the path of a file beside a missing one that was likely meant for it, such as sfit.yml.
bool sfit_find_misnamed_policy(const char *missing, struct sfit_text *path);

// Whether the file's mode denies SlurmUser `access`: R_OK, X_OK or both. Needs sfit_client_init().
bool sfit_is_closed_to_slurm(const char *path, const struct stat *status, int access);
