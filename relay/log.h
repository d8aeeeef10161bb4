// SPDX-License-Identifier: GPL-2.0-or-later
// The relay's messages go to stderr, from where the plugin that started it copies them into Slurm's
// log. A relay that delivers may outlast its listener, so it also writes to syslog.
#pragma once

#include "common/base/text.h"

enum sfit_log_target {
	SFIT_LOG_ON_NODE,
	SFIT_LOG_TO_CONTROLLER,
};

void sfit_log_open(enum sfit_log_target target);
void sfit_log_error(const char *format, ...) SFIT_PRINTF(1, 2);
void sfit_log_info(const char *format, ...) SFIT_PRINTF(1, 2);
