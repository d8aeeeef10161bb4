// SPDX-License-Identifier: GPL-2.0-or-later
// From the report lines of a simulated job to its record: time, memory and length by node count.
#include "common/record/merge.h"
#include "common/measure/tally.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

#define ROUNDS 5

static char *report_line(size_t node, const char *name)
{
	struct sfit_text line = {0};

	sfit_text_printf(
		&line,
		"sfit-report1 job=7 node=%s job_start=1000 began=1000.250 ended=4600.900 "
		"steps=2 span=3600.100 cpus=128 cores=64 limit=268435456000 need=%zu000000 "
		"peak=250000000000 swap=0 refault=0 oom=0 cputime=%zu.500 busiest=127.00 "
		"cpu_wait=1.000 memory_wait=0.000 accuracy=exact",
		name, 100000 + node * 7919 % 90001, node % 50 ? 400000 + node % 9973 : 0);
	return sfit_text_take(&line);
}

// Every report arrives twice, and the last node's first.
static size_t record_length(const struct sfit_allocation *allocation, char *const *lines)
{
	struct sfit_merge *merge = sfit_merge_new(allocation);
	struct sfit_text text = {0};
	struct sfit_record record;
	size_t length;

	for (size_t i = 2 * allocation->node_count; i--;) {
		const char *line = lines[i % allocation->node_count];
		struct sfit_node_report report;

		if (sfit_node_report_parse(line, strlen(line), &report, NULL) != SFIT_LINE_OK ||
		    !sfit_merge_add(merge, &report))
			errx(1, "refused: %s", line);
	}
	if (!sfit_merge_finish(merge, &record) || record.node_count != allocation->node_count)
		errx(1, "nodes are missing from the record");
	sfit_record_format(&record, &text);
	length = text.length;
	sfit_text_free(&text);
	sfit_record_free(&record);
	sfit_merge_free(merge);
	return length;
}

static void measure(size_t count)
{
	char **names = calloc(count, sizeof(*names)), **lines = calloc(count, sizeof(*lines));
	struct sfit_allocation allocation = {
		(const char *const *)names, count, 128.0 * (double)count, NAN, 0, 1000, 4600, false,
	};
	double fastest = INFINITY;
	struct rusage usage;
	size_t length = 0;

	for (size_t i = 0; i < count; i++) {
		if (!names || !lines || asprintf(&names[i], "nid%06zu", i) < 0)
			errx(1, "out of memory");
		lines[i] = report_line(i, names[i]);
	}
	for (int round = 0; round < ROUNDS; round++) {
		double start = sfit_moment_now().monotonic;

		length = record_length(&allocation, lines);
		fastest = fmin(fastest, sfit_moment_now().monotonic - start);
	}
	getrusage(RUSAGE_SELF, &usage);
	printf("%7zu %9.1f %12.1f %8.1f %7zu\n", count, fastest * 1e3,
	       fastest * 1e6 / (double)count, (double)usage.ru_maxrss / 1024, length);
	for (size_t i = 0; i < count; i++) {
		free(names[i]);
		free(lines[i]);
	}
	free(names);
	free(lines);
}

int main(void)
{
	printf("%7s %9s %12s %8s %7s\n", "Nodes", "ms", "us per node", "MiB", "Bytes");
	for (size_t count = 100; count <= 100000; count *= 10)
		measure(count);
	puts("Target: time grows as n log n; 10,000 nodes in under 64 MiB and 2,048 bytes.");
	return 0;
}
