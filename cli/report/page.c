// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/page.h"

#include "cli/report/curves.h"
#include "cli/report/gpus.h"
#include "cli/report/job_columns.h"

#include <stdio.h>
#include <sys/wait.h>

#define MOST_ATTEMPTS_LISTED 10
#define NOTABLE_TRAFFIC_MIB 10

// Makes the text a cell, and empties it for the next.
static void flush_cell(struct sfit_grid *grid, struct sfit_text *text, enum sfit_tone tone)
{
	sfit_grid_cell(grid, sfit_text_str(text), tone);
	grid->failed |= text->failed;
	sfit_text_free(text);
}

static void describe_state(struct sfit_text *text, const struct sfit_attempt *job, size_t attempts)
{
	sfit_text_add(text, job->state);
	if (job->run.outcome == SFIT_CUT_SHORT && WEXITSTATUS(job->wait_status))
		sfit_text_printf(text, ", exit code %u", WEXITSTATUS(job->wait_status));
	if (attempts > 1)
		sfit_text_printf(text, ", attempt %zu", attempts);
}

static void describe_when(struct sfit_text *text, const struct sfit_attempt *job)
{
	time_t when = job->end ? job->end : job->start ? job->start : job->submit;

	sfit_text_printf(text, "%s %s",
			 job->end     ? "ended"
			 : job->start ? "started"
				      : "submitted",
			 sfit_say_figure(SFIT_COLUMN_DATE, (double)when).text);
}

static bool print_heading(const struct sfit_attempt *job, size_t attempts)
{
	struct sfit_grid grid = {0};
	struct sfit_text text = {0};

	sfit_grid_column(&grid, NULL, 0);
	sfit_grid_column(&grid, NULL, SCOLS_FL_WRAP);

	sfit_grid_cell(&grid, "Job", SFIT_PLAIN);
	sfit_text_printf(&text, "%s (%s)", job->id, job->name);
	flush_cell(&grid, &text, SFIT_BOLD);

	sfit_grid_cell(&grid, "Owner", SFIT_PLAIN);
	sfit_text_printf(&text, "%s%s%s", job->user, *job->account ? ", account " : "",
			 job->account);
	flush_cell(&grid, &text, SFIT_PLAIN);

	sfit_grid_cell(&grid, "Where", SFIT_PLAIN);
	sfit_text_printf(&text, "%s%spartition %s, cluster %s", job->nodelist,
			 *job->nodelist ? ", " : "", job->partition, job->cluster);
	flush_cell(&grid, &text, SFIT_PLAIN);

	sfit_grid_cell(&grid, "State", SFIT_PLAIN);
	describe_state(&text, job, attempts);
	sfit_text_add(&text, ", ");
	describe_when(&text, job);
	flush_cell(&grid, &text, SFIT_PLAIN);
	return sfit_grid_print(&grid);
}

void sfit_print_verdict(const struct sfit_assessment *assessment)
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

struct gauge {
	const char *label;
	struct sfit_text requested;
	struct sfit_text used;
	double share;
	enum sfit_fit fit;
};

static void add_gauge(struct sfit_grid *grid, struct gauge gauge)
{
	enum sfit_tone tone = sfit_tone_of(gauge.fit);

	sfit_grid_cell(grid, gauge.label, SFIT_BOLD);
	flush_cell(grid, &gauge.requested, SFIT_PLAIN);
	if (!gauge.used.length)
		sfit_text_add(&gauge.used, "-");
	flush_cell(grid, &gauge.used, SFIT_PLAIN);
	sfit_grid_cell(grid, sfit_bar(gauge.share, true).text, tone);
	sfit_grid_cell(grid, isnan(gauge.share) ? "" : sfit_say_share(gauge.share).text, tone);
}

static const char *rough_mark(const struct sfit_run *run)
{
	return run->source == SFIT_SOURCE_SLURM ? "~" : "";
}

