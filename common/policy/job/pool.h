// SPDX-License-Identifier: GPL-2.0-or-later
// Memory that is freed all at once. Start from {0}.
#pragma once

#include "common/util/text.h"

struct sfit_pool {
	struct sfit_pool_block *newest;
	bool failed; // memory ran out at some point, so one check at the end will do
};

// Zeroed. NULL if memory ran out.
void *sfit_pool_array(struct sfit_pool *pool, size_t count, size_t size);

// Adds an item to an array that only this macro allocates, and that starts as NULL. The items may
// move. If memory runs out, nothing is added.
#define SFIT_APPEND(pool, array, count, ...)                                                       \
	((array) = sfit_pool_grow(pool, array, count, sizeof(__typeof__(*(array)))),               \
	 (pool)->failed ? (void)0 : (void)((array)[(count)++] = __VA_ARGS__))
void *sfit_pool_grow(struct sfit_pool *pool, void *array, size_t count, size_t size);

// These give "" if memory ran out.
const char *sfit_pool_copy(struct sfit_pool *pool, const char *bytes, size_t length);
const char *sfit_pool_printf(struct sfit_pool *pool, const char *format, ...) SFIT_PRINTF(2, 3);
const char *sfit_pool_take(struct sfit_pool *pool, struct sfit_text *text); // and frees the text

// Leaves an empty pool.
void sfit_pool_free(struct sfit_pool *pool);
