// SPDX-License-Identifier: GPL-2.0-or-later
// Which jobs to read, in sacct's terms. {0} is every user's jobs on this cluster.
#pragma once

#include "common/base/text.h"

#include <stdint.h>
#include <time.h>

// An argz vector; empty means any.
struct sfit_strings {
	char *argz;
	size_t length;
};

struct sfit_filter {
	struct sfit_strings uids;
	struct sfit_strings accounts;
	struct sfit_strings partitions;
	struct sfit_strings names;
	struct sfit_strings clusters;
	bool all_clusters;
	unsigned states; // a set for sfit_state_at(); 0 means any
	bool only_ended; // within the period
	time_t start;	 // 0 is a week before the end, or no bound where jobs are named
	time_t end;	 // 0 is now
};

// Each takes a comma-separated list.
bool sfit_strings_add(struct sfit_strings *strings, const char *list, struct sfit_text *why);
bool sfit_filter_add_users(struct sfit_filter *filter, const char *list, struct sfit_text *why);
bool sfit_filter_add_states(struct sfit_filter *filter, const char *list, struct sfit_text *why);

// Any time that sacct takes: 2025-01-31T08:00, 01/31, noon, now-3days.
bool sfit_filter_parse_time(const char *text, time_t *time, struct sfit_text *why);

// The period with its defaults filled in, ending no later than now.
time_t sfit_filter_start(const struct sfit_filter *filter);
time_t sfit_filter_end(const struct sfit_filter *filter);

void sfit_filter_free(struct sfit_filter *filter);

// The states that accounting knows.
struct sfit_state {
	const char *name;
	const char *abbreviation;
	uint32_t number; // Slurm's
	bool final;
};

// NULL past the last. Bit `index` of sfit_filter.states stands for this state.
const struct sfit_state *sfit_state_at(unsigned index);

// The index of Slurm's state number, or -1.
int sfit_state_index(uint32_t number);
