// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "common/util/file.h"
#include "common/measure/gpu_files.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

enum { MAX_FAULT_LENGTH = 4096 };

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

void sfit_doctor_check_gpus(struct sfit_diagnosis *diagnosis, const char *spool)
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
