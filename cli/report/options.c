// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/options.h"

#include "cli/output/html.h"

#include <argz.h>
#include <getopt.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGEST_MARGIN 1000 // percent

enum { NAME = UCHAR_MAX + 1, SORT, JSON, CSV, SUMMARY, BY, KIND, KINDS, AS, MARGIN, ME, NO_HEADER };
enum { CONFIG = 2 * UCHAR_MAX, FROM, SIZING, LIST, FULL_QUEUE, MERGE, SUB_ACCOUNTS, WAIT, HTML };
enum { REPORT = SFIT_COMMAND_REPORT, TOP = SFIT_COMMAND_TOP, BOTH = REPORT | TOP };
enum { REPLAY = SFIT_COMMAND_REPLAY, ALL = BOTH | REPLAY };

static const struct flag {
	int key;
	unsigned commands;
	const char *name;  // NULL for another letter for the option before it
	const char *value; // NULL if it takes none
	const char *help;  // NULL for another of sacct's names for the same
} flags[] = {
	{CONFIG, REPLAY, "config", "FILE", "the policy; by default sfit.yaml beside slurm.conf"},
	{FROM, REPLAY, "from", "DUMP", "output of sacct -P, plain or gzipped; - for stdin"},
	{SIZING, REPLAY, "sizing", "MODE", "auto or off for all jobs, whatever the policy says"},
	{LIST, REPLAY, "list", NULL, "list jobs that would be refused, changed or lowered"},
	{FULL_QUEUE, REPLAY, "full-queue", NULL,
	 "simulate a full queue, for the most gain and risk"},
	{BY, TOP | REPLAY, "by", "LIST",
	 "user (default), account, partition, name, kind, qos, day"},
	{'n', TOP, "limit", "N", "show N rows, or all with 0; a table shows 20"},
	{'j', REPORT, "jobs", "LIST", "these jobs, as if they were arguments"},
	{WAIT, REPORT, "wait", NULL, "wait up to 10 s for the records of jobs that are ending"},
	{'u', ALL, "user", "LIST", "jobs of these users"},
	{'u', ALL, "uid", "LIST", NULL},
	{ME, ALL, "me", NULL, "your own jobs"},
	{'a', ALL, "allusers", NULL, "jobs of all users"},
	{'A', ALL, "accounts", "LIST", "jobs in these accounts"},
	{SUB_ACCOUNTS, BOTH, "with-sub-accounts", NULL, "with -A, also the accounts below those"},
	{'r', ALL, "partition", "LIST", "jobs in these partitions; also -p, as in squeue"},
	{'p', ALL, NULL, "LIST", NULL},
	{'s', ALL, "state", "LIST", "jobs in these states, such as CD,F,TO,OOM"},
	{NAME, ALL, "name", "LIST", "jobs with these names, or globs such as 'align*'"},
	{KIND, ALL, "kind", "LIST", "jobs of these kinds or globs, for 30 days"},
	{'S', BOTH, "starttime", "TIME", "from 2025-01-31, now-3days...; default a week back"},
	{'S', REPLAY, "starttime", "TIME", "from 2025-01-31, now-3days..."},
	{'E', ALL, "endtime", "TIME", "end of the period; default now"},
	{'M', ALL, "clusters", "LIST", "jobs of these clusters, or \"all\""},
	{'o', BOTH, "format", "LIST", "these columns; +LIST adds to the usual ones"},
	{SORT, BOTH, "sort", "LIST", "by these columns; -COLUMN puts the largest first"},
	{SUMMARY, REPORT, "summary", NULL, "histograms and one request for all, not the table"},
	{KINDS, REPORT, "kinds", NULL, "what to ask for each kind of job, from 30 days"},
	{AS, REPORT, "as", "TOOL", "print the advice for snakemake or nextflow"},
	{MERGE, REPORT, "merge", "FILE", "print this Snakemake profile with the advice added"},
	{MARGIN, REPORT, "margin", "PERCENT", "advise this much above the most that was used"},
	{'n', REPORT, "noheader", NULL, "only the rows of the table or the CSV"},
	{NO_HEADER, TOP, "noheader", NULL, "only the rows of the table or the CSV"},
	{JSON, ALL, "json", NULL, "print JSON"},
	{CSV, ALL, "csv", NULL, "print CSV"},
	{HTML, REPORT | REPLAY, "html", NULL, "print a web page with charts"},
	{HTML, TOP, "html", NULL, "print a web page with charts; by default of 30 days"},
	{'h', ALL, "help", NULL, "print this text"},
};

