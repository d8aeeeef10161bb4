// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/summary.h"
#include "cli/report/notes.h"
#include "common/sizing/past_run.h"
#include "common/sizing/fit.h"
#include "common/sizing/phrase.h"
#include "common/policy/config/config.h"
#include "tests/unit/unit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HOUR 3600.0

// Four busy CPUs, and all but a seventh of its 8G and of its hour.
static struct sfit_run fitting(void)
{
	struct sfit_run run = sfit_run_unknown();

	run.outcome = SFIT_COMPLETED;
	run.source = SFIT_SOURCE_SFIT;
	run.nodes = 1;
	run.cpus = run.cores = 4;
	run.single_task = true;
	run.recorded.tasks = 1;
	run.mem_asked = run.mem_allocated = run.limit = 8192;
	run.need = run.most_need = run.recorded.peak = 7000;
	run.time_limit = HOUR;
	run.elapsed = 3000;
	run.cputime = 4 * 3000;
	run.cpu_share = 1;
	return run;
}

static struct sfit_run needing(double mib)
{
	struct sfit_run run = fitting();

	run.need = run.most_need = run.recorded.peak = mib;
	return run;
}

static void keep_busy(struct sfit_run *run, double cpus)
{
	run->cputime = cpus * run->elapsed;
	run->cpu_share = cpus / run->cpus;
}

static void ask_per_cpu(struct sfit_run *run)
{
	run->mem_option = SFIT_OPTION_MEM_PER_CPU;
	run->mem_asked = run->mem_allocated / run->cpus;
}

static const char *line_of(struct sfit_advice advice)
{
	return sfit_say_options(&advice);
}

static struct sfit_advice advice_for(const struct sfit_run *run)
{
	return sfit_advise(&run, 1, false, SFIT_USUAL_MARGIN);
}

#define ADVICE(...)                                                                                \
	sfit_advise((const struct sfit_run *[]){__VA_ARGS__},                                      \
		    SFIT_COUNT(((const struct sfit_run *[]){__VA_ARGS__})), false,                 \
		    SFIT_USUAL_MARGIN)
#define assert_all_advised(line, ...) assert_string_equal(line_of(ADVICE(__VA_ARGS__)), line)
#define assert_advised(run, line) assert_string_equal(line_of(advice_for(&(run))), line)

static const char *note_codes(const struct sfit_run *run)
{
	static char codes[256];
	struct sfit_notes notes = {0};
	char *end = codes;

	*end = '\0';
	sfit_note_run(&notes, run, &(struct sfit_named_nodes){.idle = "n2"});
	for (size_t i = 0; i < notes.count; i++)
		end = stpcpy(stpcpy(end, i ? " " : ""), notes.note[i].code);
	return codes;
}

static void assert_verdict(const struct sfit_run *run, const char *wanted)
{
	struct sfit_advice advice = advice_for(run);
	struct sfit_text text = {0};

	sfit_say_verdict(&text, "It", &advice);
	assert_string_equal(sfit_text_str(&text), wanted);
	sfit_text_free(&text);
}

static uint64_t enough_for(enum sfit_resource_type type, size_t runs, double least, double most,
			   double margin)
{
	struct sfit_demand demand = sfit_demand_for(type, NAN, 1);
	struct sfit_thresholds thresholds = sfit_for_report;

	while (runs--)
		sfit_demand_add(&demand,
				(struct sfit_use){SFIT_HAD_ENOUGH, NAN, runs ? least : most,
						  runs ? least : most});
	thresholds.margin = margin;
	return (uint64_t)sfit_estimate(&demand, &thresholds).enough;
}

static uint64_t mib_for(double mib)
{
	return enough_for(SFIT_OF_MEMORY, 1, mib, mib, SFIT_USUAL_MARGIN);
}

static uint64_t minutes_for(double seconds)
{
	return enough_for(SFIT_OF_TIME, 1, seconds, seconds, SFIT_USUAL_MARGIN) / 60;
}

TEST(margins_are_ten_to_twenty_percent_on_a_round_figure)
{
	for (unsigned mib = 100; mib < 5000000; mib += 1 + mib / 300)
		assert_in_range(mib_for(mib) * 10, mib * 11, mib * 12);
	for (unsigned minutes = 10; minutes < 100000; minutes += 1 + minutes / 300)
		assert_in_range(minutes_for(minutes * 60.0) * 10, minutes * 11, minutes * 12);
	assert_int_equal(mib_for(443), 500);
	assert_int_equal(mib_for(3500), 4096);
	assert_int_equal(mib_for(1), 35);
	assert_int_equal(minutes_for(21 * HOUR), 24 * 60);
	assert_int_equal(minutes_for(1), 5);
}

