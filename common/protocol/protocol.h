// SPDX-License-Identifier: GPL-2.0-or-later
// How the relay and the command talk to the plugin in slurmctld: by "would this job run?" calls
// that describe no job. The plugin answers with one of Slurm's error codes, which ends the call.
#pragma once

#include <slurm/slurm_errno.h>

// Such a call has an array but no script. No real request does, and a controller without the plugin
// refuses it before taking any write lock.
#define SFIT_CALL_ARRAY "0"
#define SFIT_ANSWER_NO_PLUGIN ESLURM_INVALID_ARRAY

// A report travels in admin_comment. "Stored" means in the journal, not yet in accounting.
#define SFIT_ANSWER_STORED ESLURM_ALREADY_DONE
#define SFIT_ANSWER_ASK_AGAIN ESLURM_TRANSITION_STATE_NO_UPDATE
#define SFIT_ANSWER_NO_ROOM ESLURM_WRITING_TO_FILE
#define SFIT_ANSWER_UNREADABLE ESLURM_NOT_SUPPORTED
#define SFIT_ANSWER_UNTRUSTED ESLURM_ACCESS_DENIED

// A probe has this word as its comment. The answer's message is the same word, then key=value
// words.
#define SFIT_STATUS_WORD "sfit-status1"

// A probe with an update of common/protocol/live_table.h in admin_comment is answered with the
// node's turn.

// The publisher starts a line with one of these for the plugin to copy it into slurmctld's log.
#define SFIT_LOG_ERROR "<error> "
#define SFIT_LOG_INFO "<info> "
