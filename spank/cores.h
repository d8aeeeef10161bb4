// SPDX-License-Identifier: GPL-2.0-or-later
// Maps hardware threads to physical cores. hwloc is slow to load a large node's topology, so slurmd
// does that once and saves it in the spool. Each line lists one core's threads, such as "0,64".
#pragma once

#include "common/util/text.h"

bool sfit_cores_save(int spool_fd, struct sfit_text *why);

// How many numbers a list such as "0-3,8" has; NAN if it is empty or not a list.
double sfit_cores_list_size(const char *list);

// How many cores the threads in `list` are on; NAN if that is not known.
double sfit_cores_under(int spool_fd, const char *list);
