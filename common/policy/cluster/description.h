// SPDX-License-Identifier: GPL-2.0-or-later
// A description of the cluster as text, which is how it gets from libslurm to the engine.
//
// The first line is SFIT_DESCRIPTION_HEADER. Each further one is a word and key=value items, with
// tabs between them; words and keys that are unknown are passed over.
//
//	shape        cpus threads sockets mem gpus features nodes hosts unusable; "gpus" is
//	             "a100:4,:2", "hosts" is "nodes" in ranges, and "unusable" is some of "nodes",
//	             in the same order
//	partition    the members of struct sfit_live_partition; "shapes" is "SHAPE:COUNT,...", with
//	             shapes numbered from 0
//	reservation  name partition
//	end          the hash of all that comes before this line
#pragma once

#include "common/policy/cluster/cluster.h"

#define SFIT_DESCRIPTION_HEADER "sfit-cluster1"
#define SFIT_DESCRIPTION_NAME "cluster" // in StateSaveLocation/sfit
#define SFIT_DESCRIPTION_MAX_BYTES ((size_t)64 << 20)

// Adds the "end" line with the hash.
void sfit_description_seal(struct sfit_text *text);
// Removes it again, so that lines can be added.
void sfit_description_unseal(struct sfit_text *text);

// NULL if the text is damaged, or memory ran out.
struct sfit_cluster *sfit_description_read(const char *bytes, size_t length);
