// SPDX-License-Identifier: GPL-2.0-or-later
// A node's spool: SlurmdSpoolDir/sfit, mode 0700, owned by the user that slurmd runs as.
//
//	running/JOBID      the tally of an attempt, which all its steps on this node update
//	outbox/JOBID.TIME  its report: one line of node_report.h and a newline. A name that ends in
//	                   ".new" is still being written
//	since              empty. A job that started before its mtime may have run unmeasured
//	turn               the node's send slot; see common/protocol/update.h
//	walkers            empty; see walker.h
//	cores              the hardware threads of each core, written when slurmd starts
//	gpus/              see gpu_files.h
//
// When a job leaves the node, finish.h turns its tally into a report. The node agent sends what is
// in the outbox, and removes it.
//
// The fallback spool is /run/sfit-HASH, which can be written when the spool cannot. It has the node
// agent's sockets, the jobs/ of common/lending/watched.h, an outbox/ for the reports that the spool
// did not take, and in running/ the gap flags, which are empty files:
//
//	running/JOBID.PID  the tally lacks what that slurmstepd has measured
//	running/JOBID.0    the tally has been reported, but could not be removed
#pragma once

#include "common/measure/tally.h"

#include <sys/types.h>

#define SFIT_SPOOL_NAME "sfit"
#define SFIT_SPOOL_RUNNING "running"
#define SFIT_SPOOL_OUTBOX "outbox"
#define SFIT_SPOOL_SINCE "since"
#define SFIT_SPOOL_SEND_SLOT "turn"
#define SFIT_SPOOL_WALKERS "walkers"

// On a connection to this socket, the node agent sends the outboxes, and then hangs up.
#define SFIT_SOCKET_SEND "/send"

// Adds the spool's path, given slurm.conf's SlurmdSpoolDir, in which %n and %h are replaced.
void sfit_spool_path(const char *slurmd_spool_dir, const char *node_name, const char *host_name,
		     struct sfit_text *path);

struct sfit_spool {
	struct sfit_text path;
	int fd;
	int running_fd;
	int outbox_fd;
};

// Makes what is missing, and refuses a spool that another user could write to.
// Close the spool whether or not this succeeds.
bool sfit_spool_open(struct sfit_spool *spool, const char *path, struct sfit_text *why);
bool sfit_spool_open_fallback(struct sfit_spool *fallback, const char *spool_path);
void sfit_spool_close(struct sfit_spool *spool);

// A name within the spool, or a path within the fallback spool.
struct sfit_spool_name {
	char text[80];
};

struct sfit_spool_name sfit_tally_name(uint32_t job_id);

// `below` is empty for the fallback spool itself, or such as "/outbox". Nothing is made.
struct sfit_spool_name sfit_fallback_path(const char *spool_path, const char *below);
struct sfit_spool_name sfit_gap_flag_path(const char *spool_path, uint32_t job_id, pid_t step);

// Makes or removes a gap flag.
void sfit_spool_flag_gap(const char *spool_path, uint32_t job_id, pid_t step, bool has_gap);

// Both return a socket that does not block, or -1. A listener replaces any earlier one.
int sfit_spool_listen(const char *spool_path, const char *socket_name);
int sfit_spool_connect(const char *spool_path, const char *socket_name);

// Has the node agent send the outboxes, and waits at most `timeout_ms` for that. False if no agent
// listens.
bool sfit_spool_call_agent(const char *spool_path, int timeout_ms);

// Opens the job's tally, making an empty one if there is none. Returns a descriptor, or -1.
int sfit_spool_open_tally(const struct sfit_spool *spool, uint32_t job_id, struct sfit_text *why);

// Reads the tally and calls `change`, which returns whether to write it back. Other steps wait.
bool sfit_spool_update_tally(int fd, bool (*change)(struct sfit_tally *tally, void *context),
			     void *context, struct sfit_text *why);

// Takes no lock, so the caller never waits for a step that hangs.
bool sfit_spool_load_tally(const struct sfit_spool *spool, uint32_t job_id,
			   struct sfit_tally *tally, struct sfit_text *why);

// A number that differs between boots of the node, for a tally's `boot`.
double sfit_this_boot(void);
