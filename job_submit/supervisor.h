// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps one `sfit-relay COMMAND STATESAVELOCATION` running, and copies what it says into
// slurmctld's log. Each supervisor belongs to one thread.
#pragma once

#include "common/util/spawn.h"

#include <stdint.h>

// Start from {.child.socket = -1} and the five texts.
struct sfit_supervisor {
	const char *command;
	const char *title;	 // for the log: "the publisher"
	const char *consequence; // of its absence: "reports wait in the journal"
	const char *state_directory;
	const char *slurm_conf;

	struct sfit_child child;
	int64_t started, next_start; // sfit_clock_ms()
	unsigned failures;	     // in a row
	struct sfit_text line;	     // read in part
	struct sfit_text last_words; // its latest line that was not meant for the log
	struct sfit_text last_fault; // so that one which repeats is logged once
};

// Starts the relay, if it is not running and the time has come, and reads what it has said. Never
// waits for it.
void sfit_supervisor_tend(struct sfit_supervisor *supervisor);

// Tells the relay that there is work.
void sfit_supervisor_wake(struct sfit_supervisor *supervisor);

// The relay exits when its socket closes, as it does also when slurmctld dies or executes itself
// anew.
void sfit_supervisor_stop(struct sfit_supervisor *supervisor);
