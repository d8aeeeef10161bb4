// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/cores.h"

#include "common/util/file.h"

#include <hwloc.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define CORES_FILE "cores"
#define MAX_FILE_LENGTH (1 << 20)

static bool describe_cores(struct sfit_text *lines)
{
	hwloc_topology_t topology;
	hwloc_obj_t core = NULL;
	bool ok;

	if (hwloc_topology_init(&topology))
		return false;
	// slurmd may be confined to a few cores, and jobs run on the others.
	hwloc_topology_set_flags(topology, HWLOC_TOPOLOGY_FLAG_WHOLE_SYSTEM);
	hwloc_topology_set_all_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_NONE);
	hwloc_topology_set_type_filter(topology, HWLOC_OBJ_CORE, HWLOC_TYPE_FILTER_KEEP_ALL);
	ok = hwloc_topology_load(topology) == 0;
	while (ok && (core = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_CORE, core))) {
		char *threads = NULL;

		ok = hwloc_bitmap_list_asprintf(&threads, core->cpuset) >= 0;
		if (ok)
			sfit_text_printf(lines, "%s\n", threads);
		free(threads);
	}
	hwloc_topology_destroy(topology);
	return ok && !lines->failed;
}

bool sfit_cores_save(int spool_fd, struct sfit_text *why)
{
	struct sfit_text lines = {0};
	bool ok = (describe_cores(&lines) &&
		   sfit_file_replace(spool_fd, CORES_FILE, 0600, sfit_text_str(&lines),
				     lines.length)) ||
		  sfit_fail(why, "cannot note this node's cores in the spool: %m");

	sfit_text_free(&lines);
	return ok;
}

// Parses a list such as "0-3,8". NULL if it is empty, malformed or open-ended.
static hwloc_bitmap_t parse_list(const char *list)
{
	hwloc_bitmap_t set = list ? hwloc_bitmap_alloc() : NULL;

	if (set && hwloc_bitmap_list_sscanf(set, list) == 0 && hwloc_bitmap_weight(set) > 0)
		return set;
	hwloc_bitmap_free(set);
	return NULL;
}

double sfit_cores_list_size(const char *list)
{
	hwloc_bitmap_t set = parse_list(list);
	double size = set ? (double)hwloc_bitmap_weight(set) : NAN;

	hwloc_bitmap_free(set);
	return size;
}

double sfit_cores_under(int spool_fd, const char *list)
{
	hwloc_bitmap_t threads = parse_list(list);
	struct sfit_text lines = {0};
	double cores = 0;

	if (threads && sfit_file_read(spool_fd, CORES_FILE, MAX_FILE_LENGTH, &lines)) {
		for (char *rest = lines.data; rest;) {
			hwloc_bitmap_t core = parse_list(strsep(&rest, "\n"));

			cores += core && hwloc_bitmap_intersects(core, threads);
			hwloc_bitmap_free(core);
		}
	}
	sfit_text_free(&lines);
	hwloc_bitmap_free(threads);
	return cores > 0 ? cores : NAN;
}
