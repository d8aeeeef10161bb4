// SPDX-License-Identifier: GPL-2.0-or-later
// Slurm's own files on this host: its plugins, spools and commands.
#pragma once

#include "common/util/text.h"

#include <glob.h>
#include <stdint.h>

// The SLURM_VERSION_NUMBER that a plugin was built with, or 0 if the file is no plugin. It is not
// loaded, since it needs its daemon's symbols.
uint32_t sfit_plugin_version(const char *path);

// sfit's spool for each slurmd of this host: none on a login node. For globfree().
glob_t sfit_find_spools(void);

// Runs a program from the PATH, with no shell, and collects its standard output.
// False with errno set if it cannot be run.
bool sfit_output_of(const char *const *argv, struct sfit_text *output);
