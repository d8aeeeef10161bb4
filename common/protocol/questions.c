// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/protocol/questions.h"

#include <stdlib.h>
#include <string.h>

#define CHUNK 1024

static const char digits[] = "0123456789abcdef";

void sfit_answer_add_part(struct sfit_text *out, size_t next, const char *bytes, size_t length)
{
	const unsigned char *at = (const unsigned char *)bytes;

	sfit_text_printf(out, "\n" SFIT_PART_WORD " %zu ", next);
	while (length) {
		char hex[CHUNK], *end = hex;

		for (; length && end < hex + CHUNK; length--, at++) {
			*end++ = digits[*at >> 4];
			*end++ = digits[*at & 15];
		}
		sfit_text_add_bytes(out, hex, (size_t)(end - hex));
	}
}

static int value_of(char digit)
{
	return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

bool sfit_answer_take_part(const char *said, size_t *next, struct sfit_text *answer)
{
	const char *part = strstr(said, SFIT_PART_WORD " ");
	char *hex;

	if (!part)
		return false;
	*next = strtoul(part + strlen(SFIT_PART_WORD), &hex, 10);
	hex += *hex == ' ';
	for (size_t left = strspn(hex, digits) / 2; left;) {
		char bytes[CHUNK], *end = bytes;

		for (; left && end < bytes + CHUNK; left--, hex += 2)
			*end++ = (char)(value_of(hex[0]) << 4 | value_of(hex[1]));
		sfit_text_add_bytes(answer, bytes, (size_t)(end - bytes));
	}
	return true;
}
