// SPDX-License-Identifier: GPL-2.0-or-later
// Where a record goes among a job's comments, if anywhere. Someone else's text is left as it is,
// and a record is replaced only by one that covers more nodes.
#pragma once

#include "common/policy/policy.h"
#include "relay/controller/match.h"

// review.c hands over a run again until its record has been read back from accounting, and whenever
// a late node adds to the record.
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

enum sfit_record_place {
	SFIT_PLACE_ALREADY_THERE, // or one that covers as many nodes, or one of a later version
	SFIT_PLACE_IN_ADMIN_COMMENT,
	SFIT_PLACE_IN_SYSTEM_COMMENT,
	SFIT_PLACE_NO_ROOM,
};

struct sfit_comments {
	const char *admin, *system; // may be NULL
	bool avoid_admin;	    // record: {field: system_comment}
	bool js1_is_ours;	    // we wrote to this job before; jobstats' records look the same
};

// `content` gets all that the chosen field is to hold. *nodes_there is how many nodes the record
// that the comments already have covers, or -1 if they have none.
enum sfit_record_place sfit_place(const struct sfit_comments *comments, const char *record,
				  struct sfit_text *content, double *nodes_there);

typedef enum sfit_receipt sfit_comment_writer(const struct sfit_attempt *row,
					      bool to_system_comment, const char *content,
					      void *context);

// Has `write` put the record in its place, unless it is there.
enum sfit_receipt sfit_store_record(const struct sfit_finished_run *run,
				    struct sfit_record_settings settings,
				    sfit_comment_writer *write, void *context);
