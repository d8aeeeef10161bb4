// SPDX-License-Identifier: GPL-2.0-or-later
// The lines of a file that may be gzipped, with any system's line ends.
#include "cli/replay/rows.h"

static bool refill(struct sfit_lines *lines, struct sfit_text *why)
{
	int length = gzread(lines->file, lines->chunk, sizeof(lines->chunk) - 1);
	int error;

	lines->at = lines->end = lines->chunk;
	// Check even if the read gave data: zlib 1.3.2 forgets the error at the next read.
	gzerror(lines->file, &error);
	if (error == Z_ERRNO)
		return sfit_fail(why, "%m");
	if (error != Z_OK)
		return sfit_fail(why, "the gzip data is damaged or cut off");
	lines->end += length > 0 ? length : 0;
	return length > 0;
}

// Files that were joined may have a UTF-8 BOM at any line.
static void drop_bom(struct sfit_text *line)
{
	static const char bom[] = "\xef\xbb\xbf";

	if (!sfit_after(line->data, bom))
		return;
	memmove(line->data, line->data + strlen(bom), line->length - strlen(bom));
	sfit_text_truncate(line, line->length - strlen(bom));
}

// Returns the end of the chunk if it has no more line ends. A NUL does not end a line.
static char *next_line_end(struct sfit_lines *lines)
{
	char *stop = lines->at;

	*lines->end = '\n';
	while (!*(stop += strcspn(stop, "\r\n")))
		stop++;
	return stop;
}

bool sfit_lines_next(struct sfit_lines *lines, struct sfit_text *line, struct sfit_text *why)
{
	sfit_text_truncate(line, 0);
	while (lines->at < lines->end || refill(lines, why)) {
		const char *start = lines->at;
		char *stop = next_line_end(lines);

		if (stop > start) {
			sfit_text_add_bytes(line, start, (size_t)(stop - start));
			lines->number = lines->ends_passed + 1;
			lines->last_end = '\0';
		}
		if (line->failed)
			return sfit_fail(why, "out of memory");
		if (line->length > SFIT_LONGEST_LINE)
			return sfit_fail(why, "line %zu is longer than 2 MiB", lines->number);
		lines->at = stop;
		if (stop == lines->end)
			continue;
		lines->ends_passed += !(*stop == '\n' && lines->last_end == '\r');
		lines->last_end = *lines->at++;
		if (line->length)
			break;
	}
	if (why->length || !line->length)
		return false;
	if (lines->number == 1 &&
	    (sfit_after(line->data, "\xff\xfe") || sfit_after(line->data, "\xfe\xff")))
		return sfit_fail(why, "it is UTF-16; convert it with: iconv -f UTF-16 -t UTF-8");
	drop_bom(line);
	return true;
}
