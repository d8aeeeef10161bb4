// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/config/findings.h"

#include "common/policy/config/files.h"

#include <string.h>

#define FINDINGS_MAX 200

void sfit_findings_add(struct sfit_findings *findings, int line, bool is_warning,
		       const char *format, ...)
{
	size_t *count = is_warning ? &findings->warnings : &findings->mistakes;
	struct sfit_finding **at = &findings->first, *added;
	struct sfit_text text = {0};
	va_list args;

	if (*count > FINDINGS_MAX)
		return;
	va_start(args, format);
	if (*count == FINDINGS_MAX)
		sfit_text_printf(&text, "there are more, but only %d are listed", FINDINGS_MAX);
	else
		sfit_text_vprintf(&text, format, args);
	va_end(args);
	const char *copy = sfit_pool_take(&findings->pool, &text);

	// A YAML alias repeats the mistakes of its anchor, so list each once. If the same text
	// comes as a warning and as a mistake, keep the mistake.
	for (; *at && (*at)->line <= line; at = &(*at)->next) {
		if ((*at)->line != line || strcmp((*at)->text, copy) != 0)
			continue;
		if ((*at)->is_warning && !is_warning) {
			(*at)->is_warning = false;
			findings->warnings--;
			findings->mistakes++;
		}
		return;
	}
	(*count)++;
	added = sfit_pool_array(&findings->pool, 1, sizeof(*added));
	if (added) {
		*added = (struct sfit_finding){*at, line, is_warning, copy};
		*at = added;
	}
}

int sfit_findings_add_file(struct sfit_findings *findings, const char *name, size_t length)
{
	const struct sfit_file_line file = {sfit_pool_copy(&findings->pool, name, strlen(name)),
					    findings->lines};

	SFIT_APPEND(&findings->pool, findings->files, findings->file_count, file);
	findings->lines += (int)length + 2; // libyaml can report the line after the last
	return file.line;
}

struct sfit_file_line sfit_findings_place(const struct sfit_findings *findings, int line)
{
	for (size_t i = findings->file_count; i--;)
		if (findings->files[i].line < line)
			return (struct sfit_file_line){findings->files[i].name,
						       line - findings->files[i].line};
	return (struct sfit_file_line){"", line};
}

void sfit_findings_name_line(const struct sfit_findings *findings, int line, int from,
			     struct sfit_text *text)
{
	const struct sfit_file_line place = sfit_findings_place(findings, line);

	sfit_text_printf(text, "line %d", place.line);
	if (strcmp(place.name, sfit_findings_place(findings, from).name) == 0)
		return;
	sfit_text_add(text, " of ");
	sfit_text_add_escaped(text, *place.name ? place.name : SFIT_CONFIG_NAME);
}

void sfit_finding_format(const struct sfit_findings *findings, const struct sfit_finding *finding,
			 const char *path, struct sfit_text *line)
{
	const struct sfit_file_line place = sfit_findings_place(findings, finding->line);

	sfit_add_path_beside(line, path, *place.name ? place.name : basename(path));
	sfit_text_printf(line, ":%d: %s%s", place.line, finding->is_warning ? "warning: " : "",
			 finding->text);
}

void sfit_findings_format(const struct sfit_findings *findings, const char *path,
			  struct sfit_text *lines)
{
	for (const struct sfit_finding *finding = findings->first; finding;
	     finding = finding->next) {
		sfit_finding_format(findings, finding, path, lines);
		sfit_text_add(lines, "\n");
	}
}

void sfit_findings_free(struct sfit_findings *findings)
{
	sfit_pool_free(&findings->pool);
	*findings = (struct sfit_findings){0};
}

bool sfit_has_found_enough(const struct sfit_findings *findings)
{
	return findings->mistakes > FINDINGS_MAX;
}
