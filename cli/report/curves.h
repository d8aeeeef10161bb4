// SPDX-License-Identifier: GPL-2.0-or-later
// A run's curves, for people and for programs.
#pragma once

#include "common/sizing/run.h"

#include <jansson.h>

// Prints nothing if there are none. False if memory ran out.
bool sfit_print_curves(const struct sfit_run *run, const struct sfit_curves *curves);

// null if there are none, and NULL if memory ran out.
json_t *sfit_curves_json(const struct sfit_record *record);
