// SPDX-License-Identifier: GPL-2.0-or-later
// Finds and loads sfit.yaml for the subcommands.
#pragma once

#include "common/policy/config/config.h"

#include <sys/types.h>

enum sfit_load_status {
	SFIT_LOAD_OK,
	SFIT_LOAD_MISSING,
	SFIT_LOAD_UNREADABLE,
	SFIT_LOAD_MISTAKES,
};

struct sfit_loaded_policy {
	struct sfit_policy *policy; // NULL unless SFIT_LOAD_OK
	struct sfit_text path;
	struct sfit_text why; // what to print if not: whole lines, each with the path
	struct sfit_findings findings;
	struct sfit_label digest; // empty unless it was read
};

// Loads `path`, or if that is NULL, sfit.yaml beside slurm.conf. Prints nothing. Whatever the
// status, the result is for sfit_unload_policy().
enum sfit_load_status sfit_load_policy(const char *path, struct sfit_loaded_policy *loaded);

// The same, but where this host has no sfit.yaml, takes the one in force from the controller.
enum sfit_load_status sfit_load_site_policy(const char *path, struct sfit_loaded_policy *loaded);

void sfit_unload_policy(struct sfit_loaded_policy *loaded);

// Adds the path of a file beside a missing one that was likely meant for it, such as sfit.yml.
bool sfit_find_misnamed_policy(const char *missing, struct sfit_text *path);

// Whether the file's mode denies SlurmUser what `bit`, such as S_IXOTH, grants others. The second
// is for reading a regular file. They need sfit_client_init().
bool sfit_mode_denies_slurm(const char *path, mode_t bit);
bool sfit_is_closed_to_slurm(const char *path);
