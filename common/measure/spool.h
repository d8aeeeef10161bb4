// SPDX-License-Identifier: GPL-2.0-or-later
// A node's spool: SlurmdSpoolDir/sfit, mode 0700, owned by the user that slurmd runs as.
//
//	running/JOBID      the tally of an attempt, which all its steps on this node update
//	outbox/JOBID.TIME  its report: one line of node_report.h and a newline
//	courier            a socket, on which `sfit-relay courier SPOOL` listens while slurmd runs
//	since              made with the spool: jobs that started earlier may have run unseen
//	node               the node's name, written when slurmd starts
//	turn               when the courier may send the figures of running jobs
//	walkers            empty; see walker.h
//	cores              the hardware threads of each core, written when slurmd starts
//	gpus/              see monitored.h
//
// The epilog turns the first into the second, on disk, and connects to the courier, which sends
// what is in the outbox and hangs up. If the report is still there, the epilog runs
//
//	sfit-relay deliver OUTBOX JOBID.TIME NODELIST
//
// and waits a short time for it to exit. When slurmd starts it runs `sfit-relay deliver OUTBOX`.
// What is in the outbox is the relay's to send, bound and remove, but for names that end in ".new",
// which are still being written.
//
// While the spool cannot be written, its reserve under /run takes the reports. The reserve is laid
// out likewise, but its running/ holds marks, which are empty:
//
//	running/JOBID.PID  the tally lacks what that slurmstepd has measured
//	running/JOBID.0    the tally has been reported, but could not be removed
#pragma once

#include "common/measure/tally.h"

#include <sys/types.h>
#include <sys/un.h>

#define SFIT_SPOOL_NAME "sfit"
#define SFIT_SPOOL_RUNNING "running"
#define SFIT_SPOOL_OUTBOX "outbox"
#define SFIT_SPOOL_COURIER "courier"
#define SFIT_SPOOL_SINCE "since"
#define SFIT_SPOOL_NODE "node"
#define SFIT_SPOOL_TURN "turn"
#define SFIT_SPOOL_WALKERS "walkers"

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
void sfit_spool_close(struct sfit_spool *spool);

// A name within the spool, or a path within its reserve.
struct sfit_spool_name {
	char text[80];
};

struct sfit_spool_name sfit_tally_name(uint32_t job_id);

// `below` is empty for the reserve itself, or such as "/outbox". Nothing is made.
struct sfit_spool_name sfit_fallback_path(const char *spool_path, const char *below);
struct sfit_spool_name sfit_gap_flag_path(const char *spool_path, uint32_t job_id, pid_t step);

// Makes or removes a mark.
void sfit_spool_flag_gap(const char *spool_path, uint32_t job_id, pid_t step, bool marked);

// Has the courier send what is in the outbox, and waits at most `timeout_ms` for that.
void sfit_spool_call_courier(const struct sfit_spool *spool, int timeout_ms);

// By way of the descriptor, since the spool's path may be too long for a socket.
struct sockaddr_un sfit_spool_courier_address(const struct sfit_spool *spool);

// Opens the job's tally, making an empty one if there is none. Returns a descriptor, or -1.
int sfit_spool_open_tally(const struct sfit_spool *spool, uint32_t job_id, struct sfit_text *why);

// Reads the tally and calls `change`, which returns whether to write it back. Other steps wait.
bool sfit_spool_update_tally(int fd, bool (*change)(struct sfit_tally *tally, void *context),
			     void *context, struct sfit_text *why);

// Takes no lock, for those who must not wait for a step that hangs.
bool sfit_spool_load_tally(const struct sfit_spool *spool, uint32_t job_id,
			   struct sfit_tally *tally, struct sfit_text *why);

// Tells one boot of the node from the next, as a tally's `boot` does.
double sfit_this_boot(void);