TEST(nothing_is_said_when_the_gain_is_trivial)
{
	struct sfit_run run = needing(5800);

	assert_advised(run, "");
	assert_verdict(&run, "It fitted: nothing is worth changing.");
	assert_string_equal(note_codes(&run), "");

	run = needing(2);
	run.mem_asked = run.mem_allocated = run.limit = 100;
	run.time_limit = 600;
	run.elapsed = 5;
	keep_busy(&run, 4);
	assert_advised(run, "");
}

TEST(memory_is_advised_in_the_spelling_that_the_job_used)
{
	struct sfit_run run = needing(1800);

	assert_advised(run, "--mem=2G");
	ask_per_cpu(&run);
	assert_advised(run, "--mem-per-cpu=500M");
	run.mem_option = SFIT_OPTION_MEM_PER_GPU;
	run.gpus = 2;
	run.mem_asked = 4096;
	assert_advised(run, "--mem-per-gpu=1G");
}

TEST(a_close_call_is_advised_more)
{
	struct sfit_run run = needing(8000);

	run.elapsed = 3500;
	assert_advised(run, "--mem=9G --time=01:10:00");
	assert_verdict(&run, "It nearly ran out of memory and time.");
}

TEST(memory_is_not_cut_on_doubtful_figures)
{
	struct sfit_run runs[8];

	for (size_t i = 0; i < SFIT_COUNT(runs); i++)
		runs[i] = needing(500);
	runs[0].source = SFIT_SOURCE_SLURM;
	runs[1].need_is_floor = true;
	runs[2].silent_nodes = 1;
	runs[3].recorded.mem_pressure = 20;
	runs[4].recorded.refault = 4000;
	runs[5].recorded.swap = 2000;
	runs[6].outcome = SFIT_CUT_SHORT;
	runs[7].whole_nodes = true;
	for (size_t i = 0; i < SFIT_COUNT(runs); i++)
		assert_advised(runs[i], "");
	assert_verdict(&runs[6], "It did not complete, so there is no verdict.");
	assert_verdict(&runs[7], "It fitted in time; there is no verdict on CPUs and memory.");
}

static double random_amount(unsigned short seed[3], double largest)
{
	return ceil(pow(largest, erand48(seed)));
}

static struct sfit_run random_run(unsigned short seed[3])
{
	struct sfit_run run = fitting();

	run.source = erand48(seed) < 0.3 ? SFIT_SOURCE_SLURM : SFIT_SOURCE_SFIT;
	run.cpus = run.cores = (unsigned)random_amount(seed, 128);
	run.mem_asked = run.mem_allocated = run.limit = run.cpus * random_amount(seed, 50000);
	run.need = run.most_need = ceil(run.limit * erand48(seed));
	run.time_limit = 60 * random_amount(seed, 40000);
	run.elapsed = run.time_limit * erand48(seed);
	keep_busy(&run, random_amount(seed, run.cpus * 10) / 10);
	if (erand48(seed) < 0.5)
		ask_per_cpu(&run);
	return run;
}

TEST(advice_after_running_out_is_always_more)
{
	unsigned short seed[3] = {1, 2, 3};

	for (int i = 0; i < 20000; i++) {
		struct sfit_run run = random_run(seed);

		if (i % 3 == 0)
			run.outcome = SFIT_OUT_OF_MEMORY;
		else if (i % 3 == 1)
			run.oom_kills = 1;
		else
			run.outcome = SFIT_TIMED_OUT;

		struct sfit_advice advice = advice_for(&run);
		bool more_memory = (double)advice.mem.amount > run.mem_asked;
		bool more_time = (double)advice.time.amount * 60 > run.time_limit;

		assert_true(i % 3 == 2 ? more_time : more_memory);
		assert_true(more_memory || !advice.mem.amount);
		assert_true(more_time || !advice.time.amount);
		assert_int_equal(advice.cpus.amount, 0);
	}
}

