// SPDX-License-Identifier: GPL-2.0-or-later
// Where Slurm would find sfit's plugins on this host. Needs slurm_init() or sfit_client_init().
#pragma once

#include "common/util/text.h"

#define SFIT_SPANK_PLUGIN "spank_sfit.so"

// Adds the path of a plugin in PluginDir, or at its absolute name. False if it is not there.
bool sfit_find_plugin(const char *name, struct sfit_text *path);

// What plugstack.conf, with the files that it includes, says of sfit's SPANK plugin.
struct sfit_plugstack {
	struct sfit_text path;
	unsigned mentions;

	// Of the first line that mentions it.
	bool required;
	struct sfit_text name;
	struct sfit_text mistakes; // in its options
};

void sfit_plugstack_read(struct sfit_plugstack *stack);
void sfit_plugstack_free(struct sfit_plugstack *stack);

// Whether plugstack.conf names the SPANK plugin, and its file is there.
bool sfit_spank_is_installed(void);
