// SPDX-License-Identifier: GPL-2.0-or-later
// A report as JSON.
#pragma once

#include "cli/report/assessment.h"

#include <jansson.h>

// The members that follow "jobs" in the report's JSON. NULL if memory ran out.
json_t *sfit_assessment_json(const struct sfit_assessment *assessment);

// Takes over both arguments. Returns the array, or NULL if memory ran out.
json_t *sfit_json_append(json_t *array, json_t *value);
