// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/protocol/protocol.h"

#include <stdlib.h>
#include <string.h>

#define FRAME "sfit-answer1 "

#define ROW(name, word, caller, payload) {#name, word, SFIT_FROM_##caller, SFIT_IN_##payload},
const struct sfit_call_row sfit_calls[SFIT_CALL_COUNT] = {SFIT_CALLS(ROW)};

void sfit_answer_wrap(enum sfit_call call, size_t next, const struct sfit_text *text,
		      struct sfit_text *message)
{
	const char *bytes = sfit_text_str(text);
	size_t copied = 0;

	sfit_text_printf(message, FRAME "%zu %s ", next, sfit_calls[call].word);
	for (size_t i = 0; i < text->length; i++) {
		if (bytes[i] == '%' || (unsigned char)bytes[i] < ' ') {
			sfit_text_printf(message, "%.*s%%%02x", (int)(i - copied), bytes + copied,
					 bytes[i]);
			copied = i + 1;
		}
	}
	sfit_text_add(message, bytes + copied);
}

bool sfit_answer_unwrap(const char *printed, size_t *next, struct sfit_text *text)
{
	char *at = strstr(printed, FRAME);

	if (!at)
		return false;
	*next = strtoul(at + strlen(FRAME), &at, 10);
	if (!*at || !(at = strchr(at + 1, ' '))) // the end of WORD
		return false;
	for (at++;; at += strlen("%XX")) {
		const size_t plain = strcspn(at, "%\r\n");

		sfit_text_add_bytes(text, at, plain);
		at += plain;
		if (*at != '%' || !at[1] || !at[2])
			return true;
		sfit_text_add_bytes(text,
				    &(char){(char)strtol((char[]){at[1], at[2], 0}, NULL, 16)}, 1);
	}
}
