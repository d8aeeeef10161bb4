// SPDX-License-Identifier: GPL-2.0-or-later
// Finds the record in a job's AdminComment or SystemComment. The record is the field's last line.
#pragma once

#include "common/record/record.h"

enum sfit_record_format {
	SFIT_FORMAT_NONE,
	SFIT_FORMAT_SFIT,
	SFIT_FORMAT_JS1,
};

// Returns the record's line, or NULL if there is none or `comment` is NULL. Only the first word is
// checked, so the record may be damaged or from a newer release. Earlier lines are not sfit's.
const char *sfit_comment_find(const char *comment);

// Reads the record of a job. Either comment may be NULL, and so may `format` and `why`.
// AdminComment is preferred, unless only SystemComment has a readable record, or AdminComment has
// JS1 and SystemComment the fuller sfit1. Always initialises `record`; free it afterwards.
enum sfit_line_status sfit_comment_read(const char *admin_comment, const char *system_comment,
					struct sfit_record *record, enum sfit_record_format *format,
					struct sfit_text *why);
