// SPDX-License-Identifier: GPL-2.0-or-later
// Lines of any text as the reports of a job. Whatever is accepted must merge into a sound record.
#include "common/record/record.h"
#include "common/record/merge.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const names[] = {"n1", "n2", "n3"};
	struct sfit_allocation allocation = {names, 3, 6, 2100, 0, 1000, 1100, size % 2};
	struct sfit_merge *merge = sfit_merge_new(&allocation);
	struct sfit_span rest = {(const char *)data, size};
	struct sfit_text text = {0};
	struct sfit_record record;

	while (rest.length) {
		struct sfit_span line = sfit_span_cut(&rest, '\n');
		struct sfit_node_report report;

		if (sfit_node_report_parse(line.start, line.length, &report, NULL) == SFIT_LINE_OK)
			sfit_merge_add(merge, &report);
	}
	if (!sfit_merge_finish(merge, &record))
		abort();
	sfit_record_format(&record, &text);
	sfit_record_free(&record);
	if (sfit_record_parse(text.data, text.length, &record, NULL) != SFIT_LINE_OK)
		abort();
	sfit_record_free(&record);
	sfit_text_free(&text);
	sfit_merge_free(merge);
	return 0;
}
