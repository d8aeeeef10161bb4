// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the files that a policy names: its parts, and its lists of names.
#include "common/policy/config/reader.h"
#include "common/util/span.h"

#include <stdlib.h>

#define BOM "\xef\xbb\xbf"
#define NAME_BYTES_MAX 256

// A file that has been read as a part, or as a list for a field.
struct sfit_used_file {
	const char *name;
	enum sfit_field field; // SFIT_NO_FIELD for a part
	struct sfit_pattern list;
};

static const struct sfit_used_file *find_used(const struct sfit_reader *reader, const char *name,
					      enum sfit_field field)
{
	for (size_t i = 0; i < reader->used_count; i++)
		if (reader->used[i].field == field && strcmp(reader->used[i].name, name) == 0)
			return &reader->used[i];
	return NULL;
}

const struct sfit_lookup *sfit_find_files(struct sfit_reader *reader, const char *pattern, int line)
{
	const char *beside = sfit_findings_place(reader->findings, line).name;
	sfit_auto_text whole = {0};

	if (sfit_has_found_enough(reader->findings))
		return NULL;
	while (strncmp(pattern, "./", 2) == 0 && pattern[2] && pattern[2] != '/')
		pattern += 2;
	sfit_add_path_beside(&whole, beside, pattern);

	const struct sfit_lookup *lookup =
		whole.failed ? NULL : sfit_files_find(reader->files, sfit_text_str(&whole));

	if (!lookup)
		reader->scratch.failed = true;
	else if (lookup->problem)
		sfit_mistake(reader, line, "cannot use %s: %s",
			     sfit_quoted(reader, lookup->culprit), lookup->problem);
	else if (!lookup->count)
		sfit_caution(reader, line, "no file matches %s", sfit_quoted(reader, pattern));
	return lookup;
}

const struct sfit_node *sfit_parse_part(struct sfit_reader *reader, const struct sfit_file *file,
					int line)
{
	if (reader->values > SFIT_TREE_VALUES_MAX)
		return NULL;
	if (find_used(reader, file->name, SFIT_NO_FIELD)) {
		sfit_mistake(reader, line, "%s is included a second time",
			     sfit_quoted(reader, file->name));
		return NULL;
	}
	SFIT_APPEND(&reader->scratch, reader->used, reader->used_count,
		    (struct sfit_used_file){.name = file->name, .field = SFIT_NO_FIELD});

	const struct sfit_yaml yaml = {
		.bytes = file->bytes,
		.length = file->length,
		.base = sfit_findings_add_file(reader->findings, file->name, file->length),
		.may_be_empty = *file->name,
		.ignores_tags = reader->was_in_force};

	return sfit_tree_parse(&yaml, &reader->values, &reader->scratch, reader->findings);
}

static const char *why_no_name(struct sfit_span name, enum sfit_field field)
{
	if (name.length > NAME_BYTES_MAX)
		return "is too long for a name";
	for (size_t i = 0; i < name.length; i++) {
		const unsigned char c = name.start[i];

		// A group of Active Directory can have blanks, as in "domain users".
		if (c < ' ' || strchr(",;:\"", c) || (c == ' ' && field != SFIT_GROUP) ||
		    (!i && strchr("-'", c)))
			return "is not one name; write one on each line, with nothing around it";
		if (strchr("*?[", c))
			return "is a glob, but a list holds only names";
	}
	return NULL;
}

// Cuts off a line that ends in LF, CRLF or CR, and returns it without its comment and blanks.
static struct sfit_span next_line(struct sfit_span *rest)
{
	struct sfit_span line = {rest->start, 0};

	while (line.length < rest->length && !strchr("\r\n", line.start[line.length]))
		line.length++;

	size_t taken = line.length + (line.length < rest->length);

	taken += taken < rest->length && memcmp(line.start + line.length, "\r\n", 2) == 0;
	*rest = (struct sfit_span){rest->start + taken, rest->length - taken};
	// Files that were joined with cat can have a BOM on any line.
	if (line.length >= strlen(BOM) && memcmp(line.start, BOM, strlen(BOM)) == 0)
		line = (struct sfit_span){line.start + strlen(BOM), line.length - strlen(BOM)};
	for (; line.length && strchr(" \t", *line.start); line.length--)
		line.start++;
	return sfit_span_trim(sfit_span_cut(&line, '#'));
}

static void read_names(struct sfit_reader *reader, const struct sfit_file *file,
		       enum sfit_field field, struct sfit_name_list *list)
{
	int line = sfit_findings_add_file(reader->findings, file->name, file->length);
	struct sfit_span rest = {file->bytes, file->length};
	char *copies = sfit_pool_array(&reader->policy->pool, file->length + 1, 1);

	if (memchr(file->bytes, '\0', file->length)) {
		sfit_mistake(reader, line + 1, "this is not text in UTF-8; save it as UTF-8");
		return;
	}
	while (copies && rest.length && !sfit_has_found_enough(reader->findings)) {
		const struct sfit_span name = next_line(&rest);
		const char *why = why_no_name(name, field);

		line++;
		if (!name.length)
			continue;
		memcpy(copies, name.start, name.length);
		if (why)
			sfit_mistake(reader, line, "%s %s", sfit_quoted(reader, copies), why);
		sfit_check_name(reader, line, field, copies);
		SFIT_ADD_TO(reader, list->names, list->count, copies);
		copies += name.length + 1;
	}
}

// A list that many rules name is kept once.
static struct sfit_pattern list_of(struct sfit_reader *reader, const struct sfit_file *file,
				   enum sfit_field field)
{
	const struct sfit_used_file *used = find_used(reader, file->name, field);
	struct sfit_name_list *list;

	if (used)
		return used->list;
	if (!SFIT_KEEP(reader, list, 1))
		return sfit_empty_list;
	read_names(reader, file, field, list);
	sfit_policy_note_list(reader->policy, field, list);

	const struct sfit_pattern pattern =
		sfit_pattern_of_list(sfit_keep_origin(reader, "listed in", file->name), list,
				     sfit_fields[field].traits & SFIT_IGNORES_CASE);

	SFIT_APPEND(&reader->scratch, reader->used, reader->used_count,
		    (struct sfit_used_file){file->name, field, pattern});
	return pattern;
}

bool sfit_read_list(struct sfit_reader *reader, const struct sfit_node *map, enum sfit_field field,
		    struct sfit_patterns *patterns)
{
	static const char *const names[] = {"file"};
	struct sfit_keys keys = SFIT_KEYS(map, names);
	const struct sfit_lookup *lookup = NULL;

	while (sfit_next_key(reader, &keys))
		if (sfit_expect_text(reader, keys.entry))
			lookup = sfit_find_files(reader, keys.entry->value->text, map->line);
	if (!map->count)
		sfit_mistake(reader, map->line, "a list needs its file, as in {file: staff.txt}");
	if (lookup && !lookup->count)
		SFIT_ADD_TO(reader, patterns->items, patterns->count, sfit_empty_list);
	for (size_t i = 0; lookup && i < lookup->count; i++) {
		const struct sfit_pattern list = list_of(reader, &lookup->files[i], field);

		if (++reader->values <= SFIT_TREE_VALUES_MAX)
			SFIT_ADD_TO(reader, patterns->items, patterns->count, list);
		else
			sfit_mistake(reader, map->line, SFIT_TOO_MANY_VALUES);
	}
	return lookup && !lookup->problem && reader->values <= SFIT_TREE_VALUES_MAX;
}
