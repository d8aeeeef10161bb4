// SPDX-License-Identifier: GPL-2.0-or-later
// Finds and reads slurm.conf and the files beside it, without asking the cluster.
#pragma once

#include "common/util/text.h"

// The path of the slurm.conf that Slurm's commands would read.
const char *sfit_find_slurm_conf(void);

// Adds `name` as Slurm would find it: beside slurm.conf, unless it is absolute.
void sfit_beside_slurm_conf(const char *name, struct sfit_text *path);

// Calls `visit` with each line, without its comment, and with those of the files that it includes.
// A file that cannot be read has none.
void sfit_each_config_line(const char *path, void (*visit)(char *line, void *context),
			   void *context);

// Whether Slurm takes this value for true.
bool sfit_conf_says_yes(const char *value);
