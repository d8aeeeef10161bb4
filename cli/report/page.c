// SPDX-License-Identifier: GPL-2.0-or-later
// The page of one job, and the summary of several, as text or HTML.
#include "cli/output/chart.h"
#include "cli/output/html.h"
#include "cli/report/assessment.h"
#include "cli/report/job_columns.h"

#include <stdio.h>
#include <string.h>
#include <sys/wait.h>

#define MOST_ATTEMPTS_LISTED 10
#define MOST_OUTLIERS_NAMED 8
#define NOTABLE_TRAFFIC_MIB 10

static void add_fact(struct sfit_grid *grid, const char *label, const char *text,
		     enum sfit_tone tone)
{
	sfit_grid_cell(grid, label, SFIT_PLAIN);
	sfit_grid_cell(grid, text, tone);
}

static void print_heading(const struct sfit_attempt *job, size_t attempts)
{
	const unsigned code =
		job->run.outcome == SFIT_CUT_SHORT ? WEXITSTATUS(job->wait_status) : 0;
	const time_t when = job->end ? job->end : job->start ? job->start : job->submit;
	const char *event = job->end ? "ended" : job->start ? "started" : "submitted";
	struct sfit_grid grid = {0};

	sfit_grid_column(&grid, NULL, 0);
	sfit_grid_column(&grid, NULL, SCOLS_FL_WRAP);
	if (!sfit_html_is_open())
		add_fact(&grid, "Job", sfit_string("%s (%s)", job->id, job->name), SFIT_BOLD);
	add_fact(&grid, "Owner",
		 sfit_string("%s%s%s", job->user, *job->account ? ", account " : "", job->account),
		 SFIT_PLAIN);
	add_fact(&grid, "Where",
		 sfit_string("%s%spartition %s, cluster %s", job->nodelist,
			     *job->nodelist ? ", " : "", job->partition, job->cluster),
		 SFIT_PLAIN);
	add_fact(&grid, "State",
		 sfit_string("%s%s%s, %s %s", job->state,
			     code ? sfit_say(", exit code %u", code).text : "",
			     attempts > 1 ? sfit_say(", attempt %zu", attempts).text : "", event,
			     sfit_say_figure(SFIT_COLUMN_DATE, (double)when).text),
		 SFIT_PLAIN);
	sfit_grid_print(&grid);
}

static void print_verdict(const struct sfit_assessment *assessment)
{
	const struct sfit_advice *advice = &assessment->advice;
	const enum sfit_fit others[] = {advice->gpus.fit, advice->mem.fit, advice->time.fit,
					advice->tmp.fit};
	enum sfit_fit worst = advice->cpus.fit;

	for (size_t i = 0; i < SFIT_COUNT(others); i++)
		worst = others[i] > worst ? others[i] : worst;

	enum sfit_tone tone = sfit_tone_of(worst);
	sfit_print_wrapped("", sfit_text_str(&assessment->verdict),
			   tone == SFIT_PLAIN ? SFIT_BOLD : tone);
}

static void add_gauge(struct sfit_grid *grid, const char *label, struct sfit_phrase requested,
		      struct sfit_phrase used, double share, enum sfit_fit fit)
{
	sfit_grid_cell(grid, label, SFIT_BOLD);
	sfit_grid_cell(grid, requested.text, SFIT_PLAIN);
	sfit_grid_cell(grid, used.text, SFIT_PLAIN);
	sfit_grid_gauge(grid, share, "", sfit_tone_of(fit));
}

// Either may be empty.
static struct sfit_phrase joined(struct sfit_phrase a, struct sfit_phrase b)
{
	return *a.text && *b.text ? sfit_say("%s, %s", a.text, b.text)
	       : *a.text	  ? a
	       : *b.text	  ? b
				  : sfit_say("-");
}

#define SAY_IF(condition, ...) ((condition) ? sfit_say(__VA_ARGS__) : (struct sfit_phrase){""})

