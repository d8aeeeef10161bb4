// SPDX-License-Identifier: GPL-2.0-or-later
// What a job's processes show and its cgroup does not.
#pragma once

// Start from {0}.
struct sfit_processes {
	double most_mapped; // bytes of files, in any one
	double cputime;	    // of all
	double busiest;	    // the CPU time of the thread with most

	// Bytes of files, with those of the children that they have waited for.
	double read, written;
};

// `proc` is normally /proc. A process that has gone adds nothing.
void sfit_processes_add(struct sfit_processes *processes, const char *proc, const char *pid);

// How many threads shared the work: 1 if one did it all, and 4 if four did equal parts, whether or
// not they ever had a CPU each. NAN until there has been enough work to tell.
double sfit_processes_threads(const struct sfit_processes *processes);