static struct gauge cpu_gauge(const struct sfit_run *run, enum sfit_fit fit)
{
	struct gauge gauge = {.label = "CPU", .share = sfit_run_core_share(run), .fit = fit};

	sfit_text_add(&gauge.requested, run->cpus ? sfit_say_count(run->cpus, "CPU").text : "-");
	if (sfit_run_threads_per_core(run) > 1)
		sfit_text_printf(&gauge.requested, ", %s", sfit_say_count(run->cores, "core").text);
	if (sfit_known(run->cpu_share))
		sfit_text_printf(&gauge.used, "%s%s busy", rough_mark(run),
				 sfit_say_number(sfit_run_cpus_busy(run)).text);
	else if (sfit_known(run->cputime))
		sfit_text_printf(&gauge.used, "%s%s of CPU time", rough_mark(run),
				 sfit_say_seconds(run->cputime).text);
	return gauge;
}

static void describe_memory_request(struct sfit_text *text, const struct sfit_run *run)
{
	double per_node =
		sfit_known(run->limit) ? run->limit : run->mem_allocated / fmax(run->nodes, 1);

	if (sfit_known(per_node) && (sfit_run_was_cut(run) || sfit_run_was_raised(run)))
		sfit_text_printf(text, "%s, %s to ",
				 sfit_say_mib(per_node * sfit_run_share_asked(run)).text,
				 sfit_run_was_cut(run) ? "cut" : "raised");
	if (!sfit_known(per_node))
		sfit_text_add(text, run->all_memory ? "all" : "-");
	else if (run->mem_option == SFIT_OPTION_MEM || per_node == run->mem_asked)
		sfit_text_printf(text, "%s%s", sfit_say_mib(per_node).text,
				 run->nodes > 1 ? " per node" : "");
	else
		sfit_text_printf(text, "%s (%s/%s)", sfit_say_mib(per_node).text,
				 sfit_say_mib(run->mem_asked).text,
				 run->mem_option == SFIT_OPTION_MEM_PER_CPU ? "CPU" : "GPU");
}

static struct gauge memory_gauge(const struct sfit_run *run, enum sfit_fit fit)
{
	struct gauge gauge = {.label = "Memory", .share = sfit_run_mem_share(run), .fit = fit};

	describe_memory_request(&gauge.requested, run);
	if (run->source == SFIT_SOURCE_SLURM && sfit_known(run->need))
		sfit_text_printf(&gauge.used, "~%s", sfit_say_mib(run->need).text);
	else if (sfit_known(run->need))
		sfit_text_printf(&gauge.used, "need %s%s", sfit_say_mib(run->need).text,
				 sfit_need_is_floor(run) ? "+" : "");
	if (sfit_known(run->recorded.peak))
		sfit_text_printf(&gauge.used, "%speak %s", gauge.used.length ? ", " : "",
				 sfit_say_mib(run->recorded.peak).text);
	return gauge;
}

static struct gauge time_gauge(const struct sfit_run *run, enum sfit_fit fit)
{
	struct gauge gauge = {.label = "Time", .share = sfit_run_time_share(run), .fit = fit};

	sfit_text_add(&gauge.requested, sfit_say_seconds(run->time_limit).text);
	sfit_text_add(&gauge.used, sfit_say_seconds(run->elapsed).text);
	return gauge;
}

static void describe_gpu_use(struct sfit_text *text, const struct sfit_run *run)
{
	if (sfit_known(run->recorded.gpu))
		sfit_text_printf(
			text, "%s busy",
			sfit_say_number(run->recorded.gpus_measured * run->recorded.gpu / 100)
				.text);
	if (sfit_known(run->recorded.gpu_held))
		sfit_text_printf(text, "%s%s of %s", text->length ? ", " : "",
				 sfit_say_mib(run->recorded.gpu_held).text,
				 sfit_say_mib(run->recorded.gpu_total).text);
}

