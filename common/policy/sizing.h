// SPDX-License-Identifier: GPL-2.0-or-later
// What is done with the earlier runs of a job's kind: the values of `sizing` and --sfit-sizing.
#pragma once

enum sfit_sizing { SFIT_SIZING_OFF, SFIT_SIZING_ADVISE, SFIT_SIZING_COUNT };

static const char *const sfit_sizing_names[SFIT_SIZING_COUNT] = {"off", "advise"};

#define SFIT_SIZING_CHOICES "off or advise"
