// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/text.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 128 };

// Makes room for `extra` more bytes and the terminator.
static bool make_room(struct sfit_text *text, size_t extra)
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
	if (!make_room(text, length))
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
	char *string;
	int length = vasprintf(&string, format, args);

	if (length < 0) {
		text->failed = true;
		return;
	}
	sfit_text_add_bytes(text, string, length);
	free(string);
}

void sfit_text_printf(struct sfit_text *text, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	sfit_text_vprintf(text, format, args);
	va_end(args);
}

void sfit_text_add_excerpt(struct sfit_text *text, const char *untrusted, size_t length)
{
	for (; *untrusted && length; untrusted++, length--) {
		if (*untrusted >= ' ' && *untrusted <= '~')
			sfit_text_add_bytes(text, untrusted, 1);
		else
			sfit_text_printf(text, "\\x%02x", (unsigned char)*untrusted);
	}
	if (*untrusted)
		sfit_text_add(text, "...");
}

void sfit_text_add_escaped(struct sfit_text *text, const char *untrusted)
{
	sfit_text_add_excerpt(text, untrusted, SIZE_MAX);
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
