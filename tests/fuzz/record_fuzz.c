// SPDX-License-Identifier: GPL-2.0-or-later
// Any text as a job's comment. A record that is accepted must survive being written and read again.
#include "common/record/comment.h"
#include "common/record/js1.h"

#include <arpa/inet.h>
#include <resolv.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MAX_JSON 4096

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_comment(const char *comment)
{
	struct sfit_text why = {0}, line = {0};
	struct sfit_record record, again;
	enum sfit_record_format format;
	enum sfit_line_status status = sfit_comment_read(comment, NULL, &record, &format, &why);

	if (status == SFIT_LINE_DAMAGED && !why.length)
		abort();
	if (status == SFIT_LINE_OK && format == SFIT_FORMAT_SFIT) {
		sfit_record_format(&record, &line);
		if (sfit_record_parse(line.data, line.length, &again, NULL) != SFIT_LINE_OK)
			abort();
		sfit_record_free(&again);
	}
	sfit_record_free(&record);
	sfit_text_free(&line);
	sfit_text_free(&why);
}

// Mutation alone would never get past gzip's checksum.
static void read_as_js1_content(const uint8_t *data, size_t size)
{
	static char comment[4 * MAX_JSON] = SFIT_JS1_PREFIX;
	static unsigned char packed[2 * MAX_JSON];
	z_stream stream = {
		.next_in = (unsigned char *)data,
		.avail_in = (uInt)size,
		.next_out = packed,
		.avail_out = sizeof(packed),
	};

	deflateInit2(&stream, Z_NO_COMPRESSION, Z_DEFLATED, 9 + 16, 1, Z_DEFAULT_STRATEGY);
	deflate(&stream, Z_FINISH);
	deflateEnd(&stream);
	b64_ntop(packed, stream.total_out, comment + strlen(SFIT_JS1_PREFIX), 3 * MAX_JSON);
	read_comment(comment);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *comment = strndup((const char *)data, size);

	read_comment(comment);
	free(comment);
	if (size && size <= MAX_JSON && data[0] == '{')
		read_as_js1_content(data, size);
	return 0;
}
