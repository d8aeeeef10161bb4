// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/output/memory.h"

#include "cli/commands.h"

#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>

#define FIRST_CAPACITY 100

struct sfit_pool sfit_lasting;

void sfit_check_memory(bool succeeded)
{
	if (succeeded)
		return;
	fputs("sfit: out of memory\n", stderr);
	exit(SFIT_EXIT_TROUBLE);
}

void *sfit_alloc(size_t count, size_t size)
{
	void *array = sfit_pool_array(&sfit_lasting, count, size);

	sfit_check_memory(array);
	return array;
}

void *sfit_with_room(void *array, size_t count, size_t *capacity, size_t size)
{
	if (count == *capacity) {
		*capacity = 2 * count + FIRST_CAPACITY;
		sfit_check_memory((array = reallocarray(array, *capacity, size)));
	}
	return array;
}

const char *sfit_keep(struct sfit_text *text)
{
	const char *string = sfit_pool_take(&sfit_lasting, text);

	sfit_check_memory(!sfit_lasting.failed);
	return string;
}

const char *sfit_string(const char *format, ...)
{
	struct sfit_text text = {0};
	va_list args;

	va_start(args, format);
	sfit_text_vprintf(&text, format, args);
	va_end(args);
	return sfit_keep(&text);
}

const char *sfit_escaped(const char *untrusted)
{
	struct sfit_text text = {0};

	sfit_text_add_escaped(&text, untrusted);
	return sfit_keep(&text);
}

static bool has_control_characters(const char *utf8)
{
	for (const unsigned char *at = (const unsigned char *)utf8; *at; at++) {
		if (*at < ' ' || *at == 0x7f || (*at == 0xc2 && at[1] < 0xa0))
			return true;
	}
	return false;
}

const char *sfit_printable(const char *untrusted)
{
	json_auto_t *utf8 = json_string(untrusted);

	return utf8 && !has_control_characters(untrusted) ? untrusted : sfit_escaped(untrusted);
}