TEST(one_request_serves_every_run)
{
	unsigned short seed[3] = {4, 5, 6};

	for (int i = 0; i < 20000; i++) {
		struct sfit_run runs[3] = {random_run(seed)};
		const struct sfit_run *all[] = {&runs[0], &runs[1], &runs[2]};

		runs[0].source = SFIT_SOURCE_SFIT;
		for (size_t n = 1; n < SFIT_COUNT(runs); n++) {
			runs[n] = runs[0];
			runs[n].need = runs[n].most_need = ceil(runs[0].limit * erand48(seed));
			runs[n].elapsed = runs[0].time_limit * erand48(seed);
			keep_busy(&runs[n], runs[0].cpu_share * runs[0].cpus);
		}

		struct sfit_advice advice =
			sfit_advise(all, SFIT_COUNT(all), false, SFIT_USUAL_MARGIN);
		double cpus = advice.cpus.amount ? (double)advice.cpus.amount : runs[0].cpus;
		double mib = advice.mem.amount ? (double)advice.mem.amount : runs[0].mem_asked;
		double seconds =
			advice.time.amount ? (double)advice.time.amount * 60 : runs[0].time_limit;

		if (advice.mem_option == SFIT_OPTION_MEM_PER_CPU)
			mib *= cpus;
		for (size_t n = 0; n < SFIT_COUNT(runs); n++) {
			assert_true(mib >= runs[n].need);
			assert_true(seconds >= runs[n].elapsed);
			assert_true(seconds * cpus >= runs[n].cputime - 1e-6);
		}
	}
}

TEST(among_runs_a_kill_counts_and_a_missing_figure_does_not)
{
	struct sfit_run small = needing(900), unknown = needing(NAN), killed = needing(8192);
	const struct sfit_run *runs[] = {&killed, &unknown, &small};

	killed.outcome = SFIT_OUT_OF_MEMORY;
	assert_string_equal(line_of(sfit_advise(runs + 1, 2, false, SFIT_USUAL_MARGIN)),
			    "--mem=1G");
	assert_string_equal(line_of(sfit_advise(runs, 3, false, SFIT_USUAL_MARGIN)), "--mem=16G");
}

TEST(a_serial_job_is_advised_one_cpu_and_keeps_its_memory)
{
	struct sfit_run run = fitting();

	keep_busy(&run, 1);
	assert_string_equal(note_codes(&run), "serial");
	assert_advised(run, "--ntasks=1 --cpus-per-task=1");
	ask_per_cpu(&run);
	assert_advised(run, "--ntasks=1 --cpus-per-task=1 --mem-per-cpu=8G");
	run.cores = 2;
	assert_advised(run, "--ntasks=1 --cpus-per-task=2 --mem-per-cpu=4G");
}

TEST(cpus_are_not_cut_where_they_may_have_been_used)
{
	struct sfit_run run = fitting();

	keep_busy(&run, 1);
	run.recorded.busiest = 4;
	assert_string_equal(note_codes(&run), "low-cpu");
	assert_advised(run, "");
	run.recorded.busiest = 1;
	run.single_task = false;
	assert_advised(run, "");
}

TEST(a_busy_core_is_not_half_idle)
{
	struct sfit_run run = fitting();

	run.cpus = 2;
	run.cores = 1;
	keep_busy(&run, 1);
	assert_string_equal(note_codes(&run), "hardware-threads");
	assert_advised(run, "");
	assert_true(sfit_run_unused_cpu_hours(&run) == 0);
	run.cores = 0;
	assert_false(sfit_run_wasted_cpus(&run));
}

static const char *within(const char *settings, const struct sfit_run *run)
{
	struct sfit_findings findings = {0};
	struct sfit_request owner = {0};
	struct sfit_text yaml = {0};

	sfit_text_printf(&yaml, "version: 1\npartitions:\n  main: {%s}\n", settings);
	struct sfit_policy *policy = sfit_config_read(yaml.data, yaml.length, &findings);
	assert_non_null(policy);
	sfit_job_set_word(&owner.job, SFIT_PARTITION, "main");
	sfit_job_set(&owner.job, SFIT_NODES, 1);
	sfit_job_set(&owner.job, SFIT_MAX_NODES, 1);
	sfit_job_set(&owner.job, SFIT_CPUS, run->cpus);

	const char *line = line_of(sfit_advise_within(policy, &owner, &run, 1, SFIT_USUAL_MARGIN));
	sfit_policy_free(policy);
	sfit_findings_free(&findings);
	sfit_text_free(&yaml);
	return line;
}

