// SPDX-License-Identifier: GPL-2.0-or-later
// A report as JSON.
#pragma once

#include "cli/report/assessment.h"

// The members that follow "jobs".
json_t *sfit_assessment_json(const struct sfit_assessment *assessment);
