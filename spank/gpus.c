// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/gpus.h"

#include "common/util/file.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

// Where nothing shows whether a job has GPUs, the node agent must ask the controller. Short jobs
// are spared that RPC. In seconds.
#define ASK_CONTROLLER_AFTER 20.0

// access() consults the devices cgroup and, unlike open(), does not call the driver. Without
// AT_EACCESS it goes by the real uid, which slurmstepd never drops.
static bool keep_permitted(struct sfit_text *all, struct sfit_text *permitted)
{
	bool has_gpu = false;

	for (char *rest = all->data, *path; (path = strsep(&rest, "\n")) && rest;) {
		if (access(path, R_OK) != 0 && errno == EPERM)
			continue;
		sfit_text_printf(permitted, "%s\n", path);
		has_gpu |= !strstr(path, SFIT_MIG_DEVICE);
	}
	return has_gpu;
}

double sfit_ask_for_gpus(int directory, uint32_t job_id, bool names_gpus, double age)
{
	struct sfit_text all = {0}, permitted = {0};
	double due = INFINITY;

	if (!sfit_file_read(directory, SFIT_GPUS_DEVICES, SFIT_DEVICE_LIST_MAX_LENGTH, &all)) {
		due = errno == ENOENT ? INFINITY : age;
	} else if (keep_permitted(&all, &permitted)) {
		if (!names_gpus && permitted.length == all.length && age < ASK_CONTROLLER_AFTER)
			due = ASK_CONTROLLER_AFTER;
		else if (!sfit_gpu_files_request(directory, job_id, &permitted))
			due = age;
	}
	sfit_text_free(&all);
	sfit_text_free(&permitted);
	return due;
}
