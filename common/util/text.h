// SPDX-License-Identifier: GPL-2.0-or-later
// A growable string, and help with text that users typed.
// Start from {0}; nothing is allocated until something is added.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define SFIT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))
#define SFIT_COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct sfit_text {
	char *data; // NULL while empty: read it with sfit_text_str()
	size_t length;
	size_t capacity;
	bool failed; // memory ran out; later additions are dropped, so one check at the end will do
};

void sfit_text_add(struct sfit_text *text, const char *string);
void sfit_text_add_bytes(struct sfit_text *text, const void *bytes, size_t length);
void sfit_text_printf(struct sfit_text *text, const char *format, ...) SFIT_PRINTF(2, 3);
void sfit_text_vprintf(struct sfit_text *text, const char *format, va_list args) SFIT_PRINTF(2, 0);

// Adds a user's text for a log line or a terminal: each byte outside printable ASCII becomes \xNN.
void sfit_text_add_escaped(struct sfit_text *text, const char *untrusted);
// The same for at most `length` bytes of the user's text, with "..." if there are more.
void sfit_text_add_excerpt(struct sfit_text *text, const char *untrusted, size_t length);

// Adds the reason to `why`, which may be NULL, and returns false: `return sfit_fail(why, ...)`.
bool sfit_fail(struct sfit_text *why, const char *format, ...) SFIT_PRINTF(2, 3);

// Never NULL. Valid until the text next changes.
const char *sfit_text_str(const struct sfit_text *text);

// Shortens the text to at most `length` bytes and keeps its memory.
void sfit_text_truncate(struct sfit_text *text, size_t length);

// Hands over the string, for free(), and empties the text. NULL if memory ran out.
char *sfit_text_take(struct sfit_text *text);

// Leaves an empty text that can be used again.
void sfit_text_free(struct sfit_text *text);

// The type for a local text that is freed at the end of its block: `sfit_auto_text why = {0};`
#define sfit_auto_text __attribute__((cleanup(sfit_text_free))) struct sfit_text

// What follows the prefix, or NULL if the string does not start with it.
const char *sfit_after(const char *string, const char *prefix);

// The name that `text` was probably meant to be, or NULL. A typo counts as nearer than a word that
// contains the name, such as "walltime". Names have at most 32 bytes; NULL names are skipped.
const char *sfit_nearest_name(const char *text, const char *const *names, size_t count);
