// SPDX-License-Identifier: GPL-2.0-or-later
// The limits for people: a table, then lists.
#include "cli/output/memory.h"
#include "cli/policy/limits.h"

#include <libsmartcols.h>
#include <stdio.h>
#include <string.h>

#define WIDTH 80

enum column { PARTITION, LIMIT, DEFAULT, MIN, MAX, COLUMNS };

static const char *const headings[COLUMNS] = {"Partition", "Limit", "Default", "Min", "Max"};

struct page {
	const struct sfit_limits *limits;
	bool is_markdown;
	struct libscols_table *table;
	size_t rows;
	struct sfit_text notes; // the list under the table
};

// The text with each ${field} in words.
static const char *in_words(struct page *page, const char *text)
{
	const char *user = page->limits->user ? page->limits->user : "<your user name>";
	struct sfit_text words = {0};
	enum sfit_field field;

	for (const char *start, *rest; (start = sfit_find_message_placeholder(text, &field, &rest));
	     text = rest) {
		if (field == SFIT_USER)
			sfit_text_printf(&words, "%.*s%s", (int)(start - text), text, user);
		else
			sfit_text_printf(&words, "%.*s<the job's %s>", (int)(start - text), text,
					 sfit_fields[field].name);
	}
	sfit_text_add(&words, text);
	return sfit_keep(&words);
}

static void print_markdown(const char *text)
{
	for (; *text; text++) {
		if (strchr("\\`*_[]<>|&$", *text))
			putchar('\\');
		putchar(*text);
	}
}

static void print_markdown_row(const char *const cells[COLUMNS])
{
	for (int i = 0; i < COLUMNS; i++) {
		fputs("| ", stdout);
		print_markdown(cells[i]);
		putchar(' ');
	}
	puts("|");
}

static void add_row(struct page *page, const char *const cells[COLUMNS])
{
	if (page->is_markdown && !page->rows) {
		print_markdown_row(headings);
		puts("|---|---|--:|--:|--:|");
	}
	page->rows++;
	if (page->is_markdown) {
		print_markdown_row(cells);
		return;
	}
	struct libscols_line *line = scols_table_new_line(page->table, NULL);

	for (int i = 0; line && i < COLUMNS; i++)
		scols_line_set_data(line, i, cells[i]);
}

static void print_wrapped(const char *text, size_t length)
{
	for (size_t indent = 2; length; indent = 4) {
		size_t taken = length;

		if (indent + taken > WIDTH) {
			const char *blank = memrchr(text, ' ', WIDTH - indent + 1);

			taken = blank ? (size_t)(blank - text) : strcspn(text, " \n");
		}
		printf("%*s%.*s\n", (int)indent, "", (int)taken, text);
		taken += taken < length;
		text += taken;
		length -= taken;
	}
}

// Prints the notes gathered so far under a heading, and clears them.
static void print_notes(struct page *page, const char *heading)
{
	char *notes = page->notes.data, *end;

	if (!page->notes.length)
		return;
	printf(page->is_markdown ? "%s**%s**\n\n" : "%s%s:\n", page->rows++ ? "\n" : "", heading);
	for (; (end = strchr(notes, '\n')); notes = end + 1) {
		*end = '\0';
		const char *note = in_words(page, notes);

		if (page->is_markdown) {
			fputs("- ", stdout);
			print_markdown(note);
			putchar('\n');
		} else {
			print_wrapped(note, strlen(note));
		}
	}
	sfit_text_truncate(&page->notes, 0);
}

static const char *cell(struct page *page, const struct sfit_setting *setting)
{
	struct sfit_text text = {0};

	if (!setting)
		return "";
	if (sfit_fields[setting->field].type == SFIT_TYPE_FLAG && !setting->has_placeholders)
		return setting->kind == SFIT_SET ? setting->amount ? "always" : "never"
		       : setting->amount	 ? "yes"
						 : "no";
	sfit_text_add(&text, setting->kind == SFIT_SET	   ? "always "
			     : setting->kind == SFIT_CLAMP ? "cut to "
							   : "");
	sfit_describe_value(&text, setting);
	return in_words(page, sfit_keep(&text));
}

static void add_partition_notes(struct page *page, const struct sfit_shown_partition *shown)
{
	const struct sfit_overview *overview = shown->overview;
	sfit_auto_text line = {0}, slurms = {0}; // in `line`, each note starts with "; "

	if (shown->obstacle)
		sfit_text_printf(&line, "; it %s", sfit_obstacle_text(shown->obstacle));
	if (sfit_overview_hardware(overview)) {
		sfit_text_add(&line, "; nodes ");
		sfit_describe_hardware(&line, sfit_overview_hardware(overview));
	}
	if (overview->live)
		sfit_describe_slurm_settings(&slurms, overview->live);
	if (slurms.length)
		sfit_text_printf(&line, "; Slurm's own %s", sfit_text_str(&slurms));
	for (size_t i = 0; i < overview->terms->listed_count; i++) {
		const struct sfit_setting *setting = overview->terms->listed[i];

		if (setting->kind == SFIT_SIZING || setting->kind == SFIT_RETRY)
			continue;
		sfit_text_add(&line, "; ");
		sfit_describe_settings(&line, setting, 1);
	}
	const char *notes = sfit_keep(&line);

	if (*notes)
		sfit_text_printf(&page->notes, "%s:%s\n", overview->partition, notes + 1);
}

