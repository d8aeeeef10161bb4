// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/history_file.h"

#include "common/util/hash.h"
#include "common/util/span.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define HEADER_WORD "sfit-history2 "
#define HEADER_WORD_OF_1_1 "sfit-history1 "
#define CHUNK_BYTES 32768
#define LINE_BYTES_MAX 256

// The line of a run lacks the last number if that is 0.
enum { HEADER_NUMBERS = 4, RUN_NUMBERS = 15 };

static void add_numbers(struct sfit_text *text, const uint64_t *numbers, size_t count)
{
	size_t start = text->length;

	for (size_t i = 0; i < count; i++)
		sfit_text_printf(text, "%" PRIu64 " ", numbers[i]);
	sfit_text_printf(text, "%" PRIu32 "\n",
			 (uint32_t)sfit_hash(sfit_text_str(text) + start, text->length - start));
}

// A NUL must follow the line.
static bool read_numbers(const char *line, uint64_t *numbers, size_t count)
{
	const char *at = line;
	char *end;

	for (size_t i = 0; i < count; i++, at = end + 1) {
		numbers[i] = strtoull(at, &end, 10);
		if (end == at || *end != ' ')
			return false;
	}
	return strtoull(at, &end, 10) == (uint32_t)sfit_hash(line, (size_t)(at - line)) && !*end;
}

void sfit_history_add_line(struct sfit_text *text, struct sfit_kind_key key,
			   const struct sfit_past_run *run)
{
	const uint64_t numbers[RUN_NUMBERS] = {key.uid,	     key.name,	   run->submit, run->end,
					       run->job_id,  run->task,	   run->mem,	run->need,
					       run->minutes, run->seconds, run->cpus,	run->nodes,
					       run->flags,   run->setup,   run->named};

	add_numbers(text, numbers, RUN_NUMBERS - !run->named);
}

bool sfit_history_read_line(const char *line, struct sfit_history *history)
{
	uint64_t numbers[RUN_NUMBERS] = {0};

	return (read_numbers(line, numbers, RUN_NUMBERS - 1) ||
		read_numbers(line, numbers, RUN_NUMBERS)) &&
	       sfit_history_add(history, (struct sfit_kind_key){numbers[1], (uint32_t)numbers[0]},
				&(struct sfit_past_run){.submit = (uint32_t)numbers[2],
							.end = (uint32_t)numbers[3],
							.job_id = (uint32_t)numbers[4],
							.task = (uint32_t)numbers[5],
							.mem = (uint32_t)numbers[6],
							.need = (uint32_t)numbers[7],
							.minutes = (uint32_t)numbers[8],
							.seconds = (uint32_t)numbers[9],
							.cpus = (uint32_t)numbers[10],
							.nodes = (uint16_t)numbers[11],
							.flags = (uint16_t)numbers[12],
							.setup = (uint32_t)numbers[13],
							.named = (uint32_t)numbers[14]});
}

void sfit_history_format(const struct sfit_history *history, time_t reaches_back, time_t now,
			 struct sfit_text *text)
{
	// The process ID tells this file from another that was written in the same second.
	uint64_t header[HEADER_NUMBERS] = {(uint64_t)reaches_back, 0, (uint64_t)now,
					   (uint64_t)getpid()};
	size_t count;

	for (size_t i = 0; i < history->slot_count; i++) {
		sfit_recent_runs(&history->slots[i], now, &count);
		header[1] += count;
	}
	sfit_text_add(text, HEADER_WORD);
	add_numbers(text, header, HEADER_NUMBERS);
	for (size_t i = 0; i < history->slot_count; i++) {
		const struct sfit_past_kind *kind = &history->slots[i];
		const struct sfit_past_run *run = sfit_recent_runs(kind, now, &count);

		while (count--)
			sfit_history_add_line(text, (struct sfit_kind_key){kind->name, kind->uid},
					      run++);
	}
}

static bool read_header(const char *line, struct sfit_history_reader *reader)
{
	const char *old = sfit_after(line, HEADER_WORD_OF_1_1);
	const char *numbers = old ? old : sfit_after(line, HEADER_WORD);
	uint64_t header[HEADER_NUMBERS];

	if (!numbers || !read_numbers(numbers, header, HEADER_NUMBERS))
		return false;
	// Release 1.1 gave some jobs other kinds. Its runs count, and the backfill reads them
	// again.
	reader->reaches_back = (uint32_t)header[old ? 2 : 0];
	reader->promised_runs = header[1];
	reader->written = (uint32_t)header[2];
	return true;
}

bool sfit_history_has_more(struct sfit_history_reader *reader, int fd)
{
	char start[LINE_BYTES_MAX];
	ssize_t length = pread(fd, start, sizeof(start), 0);
	struct stat status;

	if (length <= 0 || fstat(fd, &status) != 0)
		return false;
	struct sfit_span line = sfit_span_cut(&(struct sfit_span){start, (size_t)length}, '\n');
	uint64_t first_line = sfit_hash(line.start, line.length);

	if (first_line != reader->first_line || status.st_size < reader->offset)
		*reader = (struct sfit_history_reader){.first_line = first_line};
	return status.st_size > reader->offset;
}

bool sfit_history_read_some(struct sfit_history_reader *reader, int fd,
			    struct sfit_history *history)
{
	char chunk[CHUNK_BYTES], *line = chunk, *end;
	ssize_t length = pread(fd, chunk, sizeof(chunk), reader->offset);

	for (; length > 0 && (end = memchr(line, '\n', (size_t)(chunk + length - line)));
	     line = end + 1) {
		*end = '\0';
		if (sfit_history_read_line(line, history))
			reader->runs++;
		else if (reader->offset || line != chunk || !read_header(line, reader))
			reader->bad_lines++;
	}
	if (line == chunk && length > LINE_BYTES_MAX) {
		reader->bad_lines++;
		line += length;
	}
	reader->offset += line - chunk;
	reader->has_loose_end = length > 0 && line == chunk;
	return line != chunk;
}

bool sfit_history_was_whole(const struct sfit_history_reader *reader)
{
	return reader->reaches_back && !reader->bad_lines && !reader->has_loose_end &&
	       reader->runs >= reader->promised_runs;
}
