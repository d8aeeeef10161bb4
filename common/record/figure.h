// SPDX-License-Identifier: GPL-2.0-or-later
// The table of figures. The tally, the node report, the merge, the record and the command's columns
// are all built from it. docs/internals/record-format.md defines each figure;
// docs/internals/contributing.md shows how to add one.
#pragma once

#include "common/util/line.h"

// The columns are: the name, which is also the key in the record; the key in the tally and the node
// report, if any; the unit; how samples combine; how nodes combine; NODE if the record also lists
// the figure for each node; and the heading and help, unless cli/ has its own. Add rows at the end.
// clang-format off
#define SFIT_FIGURES(X) \
	X(cpu,           "",            PERCENT, OWN,          OWN,      JOB,  NULL, NULL) \
	X(mem,           "",            PERCENT, OWN,          OWN,      JOB,  NULL, NULL) \
	X(need,          "need",        SIZE,    OWN,          OWN,      NODE, NULL, NULL) \
	X(peak,          "peak",        SIZE,    MAX,          MAX,      NODE, "PEAK", \
	  "most memory held on any node, with file cache") \
	X(limit,         "limit",       SIZE,    OWN,          OWN,      NODE, NULL, NULL) \
	X(cputime,       "cputime",     SECONDS, CPU_TOTAL,    SUM,      NODE, NULL, NULL) \
	X(runtime,       "runtime",     SECONDS, OWN,          OWN,      JOB,  NULL, NULL) \
	X(cpus,          "cpus",        COUNT,   OWN,          OWN,      NODE, NULL, NULL) \
	X(oom,           "oom",         COUNT,   MEMORY_TOTAL, SUM,      JOB,  "OOM", \
	  "processes killed for lack of memory") \
	X(cores,         "cores",       COUNT,   OWN,          OWN,      JOB,  NULL, NULL) \
	X(busiest,       "busiest",     NUMBER,  OWN,          MAX_SEEN, JOB,  "BUSIEST", \
	  "most CPUs busy at once on a node") \
	X(need_per_node, "",            SIZE,    OWN,          OWN,      JOB,  NULL, NULL) \
	X(need_per_cpu,  "",            SIZE,    OWN,          OWN,      JOB,  NULL, NULL) \
	X(swap,          "swap",        SIZE,    MAX,          MAX_SEEN, JOB,  "SWAP", \
	  "most swapped out on a node") \
	X(refault,       "refault",     SIZE,    MEMORY_TOTAL, MAX_SEEN, JOB,  "REFAULT", \
	  "file cache that was evicted and read again, on the node with most") \
	X(cpu_pressure,  "cpu_wait",    STALL,   CPU_TOTAL,    MAX_SEEN, JOB,  "CPUWAIT%", \
	  "share of the time that a task waited for a CPU") \
	X(mem_pressure,  "memory_wait", STALL,   CPU_TOTAL,    MAX_SEEN, JOB,  "MEMWAIT%", \
	  "share of the time that a task waited for memory") \
	X(mapped,        "mapped",      SIZE,    MAX,          MAX,      NODE, "MAPPED", \
	  "most file-backed memory mapped on a node") \
	X(threads,       "threads",     NUMBER,  MAX,          MAX_SEEN, JOB,  NULL, NULL) \
	X(tasks,         "tasks",       COUNT,   OWN,          MAX_SEEN, JOB,  NULL, NULL) \
	X(asked,         "asked",       SIZE,    OWN,          MAX_SEEN, JOB,  "ASKED", \
	  "the value of its memory option as submitted, if sfit sized it") \
	X(given,         "given",       SIZE,    OWN,          MAX_SEEN, JOB,  "GIVEN", \
	  "the value that it had instead") \
	X(gpu,           "gpu",         PERCENT, OWN,          OWN,      JOB,  "GPU%", \
	  "mean use of the job's GPUs") \
	X(gpu_idle,      "gpu_idle",    PERCENT, OWN,          OWN,      JOB,  "GPUIDLE%", \
	  "share of the time that they did nothing") \
	X(gpus_measured, "gpus",        COUNT,   OWN,          OWN,      JOB,  "MEASURED", \
	  "GPUs whose use is known") \
	X(gpus_unused,   "unused",      COUNT,   OWN,          OWN,      JOB,  "UNUSED", \
	  "of those, the ones that never worked") \
	X(gpu_held,      "vram",        SIZE,    OWN,          OWN,      JOB,  "GPUHELD", \
	  "most memory held on any one GPU") \
	X(gpu_total,     "vram_of",     SIZE,    OWN,          OWN,      JOB,  "GPUTOTAL", \
	  "all memory of that GPU") \
	X(gpu_energy,    "wh",          COUNT,   OWN,          OWN,      JOB,  "GPU_WH", \
	  "watt-hours that the GPUs took") \
	X(read,          "read",        SIZE,    MAX,          SUM,      JOB,  "READ", \
	  "read from disks and file servers, without what was cached") \
	X(written,       "written",     SIZE,    MAX,          SUM,      JOB,  "WRITTEN", \
	  "written to files on them") \
	X(scratch,       "scratch",     SIZE,    OWN,          MAX_SEEN, JOB,  "SCRATCH", \
	  "most in its scratch directory on a node") \
	X(tmp,           "tmp",         SIZE,    OWN,          MAX_SEEN, JOB,  "TMP", \
	  "its --tmp, if scratch was measured") \
	X(scratch_floor, "floor",       COUNT,   OWN,          MAX_SEEN, JOB,  "SCRATCH_FLOOR", \
	  "1 if scratch may have been more") \
	X(evicted,       "evicted",     COUNT,   OWN,          MAX_SEEN, JOB,  "EVICTED", \
	  "1 if it borrowed memory, and was requeued when the node ran short") \
	X(node_oom,      "node_oom",    COUNT,   MAX,          MAX_SEEN, JOB,  "NODE_OOM", \
	  "processes killed because the node, not the job, ran out of memory") \
	X(step_mem,      "s.mem",       SIZE,    OWN,          OWN,      JOB,  "STEP_MEM", \
	  "most memory on a node that srun's own options named at one time") \
	X(step_cpus,     "s.cpus",      COUNT,   OWN,          MAX_SEEN, JOB,  "STEP_CPUS", \
	  "most CPUs on a node of a step that named --cpus-per-task")
