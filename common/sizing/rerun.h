// SPDX-License-Identifier: GPL-2.0-or-later
// What becomes of a job whose attempt has ended, and of its array's waiting tasks.
#pragma once

#include "common/sizing/cut.h"
#include "common/sizing/room.h"

// `past` is the history of the job's kind, and may be NULL.
struct sfit_resizing sfit_resize(const struct sfit_room *room, const struct sfit_plan *plan,
				 const struct sfit_ending *ending,
				 const struct sfit_past_kind *past, time_t now);