static void add_partition(struct page *page, const struct sfit_shown_partition *shown)
{
	const struct sfit_overview *overview = shown->overview;
	const char *cells[COLUMNS] = {overview->partition};

	for (enum sfit_field field = 0; field < SFIT_FIELD_COUNT; field++) {
		struct sfit_setting given;

		cells[LIMIT] = sfit_fields[field].name;
		cells[DEFAULT] = cell(
			page, sfit_shown_default(shown->overview, field, &given) ? &given : NULL);
		cells[MIN] = cell(page, sfit_bound(overview->terms, SFIT_MIN, field));
		cells[MAX] = cell(page, sfit_ceiling(overview->terms, field));
		if (!*cells[DEFAULT] && !*cells[MIN] && !*cells[MAX])
			continue;
		add_row(page, cells);
		cells[PARTITION] = "";
	}
	add_partition_notes(page, shown);
}

static void add_conditions(struct sfit_text *text, const struct sfit_condition *when,
			   const struct sfit_condition *unless)
{
	sfit_text_add(text, when->count ? "when " : "any job");
	sfit_describe_condition(text, when);
	sfit_text_add(text, unless->count ? ", unless " : "");
	sfit_describe_condition(text, unless);
	sfit_text_add(text, ": ");
}

static void add_rule(struct sfit_text *notes, const struct sfit_section *rule)
{
	if (sfit_is_rule(rule))
		add_conditions(notes, &rule->when, &rule->unless);
	else
		sfit_text_printf(notes, "in %s: ", rule->origin);
	sfit_describe_section(notes, rule);
	sfit_text_add(notes, rule->mode == SFIT_ENFORCE ? "\n" : " (only a warning so far)\n");
}

static void print_routes_and_rules(struct page *page)
{
	const struct sfit_limits *limits = page->limits;
	const struct sfit_policy *policy = limits->policy;
	struct sfit_text *notes = &page->notes;

	for (size_t i = 0; i < limits->route_count; i++) {
		const struct sfit_route *route = &limits->routes[i];

		add_conditions(notes, &route->when, &route->unless);
		sfit_text_printf(notes, "%s%s\n",
				 !route->to.count	? "none that you can use"
				 : route->to.count == 1 ? ""
				 : route->picks_all	? "all that fit of "
							: "the first that fits of ",
				 sfit_join_patterns(&sfit_lasting, &route->to, ", "));
	}
	print_notes(page, "Partitions chosen for you (the first line that matches)");
	for (size_t i = 0; i < limits->rule_count; i++)
		add_rule(notes, limits->rules[i]);
	print_notes(page, "Rules");
	if (limits->user)
		return;
	sfit_describe_condition(notes, &policy->exempt);
	sfit_text_add(notes, policy->exempt.count ? "\n" : "");
	print_notes(page, "Exempt");
}

static bool print_page(struct page *page)
{
	page->table = scols_new_table();
	for (int i = 0; i < COLUMNS; i++)
		if (!page->table || !scols_table_new_column(page->table, headings[i], 0,
							    i >= DEFAULT ? SCOLS_FL_RIGHT : 0))
			return false;
	scols_table_set_column_separator(page->table, "  ");
	scols_table_set_termforce(page->table, SCOLS_TERMFORCE_NEVER);
	for (size_t i = 0; i < page->limits->partition_count; i++)
		add_partition(page, &page->limits->partitions[i]);
	if (!page->is_markdown && page->rows)
		scols_print_table(page->table);
	print_notes(page, page->rows ? "Also" : "Partitions");
	print_routes_and_rules(page);
	if (page->limits->is_exempt)
		puts(page->rows ? "\nThis user is exempt from the site's policy."
				: "This user is exempt from the site's policy.");
	else if (!page->rows)
		puts("There are no limits.");
	else if (page->limits->policy->mode == SFIT_WARN_ONLY)
		puts("\nNone of this is enforced yet: jobs only get a warning.");
	return !page->notes.failed;
}

bool sfit_limits_print_text(const struct sfit_limits *limits, bool as_markdown)
{
	struct page page = {.limits = limits, .is_markdown = as_markdown};
	bool is_printed = print_page(&page) && !sfit_lasting.failed;

	scols_unref_table(page.table);
	sfit_text_free(&page.notes);
	return is_printed;
}
