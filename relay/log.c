// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/log.h"

#include "common/journal/protocol.h"

#include <stdio.h>
#include <syslog.h>

static enum sfit_log_target log_target = SFIT_LOG_TO_CONTROLLER;

void sfit_log_open(enum sfit_log_target target)
{
	log_target = target;
	openlog("sfit-relay", LOG_PID, LOG_DAEMON);
}

SFIT_PRINTF(3, 0)
static void log_at(int priority, const char *prefix, const char *format, va_list args)
{
	struct sfit_text line = {0};

	sfit_text_vprintf(&line, format, args);
	if (log_target == SFIT_LOG_ON_NODE) {
		fprintf(stderr, "%s.\n", sfit_text_str(&line));
		syslog(priority, "%s", sfit_text_str(&line));
	} else {
		fprintf(stderr, "%s%s\n", prefix, sfit_text_str(&line));
	}
	sfit_text_free(&line);
}

void sfit_log_error(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_at(LOG_ERR, SFIT_LOG_ERROR, format, args);
	va_end(args);
}

void sfit_log_info(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	log_at(LOG_INFO, SFIT_LOG_INFO, format, args);
	va_end(args);
}