// clang-format on

enum sfit_figure_unit {
	SFIT_UNIT_COUNT,
	SFIT_UNIT_SIZE, // bytes on the node, MiB in the record
	SFIT_UNIT_NUMBER,
	SFIT_UNIT_SECONDS,
	SFIT_UNIT_PERCENT,
	SFIT_UNIT_STALL, // seconds on the node, percent of the run time in the record
};

enum sfit_over_samples {
	SFIT_SAMPLES_OWN, // no general rule: the figure has its own code
	SFIT_SAMPLES_MAX,
	// A counter. It restarts at 0 when Slurm recreates the memory cgroup, or the CPU cgroup.
	SFIT_SAMPLES_MEMORY_TOTAL,
	SFIT_SAMPLES_CPU_TOTAL,
};

enum sfit_over_nodes {
	SFIT_NODES_OWN,
	SFIT_NODES_SUM,	     // unknown if the figure of any node is unknown
	SFIT_NODES_MAX,	     // likewise
	SFIT_NODES_MAX_SEEN, // the maximum over the nodes that have the figure
};

enum sfit_figure_scope { SFIT_PER_JOB, SFIT_PER_NODE };

#define SFIT_FIGURE_INDEX(name, ...) SFIT_FIGURE_##name,
enum { SFIT_FIGURES(SFIT_FIGURE_INDEX) SFIT_FIGURE_COUNT };

extern const struct sfit_figure {
	const char *name;
	enum sfit_figure_unit unit;
	enum sfit_over_samples over_samples;
	enum sfit_over_nodes over_nodes;
	enum sfit_figure_scope scope;
	const char *heading, *help;
} sfit_figures[SFIT_FIGURE_COUNT];

// Gives a struct every figure, by name as `.peak` and by row as `.figure[SFIT_FIGURE_peak]`.
#define SFIT_FIGURE_MEMBER(name, ...) double name;
#define SFIT_FIGURE_MEMBERS                                                                        \
	union {                                                                                    \
		struct {                                                                           \
			SFIT_FIGURES(SFIT_FIGURE_MEMBER)                                           \
		};                                                                                 \
		double figure[SFIT_FIGURE_COUNT];                                                  \
	}

#define SFIT_MIB 1048576.0

// An unknown figure is NAN, so that it stays unknown through arithmetic.
static inline bool sfit_known(double figure)
{
	return !isnan(figure);
}

// For a figure whose zero means "unknown".
static inline double sfit_positive(double figure)
{
	return figure > 0 ? figure : NAN;
}

// Adds `part` if it is known. A `total` that is still unknown counts as 0.
static inline void sfit_add_known(double *total, double part)
{
	if (sfit_known(part))
		*total = fmax(*total, 0) + part;
}

// False unless `text` is a whole number from 0 to `most`.
bool sfit_figure_parse_whole(struct sfit_span text, double most, double *number);

static inline void sfit_figures_clear(double figure[SFIT_FIGURE_COUNT])
{
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++)
		figure[i] = NAN;
}