TEST(a_cut_stays_within_the_policy)
{
	struct sfit_run run = needing(443);

	assert_string_equal(within("max: {time: 1d}", &run), "--mem=500M");
	assert_string_equal(within("min: {mem: 2G}, max: {mem: 4G}", &run), "--mem=2G");
	assert_string_equal(within("min: {mem-per-cpu: 250M}", &run), "--mem=1000M");
	assert_string_equal(within("multiple: {mem: 1G}", &run), "--mem=1G");
	assert_string_equal(within("set: {mem: 8G}", &run), "");
	// Accounting does not keep the comment, so that refusal says nothing of the advice.
	assert_string_equal(within("require: [comment]", &run), "--mem=500M");
	run.recorded.scratch = 900;
	run.recorded.tmp = 51200;
	assert_string_equal(within("min: {tmp: 10G}", &run), "--mem=500M --tmp=10G");
}

TEST(a_raise_stays_within_the_policy_and_is_never_less)
{
	struct sfit_run run = fitting();

	run.outcome = SFIT_OUT_OF_MEMORY;
	assert_string_equal(within("max: {mem: 12000M}", &run), "--mem=12000M");
	assert_string_equal(within("hardware: [{count: 1, cpus: 4, mem: 10G}]", &run), "--mem=10G");
	assert_string_equal(within("max: {mem: 8G}", &run), "");
	assert_string_equal(within("max: {mem: 4G}", &run), "");
	run.outcome = SFIT_TIMED_OUT;
	assert_string_equal(within("clamp: {time: 90m}", &run), "--time=01:30:00");
}

TEST(cpus_are_kept_where_the_policy_ties_memory_to_them)
{
	struct sfit_run run = needing(3500);

	keep_busy(&run, 1);
	assert_string_equal(within("max: {mem-per-cpu: 4G}", &run),
			    "--ntasks=1 --cpus-per-task=1 --mem=4G");
	assert_string_equal(within("max: {mem-per-cpu: 2G}", &run), "--mem=4G");
	assert_string_equal(within("min: {cpus: 4}", &run), "--mem=4G");
	ask_per_cpu(&run);
	assert_string_equal(within("max: {mem-per-cpu: 2G}", &run), "--mem-per-cpu=1G");
}

TEST(a_distribution_leaves_out_unknown_values_and_finds_outliers)
{
	double values[] = {100, NAN, 104, 98, 950, NAN, 130};
	struct sfit_distribution of = {.kind = SFIT_COLUMN_MIB, .value = values};

	sfit_distribute(&of, SFIT_COUNT(values));
	assert_int_equal(of.known, 5);
	assert_int_equal(of.unknown, 2);
	assert_true(of.least == 98 && of.median == 104 && of.most == 950);
	assert_true(of.edge[0] == 0 && of.edge[1] == 200 && of.edge[5] == 1000);
	assert_memory_equal(of.bins, ((size_t[]){4, 0, 0, 0, 1}), 5 * sizeof(size_t));
	assert_true(sfit_is_outlier(&of, 950));
	assert_false(sfit_is_outlier(&of, 130));
	assert_false(sfit_is_outlier(&of, NAN));
}

TEST(figures_are_rounded_for_reading)
{
	assert_string_equal(sfit_say_mib(443).text, "443M");
	assert_string_equal(sfit_say_mib(1536).text, "1.5G");
	assert_string_equal(sfit_say_mib(10200).text, "10G");
	assert_string_equal(sfit_say_mib(NAN).text, "-");
	assert_string_equal(sfit_say_seconds(9.97).text, "10s");
	assert_string_equal(sfit_say_seconds(59.7).text, "1m");
	assert_string_equal(sfit_say_seconds(327).text, "5m27s");
	assert_string_equal(sfit_say_seconds(49 * HOUR).text, "2d01h");
	assert_string_equal(sfit_say_share(0.004).text, "<1%");
}

static struct sfit_run given(double mib, double need)
{
	struct sfit_run run = needing(need);

	run.mem_asked = run.mem_allocated = run.limit = mib;
	return run;
}

static struct sfit_run killed_at(double mib)
{
	struct sfit_run run = given(mib, mib);

	run.outcome = SFIT_OUT_OF_MEMORY;
	run.need_is_floor = true;
	return run;
}

static struct sfit_run thrashing_at(double mib, double times_read)
{
	struct sfit_run run = given(mib, 8);

	run.recorded.peak = mib;
	run.recorded.mapped = mib - 8;
	run.recorded.refault = mib * times_read;
	return run;
}

static struct sfit_run taking(double hours, double limit)
{
	struct sfit_run run = fitting();

