// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/job/pool.h"

#include <stdalign.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

// The first chunk is small enough for malloc's per-thread cache, and most decisions need no more.
#define FIRST_CHUNK_BYTES 960
#define CHUNK_BYTES 16384
#define ALIGNMENT alignof(int64_t)

struct sfit_pool_chunk {
	struct sfit_pool_chunk *older;
	int64_t bytes[];
};

static bool grow(struct sfit_pool *pool, size_t needed)
{
	size_t usual = pool->chunks ? CHUNK_BYTES : FIRST_CHUNK_BYTES;
	size_t room = needed > usual ? needed : usual;
	struct sfit_pool_chunk *chunk = malloc(sizeof(*chunk) + room);

	if (!chunk)
		return false;
	chunk->older = pool->chunks;
	pool->chunks = chunk;
	pool->next = (char *)chunk->bytes;
	pool->room = room;
	return true;
}

void *sfit_pool_array(struct sfit_pool *pool, size_t count, size_t size)
{
	size_t bytes;

	if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) {
		pool->failed = true;
		return NULL;
	}
	bytes = (bytes + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
	if ((!pool->next || bytes > pool->room) && !grow(pool, bytes)) {
		pool->failed = true;
		return NULL;
	}
	pool->next += bytes;
	pool->room -= bytes;
	return memset(pool->next - bytes, 0, bytes);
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
	while (pool->chunks) {
		struct sfit_pool_chunk *older = pool->chunks->older;

		free(pool->chunks);
		pool->chunks = older;
	}
	*pool = (struct sfit_pool){0};
}
