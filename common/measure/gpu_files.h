// SPDX-License-Identifier: GPL-2.0-or-later
// The files through which a job's steps have the node agent read the job's GPUs. They are in the
// spool's gpus/, which only a node with GPUs has.
//
//	devices      the node's device files, one on each line, as the agent found them at its start
//	fault        why the last job with GPUs got no figures for them
//	JOBID        a request: those of the devices that the job's steps may open
//	JOBID.tally  the figures so far; a step makes it empty before it writes the request
//
// For each request the agent forks a GPU reader, which locks JOBID.tally and keeps it up to date.
// The reader is in slurmd's cgroup. So its memory is not counted as the job's, and if it hangs,
// Slurm can still end the job.
#pragma once

#include "common/measure/spool.h"

#include <signal.h>

#define SFIT_SPOOL_GPUS "gpus"
#define SFIT_GPUS_DEVICES "devices"
#define SFIT_GPUS_FAULT "fault"
#define SFIT_READER_SIGNAL SIGUSR1 // asks for a reading at once
#define SFIT_DEVICE_LIST_MAX_LENGTH 65536

#define SFIT_NVIDIA_DEVICE "/dev/nvidia"
#define SFIT_MIG_DEVICE "/dev/nvidia-caps/nvidia-cap"
#define SFIT_AMD_DEVICES "/dev/dri/"
#define SFIT_AMD_CARDS "/sys/class/drm/"

// Adds the node's GPUs to `list`. If there is none, removes the file "devices".
void sfit_gpu_files_find_devices(const char *spool_path, struct sfit_text *list);

// Writes the file "devices".
bool sfit_gpu_files_list_devices(const struct sfit_spool *spool, const struct sfit_text *list,
				 struct sfit_text *why);

// Opens gpus/; -1 if the node has none. The functions below take either as `directory`.
int sfit_gpu_files_open(const struct sfit_spool *spool);

// Whether a list of lines has that one.
bool sfit_devices_have(const struct sfit_text *list, struct sfit_span path);

struct sfit_spool_name sfit_gpu_tally_name(uint32_t job_id);

// Asks for the job's GPUs to be read, and adds those `devices` that no step has named yet.
bool sfit_gpu_files_request(int directory, uint32_t job_id, const struct sfit_text *devices);

// Sets the tally's `gpu_now`, and its figures that are about GPUs.
void sfit_gpu_files_sample(int directory, uint32_t job_id, struct sfit_tally *tally,
			   double monotonic);

// For when the job's tasks have ended: has its GPUs read now, and waits a moment for that.
void sfit_gpu_files_refresh(int directory, uint32_t job_id);

// Kills the job's reader after a last reading, and waits a moment for it to exit, since the
// site's Epilog may reset a GPU.
void sfit_gpu_files_stop(int directory, uint32_t job_id);

// Sets the report's GPUs and their figures.
void sfit_gpu_files_report(int directory, const struct sfit_tally *tally,
			   struct sfit_node_report *report);

void sfit_gpu_files_forget(int directory, uint32_t job_id);