	run.outcome = hours < limit ? SFIT_COMPLETED : SFIT_TIMED_OUT;
	run.elapsed = hours * HOUR;
	run.time_limit = limit * HOUR;
	keep_busy(&run, 4);
	return run;
}

TEST(a_cut_leaves_room_for_mapped_files)
{
	struct sfit_run run = given(2048, 5);

	run.recorded.mapped = 400;
	assert_advised(run, "--mem=450M");
	assert_string_equal(note_codes(&run), "mapped-files");
	ask_per_cpu(&run);
	assert_advised(run, "--mem-per-cpu=120M");

	// One that is read through once fills any limit, and is no reason for a higher one.
	run = given(2048, 5);
	run.recorded.mapped = run.recorded.peak = 2040;
	assert_advised(run, "");
}

TEST(a_job_that_thrashed_is_advised_memory_and_not_time)
{
	struct sfit_run run = thrashing_at(35, 300), roomy = given(2048, 5);

	run.outcome = SFIT_TIMED_OUT;
	run.elapsed = run.time_limit;
	assert_advised(run, "--mem=150M");
	assert_verdict(&run, "It ran out of memory.");
	assert_string_equal(note_codes(&run), "thrashed");

	roomy.recorded.mapped = 400;
	roomy.elapsed = 60;
	assert_all_advised("--mem=450M --time=00:05:00", &roomy, &run);

	run = thrashing_at(1024, 12);
	assert_advised(run, "--mem=2G");
	roomy = given(1500, 5);
	assert_all_advised("--mem=1500M", &run, &roomy);
	// A small case says nothing of how long the large one takes.
	roomy.elapsed = 60;
	assert_all_advised("--mem=1500M", &run, &roomy);
}

TEST(rereading_is_not_thrashing_if_more_memory_would_not_help)
{
	struct sfit_run runs[] = {thrashing_at(1024, 2), thrashing_at(1024, 50),
				  thrashing_at(1024, 50), thrashing_at(1024, 0)};

	runs[1].recorded.mem_pressure = 1;
	runs[2].recorded.peak = 300;
	runs[3].recorded.mem_pressure = 60;
	for (size_t i = 0; i < SFIT_COUNT(runs); i++)
		assert_advised(runs[i], "");
}

TEST(advice_covers_the_other_runs_and_allows_for_how_they_differ)
{
	struct sfit_run a = needing(870), b = needing(1100), c = needing(1430), failed = a;

	failed.outcome = SFIT_CUT_SHORT;
	assert_advised(a, "--mem=1G");
	assert_all_advised("--mem=1G", &a, &a, &a);
	assert_all_advised("--mem=1900M", &a, &b);
	assert_all_advised("--mem=2G", &c, &b, &b, &a, &b, &a);
	assert_int_equal(ADVICE(&c, &failed, &a).runs, 2);
	assert_int_equal(enough_for(SFIT_OF_MEMORY, 50, 870, 1430, SFIT_USUAL_MARGIN), 1700);
	assert_int_equal(enough_for(SFIT_OF_MEMORY, 6, 870, 1430, 0.5), 2200);
}

TEST(no_job_is_advised_fewer_tasks_than_it_asked_for)
{
	struct sfit_run run = fitting();

	keep_busy(&run, 1);
	run.recorded.threads = 1;
	run.recorded.tasks = 4;
	assert_string_equal(note_codes(&run), "serial");
	assert_advised(run, "");
	run.recorded.tasks = NAN;
	assert_advised(run, "");
}

TEST(threads_that_wait_are_not_serial)
{
	struct sfit_run run = fitting();

	keep_busy(&run, 0.6);
	assert_string_equal(note_codes(&run), "low-cpu");
	assert_advised(run, "");
	keep_busy(&run, 1);
	run.recorded.threads = 3.9;
	assert_string_equal(note_codes(&run), "waiting-threads");
	assert_advised(run, "");
	run.recorded.threads = 1.1;
	assert_advised(run, "--ntasks=1 --cpus-per-task=1");
}

TEST(runs_with_other_cpus_count_by_what_they_needed_in_all)
{
	struct sfit_run wide = needing(3500), narrow = given(4096, 3500);

	narrow.cpus = narrow.cores = 1;
	keep_busy(&wide, 1);
	keep_busy(&narrow, 1);
	ask_per_cpu(&wide);
	ask_per_cpu(&narrow);
	assert_all_advised("--ntasks=1 --cpus-per-task=1 --mem-per-cpu=4G", &narrow, &wide);
	assert_all_advised("", &wide, &narrow);
	keep_busy(&wide, 4);
	assert_all_advised("--mem-per-cpu=1G", &narrow, &wide);
}

