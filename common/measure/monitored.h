// SPDX-License-Identifier: GPL-2.0-or-later
// How a job's steps and the node's monitor of GPUs meet: in the spool's gpus/, which only a node
// with GPUs has.
//
//	devices      the node's device files, one on each line, as slurmd found them at its start
//	fault        why the last job with GPUs got no figures for them
//	JOBID        a request: those of the devices that the job's steps may open
//	JOBID.tally  the figures so far; a step makes it empty before it writes the request
//
// `sfit-relay monitor` locks the first file. For each request it forks a reader, which locks the
// tally and keeps it up to date. The reader is in slurmd's cgroup, so that it is no part of the
// job's need and, if it hangs, does not keep Slurm from ending the job.
#pragma once

#include "common/measure/spool.h"

#include <signal.h>

#define SFIT_SPOOL_GPUS "gpus"
#define SFIT_MONITOR_DEVICES "devices"
#define SFIT_MONITOR_FAULT "fault"
#define SFIT_READER_SIGNAL SIGUSR1 // asks for a reading at once
#define SFIT_DEVICE_LIST_MAX_LENGTH 65536

#define SFIT_NVIDIA_DEVICE "/dev/nvidia"
#define SFIT_MIG_DEVICE "/dev/nvidia-caps/nvidia-cap"
#define SFIT_AMD_DEVICES "/dev/dri/"
#define SFIT_AMD_CARDS "/sys/class/drm/"

// Lists the node's GPUs, for slurmd's start. False if it has none, or `why` says what failed.
bool sfit_monitored_prepare(const struct sfit_spool *spool, struct sfit_text *why);

// The directory, or -1 if the node has none. The others take that as `directory`, and -1 as well.
int sfit_monitored_open(const struct sfit_spool *spool);

// Whether a list of lines has that one.
bool sfit_devices_have(const struct sfit_text *list, struct sfit_span path);

struct sfit_spool_name sfit_gpu_tally_name(uint32_t job_id);

// The process that has locked the file, or 0.
pid_t sfit_monitored_holder(int directory, const char *name);

// Asks for the job's GPUs to be read, and adds those `devices` that no step has named yet.
bool sfit_monitored_request(int directory, uint32_t job_id, const struct sfit_text *devices);

// Sets the tally's `gpu_now`, and its figures that are about GPUs.
void sfit_monitored_sample(int directory, uint32_t job_id, struct sfit_tally *tally,
			   double monotonic);

// For when the job's tasks have ended: has its GPUs read now, and waits a moment for that.
void sfit_monitored_refresh(int directory, uint32_t job_id);

// Kills the job's reader after a last reading, and gives it a moment to let go: a site's epilog may
// reset a GPU.
void sfit_monitored_stop(int directory, uint32_t job_id);

// Sets the report's GPUs and their figures.
void sfit_monitored_report(int directory, const struct sfit_tally *tally,
			   struct sfit_node_report *report);

void sfit_monitored_forget(int directory, uint32_t job_id);