static struct sfit_phrase cpus_requested(const struct sfit_run *run)
{
	return joined(SAY_IF(run->cpus, "%s", sfit_say_count(run->cpus, "CPU").text),
		      SAY_IF(sfit_run_threads_per_core(run) > 1, "%s",
			     sfit_say_count(run->cores, "core").text));
}

static struct sfit_phrase cpus_used(const struct sfit_run *run)
{
	const char *rough = run->source == SFIT_SOURCE_SLURM ? "~" : "";

	if (sfit_known(run->cpu_share))
		return sfit_say("%s%s busy", rough, sfit_say_number(sfit_run_cpus_busy(run)).text);
	if (sfit_known(run->cputime))
		return sfit_say("%s%s of CPU time", rough, sfit_say_seconds(run->cputime).text);
	return sfit_say("-");
}

static struct sfit_phrase memory_requested(const struct sfit_run *run)
{
	const double per_node =
		sfit_known(run->limit) ? run->limit : run->mem_allocated / fmax(run->nodes, 1);
	const struct sfit_phrase change =
		SAY_IF(sfit_run_was_cut(run) || sfit_run_was_raised(run), "%s, %s to ",
		       sfit_say_mib(per_node * sfit_run_share_asked(run)).text,
		       sfit_run_was_cut(run) ? "cut" : "raised");

	if (!sfit_known(per_node))
		return sfit_say("%s", run->all_memory ? "all" : "-");
	if (run->mem_option == SFIT_OPTION_MEM || per_node == run->mem_asked)
		return sfit_say("%s%s%s", change.text, sfit_say_mib(per_node).text,
				run->nodes > 1 ? " per node" : "");
	return sfit_say("%s%s (%s/%s)", change.text, sfit_say_mib(per_node).text,
			sfit_say_mib(run->mem_asked).text,
			run->mem_option == SFIT_OPTION_MEM_PER_CPU ? "CPU" : "GPU");
}

static struct sfit_phrase memory_used(const struct sfit_run *run)
{
	const bool is_rough = run->source == SFIT_SOURCE_SLURM;

	return joined(SAY_IF(sfit_known(run->need), "%s%s%s", is_rough ? "~" : "need ",
			     sfit_say_mib(run->need).text,
			     !is_rough && sfit_need_is_floor(run) ? "+" : ""),
		      SAY_IF(sfit_known(run->recorded.peak), "peak %s",
			     sfit_say_mib(run->recorded.peak).text));
}

static struct sfit_phrase gpus_used(const struct sfit_attempt *job)
{
	const struct sfit_run *run = &job->run;
	const double busy = run->recorded.gpus_measured * run->recorded.gpu / 100;

	if (sfit_known(run->recorded.gpu) || sfit_known(run->recorded.gpu_held))
		return joined(SAY_IF(sfit_known(run->recorded.gpu), "%s busy",
				     sfit_say_number(busy).text),
			      SAY_IF(sfit_known(run->recorded.gpu_held), "%s of %s",
				     sfit_say_mib(run->recorded.gpu_held).text,
				     sfit_say_mib(run->recorded.gpu_total).text));
	if (sfit_known(job->steps.gpu_share) || sfit_known(job->steps.gpu_mem))
		return sfit_say("peaks %s, %s", sfit_say_share(job->steps.gpu_share).text,
				sfit_say_mib(job->steps.gpu_mem).text);
	return sfit_say("%s", sfit_run_ended(run) ? "not measured" : "-");
}

