// SPDX-License-Identifier: GPL-2.0-or-later
// Which jobs to read, in sacct's terms. {0} is every user's jobs on this cluster.
#pragma once

#include "client/row.h"

// Runs that are older than this are not used for advice on their kind.
#define SFIT_KIND_SECONDS ((time_t)30 * 24 * 3600)

// An argz vector; empty means any.
struct sfit_strings {
	char *argz;
	size_t length;
};

struct sfit_filter {
	struct sfit_strings uids;
	struct sfit_strings accounts;
	struct sfit_strings partitions;
	struct sfit_strings names; // these two may be globs
	struct sfit_strings kinds;
	struct sfit_strings clusters;
	bool all_clusters;
	unsigned states; // a bit for each entry of sfit_states; 0 means any
	bool only_ended; // within the period
	bool only_unended;
	bool is_for_kinds;
	time_t start; // 0 is a week before the end, or a month for kinds; no bound for named jobs
	time_t end;   // 0 is now
};

// Each takes a comma-separated list.
bool sfit_strings_add(struct sfit_strings *strings, const char *list, struct sfit_text *why);
bool sfit_filter_add_users(struct sfit_filter *filter, const char *list, struct sfit_text *why);
bool sfit_filter_add_states(struct sfit_filter *filter, const char *list, struct sfit_text *why);

bool sfit_filter_add_uid(struct sfit_filter *filter, uint32_t uid, struct sfit_text *why);

// slurmdbd knows neither globs nor kinds, so it sends more jobs. sfit_filter_picks() tests those.
bool sfit_filter_has_globs(const struct sfit_filter *filter);
bool sfit_filter_picks(const struct sfit_filter *filter, const struct sfit_attempt *job);

// Also tests the job's state and times, which a query by ID ignores.
bool sfit_filter_passes(const struct sfit_filter *filter, const struct sfit_attempt *job);

// Any time that sacct takes: 2025-01-31T08:00, 01/31, noon, now-3days.
bool sfit_filter_parse_time(const char *text, time_t *time, struct sfit_text *why);

// The period with its defaults filled in, ending no later than now.
time_t sfit_filter_start(const struct sfit_filter *filter);
time_t sfit_filter_end(const struct sfit_filter *filter);

void sfit_filter_free(struct sfit_filter *filter);
