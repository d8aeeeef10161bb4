// SPDX-License-Identifier: GPL-2.0-or-later
// A file in a tmpfs is memory that outlives the process that wrote it. So an eviction frees nothing
// unless the job's files there go too.
#pragma once

#include "common/lending/watched.h"

// Removes the files under /dev/shm, and under /tmp if that is a tmpfs, that belong to the job's
// owner and whose first page the kernel has charged to the job. The owner's other files stay.
// `root` is the job's root directory.
void sfit_remove_tmpfs_files(const struct sfit_watched_job *job, int root);
