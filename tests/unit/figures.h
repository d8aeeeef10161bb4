// SPDX-License-Identifier: GPL-2.0-or-later
// Assertions for figures that may be unknown.
#pragma once

#include "tests/unit/unit.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define MIB 1048576.0

// Unknown equals unknown, and nothing else.
#define assert_figure(got, wanted)                                                                 \
	do {                                                                                       \
		double got_ = (got), wanted_ = (wanted);                                           \
		if (!(fabs(got_ - wanted_) < 1e-4) && !(isnan(got_) && isnan(wanted_)))            \
			fail_msg("%s is %f, not %f", #got, got_, wanted_);                         \
	} while (0)

#ifndef assert_contains
#define assert_contains(text, part)                                                                \
	do {                                                                                       \
		if (!strstr(text, part))                                                           \
			fail_msg("no \"%s\" in: %s", part, text);                                  \
	} while (0)
#endif

// The order of a line's words matters to no reader.
static inline void assert_has_words(const char *line, const char *words)
{
	char whole[4096], word[256];

	snprintf(whole, sizeof(whole), " %.*s ", (int)strcspn(line, "\n"), line);
	for (int length; (length = (int)strcspn(words, " \n"));) {
		snprintf(word, sizeof(word), " %.*s ", length, words);
		assert_contains(whole, word);
		words += length + (words[length] == ' ');
	}
}
