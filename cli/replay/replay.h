// SPDX-License-Identifier: GPL-2.0-or-later
// Runs past jobs through the policy engine and the sizing code, and then places them on nodes.
#pragma once

#include "cli/replay/queue.h"
#include "cli/replay/totals.h"
#include "cli/report/options.h"
#include "common/policy/policy.h"

// No two free-text columns are adjacent, so a "|" inside one is not taken for a delimiter.
#define SFIT_SACCT_COMMAND                                                                         \
	"sacct -aDP -S now-30days -o "                                                             \
	"JobID,JobName,State,User,Account,QOS,Partition,Submit,Eligible,"                          \
	"Comment,Start,SubmitLine,End,WorkDir,Timelimit,ReqTRES,AllocTRES,"                        \
	"NTasks,MaxRSS,AveRSS,AdminComment"

// What one block, rule or route did.
struct sfit_origin_count {
	const char *origin;
	size_t refused, changed;
	const struct sfit_logged_job *last_refused, *last_changed;
	const struct sfit_logged_job *example; // the first that it refused, or else changed
	const char *message;		       // to that job
};

// Start from {0}, with the options, the policy and `joblog.tested_fields`.
struct sfit_replay {
	const struct sfit_report_options *options;
	const struct sfit_policy *policy;
	const struct sfit_cluster *cluster;   // may be NULL
	const struct sfit_accounts *accounts; // likewise
	struct sfit_columns by;		      // of sfit_groupings; none without --by
	struct sfit_joblog joblog;
	struct sfit_replay_queue queue;
	bool skips_sizing;
	struct sfit_text notes; // lines

	struct sfit_totals all;
	size_t unknown_users; // to this host, where the policy tests groups
	uint32_t first_submit, last_submit;
	struct sfit_origin_count **origins;
	size_t origin_count;
	const struct sfit_logged_job **listed; // for --list
	size_t listed_count;
	struct sfit_pool pool;
};

// Takes over the descriptor, and logs the jobs that the options select. `why` must be empty.
bool sfit_dump_read(struct sfit_replay *replay, int fd, struct sfit_text *why);

// False if a dump with these columns cannot answer the question. Other gaps get a note.
bool sfit_check_columns(struct sfit_replay *replay, uint64_t present, struct sfit_text *why);
void sfit_note_unkept_fields(const struct sfit_policy *policy, struct sfit_text *notes);

// Whether --sizing, or else some part of the policy, says `auto`.
bool sfit_replay_lowers(const struct sfit_replay *replay);

static inline bool sfit_replay_shows_sizing(const struct sfit_replay *replay)
{
	return !replay->skips_sizing &&
	       (sfit_replay_lowers(replay) || replay->all.cut || replay->options->full_queue);
}

void sfit_replay_run(struct sfit_replay *replay);
void sfit_replay_print(struct sfit_replay *replay);

void sfit_replay_free(struct sfit_replay *replay);
