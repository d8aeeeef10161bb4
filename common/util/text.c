// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

enum { FIRST_CAPACITY = 128, NAME_MAX_LENGTH = 32 };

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

const char *sfit_after(const char *string, const char *prefix)
{
	return strncmp(string, prefix, strlen(prefix)) == 0 ? string + strlen(prefix) : NULL;
}

// Insertions, deletions, replacements and swaps of neighbours.
static size_t edit_distance(const char *a, const char *b)
{
	size_t rows = strlen(a), columns = strlen(b);
	uint8_t cost[NAME_MAX_LENGTH + 1][NAME_MAX_LENGTH + 1] = {{0}};

	for (size_t i = 0; i <= rows; i++) {
		for (size_t k = 0; k <= columns; k++) {
			size_t best = i + k;

			if (i && k) {
				best = MIN(cost[i - 1][k], cost[i][k - 1]) + 1;
				best = MIN(best, cost[i - 1][k - 1] + (a[i - 1] != b[k - 1]));
			}
			if (i > 1 && k > 1 && a[i - 1] == b[k - 2] && a[i - 2] == b[k - 1])
				best = MIN(best, cost[i - 2][k - 2] + 1);
			cost[i][k] = (uint8_t)best;
		}
	}
	return cost[rows][columns];
}

const char *sfit_nearest_name(const char *text, const char *const *names, size_t count)
{
	char typed[NAME_MAX_LENGTH + 1] = "";
	const char *nearest = NULL;
	size_t least = SIZE_MAX;

	text += strspn(text, "-");
	for (size_t i = 0; text[i] && i < NAME_MAX_LENGTH; i++)
		typed[i] = (char)(text[i] == '_' ? '-' : tolower((unsigned char)text[i]));
	for (size_t i = 0; i < count; i++) {
		if (!names[i])
			continue;
		size_t distance = edit_distance(typed, names[i]);

		if (distance > (strlen(typed) + 2) / 3) {
			if (strlen(typed) < 3 ||
			    !(strstr(typed, names[i]) || strstr(names[i], typed)))
				continue;
			distance += NAME_MAX_LENGTH;
		}
		if (distance < least) {
			least = distance;
			nearest = names[i];
		}
	}
	return nearest;
}
