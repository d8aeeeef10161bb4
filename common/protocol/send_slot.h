// SPDX-License-Identifier: GPL-2.0-or-later
// When a node may send the figures of its running jobs: whenever Unix time, modulo `round`, is
// `at`. The controller gives each node a turn of its own, which bounds the calls that it gets.
#pragma once

#include "common/util/span.h"
#include "common/util/text.h"

#include <stdint.h>

// Milliseconds. `round` is 0 if the node has no turn.
struct sfit_send_slot {
	int64_t at, round;
};

// A line, "sfit-turn1 at=5500 round=21120": the controller's answer, and the start of an update.
#define SFIT_SEND_SLOT_PREFIX "sfit-turn"
#define SFIT_SEND_SLOT_MAX_LENGTH 256
void sfit_send_slot_format(struct sfit_send_slot turn, struct sfit_text *line);
bool sfit_send_slot_parse(struct sfit_span line, struct sfit_send_slot *turn);

// The next such time that is at least a second off, so that no turn is taken twice.
int64_t sfit_send_slot_next(struct sfit_send_slot turn, int64_t unix_ms);
