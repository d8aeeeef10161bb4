// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes as a tally in the spool. One that is accepted must give a report that can be delivered.
#include "common/measure/tally.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sfit_sample sample = {.held = 1e6, .cache = 1e6, .peak = 1e9, .limit = 1e9};
	struct sfit_text line = {0};
	struct sfit_node_report report;
	struct sfit_tally tally;

	if (!sfit_tally_parse((const char *)data, size, &tally, NULL))
		return 0;
	sfit_tally_add_sample(&tally, &sample, 100, size % 2);
	sfit_node_report_init(&report);
	report.job_id = 1;
	report.ended = 1;
	strcpy(report.node, "n1");
	sfit_tally_report(&tally, &report);
	sfit_node_report_format(&report, &line);
	if (sfit_node_report_parse(line.data, line.length, &report, NULL) != SFIT_LINE_OK)
		abort();
	sfit_text_free(&line);
	return 0;
}
