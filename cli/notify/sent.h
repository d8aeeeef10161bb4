// SPDX-License-Identifier: GPL-2.0-or-later
// What `sfit notify` remembers: a directory with an empty file for each thing that it has told a
// user. The file's date is when. So there is no format that a crash could damage, and `ls -l` and
// `rm` are the admin's tools.
#pragma once

#include "common/util/text.h"

#include <time.h>

struct sfit_sent {
	const char *path;
	int directory; // -1 if a dry run finds none
};

// Unless it is for a dry run, makes the directory and locks it until the command exits.
bool sfit_sent_open(struct sfit_sent *sent, const char *path, bool is_dry_run,
		    struct sfit_text *why);

// Whether the file's date is in the last `seconds`.
bool sfit_sent_within(const struct sfit_sent *sent, const char *name, time_t seconds);

bool sfit_sent_set(const struct sfit_sent *sent, const char *name, time_t when,
		   struct sfit_text *why);

// Removes the files that start with `prefix`, unless their date is in the last `seconds`.
void sfit_sent_forget(const struct sfit_sent *sent, const char *prefix, time_t seconds);