void sfit_report_options_print_help(enum sfit_report_command command)
{
	puts("Options:");
	for (const struct flag *flag = flags; flag < flags + SFIT_COUNT(flags); flag++) {
		if (!(flag->commands & command) || !flag->help)
			continue;

		int width = flag->key > UCHAR_MAX ? printf("      ") : printf("  -%c, ", flag->key);
		width += printf("--%s %s", flag->name, flag->value ? flag->value : "");
		printf("%*s%s\n", 25 - width, "", flag->help);
	}
}

// Adds the words of a list, in which a comma between brackets does not separate them.
static bool add_job_words(struct sfit_strings *words, const char *list, struct sfit_text *why)
{
	size_t start = words->length;
	bool in_brackets = false;

	if (!sfit_strings_add(words, list, why))
		return false;
	for (char *at = words->argz + start; at + 1 < words->argz + words->length; at++) {
		in_brackets = *at == '[' || (in_brackets && *at != ']');
		if (!*at && in_brackets)
			*at = ',';
	}
	return true;
}

static bool set_output(struct sfit_report_options *options, enum sfit_output output,
		       struct sfit_text *why)
{
	if (options->output != SFIT_OUTPUT_TEXT && options->output != output)
		return sfit_fail(why, "give only one of --json, --csv and --html");
	options->output = output;
	return true;
}

static bool take_workflow(struct sfit_report_options *options, const char *value,
			  struct sfit_text *why)
{
	options->kinds = true;
	options->as = strcasecmp(value, "snakemake") == 0  ? SFIT_SNAKEMAKE
		      : strcasecmp(value, "nextflow") == 0 ? SFIT_NEXTFLOW
							   : SFIT_NO_WORKFLOW;
	return options->as || sfit_fail(why, "give snakemake or nextflow");
}

static bool take_margin(double *margin, const char *value, struct sfit_text *why)
{
	char *unit;
	double percent = strtod(value, &unit);

	if (unit == value || (*unit && strcmp(unit, "%") != 0) ||
	    !(percent >= 0 && percent <= LARGEST_MARGIN))
		return sfit_fail(why, "give a percentage from 0 to %d, such as 25", LARGEST_MARGIN);
	// 0.25 is more likely to mean 25% than a quarter of a percent.
	if (!*unit && percent > 0 && percent < 1)
		return sfit_fail(why, "give a percentage, such as %g or %g%%", percent * 100,
				 percent);
	*margin = percent / 100;
	return true;
}

static bool take_sizing(enum sfit_sizing *sizing, const char *value, struct sfit_text *why)
{
	for (*sizing = 0; *sizing < SFIT_SIZING_COUNT; ++*sizing)
		if (strcasecmp(value, sfit_sizing_names[*sizing]) == 0)
			return true;
	return sfit_fail(why, "give " SFIT_SIZING_CHOICES);
}

static bool look_up_users(struct sfit_report_options *options, struct sfit_text *why)
{
	const struct sfit_strings *users = &options->users;

	for (char *user = NULL; (user = argz_next(users->argz, users->length, user));)
		if (*user && !sfit_filter_add_users(&options->filter, user, why))
			return false;
	return true;
}

// A dump's users need not be known on this host, so replay keeps their names.
static bool take_user(struct sfit_report_options *options, bool is_replay, const char *list,
		      struct sfit_text *why)
{
	if (!is_replay)
		return list ? sfit_filter_add_users(&options->filter, list, why)
			    : sfit_filter_add_uid(&options->filter, getuid(), why);

	const struct passwd *me = list ? NULL : getpwuid(getuid());

	return list || me ? sfit_strings_add(&options->users, me ? me->pw_name : list, why)
			  : sfit_fail(why, "you have no name here");
}

