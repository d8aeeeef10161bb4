// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/comment.h"

#include "common/record/js1.h"

static enum sfit_record_format format_of(const char *line)
{
	if (line && sfit_after(line, SFIT_JS1_PREFIX))
		return SFIT_FORMAT_JS1;
	if (line && sfit_line_version((struct sfit_span){line, strcspn(line, " \t\r\n")}, "sfit"))
		return SFIT_FORMAT_SFIT;
	return SFIT_FORMAT_NONE;
}

const char *sfit_comment_find(const char *comment)
{
	const char *line;

	if (!comment)
		return NULL;
	line = comment + strlen(comment);
	while (line > comment && strchr(" \t\r\n", line[-1]))
		line--;
	while (line > comment && line[-1] != '\n')
		line--;
	return format_of(line) == SFIT_FORMAT_NONE ? NULL : line;
}

static enum sfit_line_status read_line(const char *line, struct sfit_record *record,
				       struct sfit_text *why)
{
	if (format_of(line) == SFIT_FORMAT_JS1)
		return sfit_js1_parse(line, strlen(line), record, why);
	return sfit_record_parse(line ? line : "", line ? strlen(line) : 0, record, why);
}

enum sfit_line_status sfit_comment_read(const char *admin_comment, const char *system_comment,
					struct sfit_record *record, enum sfit_record_format *format,
					struct sfit_text *why)
{
	const char *admin = sfit_comment_find(admin_comment);
	const char *system = sfit_comment_find(system_comment);
	bool system_first = !admin || (format_of(admin) == SFIT_FORMAT_JS1 &&
				       format_of(system) == SFIT_FORMAT_SFIT);
	const char *line = system_first ? system : admin;
	const char *other = system_first ? admin : system;
	enum sfit_line_status status = SFIT_LINE_OK;

	if (read_line(line, record, NULL) != SFIT_LINE_OK) {
		if (read_line(other, record, NULL) == SFIT_LINE_OK)
			line = other;
		else
			status = read_line(line, record, why);
	}
	if (format)
		*format = format_of(line);
	return status;
}