// Slurm's own figures get no bar, which would read as an average.
static struct gauge gpu_gauge(const struct sfit_attempt *job, enum sfit_fit fit)
{
	struct gauge gauge = {.label = "GPU", .share = job->run.recorded.gpu / 100, .fit = fit};

	sfit_text_add(&gauge.requested,
		      job->run.gpus ? sfit_say_count(job->run.gpus, "GPU").text : "-");
	describe_gpu_use(&gauge.used, &job->run);
	if (gauge.used.length)
		return gauge;
	if (sfit_known(job->steps.gpu_share) || sfit_known(job->steps.gpu_mem))
		sfit_text_printf(&gauge.used, "peaks %s, %s",
				 sfit_say_share(job->steps.gpu_share).text,
				 sfit_say_mib(job->steps.gpu_mem).text);
	else if (sfit_run_ended(&job->run))
		sfit_text_add(&gauge.used, "not measured");
	return gauge;
}

static struct gauge scratch_gauge(const struct sfit_run *run, enum sfit_fit fit)
{
	const double asked = sfit_positive(run->recorded.tmp);
	struct gauge gauge = {
		.label = "Scratch", .share = run->recorded.scratch / asked, .fit = fit};

	sfit_text_printf(&gauge.requested, "%s%s", sfit_say_mib(asked).text,
			 sfit_known(asked) && run->nodes > 1 ? " per node" : "");
	sfit_text_printf(&gauge.used, "%s %s",
			 run->recorded.scratch_floor > 0 ? "at least" : "peak",
			 sfit_say_mib(run->recorded.scratch).text);
	return gauge;
}

static struct gauge disk_gauge(const struct sfit_run *run)
{
	struct gauge gauge = {.label = "Disk", .share = NAN};

	sfit_text_printf(&gauge.used, "read %s, wrote %s", sfit_say_mib(run->recorded.read).text,
			 sfit_say_mib(run->recorded.written).text);
	return gauge;
}

static bool print_gauges(const struct sfit_attempt *job, const struct sfit_advice *advice)
{
	struct sfit_grid grid = {0};

	sfit_grid_column(&grid, "", 0);
	sfit_grid_column(&grid, "Requested", 0);
	sfit_grid_column(&grid, "Used", 0);
	sfit_grid_column(&grid, "", SCOLS_FL_TRUNC);
	sfit_grid_column(&grid, "", SCOLS_FL_RIGHT);
	add_gauge(&grid, cpu_gauge(&job->run, advice->cpus.fit));
	add_gauge(&grid, memory_gauge(&job->run, advice->mem.fit));
	add_gauge(&grid, time_gauge(&job->run, advice->time.fit));
	if (job->run.gpus || sfit_known(job->run.recorded.gpu))
		add_gauge(&grid, gpu_gauge(job, advice->gpus.fit));
	if (sfit_known(job->run.recorded.scratch))
		add_gauge(&grid, scratch_gauge(&job->run, advice->tmp.fit));
	if (fmax(job->run.recorded.read, job->run.recorded.written) >= NOTABLE_TRAFFIC_MIB)
		add_gauge(&grid, disk_gauge(&job->run));
	putchar('\n');
	return sfit_grid_print(&grid);
}

