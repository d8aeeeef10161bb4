// SPDX-License-Identifier: GPL-2.0-or-later
// The text that follows the table of an array, or of the runs of one kind.
#include "cli/report/page.h"

#include <stdio.h>

#define MOST_OUTLIERS_NAMED 8

static struct sfit_phrase say_edge(const struct sfit_distribution *distribution,
				   enum sfit_column_kind kind, size_t bin)
{
	return sfit_say_figure(kind,
			       distribution->first_edge + (double)bin * distribution->bin_width);
}

static void print_histogram(const struct sfit_distribution *distribution,
			    enum sfit_column_kind kind)
{
	size_t fullest = 1;

	for (size_t i = 0; i < distribution->bin_count; i++) {
		if (distribution->bins[i] > fullest)
			fullest = distribution->bins[i];
	}
	for (size_t i = 0; i < distribution->bin_count; i++) {
		size_t count = distribution->bins[i];

		printf("  %6s - %-6s %6zu%s%s\n", say_edge(distribution, kind, i).text,
		       say_edge(distribution, kind, i + 1).text, count, count ? "  " : "",
		       sfit_bar((double)count / (double)fullest, false).text);
	}
}

static bool print_outliers(const struct sfit_summary *summary, size_t figure)
{
	struct sfit_text line = {0};
	size_t count = 0;

	for (size_t i = 0; i < summary->count; i++) {
		double value = sfit_summary_value(summary, summary->ended[i], figure);

		if (sfit_is_outlier(&summary->of[figure], value) && ++count <= MOST_OUTLIERS_NAMED)
			sfit_text_printf(
				&line, "%s%s (%s)", count > 1 ? ", " : "", summary->ended[i]->id,
				sfit_say_figure(sfit_summary_figures[figure].kind, value).text);
	}
	if (count > MOST_OUTLIERS_NAMED)
		sfit_text_printf(&line, " and %zu more", count - MOST_OUTLIERS_NAMED);
	sfit_print_wrapped("  Outliers: ", sfit_text_str(&line), SFIT_PLAIN);

	bool ok = !line.failed;
	sfit_text_free(&line);
	return ok;
}

static bool print_figure(const struct sfit_summary *summary, size_t figure)
{
	const struct sfit_distribution *distribution = &summary->of[figure];
	enum sfit_column_kind kind = sfit_summary_figures[figure].kind;

	printf("\n%s: ", sfit_summary_figures[figure].title);
	if (!distribution->known) {
		puts("not known");
		return true;
	}
	printf("%s to %s, median %s", sfit_say_figure(kind, distribution->least).text,
	       sfit_say_figure(kind, distribution->most).text,
	       sfit_say_figure(kind, distribution->median).text);
	if (distribution->unknown)
		printf("; %s left out", sfit_say_count(distribution->unknown, summary->noun).text);
	putchar('\n');
	print_histogram(distribution, kind);
	return print_outliers(summary, figure);
}

static void print_rerun(const struct sfit_rerun *rerun)
{
	char lead_in[96];

	snprintf(lead_in, sizeof(lead_in), "To rerun only the %s that ran out of %s:",
		 sfit_say_count(rerun->count, "task").text, rerun->cause);
	putchar('\n');
	sfit_print_wrapped("", lead_in, SFIT_BOLD);
	printf("sbatch --array=%s %s\n", sfit_text_str(&rerun->tasks),
	       sfit_say_options(&rerun->advice).text);
}

bool sfit_print_summary(const struct sfit_assessment *assessment)
{
	const struct sfit_summary *summary = &assessment->summary;
	char lead_in[96];
	bool ok = true;

	sfit_print_verdict(assessment);
	for (size_t figure = 0; ok && figure < SFIT_SUMMARY_FIGURES; figure++)
		ok = print_figure(summary, figure);
	snprintf(lead_in, sizeof(lead_in), "One request for the %s that ended:",
		 sfit_say_count(summary->count, summary->noun).text);
	sfit_print_notes_and_advice(assessment, lead_in);
	for (size_t i = 0; i < assessment->reruns.count; i++)
		print_rerun(&assessment->reruns.rerun[i]);
	return ok;
}
