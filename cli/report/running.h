// SPDX-License-Identifier: GPL-2.0-or-later
// Jobs that are still running, with the figures that the controller has of them.
#pragma once

#include "cli/report/selection.h"

// Fills in the running jobs of this cluster, as far as the caller may see them. A controller that
// does not answer, or is of an earlier release, leaves them as they are. False if memory ran out.
bool sfit_running_fetch(struct sfit_selection *selection);
