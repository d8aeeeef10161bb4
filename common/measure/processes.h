// SPDX-License-Identifier: GPL-2.0-or-later
// Figures that the cgroup lacks, read from /proc for each of the job's processes.
#pragma once

// Start from {0}.
struct sfit_processes {
	double most_mapped; // the largest RssFile, in bytes
	double cputime;	    // the sum over all processes
	double busiest;	    // the CPU time of the busiest thread

	// File I/O in bytes. A process's figures include the children that it has waited for.
	double read, written;
};

// `proc` is normally /proc. A process that has gone adds nothing.
void sfit_processes_add(struct sfit_processes *processes, const char *proc, const char *pid);

// How many threads shared the work: 1 if one did it all, and 4 if four did equal parts, whether or
// not they ever had a CPU each. NAN until there has been enough work to tell.
double sfit_processes_threads(const struct sfit_processes *processes);
