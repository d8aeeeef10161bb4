// SPDX-License-Identifier: GPL-2.0-or-later
// A node's spool: SlurmdSpoolDir/sfit, mode 0700, owned by the user that slurmd runs as.
//
//	running/JOBID      the tally of an attempt, which all its steps on this node update
//	outbox/JOBID.TIME  its report: one line of node_report.h and a newline
//	courier            a socket, on which `sfit-relay courier SPOOL` listens while slurmd runs
//	since              made with the spool: jobs that started earlier may have run unseen
//	cores              the hardware threads of each core, written when slurmd starts
//
// The epilog turns the first into the second, on disk, and connects to the courier, which sends
// what is in the outbox and hangs up. If the report is still there, the epilog runs
//
//	sfit-relay deliver OUTBOX JOBID.TIME NODELIST
//
// and waits a short time for it to exit. When slurmd starts it runs `sfit-relay deliver OUTBOX`.
// What is in the outbox is the relay's to send, bound and remove, but for names that end in ".new",
// which are still being written.
#pragma once

#include "common/node/tally.h"

#include <sys/un.h>

#define SFIT_SPOOL_NAME "sfit"
#define SFIT_SPOOL_RUNNING "running"
#define SFIT_SPOOL_OUTBOX "outbox"
#define SFIT_SPOOL_COURIER "courier"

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

// By way of the descriptor, since the spool's path may be too long for a socket.
struct sockaddr_un sfit_spool_courier_address(const struct sfit_spool *spool);

// Opens the job's tally, making an empty one if there is none. Returns a descriptor, or -1.
int sfit_spool_open_tally(const struct sfit_spool *spool, uint32_t job_id, struct sfit_text *why);

// Reads the tally and calls `change`, which returns whether to write it back. Other steps wait.
bool sfit_spool_update_tally(int fd, bool (*change)(struct sfit_tally *tally, void *context),
			     void *context, struct sfit_text *why);

// Makes sure that a tally which lacks a step's figures is not taken for the whole.
void sfit_spool_spoil_tally(int fd);

// Turns the job's tally into a report in the outbox, and adds that file's name to `name`. `report`
// comes with job_id, node and ended, and with job_start and cpus if they are known. With no tally
// the node was idle. A tally that cannot be read gives a report without figures, and true, but also
// a reason in `why`. The tally is gone afterwards in any case, so the next attempt starts afresh.
bool sfit_spool_finish(const struct sfit_spool *spool, struct sfit_node_report *report,
		       struct sfit_text *name, struct sfit_text *why);

// Finishes the tallies that no epilog will: those of an earlier boot, or untouched for 60 days.
// Returns how many there were.
size_t sfit_spool_finish_abandoned(const struct sfit_spool *spool, const char *node_name,
				   struct sfit_text *why);
