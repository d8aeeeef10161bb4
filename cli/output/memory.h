// SPDX-License-Identifier: GPL-2.0-or-later
// Memory that lasts until the command exits. If memory runs out, these functions say so and exit,
// as libslurm does. So they are only for the command, never for a daemon.
#pragma once

#include "common/policy/job/pool.h"

// For a function that takes a pool. That one does not exit, but sets `failed`.
extern struct sfit_pool sfit_lasting;

// For an allocation that was made elsewhere: exits unless it succeeded.
void sfit_check_memory(bool succeeded);

// Adds an item to an array, as SFIT_APPEND() does.
#define SFIT_PUSH(array, count, ...)                                                               \
	(SFIT_APPEND(&sfit_lasting, array, count, __VA_ARGS__),                                    \
	 sfit_check_memory(!sfit_lasting.failed))

// The array, with room for one more item. Unlike the rest, it is for free().
void *sfit_with_room(void *array, size_t count, size_t *capacity, size_t size);

void *sfit_alloc(size_t count, size_t size); // zeroed
const char *sfit_string(const char *format, ...) SFIT_PRINTF(1, 2);
const char *sfit_keep(struct sfit_text *text);	 // also frees the text
const char *sfit_escaped(const char *untrusted); // see sfit_text_add_escaped()

// The text itself if it is UTF-8 without control characters, or else sfit_escaped().
const char *sfit_printable(const char *untrusted);
