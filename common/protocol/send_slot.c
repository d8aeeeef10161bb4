// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/protocol/send_slot.h"

#include "common/util/line.h"

#include <inttypes.h>

#define LEAST_WAIT_MS 1000
#define LONGEST_ROUND_MS 86400000

struct words {
	double at, round;
};

static const struct sfit_key keys[] = {
	SFIT_KEY_AS("at", struct words, at, 0),
	SFIT_KEY_AS("round", struct words, round, 0),
	{0},
};

void sfit_send_slot_format(struct sfit_send_slot turn, struct sfit_text *line)
{
	sfit_text_printf(line, SFIT_SEND_SLOT_PREFIX "1 at=%" PRId64 " round=%" PRId64 "\n",
			 turn.at, turn.round);
}

static bool take_word(struct sfit_span key, struct sfit_span value, void *words)
{
	return sfit_keys_parse(keys, key, value, words);
}

bool sfit_send_slot_parse(struct sfit_span line, struct sfit_send_slot *turn)
{
	static const struct sfit_syntax syntax = {SFIT_SEND_SLOT_PREFIX, SFIT_SEND_SLOT_MAX_LENGTH,
						  take_word};
	struct words words = {NAN, NAN};

	if (sfit_line_parse(&syntax, line, &words, NULL) != SFIT_LINE_OK ||
	    !(words.at <= words.round && words.round <= LONGEST_ROUND_MS))
		return false;
	*turn = (struct sfit_send_slot){(int64_t)words.at, (int64_t)words.round};
	return true;
}

int64_t sfit_send_slot_next(struct sfit_send_slot turn, int64_t unix_ms)
{
	const int64_t earliest = unix_ms + LEAST_WAIT_MS;

	return earliest + (turn.at + turn.round - earliest % turn.round) % turn.round;
}
