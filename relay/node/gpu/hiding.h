// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/util/text.h"

// Calls `run` where the device files in `paths`, one on each line, cannot be opened. The
// caller and other processes are not affected. If they cannot be hidden, `run` is not called, and
// errno says why.
bool sfit_run_without_devices(const struct sfit_text *paths, void (*run)(void));
