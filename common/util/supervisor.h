// SPDX-License-Identifier: GPL-2.0-or-later
// For both plugins: keeps one sfit-relay running beside a Slurm daemon, and copies its output into
// the daemon's log. Each supervisor belongs to one thread.
#pragma once

#include "common/util/spawn.h"

#include <stdatomic.h>
#include <stdint.h>

// A relay that the plugin has started begins a line with one of these, to have the plugin copy the
// line into the daemon's log.
#define SFIT_LOG_ERROR "<error> "
#define SFIT_LOG_INFO "<info> "

// Start from {.child.socket = -1} and the three texts.
struct sfit_supervisor {
	const char *command;	 // sfit-relay's first argument
	const char *title;	 // for the log: "the publisher"
	const char *consequence; // of its absence: "reports wait in the journal"

	atomic_bool is_running; // for other threads to read
	struct sfit_child child;
	int64_t started, next_start; // sfit_clock_ms()
	unsigned failures;	     // in a row
	struct sfit_text line;	     // read in part
	struct sfit_text last_words; // its latest line that was not meant for the log
	struct sfit_text last_fault; // so that a repeated fault is logged once
};

// Starts the relay if it is not running and a start is due, and logs its output. Never waits for
// the relay. `argv` and `slurm_conf` are as for sfit_spawn(). Returns when to call again, by
// sfit_clock_ms().
int64_t sfit_supervisor_tend(struct sfit_supervisor *supervisor, const char *const argv[],
			     const char *slurm_conf);

// Tells the relay that there is work.
void sfit_supervisor_wake(struct sfit_supervisor *supervisor);

// The relay exits when its socket closes. That also happens when the daemon dies or re-executes.
void sfit_supervisor_stop(struct sfit_supervisor *supervisor);
