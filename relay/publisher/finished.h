// SPDX-License-Identifier: GPL-2.0-or-later
// The publisher's one event: a run has finished, and this is its record. It is emitted at least
// once, and again until the listener has stored it or late nodes have stopped adding to it.
#pragma once

#include "relay/publisher/match.h"

struct sfit_finished_run {
	const struct sfit_attempt_rows *attempt;
	const struct sfit_record *record;
	const char *const *node_names; // which the record's nodes index
	bool was_written;	       // a record of this job has been, as far as is known
};

enum sfit_receipt {
	SFIT_RECEIPT_TRY_LATER,
	SFIT_RECEIPT_WRITTEN, // but not yet read back
	SFIT_RECEIPT_STORED,
	SFIT_RECEIPT_STORED_WHOLE, // a record of all the job's nodes is there
	SFIT_RECEIPT_NO_ROOM,	   // this and the next are final
	SFIT_RECEIPT_AMBIGUOUS_ROW,
};
