// SPDX-License-Identifier: GPL-2.0-or-later
// Turns a syntax error from libyaml into a message that names the likely cause.
#pragma once

#include "common/policy/config/findings.h"

#include <yaml.h>

#define SFIT_QUOTE_BOUNDS "a value that starts with > needs quotes, as in gpus: \">0\""
#define SFIT_QUOTE_GLOBS "a name that starts with * needs quotes, as in \"*\""
#define SFIT_QUOTE_COLONS                                                                          \
	"in braces or brackets, a value with : or ? needs quotes, as in {time: \"01:00:00\"}, or " \
	"the libyaml of EL8 rejects the file"

void sfit_explain_syntax(const yaml_parser_t *parser, const char *bytes, size_t length,
			 struct sfit_findings *findings);
