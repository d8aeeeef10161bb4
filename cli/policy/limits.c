// SPDX-License-Identifier: GPL-2.0-or-later
// sfit limits: the policy for the people who submit under it.
#include "cli/commands.h"
#include "cli/files/policy_file.h"
#include "common/policy/survey.h"

#include <getopt.h>
#include <libsmartcols.h>
#include <stdio.h>
#include <string.h>

#define WIDTH 80

enum column { PARTITION, LIMIT, DEFAULT, MIN, MAX, COLUMNS };

static const char *const headings[COLUMNS] = {"Partition", "Limit", "Default", "Min", "Max"};

static const char usage[] = "Usage: sfit limits [--config FILE] [--markdown] [PARTITION...]\n\n"
			    "Shows the site's defaults, limits, routes and rules.\n\n"
			    "  --config FILE  instead of the sfit.yaml beside slurm.conf\n"
			    "  --markdown     for a site's own documentation\n";

struct page {
	const struct sfit_policy *policy;
	bool is_markdown;
	struct libscols_table *table;
	size_t rows;
	struct sfit_text notes; // the list under the table
};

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

// Prints the notes gathered so far under a heading, and starts afresh.
static void print_notes(struct page *page, const char *heading)
{
	char *notes = page->notes.data, *end;

	if (!page->notes.length)
		return;
	printf(page->is_markdown ? "%s**%s**\n\n" : "%s%s:\n", page->rows++ ? "\n" : "", heading);
	for (; (end = strchr(notes, '\n')); notes = end + 1) {
		*end = '\0';
		if (page->is_markdown) {
			fputs("- ", stdout);
			print_markdown(notes);
			putchar('\n');
		} else {
			print_wrapped(notes, end - notes);
		}
	}
	sfit_text_truncate(&page->notes, 0);
}

static const char *cell(struct sfit_survey *survey, const struct sfit_setting *setting)
{
	struct sfit_text text = {0};

	if (!setting)
		return "";
	sfit_text_add(&text, setting->kind == SFIT_SET	   ? "always "
			     : setting->kind == SFIT_CLAMP ? "cut to "
							   : "");
	sfit_describe_value(&text, setting);
	return sfit_pool_take(&survey->verdict.pool, &text);
}

// The default as a job gets it, which is no more than the maximum.
static const char *default_cell(struct sfit_survey *survey, enum sfit_field field)
{
	const struct sfit_pass *pass = &survey->pass;
	const struct sfit_setting *ceiling =
		field < SFIT_AMOUNT_COUNT ? sfit_ceiling(pass, field) : NULL;
	const struct sfit_setting *given =
		sfit_job_has(&pass->defaults.job, field) ? pass->defaults.by[field] : NULL;

	if (sfit_job_has(&pass->sets.job, field))
		return cell(survey, pass->sets.by[field]);
	if (field == SFIT_TIME && sfit_survey_find(survey, SFIT_REQUIRE, field))
		return "";
	if (!ceiling || (given ? given->amount <= ceiling->amount : field != SFIT_TIME))
		return cell(survey, given);
	struct sfit_setting lowered = *ceiling;

	lowered.kind = SFIT_DEFAULT;
	return cell(survey, &lowered);
}

static void add_partition_notes(struct page *page, const struct sfit_pass *pass)
{
	size_t start = page->notes.length;

	if (pass->hardware_block) {
		sfit_text_printf(&page->notes, "%s: nodes ", pass->partition);
		sfit_describe_hardware(&page->notes, &pass->hardware_block->hardware);
	}
	for (size_t i = 0; i < pass->listed_count; i++) {
		if (page->notes.length == start)
			sfit_text_printf(&page->notes, "%s: ", pass->partition);
		else
			sfit_text_add(&page->notes, "; ");
		sfit_describe_settings(&page->notes, pass->listed[i], 1);
	}
	if (page->notes.length > start)
		sfit_text_add(&page->notes, "\n");
}

static void add_partition(struct page *page, const char *name)
{
	const char *cells[COLUMNS] = {name};
	struct sfit_survey survey;

	sfit_survey_start(&survey, page->policy, name, page->policy->block_count);
	for (enum sfit_field field = 0; field < SFIT_FIELD_COUNT; field++) {
		bool is_amount = field < SFIT_AMOUNT_COUNT;

		cells[LIMIT] = sfit_fields[field].name;
		cells[DEFAULT] = default_cell(&survey, field);
		cells[MIN] =
			cell(&survey, is_amount ? sfit_bound(&survey.pass, SFIT_MIN, field) : NULL);
		cells[MAX] = cell(&survey, is_amount ? sfit_ceiling(&survey.pass, field) : NULL);
		if (!*cells[DEFAULT] && !*cells[MIN] && !*cells[MAX])
			continue;
		add_row(page, cells);
		cells[PARTITION] = "";
	}
	add_partition_notes(page, &survey.pass);
	sfit_survey_free(&survey);
}