static bool print_nodes(const struct sfit_job_nodes *nodes)
{
	static const char *const figures[] = {"CPUs", "Busy", "Limit", "Peak", "Need"};
	const struct sfit_record *record = &nodes->record;
	struct sfit_grid grid = {0};

	sfit_grid_column(&grid, "Node", 0);
	for (size_t i = 0; i < SFIT_COUNT(figures); i++)
		sfit_grid_column(&grid, figures[i], SCOLS_FL_RIGHT);
	sfit_grid_column(&grid, "", SCOLS_FL_TRUNC);
	sfit_grid_column(&grid, "", SCOLS_FL_RIGHT);
	for (size_t i = 0; i < record->node_count; i++) {
		const struct sfit_record_node *node = &record->nodes[i];
		const struct sfit_phrase cells[] = {
			sfit_say_figure(SFIT_COLUMN_COUNT, node->cpus),
			sfit_say_number(sfit_node_cpu_share(record, node) * node->cpus),
			sfit_say_mib(node->limit),
			sfit_say_mib(node->peak),
			sfit_say_mib(node->need),
		};

		sfit_grid_cell(&grid, nodes->name[i], SFIT_PLAIN);
		for (size_t cell = 0; cell < SFIT_COUNT(cells); cell++)
			sfit_grid_cell(&grid, cells[cell].text, SFIT_PLAIN);
		sfit_grid_cell(&grid, sfit_bar(sfit_node_mem_share(node), true).text, SFIT_PLAIN);
		sfit_grid_cell(&grid, sfit_say_share(sfit_node_mem_share(node)).text, SFIT_PLAIN);
	}
	putchar('\n');

	bool ok = sfit_grid_print(&grid);
	if (record->nodes_reported > (double)record->node_count)
		printf("These are the %zu most notable of %.0f nodes, whose median need was %s.\n",
		       record->node_count, record->nodes_reported,
		       sfit_say_mib(record->need_spread.median).text);
	return ok;
}

static bool print_attempts(const struct sfit_attempt *const *attempts, size_t count)
{
	size_t listed = count < MOST_ATTEMPTS_LISTED ? count : MOST_ATTEMPTS_LISTED;
	struct sfit_columns columns = {0};

	if (listed < count)
		printf("\nThe last %zu of %zu attempts (--csv lists all):\n", listed, count);
	else
		puts("\nEach attempt:");
	return sfit_columns_add(&columns, sfit_job_columns(),
				"start,state,elapsed,cpu,need,limit,mem,nodelist", false, NULL) &&
	       sfit_print_table(&columns, (const void *const *)attempts + count - listed, listed);
}

void sfit_print_options(const char *start, const struct sfit_advice *advice)
{
	struct sfit_advised_options options = sfit_say_options(advice);

	fputs(start, stdout);
	for (size_t i = 0; i < options.count; i++)
		printf(" %s", options.option[i].text);
	putchar('\n');
}

void sfit_print_notes_and_advice(const struct sfit_assessment *assessment, const char *lead_in)
{
	struct sfit_advised_options options = sfit_say_options(&assessment->advice);

	if (assessment->notes.count)
		putchar('\n');
	for (size_t i = 0; i < assessment->notes.count; i++)
		sfit_print_wrapped("* ", sfit_text_str(&assessment->notes.note[i].text),
				   SFIT_PLAIN);
	if (!options.count)
		return;
	putchar('\n');
	sfit_print_wrapped("", lead_in, SFIT_BOLD);

	const struct sfit_attempt *job = sfit_evidence_subject(&assessment->evidence);
	if (job->run.is_interactive) {
		sfit_print_options(job->submitted_by, &assessment->advice);
		return;
	}
	// sbatch ignores such a line if it is indented.
	for (size_t i = 0; i < options.count; i++)
		printf("#SBATCH %s\n", options.option[i].text);
}

bool sfit_print_page(const struct sfit_attempt *const *attempts, size_t count,
		     const struct sfit_assessment *assessment)
{
	const struct sfit_attempt *job = attempts[count - 1];
	bool ok = print_heading(job, count);

	putchar('\n');
	sfit_print_verdict(assessment);
	ok = ok && print_gauges(job, &assessment->advice);
	ok = ok && sfit_print_curves(&job->run, &assessment->nodes.record.curves);
	if (job->run.nodes > 1 && assessment->nodes.record.node_count)
		ok = ok && print_nodes(&assessment->nodes);
	ok = ok && sfit_print_gpus(&assessment->nodes);
	if (count > 1)
		ok = ok && print_attempts(attempts, count);
	sfit_print_notes_and_advice(assessment, "Next time, ask for:");
	return ok;
}
