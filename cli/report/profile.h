// SPDX-License-Identifier: GPL-2.0-or-later
// Changes amounts in a user's Snakemake profile. Snakemake takes all of `set-resources` from one
// file, so a second profile would displace the user's entries.
#pragma once

#include "common/util/text.h"

#include <stdio.h>
#include <yaml.h>

bool sfit_profile_read(yaml_document_t *profile, const char *path, struct sfit_text *why);

// Sets a rule's resource, or with NULL its threads, in the form that the profile uses. An amount of
// 0 changes nothing.
void sfit_profile_set(yaml_document_t *profile, const char *rule, const char *resource,
		      double amount);

// Also frees the profile.
bool sfit_profile_write(yaml_document_t *profile, FILE *out);
