// SPDX-License-Identifier: GPL-2.0-or-later
// The values of `sizing` and `retry`, and of --sfit-sizing, --sfit-retry and --sfit-kind.
#pragma once

#include <stdbool.h>
#include <string.h>
#include <strings.h>

// What is done with the earlier runs of a job's kind.
enum sfit_sizing { SFIT_SIZING_OFF, SFIT_SIZING_ADVISE, SFIT_SIZING_AUTO, SFIT_SIZING_COUNT };

static const char *const sfit_sizing_names[SFIT_SIZING_COUNT] = {"off", "advise", "auto"};

#define SFIT_SIZING_CHOICES "off, advise or auto"

static inline bool sfit_names_sizing(const char *text)
{
	for (int i = 0; i < SFIT_SIZING_COUNT; i++)
		if (strcasecmp(text, sfit_sizing_names[i]) == 0)
			return true;
	return false;
}

#define SFIT_MOST_RETRIES 5
#define SFIT_RETRY_CHOICES "a number from 0 to 5"

// The number, or -1 if the text is not one of the choices. It may end at a comma.
static inline int sfit_retries_named(const char *text)
{
	return text[0] >= '0' && text[0] <= '0' + SFIT_MOST_RETRIES && (!text[1] || text[1] == ',')
		       ? text[0] - '0'
		       : -1;
}

#define SFIT_LONGEST_LABEL 64
#define SFIT_LABEL_CHOICES "a name of 1 to 64 letters, digits and _.- that does not start with -"

static inline bool sfit_is_label(const char *text, size_t length)
{
	static const char allowed[] =
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_.-";

	for (size_t i = 0; i < length && i < SFIT_LONGEST_LABEL; i++)
		if (!text[i] || !strchr(allowed, text[i]))
			return false;
	return length && length <= SFIT_LONGEST_LABEL && text[0] != '-';
}
