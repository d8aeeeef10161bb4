// SPDX-License-Identifier: GPL-2.0-or-later
// Memory that is freed all at once. Start from {0}, or with `next` and `room` set to memory of your
// own.
#pragma once

#include "common/util/text.h"

struct sfit_pool {
	struct sfit_pool_chunk *chunks;
	char *next;
	size_t room;
	bool failed; // memory ran out at some point, so one check at the end will do
};

// Zeroed. NULL if memory ran out.
void *sfit_pool_array(struct sfit_pool *pool, size_t count, size_t size);

// These give "" if memory ran out.
const char *sfit_pool_copy(struct sfit_pool *pool, const char *bytes, size_t length);
const char *sfit_pool_printf(struct sfit_pool *pool, const char *format, ...) SFIT_PRINTF(2, 3);
const char *sfit_pool_take(struct sfit_pool *pool, struct sfit_text *text); // and frees the text

// Leaves an empty pool.
void sfit_pool_free(struct sfit_pool *pool);
