// SPDX-License-Identifier: GPL-2.0-or-later
// Takes a part out of a word, by a glob that has the part in parentheses: "/groups/(*)/*".
#pragma once

#include "common/util/span.h"

#include <stdint.h>

// Whether the glob has exactly one pair of parentheses.
bool sfit_marks_part(struct sfit_span glob);

// False if the glob does not match the whole word. From left to right, each * takes as little as it
// can. pattern.h explains the effort.
bool sfit_match_part(struct sfit_span glob, const char *word, struct sfit_span *part,
		     int64_t *effort);