static void print_gauges(const struct sfit_attempt *job, const struct sfit_advice *advice)
{
	const struct sfit_run *run = &job->run;
	const double tmp = sfit_positive(run->recorded.tmp), scratch = run->recorded.scratch;
	struct sfit_grid grid = {0};

	sfit_grid_column(&grid, "", 0);
	sfit_grid_column(&grid, "Requested", 0);
	sfit_grid_column(&grid, "Used", 0);
	sfit_grid_column(&grid, "", SCOLS_FL_TRUNC);
	sfit_grid_column(&grid, "", SCOLS_FL_RIGHT);
	add_gauge(&grid, "CPU", cpus_requested(run), cpus_used(run), sfit_run_core_share(run),
		  advice->cpus.fit);
	add_gauge(&grid, "Memory", memory_requested(run), memory_used(run), sfit_run_mem_share(run),
		  advice->mem.fit);
	if (run->was_lowered)
		add_gauge(&grid, "",
			  sfit_say("%s reserved", sfit_say_mib(sfit_run_mem_reserved(run)).text),
			  (struct sfit_phrase){""}, NAN, SFIT_FIT_UNKNOWN);
	add_gauge(&grid, "Time", sfit_say_seconds(run->time_limit), sfit_say_seconds(run->elapsed),
		  sfit_run_time_share(run), advice->time.fit);
	// Slurm's own GPU figures are peaks. They get no bar, which would read as an average.
	if (run->gpus || sfit_known(run->recorded.gpu))
		add_gauge(&grid, "GPU",
			  run->gpus ? sfit_say_count(run->gpus, "GPU") : sfit_say("-"),
			  gpus_used(job), run->recorded.gpu / 100, advice->gpus.fit);
	if (sfit_known(scratch))
		add_gauge(&grid, "Scratch",
			  sfit_say("%s%s", sfit_say_mib(tmp).text,
				   sfit_known(tmp) && run->nodes > 1 ? " per node" : ""),
			  sfit_say("%s %s", run->recorded.scratch_floor > 0 ? "at least" : "peak",
				   sfit_say_mib(scratch).text),
			  scratch / tmp, advice->tmp.fit);
	if (fmax(run->recorded.read, run->recorded.written) >= NOTABLE_TRAFFIC_MIB)
		add_gauge(&grid, "Disk", (struct sfit_phrase){""},
			  sfit_say("read %s, wrote %s", sfit_say_mib(run->recorded.read).text,
				   sfit_say_mib(run->recorded.written).text),
			  NAN, SFIT_FIT_UNKNOWN);
	putchar('\n');
	sfit_grid_print(&grid);
}

// The tables of nodes and of GPUs have a node's name, this many figures, and a bar.
#define ROW_FIGURES 5

static struct sfit_grid begin_table(const char *const headings[ROW_FIGURES + 1])
{
	struct sfit_grid grid = {0};

	sfit_grid_column(&grid, "Node", 0);
	for (size_t i = 0; i < ROW_FIGURES; i++)
		sfit_grid_column(&grid, headings[i], SCOLS_FL_RIGHT);
	sfit_grid_column(&grid, "", SCOLS_FL_TRUNC);
	sfit_grid_column(&grid, headings[ROW_FIGURES], SCOLS_FL_RIGHT);
	putchar('\n');
	return grid;
}

static void add_row(struct sfit_grid *grid, const char *node,
		    const struct sfit_phrase figures[ROW_FIGURES], double share,
		    enum sfit_tone tone)
{
	sfit_grid_cell(grid, node, SFIT_PLAIN);
	for (size_t i = 0; i < ROW_FIGURES; i++)
		sfit_grid_cell(grid, figures[i].text, SFIT_PLAIN);
	sfit_grid_gauge(grid, share, "-", tone);
}

static void print_nodes(const struct sfit_job_nodes *nodes)
{
	const struct sfit_record *record = &nodes->record;
	struct sfit_grid grid =
		begin_table((const char *[]){"CPUs", "Busy", "Limit", "Peak", "Need", ""});

	for (size_t i = 0; i < record->node_count; i++) {
		const struct sfit_record_node *node = &record->nodes[i];
		const struct sfit_phrase figures[] = {
			sfit_say_figure(SFIT_COLUMN_COUNT, node->cpus),
			sfit_say_number(sfit_node_cpu_share(record, node) * node->cpus),
			sfit_say_mib(node->limit), sfit_say_mib(node->peak),
			sfit_say_mib(node->need)};

		add_row(&grid, sfit_node_name(nodes, node->index), figures,
			sfit_node_mem_share(node), SFIT_PLAIN);
	}
	sfit_grid_print(&grid);
	if (record->nodes_reported > (double)record->node_count)
		sfit_print_line(
			"These are the %zu most notable of %.0f nodes, whose median need was %s.",
			record->node_count, record->nodes_reported,
			sfit_say_mib(record->need_spread.median).text);
}

