// SPDX-License-Identifier: GPL-2.0-or-later
// sacct escapes nothing, so a job's name may hold the delimiter, and its command line may hold line
// ends too. Such a row is divided where the values between its texts make sense.
#include "cli/replay/rows.h"

#include <math.h>
#include <unistd.h>

#define MOST_COLUMNS 256
#define MOST_FIELDS 1024
#define MOST_TRIES 20000 // at dividing one row
#define MOST_LINES_OF_A_ROW 1000
#define LATEST_HEADER 50 // lines into the file
#define ALPHANUMERIC "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
#define LISTS (SFIT_SACCT_BIT(ReqTRES) | SFIT_SACCT_BIT(AllocTRES) | SFIT_SACCT_BIT(TRESUsageInTot))

#define FLAW(name, type)                                                                           \
	SFIT_VALUE_##type == SFIT_VALUE_DATE ? #name " is not like 2025-01-31T08:00:00"            \
					     : "unreadable " #name
#define COLUMN(name, type) {#name, SFIT_VALUE_##type, FLAW(name, type)},
static const struct {
	const char *name;
	enum sfit_value_type type;
	const char *flaw;
} columns[] = {SFIT_SACCT_COLUMNS(COLUMN){"", SFIT_VALUE_WORD, ""}};

struct fields {
	size_t count;
	struct sfit_span field[MOST_FIELDS]; // the last has the rest, if there are more
};

struct rows {
	struct sfit_lines lines;
	struct sfit_text *why;
	struct sfit_text header, text, ahead; // the row, and the line after it
	size_t line_ahead;		      // 0 at the end

	char delimiter[8];
	bool has_quotes; // as a spreadsheet saves it
	bool has_lines;
	bool splits_lists; // the delimiter is a comma, and some column is a list with commas
	size_t count;
	enum sfit_sacct_column column[MOST_COLUMNS];

	struct fields fields, fields_ahead;
	struct sfit_span cell[MOST_COLUMNS];
	int tries;
	bool takes_any_text; // even an unlikely one
	struct sfit_sacct_row row;
};

static enum sfit_value_type type_at(const struct rows *rows, size_t place)
{
	return columns[rows->column[place]].type;
}

// Where the search for the field's end begins. Two quotes within it stand for one.
static const char *past_quotes(const char *at, const char *end)
{
	if (at == end || *at != '"')
		return at;
	for (const char *quote = at + 1; (quote = memchr(quote, '"', (size_t)(end - quote)));
	     quote += 2)
		if (quote + 1 == end || quote[1] != '"')
			return quote + 1;
	return at;
}

static void split(const struct rows *rows, const struct sfit_text *text, struct fields *fields)
{
	const char *at = sfit_text_str(text), *end = at + text->length;
	const size_t width = strlen(rows->delimiter);

	for (fields->count = 0; fields->count < MOST_FIELDS - 1;) {
		const char *from = rows->has_quotes ? past_quotes(at, end) : at;
		const char *stop = memmem(from, (size_t)(end - from), rows->delimiter, width);

		if (!stop)
			break;
		fields->field[fields->count++] = (struct sfit_span){at, (size_t)(stop - at)};
		at = stop + width;
	}
	fields->field[fields->count++] = (struct sfit_span){at, (size_t)(end - at)};
}

static struct sfit_span bare(const struct rows *rows, struct sfit_span field)
{
	field = sfit_span_trim(field);
	while (field.length && *field.start == ' ')
		field = (struct sfit_span){field.start + 1, field.length - 1};
	if (rows->has_quotes && field.length > 1 && *field.start == '"' &&
	    field.start[field.length - 1] == '"')
		return (struct sfit_span){field.start + 1, field.length - 2};
	return field;
}

static enum sfit_sacct_column column_named(struct sfit_span name)
{
	enum sfit_sacct_column column = 0;

	while (column < SFIT_SACCT_OTHER &&
	       !(strlen(columns[column].name) == name.length &&
		 strncasecmp(name.start, columns[column].name, name.length) == 0))
		column++;
	return column;
}

// The delimiter is whatever stands between the first two headings, since --delimiter takes any
// text.
static bool find_delimiter(struct rows *rows, const char *header)
{
	header += strspn(header, " \"");
	header += strspn(header, ALPHANUMERIC);
	header += strspn(header, " \"");

	const size_t length = strcspn(header, ALPHANUMERIC " \"");

	return length && sfit_span_copy((struct sfit_span){header, length}, rows->delimiter,
					sizeof(rows->delimiter));
}

