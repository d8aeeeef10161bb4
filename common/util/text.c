// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 128 };

// Makes room for `extra` more bytes and the terminator.
static bool reserve(struct sfit_text *text, size_t extra)
{
	if (text->failed || extra > SIZE_MAX / 4 - text->length) {
		text->failed = true;
		return false;
	}
	if (text->length + extra < text->capacity)
		return true;

	size_t capacity = text->capacity ? text->capacity : FIRST_CAPACITY;
	while (capacity <= text->length + extra)
		capacity *= 2;
	char *data = realloc(text->data, capacity);
	if (!data) {
		text->failed = true;
		return false;
	}
	text->data = data;
	text->capacity = capacity;
	return true;
}

void sfit_text_add_bytes(struct sfit_text *text, const void *bytes, size_t length)
{
	if (!reserve(text, length))
		return;
	if (length)
		memcpy(text->data + text->length, bytes, length);
	text->length += length;
	text->data[text->length] = '\0';
}

void sfit_text_add(struct sfit_text *text, const char *string)
{
	sfit_text_add_bytes(text, string, strlen(string));
}

void sfit_text_vprintf(struct sfit_text *text, const char *format, va_list args)
{
	char short_text[128];
	va_list first_try;

	va_copy(first_try, args);
	int length = vsnprintf(short_text, sizeof(short_text), format, first_try);
	va_end(first_try);
	if (length < 0)
		text->failed = true;
	else if ((size_t)length < sizeof(short_text))
		sfit_text_add_bytes(text, short_text, length);
	else if (reserve(text, length))
		text->length += vsnprintf(text->data + text->length, length + 1UL, format, args);
}

void sfit_text_printf(struct sfit_text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	sfit_text_vprintf(text, format, args);
	va_end(args);
}

void sfit_text_add_escaped(struct sfit_text *text, const char *untrusted)
{
	static const char digits[] = "0123456789abcdef";

	for (const unsigned char *at = (const unsigned char *)untrusted; *at;) {
		const unsigned char *plain = at;

		while (*at >= ' ' && *at <= '~')
			at++;
		sfit_text_add_bytes(text, plain, at - plain);
		if (*at) {
			sfit_text_add_bytes(
				text, (char[]){'\\', 'x', digits[*at >> 4], digits[*at & 15]}, 4);
			at++;
		}
	}
}

bool sfit_fail(struct sfit_text *why, const char *format, ...)
{
	va_list args;

	if (!why)
		return false;
	va_start(args, format);
	sfit_text_vprintf(why, format, args);
	va_end(args);
	return false;
}

const char *sfit_text_str(const struct sfit_text *text)
{
	return text->data ? text->data : "";
}

void sfit_text_truncate(struct sfit_text *text, size_t length)
{
	if (length >= text->length)
		return;
	text->length = length;
	text->data[length] = '\0';
}

char *sfit_text_take(struct sfit_text *text)
{
	char *string = NULL;

	sfit_text_add(text, "");
	if (!text->failed) {
		string = text->data;
		text->data = NULL;
	}
	sfit_text_free(text);
	return string;
}

void sfit_text_free(struct sfit_text *text)
{
	free(text->data);
	*text = (struct sfit_text){0};
}
