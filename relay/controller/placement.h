// SPDX-License-Identifier: GPL-2.0-or-later
// Where a record goes among a job's comments, if anywhere. Someone else's text is left as it is,
// and a record is replaced only by one that covers more nodes.
#pragma once

#include "common/util/text.h"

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