// Globs come last, and stand for the partitions that are not named.
static void add_all_partitions(struct page *page)
{
	const struct sfit_policy *policy = page->policy;

	for (size_t i = 0; i < policy->partition_count; i++)
		add_partition(page, policy->partitions[i].name);
	for (size_t i = policy->block_count; i--;)
		for (size_t k = 0; k < policy->blocks[i].partitions.count; k++)
			if (policy->blocks[i].partitions.items[k].kind != SFIT_LITERAL)
				add_partition(page, policy->blocks[i].partitions.items[k].text);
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

static void print_routes_and_rules(struct page *page)
{
	const struct sfit_policy *policy = page->policy;
	struct sfit_text *notes = &page->notes;

	for (size_t i = 0; i < policy->route_count; i++) {
		const struct sfit_route *route = &policy->routes[i];

		add_conditions(notes, &route->when, &route->unless);
		if (route->to.count > 1)
			sfit_text_add(notes, route->picks_all ? "all that fit of "
							      : "the first that fits of ");
		for (size_t k = 0; k < route->to.count; k++)
			sfit_text_printf(notes, "%s%s", k ? ", " : "", route->to.items[k].text);
		sfit_text_add(notes, "\n");
	}
	print_notes(page, "Partitions chosen for you (the first line that matches)");
	for (size_t i = 0; i < policy->rule_count; i++) {
		add_conditions(notes, &policy->rules[i].when, &policy->rules[i].unless);
		sfit_describe_section(notes, &policy->rules[i]);
		sfit_text_add(notes, "\n");
	}
	print_notes(page, "Rules");
	sfit_describe_condition(notes, &policy->exempt);
	sfit_text_add(notes, policy->exempt.count ? "\n" : "");
	print_notes(page, "Exempt");
}

static bool print_page(struct page *page, char **partitions)
{
	page->table = scols_new_table();
	for (int i = 0; i < COLUMNS; i++)
		if (!page->table || !scols_table_new_column(page->table, headings[i], 0,
							    i >= DEFAULT ? SCOLS_FL_RIGHT : 0))
			return false;
	scols_table_set_column_separator(page->table, "  ");
	scols_table_set_termforce(page->table, SCOLS_TERMFORCE_NEVER);
	if (!*partitions)
		add_all_partitions(page);
	for (; *partitions; partitions++)
		add_partition(page, *partitions);
	if (!page->is_markdown && page->rows)
		scols_print_table(page->table);
	print_notes(page, "Also");
	print_routes_and_rules(page);
	if (!page->rows)
		puts("There are no limits.");
	else if (page->policy->only_warns)
		puts("\nNone of this is enforced yet: jobs only get a warning.");
	return !page->notes.failed;
}

int sfit_limits_main(int argc, char **argv)
{
	static const struct option options[] = {{"config", required_argument, NULL, 'c'},
						{"markdown", no_argument, NULL, 'm'},
						{"help", no_argument, NULL, 'h'},
						{0}};
	struct sfit_loaded_policy loaded;
	struct page page = {0};
	const char *path = NULL;
	int option, status = SFIT_EXIT_OK;

	while ((option = getopt_long(argc, argv, "h", options, NULL)) != -1) {
		if (option != 'c' && option != 'm') {
			fputs(usage, option == 'h' ? stdout : stderr);
			return option == 'h' ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE;
		}
		page.is_markdown |= option == 'm';
		path = option == 'c' ? optarg : path;
	}
	enum sfit_load_status loading = sfit_load_policy(path, &loaded);

	page.policy = loaded.policy;
	if (loading == SFIT_LOAD_MISSING && !path) {
		printf("There is no %s, so sfit sets no limits that this machine knows of.\n",
		       sfit_text_str(&loaded.path));
	} else if (loading != SFIT_LOAD_OK) {
		fputs(sfit_text_str(&loaded.why), stderr);
		status = loading == SFIT_LOAD_MISTAKES ? SFIT_EXIT_NO : SFIT_EXIT_TROUBLE;
	} else if (!print_page(&page, argv + optind)) {
		fputs("sfit: out of memory\n", stderr);
		status = SFIT_EXIT_TROUBLE;
	}
	scols_unref_table(page.table);
	sfit_text_free(&page.notes);
	sfit_unload_policy(&loaded);
	return status;
}
