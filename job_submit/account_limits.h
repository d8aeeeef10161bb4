// SPDX-License-Identifier: GPL-2.0-or-later
// The limits on a job's memory that accounting sets, from slurmctld's cache.
#pragma once

#include "common/sizing/room.h"

#include <sys/types.h>

// For the room's job, partition and time limit. An unknown partition gives no limits.
struct sfit_account_limits sfit_find_account_limits(const struct sfit_room *room, uid_t owner);
