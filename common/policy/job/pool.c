// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/job/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct sfit_pool_block {
	struct sfit_pool_block *older;
	int64_t bytes[];
};

void *sfit_pool_array(struct sfit_pool *pool, size_t count, size_t size)
{
	struct sfit_pool_block *block = NULL;
	size_t bytes;

	if (!__builtin_mul_overflow(count, size, &bytes) && bytes <= SIZE_MAX / 2)
		block = calloc(1, sizeof(*block) + bytes);
	if (!block) {
		pool->failed = true;
		return NULL;
	}
	block->older = pool->newest;
	pool->newest = block;
	return block->bytes;
}

// The array doubles whenever `count` is a power of two, so its capacity need not be stored.
void *sfit_pool_grow(struct sfit_pool *pool, void *array, size_t count, size_t size)
{
	if (pool->failed || count & (count - 1))
		return array;

	void *larger = sfit_pool_array(pool, count ? 2 * count : 1, size);

	if (larger && count)
		memcpy(larger, array, count * size);
	return larger ? larger : array;
}

const char *sfit_pool_copy(struct sfit_pool *pool, const char *bytes, size_t length)
{
	char *copy = sfit_pool_array(pool, length + 1, 1);

	return copy ? memcpy(copy, bytes, length) : "";
}

const char *sfit_pool_take(struct sfit_pool *pool, struct sfit_text *text)
{
	const char *copy = sfit_pool_copy(pool, sfit_text_str(text), text->length);

	pool->failed |= text->failed;
	sfit_text_free(text);
	return copy;
}

const char *sfit_pool_printf(struct sfit_pool *pool, const char *format, ...)
{
	struct sfit_text text = {0};
	va_list args;

	va_start(args, format);
	sfit_text_vprintf(&text, format, args);
	va_end(args);
	return sfit_pool_take(pool, &text);
}

void sfit_pool_free(struct sfit_pool *pool)
{
	while (pool->newest) {
		struct sfit_pool_block *older = pool->newest->older;

		free(pool->newest);
		pool->newest = older;
	}
	*pool = (struct sfit_pool){0};
}