TEST(a_kill_counts_by_the_cpu_wherever_slurm_spread_the_job)
{
	struct sfit_run killed = killed_at(2048), packed = given(8192, 2000);

	killed.nodes = 4;
	killed.mem_allocated = 8192;
	ask_per_cpu(&killed);
	ask_per_cpu(&packed);
	assert_all_advised("--mem-per-cpu=4G", &killed, &packed);
}

TEST(no_cut_goes_below_slurms_figure_for_a_run_without_a_record)
{
	struct sfit_run before = needing(3000), small = needing(900);

	before.source = SFIT_SOURCE_SLURM;
	assert_all_advised("--mem=4G", &before, &small);
	ask_per_cpu(&before);
	ask_per_cpu(&small);
	assert_all_advised("--mem-per-cpu=1G", &before, &small);
}

TEST(runs_on_more_nodes_are_no_ground_for_a_cut)
{
	struct sfit_run wide = needing(900), cancelled = needing(10);

	wide.nodes = 4;
	wide.cpus = wide.cores = 16;
	wide.elapsed = cancelled.elapsed = 60;
	cancelled.outcome = SFIT_CUT_SHORT;
	assert_all_advised("", &wide, &cancelled);
}

TEST(one_amount_is_named_for_runs_of_which_some_had_too_little)
{
	struct sfit_run killed = killed_at(1024), small = given(1024, 700);
	struct sfit_run large = given(2048, 1500), unlike = given(2048, 300);

	assert_all_advised("--mem=2G", &killed, &small, &killed, &large);
	assert_all_advised("--mem=2G", &killed, &unlike);
	assert_all_advised("--mem=1700M", &killed, &large);
}

TEST(a_run_that_had_enough_shows_what_an_earlier_one_lacked)
{
	struct sfit_run killed = killed_at(1500), completed = given(1900, 1600);
	struct sfit_run close = given(1500, 1490), roomy = given(8192, 1600);
	struct sfit_run overdue = taking(2, 2), finished = taking(2.5, 8);

	assert_all_advised("--mem=1800M", &killed, &completed);
	assert_int_equal(ADVICE(&killed, &completed).mem.fit, SFIT_FITS);
	assert_all_advised("--mem=1800M", &completed, &killed);
	assert_all_advised("--mem=1800M", &killed, &roomy);
	assert_all_advised("--mem=3G", &killed, &close);
	assert_all_advised("--time=03:00:00", &overdue, &finished);

	killed.time_limit = roomy.time_limit = 8 * HOUR;
	assert_all_advised("--mem=1800M --time=01:00:00", &killed, &roomy);
}

TEST(doubt_about_an_earlier_run_is_no_reason_for_more)
{
	struct sfit_run doubtful = given(65536, 500), last = given(4096, 500);

	doubtful.need_is_floor = true;
	assert_all_advised("", &doubtful, &last);
}

TEST(a_failure_with_less_memory_is_pointed_out)
{
	struct sfit_run completed = needing(500), failed = given(600, 200);

	failed.outcome = SFIT_CUT_SHORT;
	assert_true(ADVICE(&completed, &failed).failed_with_less);
	failed.mem_asked = completed.mem_asked;
	assert_false(ADVICE(&completed, &failed).failed_with_less);
}

TEST(a_shell_is_advised_no_cut_in_time)
{
	struct sfit_run run = taking(0.01, 2);

	run.is_shell = true;
	assert_advised(run, "");
}

TEST(a_job_that_was_cut_is_advised_on_its_own_request)
{
	struct sfit_run run = fitting();

	run.recorded.asked = 65536;
	run.recorded.given = 8192;
	assert_advised(run, "--mem=8G");
	assert_string_equal(note_codes(&run), "cut");
	run.oom_kills = 1;
	assert_advised(run, "");
	run.recorded.asked = 10000;
	assert_advised(run, "--mem=16G");
}

// A job with 4 CPUs, to which Slurm allocated 2G.
static struct sfit_run recorded(enum sfit_outcome outcome, const char *words)
{
	const char *line = sfit_string("sfit1 nodes=1/1 cpu=90.0%% runtime=60.0s %s", words);
	struct sfit_run run = sfit_run_unknown();
	struct sfit_record record;

