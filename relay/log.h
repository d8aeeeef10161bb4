// SPDX-License-Identifier: GPL-2.0-or-later
// The relay's messages go to stderr, from where the plugin that started it copies them into the log
// of slurmctld or slurmd.
#pragma once

#include "common/util/supervisor.h"

void sfit_log(const char *prefix, const char *format, ...) SFIT_PRINTF(2, 3);

#define sfit_log_error(...) sfit_log(SFIT_LOG_ERROR, __VA_ARGS__)
#define sfit_log_info(...) sfit_log(SFIT_LOG_INFO, __VA_ARGS__)