static bool take_header(struct rows *rows)
{
	const char *header = sfit_text_str(&rows->header);

	if (!find_delimiter(rows, header))
		return false;
	rows->has_quotes = strchr(header, '"') || strpbrk(rows->delimiter, ",;\t");
	split(rows, &rows->header, &rows->fields);
	if ((rows->count = rows->fields.count) > MOST_COLUMNS)
		return false;
	rows->row.columns = 0;
	for (size_t i = 0; i < rows->count; i++) {
		enum sfit_sacct_column column = column_named(bare(rows, rows->fields.field[i]));

		rows->column[i] = column;
		rows->has_lines |= columns[column].type == SFIT_VALUE_LINES;
		if (column != SFIT_SACCT_OTHER)
			rows->row.columns |= UINT64_C(1) << column;
	}
	rows->splits_lists = strcmp(rows->delimiter, ",") == 0 && rows->row.columns & LISTS;
	return __builtin_popcountll(rows->row.columns) > 1;
}

static bool find_header(struct rows *rows)
{
	for (int i = 0;
	     i < LATEST_HEADER && sfit_lines_next(&rows->lines, &rows->header, rows->why); i++) {
		if (take_header(rows))
			return true;
		if (strncmp(rows->header.data, "---", 3) == 0 && strstr(rows->header.data, "- -"))
			return sfit_fail(rows->why, "its columns are of fixed width, which cuts "
						    "values short; run sacct with -P");
	}
	if (rows->why->length)
		return false;
	if (!rows->lines.number)
		return sfit_fail(rows->why, "it is empty");
	return sfit_fail(rows->why,
			 "it has no header such as JobID|User|...; run sacct with -P, without -n");
}

static void read_ahead(struct rows *rows)
{
	rows->line_ahead =
		sfit_lines_next(&rows->lines, &rows->ahead, rows->why) ? rows->lines.number : 0;
}

static bool suits(const struct rows *rows, size_t place, struct sfit_span field)
{
	field = bare(rows, field);
	if (type_at(rows, place) >= SFIT_VALUE_WORD)
		return rows->column[place] == SFIT_SACCT_OTHER ||
		       !memchr(field.start, ' ', field.length);
	return sfit_span_parse(type_at(rows, place), field, &(double){0});
}

// This tells neighbouring texts apart, such as a command with a pipe from the record after it.
static bool is_likely(enum sfit_sacct_column column, struct sfit_span text, size_t fields)
{
	const struct sfit_span program = sfit_span_cut(&text, ' ');

	if (column == SFIT_SACCT_AdminComment || column == SFIT_SACCT_SystemComment)
		return fields == 1;
	return column != SFIT_SACCT_SubmitLine || fields == 1 ||
	       (program.length && !memchr(program.start, '|', program.length));
}

// Gives the columns from `place` on the fields from `first` on. Each text takes as few as it can.
// NOLINTNEXTLINE(misc-no-recursion): once for each column
static bool divide(struct rows *rows, size_t place, size_t first)
{
	const struct sfit_span *field = rows->fields.field;

	if (place == rows->count)
		return first == rows->fields.count;
	if (type_at(rows, place) < SFIT_VALUE_TEXT) {
		rows->cell[place] = field[first];
		return rows->tries-- > 0 && suits(rows, place, field[first]) &&
		       divide(rows, place + 1, first + 1);
	}
	for (size_t last = first;
	     rows->tries-- > 0 && last + rows->count - place <= rows->fields.count; last++) {
		rows->cell[place] = (struct sfit_span){
			field[first].start,
			(size_t)(field[last].start - field[first].start) + field[last].length};
		if ((rows->takes_any_text ||
		     is_likely(rows->column[place], rows->cell[place], last - first + 1)) &&
		    divide(rows, place + 1, last + 1))
			return true;
	}
	return false;
}

static bool divide_row(struct rows *rows)
{
	for (int pass = 0; pass < 2; pass++) {
		rows->tries = MOST_TRIES;
		rows->takes_any_text = pass;
		if (divide(rows, 0, 0))
			return true;
	}
	return false;
}

static bool find_cells(struct rows *rows)
{
	split(rows, &rows->text, &rows->fields);
	if (rows->fields.count != rows->count)
		return rows->fields.count > rows->count && !rows->splits_lists && divide_row(rows);
	memcpy(rows->cell, rows->fields.field, rows->count * sizeof(*rows->cell));
	return true;
}