	run.outcome = outcome;
	run.nodes = 1;
	run.cpus = 4;
	run.mem_asked = run.mem_allocated = 2048;
	assert_int_equal(sfit_record_parse(line, strlen(line), &record, NULL), SFIT_LINE_OK);
	run.source = SFIT_SOURCE_SFIT;
	sfit_run_take_record(&run, &record);
	sfit_record_free(&record);
	return run;
}

#define LOWERED "limit=8192M asked=8192M given=2048M "

TEST(the_history_has_the_limit_that_a_run_really_had)
{
	struct sfit_run lowered = recorded(SFIT_COMPLETED, LOWERED "need=3000M");
	struct sfit_run cut =
		recorded(SFIT_CUT_SHORT, "limit=2048M asked=8192M given=2048M need=2048M oom=1");

	assert_true(lowered.was_lowered && !sfit_run_was_cut(&lowered));
	assert_int_equal(sfit_past_run_of(&lowered, "p").mem, 8192);
	assert_true(sfit_past_run_of(&lowered, "p").flags & SFIT_PAST_PROVES_MEM);
	assert_true(!cut.was_lowered && sfit_run_was_cut(&cut));
	assert_int_equal(sfit_past_run_of(&cut, "p").mem, 2048);
	assert_true(sfit_past_run_of(&cut, "p").flags & SFIT_PAST_LACKED_MEM);
}

TEST(an_evicted_attempt_is_a_lower_bound_and_no_oom_kill)
{
	struct sfit_run evicted = recorded(SFIT_OUT_OF_MEMORY, LOWERED
					   "need=3000M oom=0 evicted=1 accuracy=lower-bound");
	struct sfit_run small = recorded(SFIT_COMPLETED, LOWERED "need=1000M");
	struct sfit_run again = recorded(SFIT_COMPLETED, LOWERED "need=2900M");

	assert_int_equal(sfit_past_run_of(&evicted, "p").need, 3000);
	assert_int_equal(sfit_past_run_of(&evicted, "p").flags, SFIT_PAST_EVICTED);
	// No cut until a run that needed about as much has completed.
	assert_string_equal(line_of(ADVICE(&evicted, &small)), "");
	assert_string_equal(line_of(ADVICE(&evicted, &again)), "--mem=3500M");
}

TEST(an_oom_kill_by_the_node_says_nothing_about_the_request)
{
	struct sfit_run run =
		recorded(SFIT_OUT_OF_MEMORY, "limit=2048M need=121M oom=0 node_oom=1");
	struct sfit_past_run past = sfit_past_run_of(&run, "p");

	assert_advised(run, "");
	assert_true(!past.flags && !past.need && !past.seconds);
	run = recorded(SFIT_OUT_OF_MEMORY, "limit=2048M need=2048M oom=1 node_oom=1");
	assert_advised(run, "--mem=4G");
}

TEST(nothing_is_lowered_until_a_run_shows_what_a_killed_one_takes)
{
	struct sfit_run killed = recorded(SFIT_OUT_OF_MEMORY,
					  "limit=2048M asked=8192M given=2048M need=2048M oom=1");
	struct sfit_run small = needing(8), large = needing(3000);

	assert_all_advised("--mem=8G", &killed, &small);
	assert_all_advised("", &small, &killed);
	assert_all_advised("--mem=3500M", &killed, &large);
}

TEST(one_read_of_a_file_that_another_job_evicted_is_no_use_of_the_cache)
{
	struct sfit_run run = needing(100);

	run.recorded.peak = 1100;
	run.recorded.refault = 1000;
	run.recorded.mem_pressure = 30;
	assert_advised(run, "--mem=110M");
	assert_string_equal(note_codes(&run), "file-cache");
	run.recorded.refault = 3000;
	assert_advised(run, "");
}

TEST(advice_on_time_leaves_room_for_the_warning_signal)
{
	struct sfit_run run = fitting();

	run.elapsed = 600;
	keep_busy(&run, 4);
	assert_advised(run, "--time=00:11:00");
	run.warning_lead = 660;
	assert_advised(run, "--time=00:25:00");
	assert_int_equal(sfit_past_run_of(&run, "p").seconds, 1260);
}

TEST(a_dask_worker_keeps_the_room_that_dask_holds_back)
{
	struct sfit_run run = needing(600);

	run.is_worker = run.is_dask = true;
	run.cpus_asked = 1;
	assert_advised(run, "--mem=1100M");
	run.cpus_asked = 4;
	assert_advised(run, "--mem=3500M");
	run.cpus_asked = 32;
	assert_advised(run, "");
}

