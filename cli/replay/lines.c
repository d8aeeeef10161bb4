// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/lines.h"

#include <errno.h>
#include <iconv.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#define CHUNK_BYTES 65536

struct sfit_lines {
	gzFile file;
	bool has_begun, is_utf16;
	iconv_t utf16; // as PowerShell saves a command's output
	size_t number, ends_passed;
	char last_end;
	size_t raw_length;
	char *at, *end; // in `text`
	char raw[CHUNK_BYTES],
		text[2 * CHUNK_BYTES]; // of which UTF-16 fills three quarters at most
};

struct sfit_lines *sfit_lines_open(int fd)
{
	struct sfit_lines *lines = calloc(1, sizeof(*lines));

	if (lines && (lines->file = gzdopen(fd, "r")))
		return lines;
	close(fd);
	free(lines);
	return NULL;
}

void sfit_lines_close(struct sfit_lines *lines)
{
	if (!lines)
		return;
	if (lines->is_utf16)
		iconv_close(lines->utf16);
	gzclose(lines->file);
	free(lines);
}

size_t sfit_lines_number(const struct sfit_lines *lines)
{
	return lines->number;
}

static bool begins_with(const struct sfit_lines *lines, const char *mark)
{
	return !lines->has_begun && lines->raw_length >= strlen(mark) &&
	       memcmp(lines->raw, mark, strlen(mark)) == 0;
}

// A character that the chunk cuts in two waits for the next.
static bool decode(struct sfit_lines *lines, struct sfit_text *why)
{
	size_t room = sizeof(lines->text);
	char *from = lines->raw;

	if (begins_with(lines, "\xff\xfe") || begins_with(lines, "\xfe\xff")) {
		lines->utf16 = iconv_open("UTF-8", "UTF-16");
		if (!(lines->is_utf16 = (intptr_t)lines->utf16 != -1))
			return sfit_fail(why, "cannot convert UTF-16: %m");
	}
	lines->has_begun = true;
	if (!lines->is_utf16) {
		lines->end = mempcpy(lines->text, from, lines->raw_length);
		lines->raw_length = 0;
		return true;
	}
	if (iconv(lines->utf16, &from, &lines->raw_length, &lines->end, &room) == (size_t)-1 &&
	    errno != EINVAL)
		return sfit_fail(why, "it begins as UTF-16, but is not");
	memmove(lines->raw, from, lines->raw_length);
	return true;
}

static bool refill(struct sfit_lines *lines, struct sfit_text *why)
{
	int length = gzread(lines->file, lines->raw + lines->raw_length,
			    (unsigned)(sizeof(lines->raw) - lines->raw_length));
	int error;

	lines->at = lines->end = lines->text;
	// Also after a read that gave data: zlib 1.3.2 forgets the error at the next.
	gzerror(lines->file, &error);
	if (error == Z_ERRNO)
		return sfit_fail(why, "%m");
	if (error != Z_OK)
		return sfit_fail(why, "the gzip data is damaged or cut off");
	if (length <= 0)
		return false;
	lines->raw_length += (size_t)length;
	return decode(lines, why);
}

// Files that were joined may have a byte order mark at any line.
static void drop_mark(struct sfit_text *line)
{
	static const char mark[] = "\xef\xbb\xbf";

	if (strncmp(line->data, mark, strlen(mark)) != 0)
		return;
	memmove(line->data, line->data + strlen(mark), line->length - strlen(mark));
	sfit_text_truncate(line, line->length - strlen(mark));
}

// Or the end of the text. A NUL in it ends no line.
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
	drop_mark(line);
	return true;
}