static void print_gpus(const struct sfit_job_nodes *nodes)
{
	const struct sfit_record *record = &nodes->record;
	struct sfit_grid grid =
		begin_table((const char *[]){"GPU", "Memory", "Peak", "Wh", "Idle", "Use"});

	for (size_t i = 0; i < record->gpu_count; i++) {
		const struct sfit_gpu *gpu = &record->gpu_list[i];
		const struct sfit_phrase figures[] = {
			sfit_say("%s", sfit_gpu_name(gpu->id).text), sfit_say_mib(gpu->total),
			sfit_say_mib(gpu->held), sfit_say_figure(SFIT_COLUMN_COUNT, gpu->energy),
			sfit_say_share(gpu->idle / 100)};

		add_row(&grid, sfit_node_name(nodes, gpu->node), figures, gpu->use / 100,
			gpu->use == 0 ? SFIT_WASTEFUL : SFIT_PLAIN);
	}
	sfit_grid_print(&grid);
	if (record->gpus_measured > (double)record->gpu_count)
		sfit_print_line("These are %zu of %.0f GPUs; the record keeps the least used.",
				record->gpu_count, record->gpus_measured);
}

static void print_attempts(const struct sfit_jobs *attempts)
{
	const size_t count = attempts->count;
	const size_t listed = count < MOST_ATTEMPTS_LISTED ? count : MOST_ATTEMPTS_LISTED;
	struct sfit_columns columns = {0};

	putchar('\n');
	if (listed < count)
		sfit_print_line("The last %zu of %zu attempts (--csv lists all):", listed, count);
	else
		sfit_print_line("Each attempt:");
	sfit_columns_add(&columns, sfit_job_columns(),
			 "start,state,elapsed,cpu,need,limit,mem,nodelist", false, NULL);
	sfit_print_table(&columns, (const void *const *)attempts->job + count - listed, listed);
}

void sfit_print_notes(const struct sfit_notes *notes)
{
	if (notes->count)
		putchar('\n');
	for (size_t i = 0; i < notes->count; i++)
		sfit_print_wrapped("* ", notes->note[i].text, SFIT_PLAIN);
}

static void print_advice(const struct sfit_assessment *assessment, const char *lead_in)
{
	const char *options = sfit_say_options(&assessment->advice);

	if (!*options)
		return;
	putchar('\n');
	sfit_print_wrapped("", lead_in, SFIT_BOLD);

	const struct sfit_attempt *job = assessment->evidence.job[assessment->evidence.count - 1];
	if (job->run.is_interactive) {
		sfit_print_code("%s %s", job->submitted_by, options);
		return;
	}
	// sbatch ignores such a line if it is indented.
	for (char *rest = strdupa(options); rest;)
		sfit_print_code("#SBATCH %s", strsep(&rest, " "));
}

void sfit_print_page(const struct sfit_jobs *attempts, const struct sfit_assessment *assessment)
{
	const struct sfit_attempt *job = attempts->job[attempts->count - 1];
	const struct sfit_job_nodes *nodes = &assessment->nodes;

	print_heading(job, attempts->count);
	if (assessment->steps.were_named) {
		sfit_print_steps(&assessment->steps, job->run.limit);
		putchar('\n');
		sfit_print_line("For the whole job, and for advice: sfit %s", job->id);
		return;
	}
	putchar('\n');
	print_verdict(assessment);
	print_gauges(job, &assessment->advice);
	sfit_print_curves(&job->run, &nodes->record.curves, &assessment->steps);
	sfit_print_steps(&assessment->steps, job->run.limit);
	if (job->run.nodes > 1 && nodes->record.node_count)
		print_nodes(nodes);
	if (nodes->record.gpu_count)
		print_gpus(nodes);
	if (attempts->count > 1)
		print_attempts(attempts);
	sfit_print_notes(&assessment->notes);
	print_advice(assessment, "Next time, ask for:");
}