static bool take(struct sfit_report_options *options, enum sfit_report_command command, int key,
		 const char *value, struct sfit_text *why)
{
	struct sfit_filter *filter = &options->filter;

	switch (key) {
	case 'u':
	case ME:
		return take_user(options, command == SFIT_COMMAND_REPLAY, key == ME ? NULL : value,
				 why);
	case 'A':
		return sfit_strings_add(&filter->accounts, value, why);
	case 'p':
	case 'r':
		return sfit_strings_add(&filter->partitions, value, why);
	case 's':
		return sfit_filter_add_states(filter, value, why);
	case NAME:
		return sfit_strings_add(&filter->names, value, why);
	case KIND:
		// A kind may itself have a comma.
		return sfit_strings_add(&filter->kinds, value, why) &&
		       (argz_add(&filter->kinds.argz, &filter->kinds.length, value) == 0 ||
			sfit_fail(why, "out of memory"));
	case 'S':
	case 'E':
		return sfit_filter_parse_time(value, key == 'S' ? &filter->start : &filter->end,
					      why);
	case 'M':
		filter->all_clusters = strcasecmp(value, "all") == 0;
		return filter->all_clusters || sfit_strings_add(&filter->clusters, value, why);
	case 'j':
		return add_job_words(&options->jobs, value, why);
	case AS:
		return take_workflow(options, value, why);
	case MARGIN:
		return take_margin(&options->margin, value, why);
	case SIZING:
		return take_sizing(&options->sizing, value, why);
	case JSON:
	case CSV:
		return set_output(options, key == JSON ? SFIT_OUTPUT_JSON : SFIT_OUTPUT_CSV, why);
	case HTML:
		return set_output(options, SFIT_OUTPUT_HTML, why);
	case 'o':
		return (options->columns = value);
	case SORT:
		return (options->sort = value);
	case BY:
		return (options->by = value);
	case MERGE:
		return (options->merge = value);
	case CONFIG:
		return (options->config = value);
	case FROM:
		return (options->from = value);
	case 'n':
		return command == SFIT_COMMAND_TOP ? !!(options->limit = value)
						   : (options->no_header = true);
	default:
		options->kinds |= key == KINDS;
		options->no_header |= key == NO_HEADER;
		options->all_users |= key == 'a';
		options->only_summary |= key == SUMMARY;
		options->lists_jobs |= key == LIST;
		options->waits |= key == WAIT;
		options->full_queue |= key == FULL_QUEUE;
		options->sub_accounts |= key == SUB_ACCOUNTS;
		options->help |= key == 'h';
		return true;
	}
}

static bool read_flags(struct sfit_report_options *options, enum sfit_report_command command,
		       int argc, char **argv, struct sfit_text *why)
{
	struct option long_flags[SFIT_COUNT(flags) + 1] = {0};
	char short_flags[SFIT_COUNT(flags) * 2 + 1] = "";
	struct option *next_long = long_flags;
	char *next_short = short_flags;

	for (const struct flag *flag = flags; flag < flags + SFIT_COUNT(flags); flag++) {
		if (!(flag->commands & command))
			continue;
		if (flag->name)
			*next_long++ =
				(struct option){flag->name, flag->value != NULL, NULL, flag->key};
		if (flag->key <= UCHAR_MAX)
			next_short +=
				sprintf(next_short, "%c%s", flag->key, flag->value ? ":" : "");
	}
	for (int key; (key = getopt_long(argc, argv, short_flags, long_flags, NULL)) != -1;) {
		if (key == '?')
			return sfit_fail(why, "\"sfit %s --help\" lists the options",
					 command == SFIT_COMMAND_TOP	  ? "top"
					 : command == SFIT_COMMAND_REPLAY ? "replay"
									  : "report");

		const struct flag *flag = flags;

		while (flag->key != key || !(flag->commands & command))
			flag++;
		sfit_text_printf(why, "--%s: ", flag->name ? flag->name : flag[-1].name);
		if (!take(options, command, key, optarg, why))
			return false;
		sfit_text_truncate(why, 0);
	}
	return true;
}

static const char *say_call(enum sfit_report_command command, int argc, char **argv)
{
	struct sfit_text call = {0};

	sfit_text_add(&call, "sfit");
	for (int i = command == SFIT_COMMAND_REPORT; i < argc; i++)
		sfit_text_printf(&call, " %s", argv[i]);
	return sfit_keep(&call);
}

