// SPDX-License-Identifier: GPL-2.0-or-later
// Reads status, stat and io. Unlike smaps, these do not make the kernel walk page tables.
#include "common/measure/processes.h"

#include "common/util/file.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LONGEST_FILE (1 << 20) // "status" lists all of the owner's groups
#define ENOUGH_WORK 0.5	       // seconds, to outweigh the start of shells and libraries
#define SLURMSTEPD "Name:\tslurmstepd\n"

static const char *load(struct sfit_text *content, const char *proc, const char *pid,
			const char *thread, const char *name)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%s/%s/%s%s/%s", proc, pid, *thread ? "task/" : "", thread,
		 name);
	sfit_text_truncate(content, 0);
	return sfit_file_read(AT_FDCWD, path, LONGEST_FILE, content) ? sfit_text_str(content) : "";
}

static double value_after(const char *status, const char *key)
{
	const char *line = strstr(status, key);

	return line ? (double)strtoull(line + strlen(key), NULL, 10) : 0;
}

// utime and stime are the 12th and 13th fields after the name, which may itself contain ") ".
static double cputime_in(const char *stat)
{
	const char *fields = strrchr(stat, ')');
	unsigned long long user = 0, system = 0;

	if (fields) // NOLINTNEXTLINE(cert-err34-c)
		sscanf(fields, ") %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %llu %llu", &user,
		       &system);
	return (double)(user + system) / (double)sysconf(_SC_CLK_TCK);
}

// Reading every thread would cost too much. Read the main thread, and assume that the others shared
// the rest of the CPU time equally. That can only overstate how many threads worked.
void sfit_processes_add(struct sfit_processes *processes, const char *proc, const char *pid)
{
	sfit_auto_text content = {0};
	const char *status = load(&content, proc, pid, "", "status");

	// On cgroup v2 slurmstepd is in the job's cgroup. Its CPU time and libraries are not the
	// job's, and its I/O includes that of ended tasks, which the tally already has.
	if (sfit_after(status, SLURMSTEPD))
		return;

	double others = value_after(status, "\nThreads:") - 1;
	double mapped = 1024 * value_after(status, "\nRssFile:");
	double whole = cputime_in(load(&content, proc, pid, "", "stat"));
	double first = others > 0 ? cputime_in(load(&content, proc, pid, pid, "stat")) : whole;
	const char *io = load(&content, proc, pid, "", "io");

	processes->read += value_after(io, "\nread_bytes:");
	processes->written += value_after(io, "\nwrite_bytes:");
	processes->most_mapped = fmax(processes->most_mapped, mapped);
	processes->cputime += fmax(whole, first);
	processes->busiest =
		fmax(processes->busiest, fmax(first, (whole - first) / fmax(others, 1)));
}

double sfit_processes_threads(const struct sfit_processes *processes)
{
	return processes->cputime >= ENOUGH_WORK ? processes->cputime / processes->busiest : NAN;
}
