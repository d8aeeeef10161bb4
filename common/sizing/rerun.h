// SPDX-License-Identifier: GPL-2.0-or-later
// Decides whether a job with an OOM kill runs again, and with how much memory.
#pragma once

#include "common/sizing/room.h"

struct sfit_next_memory sfit_choose_next_memory(const struct sfit_room *room,
						const struct sfit_plan *plan,
						const struct sfit_ending *ending);
