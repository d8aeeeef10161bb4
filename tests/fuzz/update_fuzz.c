// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes as nodes' updates, with a NUL between them. What the table then lists must reach the
// command unchanged, and make a sound record and notes.
#include "cli/report/notes.h"
#include "common/measure/live.h"
#include "common/protocol/protocol.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void show(struct sfit_span listed)
{
	static const char *const names[] = {"n1", "n2", "n3"};
	const struct sfit_allocation allocation = {names, 3, 6, 2100, 0, 1000, 0, false};
	struct sfit_run run = sfit_run_unknown();
	struct sfit_node_report reports[8];
	struct sfit_notes notes = {0};
	struct sfit_text text = {0};
	struct sfit_record record;
	size_t count = 0;
	double sampled;

	while (listed.length && count < SFIT_COUNT(reports)) {
		const struct sfit_span line = sfit_span_cut(&listed, '\n');

		count += sfit_node_report_parse(line.start, line.length, &reports[count], NULL) ==
			 SFIT_LINE_OK;
	}
	if (!sfit_record_so_far(allocation, reports, count, &record, &sampled))
		abort();
	sfit_run_take_record(&run, &record);
	for (run.outcome = SFIT_RUNNING; run.outcome <= SFIT_TIMED_OUT; run.outcome++)
		sfit_note_trends(&notes, &run, &record.curves);
	sfit_record_format(&record, &text);
	sfit_record_free(&record);
	if (sfit_record_parse(text.data, text.length, &record, NULL) != SFIT_LINE_OK)
		abort();
	sfit_record_free(&record);
	sfit_text_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct sfit_live_table table = {.lock = PTHREAD_MUTEX_INITIALIZER};
	const struct sfit_search everything = {0, UINT32_MAX, SFIT_NO_OWNER, true};
	struct sfit_text listed = {0}, said = {0}, heard = {0};
	size_t next;

	for (struct sfit_span rest = {(const char *)data, size}; rest.length;) {
		const struct sfit_span update = sfit_span_cut(&rest, '\0');
		struct sfit_send_slot slot;

		if (sfit_live_table_post(&table, update, update.length, 0, &slot) !=
			    SFIT_UPDATE_REFUSED &&
		    sfit_send_slot_next(slot, 1000000) % slot.round != slot.at)
			abort();
	}
	sfit_live_table_list(&table, NULL, 0, 0, SIZE_MAX, &listed);
	sfit_live_table_list(&table, &everything, 0, 0, SIZE_MAX, &listed);
	sfit_answer_wrap(SFIT_CALL_running, size, &listed, &said);
	if (!sfit_answer_unwrap(said.data, &next, &heard) || next != size ||
	    strcmp(sfit_text_str(&heard), sfit_text_str(&listed)) != 0)
		abort();
	show((struct sfit_span){heard.data, heard.length});
	sfit_live_table_clear(&table);
	if (table.bytes)
		abort();
	sfit_text_free(&listed);
	sfit_text_free(&said);
	sfit_text_free(&heard);
	return 0;
}
