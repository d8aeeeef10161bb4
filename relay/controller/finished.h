// SPDX-License-Identifier: GPL-2.0-or-later
// What review.c hands to placement.c: a finished run and its record. That happens again until the
// record has been read back from accounting, and whenever a late node adds to it.
#pragma once

#include "relay/controller/match.h"

struct sfit_finished_run {
	const struct sfit_attempt_rows *attempt;
	const struct sfit_record *record;
	const char *const *node_names; // which the record's nodes index
	bool was_written;	       // we are known to have written to this job before
};

enum sfit_receipt {
	SFIT_RECEIPT_TRY_LATER,
	SFIT_RECEIPT_WRITTEN,	   // but not yet read back
	SFIT_RECEIPT_STORED,	   // read back from accounting
	SFIT_RECEIPT_STORED_WHOLE, // a record of all the job's nodes is there
	SFIT_RECEIPT_NO_ROOM,	   // this and the next are final
	SFIT_RECEIPT_AMBIGUOUS_ROW,
};