bool sfit_report_options_parse(struct sfit_report_options *options,
			       enum sfit_report_command command, int argc, char **argv,
			       struct sfit_text *why)
{
	const struct sfit_filter *filter = &options->filter;

	options->call = say_call(command, argc, argv);
	options->margin = SFIT_USUAL_MARGIN;
	options->sizing = SFIT_SIZING_COUNT;
	if (!read_flags(options, command, argc, argv, why) ||
	    (!options->from && !look_up_users(options, why)))
		return false;
	options->filter.is_for_kinds = options->kinds || filter->kinds.length;
	if (command == SFIT_COMMAND_TOP && optind < argc)
		return sfit_fail(why, "top takes only options, such as --by account");
	if (command == SFIT_COMMAND_REPLAY && optind < argc)
		return sfit_fail(why, "replay takes only options; --from names a dump");
	for (int i = optind; i < argc; i++) {
		if (!*argv[i])
			return sfit_fail(why, "a job ID is empty");
		if (!add_job_words(&options->jobs, argv[i], why))
			return false;
	}
	if (options->no_header && options->output == SFIT_OUTPUT_HTML)
		return sfit_fail(why, "--noheader goes without --html");
	if (options->sub_accounts && !filter->accounts.length)
		return sfit_fail(why, "--with-sub-accounts goes with --accounts");
	if (filter->start > time(NULL))
		return sfit_fail(why, "the start time is in the future");
	if (filter->end && filter->start > filter->end)
		return sfit_fail(why, "the start time is after the end time");
	return true;
}

bool sfit_is_for_programs(const struct sfit_report_options *options)
{
	return options->output == SFIT_OUTPUT_JSON || options->output == SFIT_OUTPUT_CSV;
}

void sfit_open_page(const struct sfit_report_options *options, const char *title)
{
	if (options->output == SFIT_OUTPUT_HTML)
		sfit_html_begin(title, options->call);
}

bool sfit_report_options_columns(const struct sfit_report_options *options,
				 const struct sfit_column *known, const char *usual,
				 struct sfit_columns *columns, struct sfit_text *why)
{
	const char *chosen = options->columns;

	*columns = (struct sfit_columns){.no_headings = options->no_header};
	if (chosen && *chosen != '+')
		return sfit_columns_add(columns, known, chosen, false, why);
	if (sfit_is_for_programs(options))
		sfit_columns_add_all(columns, known);
	else if (!sfit_columns_add(columns, known, usual, false, why))
		return false;
	return !chosen || sfit_columns_add(columns, known, chosen + 1, false, why);
}

struct sfit_phrase sfit_say_period(const struct sfit_filter *filter)
{
	return sfit_say("from %s to %s",
			sfit_say_figure(SFIT_COLUMN_DATE, (double)sfit_filter_start(filter)).text,
			sfit_say_figure(SFIT_COLUMN_DATE, (double)sfit_filter_end(filter)).text);
}

bool sfit_export_period(const struct sfit_report_options *options, const char *key,
			const struct sfit_columns *columns, const void *const *rows, size_t count,
			json_t *rest)
{
	const struct sfit_filter *filter = &options->filter;

	sfit_json_set(rest, "start",
		      sfit_json_figure(SFIT_COLUMN_DATE, (double)sfit_filter_start(filter)));
	sfit_json_set(rest, "end",
		      sfit_json_figure(SFIT_COLUMN_DATE, (double)sfit_filter_end(filter)));
	if (options->output == SFIT_OUTPUT_JSON)
		return sfit_print_json(key, columns, rows, count, rest);
	json_decref(rest);
	if (options->output == SFIT_OUTPUT_CSV)
		sfit_print_csv(columns, rows, count);
	return options->output == SFIT_OUTPUT_CSV;
}

bool sfit_wants_footnotes(const struct sfit_report_options *options)
{
	return !options->no_header && (!options->columns || *options->columns == '+');
}

int sfit_report_exit(int status, struct sfit_text *why)
{
	sfit_html_end();
	fflush(stdout);
	for (const char *line = sfit_text_str(why); *line; line += strspn(line, "\n")) {
		int length = (int)strcspn(line, "\n");

		fprintf(stderr, "sfit: %.*s\n", length, line);
		line += length;
	}
	sfit_check_memory(!why->failed);
	sfit_text_free(why);
	return status;
}