TEST(a_running_job_that_has_got_further_than_any_other_stops_a_cut)
{
	struct sfit_run done = needing(1000), running = needing(900);

	running.outcome = SFIT_RUNNING;
	running.source = SFIT_SOURCE_LIVE;
	done.elapsed = running.elapsed = 600;
	keep_busy(&done, 4);
	assert_all_advised("--mem=1100M --time=00:11:00", &running, &done);
	assert_int_equal(ADVICE(&running, &done).runs, 1);
	running.elapsed = 900;
	assert_all_advised("--mem=1100M", &running, &done);
	running.need = running.most_need = 2000;
	assert_all_advised("", &running, &done);
	running.need = running.most_need = 20000;
	running.mem_asked = running.mem_allocated = running.limit = 65536;
	assert_true(ADVICE(&running, &done).mem.amount > 20000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_history_has_the_limit_that_a_run_really_had),
		cmocka_unit_test(an_evicted_attempt_is_a_lower_bound_and_no_oom_kill),
		cmocka_unit_test(an_oom_kill_by_the_node_says_nothing_about_the_request),
		cmocka_unit_test(margins_are_ten_to_twenty_percent_on_a_round_figure),
		cmocka_unit_test(nothing_is_said_when_the_gain_is_trivial),
		cmocka_unit_test(memory_is_advised_in_the_spelling_that_the_job_used),
		cmocka_unit_test(a_close_call_is_advised_more),
		cmocka_unit_test(memory_is_not_cut_on_doubtful_figures),
		cmocka_unit_test(advice_after_running_out_is_always_more),
		cmocka_unit_test(one_request_serves_every_run),
		cmocka_unit_test(among_runs_a_kill_counts_and_a_missing_figure_does_not),
		cmocka_unit_test(a_serial_job_is_advised_one_cpu_and_keeps_its_memory),
		cmocka_unit_test(cpus_are_not_cut_where_they_may_have_been_used),
		cmocka_unit_test(a_busy_core_is_not_half_idle),
		cmocka_unit_test(a_cut_stays_within_the_policy),
		cmocka_unit_test(a_raise_stays_within_the_policy_and_is_never_less),
		cmocka_unit_test(cpus_are_kept_where_the_policy_ties_memory_to_them),
		cmocka_unit_test(a_distribution_leaves_out_unknown_values_and_finds_outliers),
		cmocka_unit_test(figures_are_rounded_for_reading),
		cmocka_unit_test(a_cut_leaves_room_for_mapped_files),
		cmocka_unit_test(a_job_that_thrashed_is_advised_memory_and_not_time),
		cmocka_unit_test(rereading_is_not_thrashing_if_more_memory_would_not_help),
		cmocka_unit_test(advice_covers_the_other_runs_and_allows_for_how_they_differ),
		cmocka_unit_test(no_job_is_advised_fewer_tasks_than_it_asked_for),
		cmocka_unit_test(threads_that_wait_are_not_serial),
		cmocka_unit_test(runs_with_other_cpus_count_by_what_they_needed_in_all),
		cmocka_unit_test(a_kill_counts_by_the_cpu_wherever_slurm_spread_the_job),
		cmocka_unit_test(no_cut_goes_below_slurms_figure_for_a_run_without_a_record),
		cmocka_unit_test(runs_on_more_nodes_are_no_ground_for_a_cut),
		cmocka_unit_test(one_amount_is_named_for_runs_of_which_some_had_too_little),
		cmocka_unit_test(a_run_that_had_enough_shows_what_an_earlier_one_lacked),
		cmocka_unit_test(doubt_about_an_earlier_run_is_no_reason_for_more),
		cmocka_unit_test(a_failure_with_less_memory_is_pointed_out),
		cmocka_unit_test(a_shell_is_advised_no_cut_in_time),
		cmocka_unit_test(a_job_that_was_cut_is_advised_on_its_own_request),
		cmocka_unit_test(nothing_is_lowered_until_a_run_shows_what_a_killed_one_takes),
		cmocka_unit_test(
			one_read_of_a_file_that_another_job_evicted_is_no_use_of_the_cache),
		cmocka_unit_test(advice_on_time_leaves_room_for_the_warning_signal),
		cmocka_unit_test(a_dask_worker_keeps_the_room_that_dask_holds_back),
		cmocka_unit_test(a_running_job_that_has_got_further_than_any_other_stops_a_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