static void print_histogram(const struct sfit_distribution *of)
{
	double fullest = 1;

	for (size_t i = 0; i < of->bin_count; i++)
		fullest = fmax(fullest, (double)of->bins[i]);
	for (size_t i = 0; i < of->bin_count; i++)
		printf("  %6s - %-6s %6zu%s%s\n", sfit_say_figure(of->kind, of->edge[i]).text,
		       sfit_say_figure(of->kind, of->edge[i + 1]).text, of->bins[i],
		       of->bins[i] ? "  " : "", sfit_bar((double)of->bins[i] / fullest, false));
}

static void draw_histogram(const struct sfit_distribution *of, const char *noun)
{
	struct sfit_chart chart = {.title = of->title,
				   .kind = SFIT_COLUMN_COUNT,
				   .part_name = sfit_string("%ss", noun),
				   .count = of->bin_count};

	for (size_t i = 0; i <= chart.count; i++)
		chart.bar[i] =
			(struct sfit_chart_bar){of->edge[i], sfit_say_figure(of->kind, of->edge[i]),
						i < chart.count ? (double)of->bins[i] : 0, 0};
	sfit_draw_chart(&chart);
}

static void print_outliers(const struct sfit_jobs *ended, const struct sfit_distribution *of)
{
	struct sfit_text line = {0};
	size_t count = 0;

	for (size_t i = 0; i < ended->count; i++) {
		if (sfit_is_outlier(of, of->value[i]) && ++count <= MOST_OUTLIERS_NAMED)
			sfit_text_printf(&line, "%s%s (%s)", count > 1 ? ", " : "",
					 ended->job[i]->id,
					 sfit_say_figure(of->kind, of->value[i]).text);
	}
	if (count > MOST_OUTLIERS_NAMED)
		sfit_text_printf(&line, " and %zu more", count - MOST_OUTLIERS_NAMED);
	sfit_print_wrapped("  Outliers: ", sfit_keep(&line), SFIT_PLAIN);
}

static void print_figure(const struct sfit_summary *summary, const struct sfit_distribution *of)
{
	putchar('\n');
	if (!of->known) {
		sfit_print_heading("%s: not known", of->title);
		return;
	}
	sfit_print_heading("%s: %s to %s, median %s%s", of->title,
			   sfit_say_figure(of->kind, of->least).text,
			   sfit_say_figure(of->kind, of->most).text,
			   sfit_say_figure(of->kind, of->median).text,
			   SAY_IF(of->unknown, "; %s left out",
				  sfit_say_count(of->unknown, summary->noun).text)
				   .text);
	if (sfit_html_is_open())
		draw_histogram(of, summary->noun);
	else
		print_histogram(of);
	print_outliers(&summary->ended, of);
}

static void print_rerun(const struct sfit_rerun *rerun, const char *before, const char *after)
{
	if (!rerun->count)
		return;
	putchar('\n');
	sfit_print_wrapped("",
			   sfit_string("%s the %s %s:", before,
				       sfit_say_count(rerun->count, "task").text, after),
			   SFIT_BOLD);
	sfit_print_code("sbatch --array=%s %s", rerun->tasks, sfit_say_options(&rerun->advice));
}

void sfit_print_summary(const struct sfit_assessment *assessment)
{
	const struct sfit_summary *summary = &assessment->summary;
	const struct sfit_phrase count = sfit_say_count(summary->ended.count, summary->noun);

	print_verdict(assessment);
	for (size_t i = 0; i < SFIT_SUMMARY_FIGURES; i++)
		print_figure(summary, &summary->of[i]);
	sfit_print_notes(&assessment->notes);
	print_advice(assessment, sfit_string("One request for the %s that ended:", count.text));
	print_rerun(&summary->most, "Or two, if the same tasks will stand out again. For",
		    "with the usual needs");
	print_rerun(&summary->outliers, "For", "that stood out");
	for (size_t i = 0; i < summary->rerun_count; i++)
		print_rerun(&summary->rerun[i], "To rerun only",
			    sfit_string("that ran out of %s", summary->rerun[i].cause));
}
