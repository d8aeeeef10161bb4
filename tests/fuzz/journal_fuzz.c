// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes are a journal file: what is read from it must survive being written and read again.
// And any line is a report: journalled with them, it must come back whole.
#include "common/protocol/journal.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Reports are printable, and the intake lets no other in.
static void copy(time_t received, const char *report, size_t length, void *batch)
{
	sfit_journal_add(batch, received, report, strnlen(report, length));
}

static void check_round_trip(const struct sfit_journal_batch *batch)
{
	struct sfit_journal_batch again = {0};

	if (!sfit_journal_parse(sfit_text_str(&batch->content), batch->content.length, copy,
				&again) ||
	    again.count != batch->count ||
	    strcmp(sfit_text_str(&again.content), sfit_text_str(&batch->content)) != 0)
		abort();
	sfit_text_free(&again.content);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *bytes = (const char *)data;
	const char *newline = memchr(bytes, '\n', size);
	struct sfit_journal_batch batch = {0};

	sfit_journal_parse(bytes, size, copy, &batch);
	copy((time_t)size, bytes, newline ? (size_t)(newline - bytes) : size, &batch);
	check_round_trip(&batch);
	sfit_text_free(&batch.content);
	return 0;
}
