// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/log.h"

#include "common/protocol/protocol.h"

#include <stdio.h>

static enum sfit_log_target log_target = SFIT_LOG_TO_CONTROLLER;

void sfit_log_open(enum sfit_log_target target)
{
	log_target = target;
	openlog("sfit-relay", LOG_PID, LOG_DAEMON);
}

void sfit_log(int priority, const char *format, ...)
{
	struct sfit_text line = {0};
	va_list args;

	va_start(args, format);
	sfit_text_vprintf(&line, format, args);
	va_end(args);
	if (log_target == SFIT_LOG_ON_NODE) {
		fprintf(stderr, "%s.\n", sfit_text_str(&line));
		syslog(priority, "%s", sfit_text_str(&line));
	} else {
		fprintf(stderr, "%s%s\n", priority == LOG_ERR ? SFIT_LOG_ERROR : SFIT_LOG_INFO,
			sfit_text_str(&line));
	}
	sfit_text_free(&line);
}
