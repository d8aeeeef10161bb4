// SPDX-License-Identifier: GPL-2.0-or-later
// The relay's messages go to stderr, from where the plugin that started it copies them into Slurm's
// log. A relay that delivers may outlast its listener, so it also writes to syslog.
#pragma once

#include "common/util/text.h"

#include <syslog.h>

enum sfit_log_target {
	SFIT_LOG_ON_NODE,
	SFIT_LOG_TO_CONTROLLER,
};

void sfit_log_open(enum sfit_log_target target);
void sfit_log(int priority, const char *format, ...) SFIT_PRINTF(2, 3);

#define sfit_log_error(...) sfit_log(LOG_ERR, __VA_ARGS__)
#define sfit_log_info(...) sfit_log(LOG_INFO, __VA_ARGS__)
