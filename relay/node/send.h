// SPDX-License-Identifier: GPL-2.0-or-later
// From a node's outbox to the controller. A report is removed once the controller has it on disk.
#pragma once

#include "client/controller.h"

#include <time.h>

// Offers each report, and again while the controller is writing it down, so that a batch shares
// those writes. Returns SFIT_ANSWER_STORED, or the answer that kept a report back.
int sfit_send_batch(int outbox, const char **names, size_t count);

// Likewise all that wait. This and the next first drop what is beyond the outbox's bounds.
int sfit_send_outbox(int outbox);

// With 0 seconds, whether any report waits.
bool sfit_outbox_has_older_than(int outbox, time_t seconds);