// Whether the next line has a field for each column, or starts with fields that suit their columns.
static bool begins_a_row(struct rows *rows)
{
	struct fields *fields = &rows->fields_ahead;
	bool has_value = false;

	split(rows, &rows->ahead, fields);
	if (fields->count == rows->count)
		return true;
	for (size_t i = 0; i + 1 < fields->count && i < rows->count; i++) {
		if (type_at(rows, i) >= SFIT_VALUE_TEXT &&
		    (has_value || fields->count > rows->count))
			return true;
		if (type_at(rows, i) >= SFIT_VALUE_WORD || !fields->field[i].length)
			continue;
		if (!suits(rows, i, fields->field[i]))
			return false;
		has_value = true;
	}
	return has_value || fields->count > rows->count;
}

// Whether a complete row may continue on the next line. A record is the last line of its comment.
static bool may_go_on(const struct rows *rows)
{
	const struct sfit_span last = rows->cell[rows->count - 1];

	return type_at(rows, rows->count - 1) == SFIT_VALUE_LINES &&
	       (last.length || strstr(rows->ahead.data, "sfit1 ")) &&
	       !memmem(last.start, last.length, "sfit1 ", strlen("sfit1 "));
}

// Returns whether the row has its cells.
static bool gather(struct rows *rows)
{
	struct sfit_text spare = rows->text;

	rows->text = rows->ahead;
	rows->ahead = spare;
	rows->row.line = rows->line_ahead;
	read_ahead(rows);

	bool is_whole = find_cells(rows);

	if (!rows->has_lines || !rows->line_ahead || begins_a_row(rows))
		return is_whole;
	// The first line of several may have the right number of fields by chance.
	if (is_whole && divide_row(rows) && !may_go_on(rows))
		return true;
	for (int i = 1; i < MOST_LINES_OF_A_ROW && rows->line_ahead &&
			rows->text.length < SFIT_LONGEST_LINE && !begins_a_row(rows);
	     i++) {
		sfit_text_add(&rows->text, "\n");
		sfit_text_add_bytes(&rows->text, rows->ahead.data, rows->ahead.length);
		read_ahead(rows);
	}
	return find_cells(rows);
}

static void read_cells(struct rows *rows)
{
	struct sfit_sacct_row *row = &rows->row;

	for (size_t i = 0; i < rows->count && !row->flaw; i++) {
		const enum sfit_sacct_column column = rows->column[i];
		struct sfit_span cell = bare(rows, rows->cell[i]);

		if (column == SFIT_SACCT_OTHER)
			continue;
		row->text[column] = rows->text.data + (cell.start - rows->text.data);
		row->text[column][cell.length] = '\0';
		if (!sfit_value_parse(columns[column].type, row->text[column],
				      &row->number[column]))
			row->flaw = columns[column].flaw;
	}
}

// Dumps that were joined have a header each.
static bool says_nothing(const struct rows *rows)
{
	const char *text = sfit_text_str(&rows->text);

	return strcmp(text, rows->header.data) == 0 || !text[strspn(text, " \t\",;|\x1a")];
}

static const char *why_not_whole(const struct rows *rows)
{
	if (rows->fields.count < rows->count)
		return "too few fields";
	if (strcmp(rows->delimiter, ",") == 0)
		return "commas are both the delimiter and part of a value (run sacct without "
		       "--delimiter)";
	return "too many fields";
}

static void take_rows(struct rows *rows, void (*take)(const struct sfit_sacct_row *, void *),
		      void *context)
{
	static char nothing[1];

	for (size_t i = 0; i < SFIT_SACCT_OTHER; i++) {
		rows->row.text[i] = nothing;
		rows->row.number[i] = NAN;
	}
	take(&rows->row, context);
	for (read_ahead(rows); rows->line_ahead;) {
		const bool is_whole = gather(rows);

		if (rows->text.failed)
			sfit_fail(rows->why, "out of memory");
		if (rows->why->length)
			return;
		if (says_nothing(rows))
			continue;
		rows->row.flaw = is_whole ? NULL : why_not_whole(rows);
		read_cells(rows);
		take(&rows->row, context);
	}
}

void sfit_rows_read(int fd, void (*take)(const struct sfit_sacct_row *, void *), void *context,
		    struct sfit_text *why)
{
	struct rows rows = {.lines.file = gzdopen(fd, "r"), .why = why};

	if (!rows.lines.file) {
		close(fd);
		sfit_fail(why, "out of memory");
	} else if (find_header(&rows)) {
		take_rows(&rows, take, context);
	}
	gzclose(rows.lines.file);
	sfit_text_free(&rows.header);
	sfit_text_free(&rows.text);
	sfit_text_free(&rows.ahead);
}
