// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "cli/doctor/slurm_files.h"
#include "client/job.h"
#include "common/measure/outbox.h"
#include "common/measure/gpu_files.h"
#include "common/util/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// The node agent takes less than this to report a job that left without a report.
enum { LEFT_BEHIND_SECONDS = 600 };
enum { MAX_FAULT_LENGTH = 4096 };

static void check_spool(struct sfit_diagnosis *diagnosis, const char *spool)
{
	sfit_auto_text path = {0};
	size_t count = 0;
	time_t oldest = 0;

	sfit_text_printf(&path, "%s/" SFIT_SPOOL_OUTBOX, spool);
	const char *outbox = sfit_text_str(&path);
	bool usable = sfit_outbox_backlog(outbox, &count, &oldest) && access(outbox, W_OK) == 0;

	if (!usable && errno == EACCES)
		sfit_not_checked(diagnosis, "Only root can look into %s.", spool);
	else if (!usable)
		sfit_problem(diagnosis, "Let slurmd write there, or remove what is in the way.",
			     "The spool %s is unusable: %m.", outbox);
	else if (count && oldest >= SFIT_BACKLOG_SECONDS)
		sfit_problem(diagnosis,
			     "Lines with \"sfit\" in slurmd's log name the cause. The node agent "
			     "keeps trying.",
			     "%zu report(s) wait in %s, the oldest for %lld s.", count, outbox,
			     (long long)oldest);
	else
		sfit_passed(diagnosis, "%s has no backlog.", spool);
}

static void check_tallies(struct sfit_diagnosis *diagnosis, const char *spool)
{
	enum sfit_presence presence = SFIT_JOB_PRESENT;
	sfit_auto_text pattern = {0};
	glob_t tallies = {0};
	size_t count = 0;

	sfit_text_printf(&pattern, "%s/" SFIT_SPOOL_RUNNING "/[1-9]*", spool);
	glob(sfit_text_str(&pattern), 0, NULL, &tallies);
	for (size_t i = 0; i < tallies.gl_pathc && presence != SFIT_JOB_NO_ANSWER; i++) {
		const char *path = tallies.gl_pathv[i];
		struct stat status;

		if (stat(path, &status) || time(NULL) - status.st_mtime < LEFT_BEHIND_SECONDS)
			continue;
		presence = sfit_job_presence(strtoul(strrchr(path, '/') + 1, NULL, 10), NULL);
		count += presence == SFIT_JOB_GONE;
	}
	if (count)
		sfit_problem(diagnosis,
			     "The node agent should report them. See \"sfit\" in slurmd's log.",
			     "%zu job(s) ended without a report, and are still in "
			     "%s/" SFIT_SPOOL_RUNNING ".",
			     count, spool);
	globfree(&tallies);
}

static void check_fault(struct sfit_diagnosis *diagnosis, const char *spool, int directory)
{
	sfit_auto_text fault = {0};

	if (sfit_file_read(directory, SFIT_GPUS_FAULT, MAX_FAULT_LENGTH, &fault))
		sfit_warning(
			diagnosis,
			"Jobs and their other figures are not affected. The next job whose GPUs "
			"can be read ends this warning.",
			"On the node that has %s, GPUs were not measured for %s.", spool,
			sfit_text_str(&fault));
	else
		sfit_passed(diagnosis, "GPUs are measured for %s, with no fault.", spool);
}

// Says why the GPUs of the node with that spool are not measured, if so.
static void check_gpus(struct sfit_diagnosis *diagnosis, const char *spool)
{
	sfit_auto_text path = {0};

	sfit_text_printf(&path, "%s/" SFIT_SPOOL_GPUS, spool);
	sfit_auto_fd directory = open(sfit_text_str(&path), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory >= 0 && faccessat(directory, SFIT_GPUS_DEVICES, F_OK, 0) == 0)
		check_fault(diagnosis, spool, directory);
	else if (errno == ENOENT)
		sfit_not_checked(diagnosis,
				 "No GPUs are measured for %s: at its start, the node agent found "
				 "neither " SFIT_NVIDIA_DEVICE "N nor a card of amdgpu.",
				 spool);
}

void sfit_doctor_check_spools(struct sfit_diagnosis *diagnosis)
{
	glob_t spools = sfit_find_spools();

	if (!spools.gl_pathc)
		sfit_not_checked(diagnosis, "This host has no node's spool.");
	for (size_t i = 0; i < spools.gl_pathc; i++) {
		check_spool(diagnosis, spools.gl_pathv[i]);
		check_tallies(diagnosis, spools.gl_pathv[i]);
		check_gpus(diagnosis, spools.gl_pathv[i]);
	}
	globfree(&spools);
}
