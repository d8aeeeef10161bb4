// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps one `sfit-relay publish` running, and copies what it says into slurmctld's log.
// For the intake thread alone.
#pragma once

#include "common/process/spawn.h"

#include <stdint.h>

// Start from {.child.socket = -1} and the two paths.
struct sfit_publisher {
	const char *state_directory;
	const char *slurm_conf;

	struct sfit_child child;
	int64_t started, next_start; // sfit_clock_ms()
	int64_t pause;		     // before the next start, if this one fails too
	struct sfit_text line;	     // read in part
	struct sfit_text last_words; // its latest line that was not meant for the log
	struct sfit_text last_fault; // so that one which repeats is logged once
};

// Starts it, if it is not running and the time has come. Reads what it has said. Never waits for
// it.
void sfit_publisher_tend(struct sfit_publisher *publisher);

// Tells it that the journal has grown.
void sfit_publisher_wake(struct sfit_publisher *publisher);

// It exits when its socket closes, as it does also when slurmctld dies or executes itself anew.
void sfit_publisher_stop(struct sfit_publisher *publisher);
