// SPDX-License-Identifier: GPL-2.0-or-later
// Slurm's own files on this host: its lesser config files, its plugins and its spools.
#pragma once

#include "common/base/text.h"

#include <glob.h>
#include <stdint.h>

// Adds `name` as Slurm would find it: beside slurm.conf, unless it is absolute.
void sfit_beside_slurm_conf(const char *name, struct sfit_text *path);

// Calls `visit` with each line, less its comment, and with those of the files that it includes.
// False, with errno set, if the file cannot be read.
bool sfit_each_config_line(const char *path, void (*visit)(char *line, void *context),
			   void *context);

// Adds the path of a plugin in PluginDir, or at its absolute name. False if it is not there.
bool sfit_find_plugin(const char *name, struct sfit_text *path);

// The SLURM_VERSION_NUMBER that a plugin was built with, or 0 if the file is no plugin. It is not
// loaded, since it needs its daemon's symbols.
uint32_t sfit_plugin_version(const char *path);

// sfit's spool for each slurmd of this host: none on a login node. For globfree().
glob_t sfit_find_spools(void);
