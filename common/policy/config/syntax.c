// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/config/tree.h"

#include <string.h>

struct line {
	int number;
	const char *text;
	size_t length;
};

static struct line line_at(const char *bytes, size_t length, size_t index)
{
	const char *end = bytes + length, *newline;
	struct line line = {.number = (int)index + 1, .text = bytes};

	for (; (newline = memchr(line.text, '\n', end - line.text)) && index; index--)
		line.text = newline + 1;
	line.length = index ? 0 : (size_t)((newline ? newline : end) - line.text);
	return line;
}

// Whether `wanted` occurs outside quotes and comments; with `starts_value`, only at the start of a
// value.
static bool has_unquoted(struct line line, const char *wanted, bool starts_value)
{
	char quote = '\0', before = ':';

	for (size_t i = 0; i < line.length; i++) {
		char c = line.text[i];
		bool at_start = before && strchr(":,[{-", before);

		if (quote) {
			if (c == quote)
				quote = '\0';
		} else if (at_start && (c == '"' || c == '\'')) {
			quote = c;
		} else if (c == '#' && (i == 0 || line.text[i - 1] == ' ')) {
			break;
		} else if ((at_start || !starts_value) && line.length - i >= strlen(wanted) &&
			   memcmp(line.text + i, wanted, strlen(wanted)) == 0) {
			return true;
		}
		if (c != ' ')
			before = c;
	}
	return false;
}

static bool is_indented_with_tab(struct line line)
{
	size_t i = 0;

	while (i < line.length && (line.text[i] == ' ' || line.text[i] == '-'))
		i++;
	return i < line.length && line.text[i] == '\t';
}

static const char *usual_cause(struct line line)
{
	if (is_indented_with_tab(line))
		return "YAML does not allow a tab for indentation; use spaces";
	if (has_unquoted(line, "```", true))
		return "``` is Markdown and not YAML; remove this line and its partner";
	if (has_unquoted(line, ">", true))
		return SFIT_QUOTE_BOUNDS;
	if (has_unquoted(line, "*", true) && !has_unquoted(line, "<<", false))
		return SFIT_QUOTE_GLOBS;
	if (has_unquoted(line, "${", false))
		return "a value with ${...} needs quotes, as in \"${user}\"";
	return NULL;
}

static void explain_encoding(const yaml_parser_t *parser, const struct sfit_yaml *yaml,
			     struct sfit_findings *findings)
{
	int line = yaml->base + 1;

	for (size_t i = 0; i < parser->problem_offset && i < yaml->length; i++)
		line += yaml->bytes[i] == '\n';
	sfit_findings_add(findings, line, false, "this is not text in UTF-8 (%s); save it as UTF-8",
			  parser->problem);
}

// The first line with a no-break space, or 0. libyaml reads that space as text, and fails only on a
// later line.
static int line_with_hard_space(const char *bytes, size_t length, size_t last_index)
{
	const char *end = bytes + length;

	for (size_t index = 0; index <= last_index && bytes < end; index++) {
		struct line line = line_at(bytes, end - bytes, 0);

		if (has_unquoted(line, "\xc2\xa0", true))
			return (int)index + 1;
		bytes += line.length + (bytes + line.length < end);
	}
	return 0;
}

void sfit_explain_syntax(const yaml_parser_t *parser, const struct sfit_yaml *yaml,
			 struct sfit_findings *findings)
{
	if (parser->error == YAML_MEMORY_ERROR || !parser->problem)
		return;
	if (parser->error == YAML_READER_ERROR) {
		explain_encoding(parser, yaml, findings);
		return;
	}
	struct line line = line_at(yaml->bytes, yaml->length, parser->problem_mark.line);
	const int at = yaml->base + line.number;
	int start = (int)parser->context_mark.line + 1;
	int hard_space = line_with_hard_space(yaml->bytes, yaml->length, parser->problem_mark.line);

	if (usual_cause(line))
		sfit_findings_add(findings, at, false, "%s", usual_cause(line));
	else if (strcmp(parser->problem, "found unexpected ':'") == 0)
		sfit_findings_add(findings, at, false, SFIT_QUOTE_COLONS);
	else if (hard_space)
		sfit_findings_add(
			findings, yaml->base + hard_space, false,
			"this line has a no-break space, as pasted from a web page; retype it");
	else if (parser->context && start != line.number)
		sfit_findings_add(findings, at, false,
				  "this is not valid YAML: %s %s that starts on line %d; check "
				  "indentation, brackets and quotes",
				  parser->problem, parser->context, start);
	else
		sfit_findings_add(findings, at, false,
				  "this is not valid YAML: %s; check the indentation, and put "
				  "quotes around a value with any of : , [ ] { } # in it",
				  parser->problem);
}
