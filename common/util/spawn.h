// SPDX-License-Identifier: GPL-2.0-or-later
// Starting sfit-relay from inside a Slurm daemon, without forking the daemon.
//
// The relay gets a session of its own, default signals, and SLURM_CONF as its whole environment.
// It closes the descriptors that it inherits before it does anything else. Work that lasts goes on
// in a detached grandchild, so the child exits soon and the daemon is left with no zombie.
#pragma once

#include "common/util/text.h"

#include <sys/types.h>

struct sfit_child {
	pid_t pid;  // 0 once reaped
	int socket; // our end of its stdin, stdout and stderr; never blocks, closed on exec
};

// `argv` is SFIT_RELAY_PATH, the arguments and NULL. `slurm_conf` is a path, or NULL for Slurm's
// default.
bool sfit_spawn(const char *const argv[], const char *slurm_conf, struct sfit_child *child,
		struct sfit_text *why);

// Reaps the child if it has exited, and never waits.
void sfit_spawn_reap(struct sfit_child *child);

// Starts the relay and waits at most `timeout_ms`; a slower relay is left running. True if the
// relay exited with 0 in time and printed nothing. Otherwise `why` gets one line for the log.
bool sfit_spawn_and_wait(const char *const argv[], const char *slurm_conf, int timeout_ms,
			 struct sfit_text *why);

// For the relay itself: closes every descriptor above stderr.
void sfit_close_inherited(void);
