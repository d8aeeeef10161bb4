// SPDX-License-Identifier: GPL-2.0-or-later
// Curves, from the samples of a made-up job to the notes on its record.
#include "cli/report/notes.h"
#include "common/measure/tally.h"
#include "common/record/merge.h"
#include "tests/unit/figures.h"

#include <stdlib.h>

// What a job does at each second.
struct moment {
	double mib, cpus, gpu;
	double spike; // MiB, allocated and freed again since the last sample
};

typedef struct moment job_at(double second);

static void store_and_load(struct sfit_tally *tally)
{
	struct sfit_text line = {0};

	sfit_tally_format(tally, &line);
	assert_true(sfit_tally_parse(line.data, line.length, tally, NULL));
	sfit_text_free(&line);
}

static struct sfit_node_report run_on(const char *node, job_at *job, double began, double seconds)
{
	struct sfit_node_report report;
	struct sfit_text line = {0};
	struct sfit_sample sample;
	struct sfit_tally tally;

	sfit_tally_init(&tally, (struct sfit_moment){began, 500});
	tally.steps = 1;
	tally.interval = 2;
	sample = tally.last;
	sample.memory_inode = sample.cpu_inode = 1;
	sample.cache = sample.unexplained = sample.peak = sample.cputime = 0;
	for (int i = 0; 2 * i <= seconds; i++) {
		const struct moment now = job(2 * i);

		sample.held = floor(now.mib * MIB);
		sample.peak = fmax(sample.peak, fmax(sample.held, now.spike * MIB));
		sample.cputime += i ? 2 * now.cpus : 0;
		tally.sampled = 500 + 2 * i;
		sfit_tally_add_sample(&tally, &sample, tally.sampled, false);
		if (i < 200)
			store_and_load(&tally);
	}
	sfit_node_report_init(&report);
	report.job_id = 1;
	report.ended = began + seconds;
	snprintf(report.node, sizeof(report.node), "%s", node);
	sfit_tally_report(&tally, &report);
	sfit_node_report_format(&report, &line);
	assert_int_equal(sfit_node_report_parse(line.data, line.length, &report, NULL),
			 SFIT_LINE_OK);
	sfit_text_free(&line);
	return report;
}

static struct sfit_curves recorded(const struct sfit_node_report *reports, size_t count,
				   struct sfit_run *run)
{
	static const char *const names[] = {"n1", "n2"};
	struct sfit_allocation allocation = {names, count, 8, 8000, 0, 1000, reports->ended, false};
	struct sfit_merge *merge = sfit_merge_new(&allocation);
	struct sfit_text line = {0};
	struct sfit_record record;

	for (size_t i = 0; i < count; i++)
		assert_true(sfit_merge_add(merge, &reports[i]));
	assert_true(sfit_merge_finish(merge, &record));
	sfit_record_format(&record, &line);
	sfit_record_free(&record);
	assert_int_equal(sfit_record_parse(line.data, line.length, &record, NULL), SFIT_LINE_OK);
	*run = sfit_run_unknown();
	sfit_run_take_record(run, &record);

	const struct sfit_curves curves = record.curves;
	sfit_record_free(&record);
	sfit_text_free(&line);
	sfit_merge_free(merge);
	return curves;
}

static const char *notes_on_curves(const struct sfit_run *run, const struct sfit_curves *curves)
{
	static char said[1024];
	struct sfit_notes notes = {0};
	int length = 0;

	said[0] = '\0';
	sfit_note_trends(&notes, run, curves);
	for (size_t i = 0; i < notes.count; i++)
		length += snprintf(said + length, sizeof(said) - (size_t)length, "%s: %s",
				   notes.note[i].code, notes.note[i].text);
	return said;
}

static const char *notes_on(job_at *job, double seconds, enum sfit_outcome outcome)
{
	const struct sfit_node_report report = run_on("n1", job, 1000, seconds);
	struct sfit_run run;
	const struct sfit_curves curves = recorded(&report, 1, &run);

	run.outcome = outcome;
	run.time_limit = 86400;
	return notes_on_curves(&run, &curves);
}

#define JOB(name, ...)                                                                             \
	static struct moment name(double second __attribute__((unused)))                           \
	{                                                                                          \
		return (struct moment){__VA_ARGS__};                                               \
	}

JOB(steady, .mib = 1000, .cpus = 2)
JOB(brief_peak, .mib = second > 2000 && second <= 2004 ? 4000 : 500, .cpus = 1)
JOB(unseen_spike, .mib = 500, .spike = second == 2000 ? 4000 : 0)
JOB(long_peak, .mib = second > 1000 && second < 2500 ? 4000 : 500)
JOB(leak, .mib = 400 + second)
JOB(leak_until_killed, .mib = second < 3584 ? 400 + second : 1)
JOB(slow_leak, .mib = 100 + second / 20)
JOB(levels_off, .mib = 400 + fmin(second, 2400))
JOB(late_jump, .mib = second > 3500 ? 4000 : 500)
JOB(sawtooth, .mib = 400 + fmod(second, 1200))
JOB(half_parallel, .mib = 100, .cpus = second <= 1024 ? 8 : 1)

TEST(a_spike_of_one_sample_shows_in_its_step_however_long_the_run)
{
	for (int seconds = 2010; seconds < 600000; seconds = seconds * 7 / 4) {
		const struct sfit_node_report report = run_on("n1", unseen_spike, 1000, seconds);
		const struct sfit_curves *curves = &report.curves;
		const size_t count = sfit_curves_count(curves);

		assert_in_range(count, SFIT_CURVE_STEPS / 2, SFIT_CURVE_STEPS);
		for (size_t i = 0; i < count; i++)
			assert_figure(sfit_curve_at(curves, SFIT_CURVE_NEED, i),
				      i == (size_t)(2000 / sfit_curve_step(seconds)) ? 4096 : 512);
		assert_figure(curves->near_peak, 2);
	}
}

static double random_load[5000];
JOB(random_job, .mib = 10 + 9000 * random_load[(int)second / 2],
    .cpus = 48 * random_load[(int)second / 200])

TEST(each_step_is_within_a_unit_or_two_of_the_truth)
{
	unsigned seed = 1;

	for (int round = 0; round < 40; round++) {
		const int seconds = 8 + 2 * (rand_r(&seed) % (round % 2 ? 100 : 4900));

		for (size_t i = 0; i < SFIT_COUNT(random_load); i++)
			random_load[i] = pow(rand_r(&seed) / (double)RAND_MAX, 1 + round);

		const struct sfit_node_report report = run_on("n1", random_job, 1000, seconds);
		const struct sfit_curves *curves = &report.curves;
		const int step = (int)sfit_curve_step(seconds);
		const double cpu_unit = 1 << curves->of[SFIT_CURVE_CPU].doublings;

		for (int from = 0, i = 0; from < seconds; from += step, i++) {
			const int to = from + step < seconds ? from + step : seconds;
			double most = to == seconds ? random_job(to).mib : 0, cpu = 0;

			for (int second = from; second < to; second += 2) {
				most = fmax(most, random_job(second).mib);
				cpu += 200 * random_job(second + 2).cpus / (to - from);
			}
			assert_in_range(sfit_curve_at(curves, SFIT_CURVE_NEED, i), most,
					most + report.need / MIB / 30 + 1);
			assert_true(fabs(sfit_curve_at(curves, SFIT_CURVE_CPU, i) - cpu) <=
				    2 * cpu_unit);
		}
	}
}

TEST(a_short_run_has_no_curves_and_nor_has_a_tally_of_an_earlier_release)
{
	static const char old[] = "sfit-tally1 began=1 uptime=1 sampled=90 steps=1 cputime=80\n";
	struct sfit_tally tally;

	assert_figure(run_on("n1", steady, 1000, 6).curves.length, 0);
	assert_true(sfit_tally_parse(old, strlen(old), &tally, NULL));
	sfit_tally_add_sample(&tally, &(struct sfit_sample){.held = MIB, .cputime = 82}, 92, false);
	assert_figure(sfit_curve_most(&tally.trace.curves, SFIT_CURVE_NEED), NAN);
}

TEST(nodes_are_lined_up_in_time_with_cpus_added_and_the_most_need)
{
	const struct sfit_node_report reports[] = {run_on("n1", half_parallel, 1000, 2048),
						   run_on("n2", steady, 1000 + 1536, 256)};
	struct sfit_run run;
	const struct sfit_curves curves = recorded(reports, 2, &run);

	assert_int_equal(sfit_curves_count(&curves), 32);
	for (size_t i = 0; i < 32; i++) {
		const bool both = i >= 24 && i < 28;

		assert_figure(round(sfit_curve_at(&curves, SFIT_CURVE_CPU, i) / 100),
			      i < 16 ? 8 : 1 + 2 * both);
		assert_figure(sfit_curve_at(&curves, SFIT_CURVE_NEED, i), both ? 1024 : 128);
	}
	assert_figure(curves.near_peak, 256);
}

TEST(a_brief_peak_is_noted_with_its_length)
{
	assert_contains(notes_on(brief_peak, 3600, SFIT_COMPLETED),
			"brief-peak: The peak was brief: the job needed near 3.9G for about 4s, "
			"and for most of its run 512M or less.");
	assert_contains(notes_on(unseen_spike, 3600, SFIT_COMPLETED), "for about 2s");
	assert_string_equal(notes_on(long_peak, 3600, SFIT_COMPLETED), "");
	assert_string_equal(notes_on(steady, 3600, SFIT_COMPLETED), "");
}

TEST(memory_that_was_climbing_is_noted_if_the_job_was_or_will_be_killed)
{
	assert_contains(
		notes_on(leak, 3600, SFIT_OUT_OF_MEMORY),
		"still-climbing: Memory was still climbing when the job ended: from 2.6G to "
		"3.9G in its last 23m44s.");
	assert_contains(notes_on(leak_until_killed, 3600, SFIT_TIMED_OUT), "still-climbing");
	// 4000 MiB are left, at 1 MiB a second.
	assert_contains(notes_on(leak, 3600, SFIT_RUNNING), "reaches the limit in about 1h1");
	assert_string_equal(notes_on(slow_leak, 3600, SFIT_RUNNING), "");
	assert_string_equal(notes_on(leak, 3600, SFIT_COMPLETED), "");
	assert_string_equal(notes_on(levels_off, 3600, SFIT_TIMED_OUT), "");
	assert_string_equal(notes_on(late_jump, 3600, SFIT_OUT_OF_MEMORY), "");
	assert_string_equal(notes_on(sawtooth, 3598, SFIT_TIMED_OUT), "");
}

static bool parses(const char *text, struct sfit_curves *curves)
{
	return sfit_curves_parse((struct sfit_span){text, strlen(text)}, curves);
}

TEST(a_gpu_that_stopped_is_noted_but_not_one_that_rested_or_went_unmeasured)
{
	static const char *const quiet[] = {"16/-/1:/1:/2:oo0000oo", "16/-/1:/1:/2:00000000",
					    "16/-/1:/1:/2:oooo", "16/-/1:/1:/2:ooooooo0"};
	const struct sfit_run run = sfit_run_unknown();
	struct sfit_curves curves;

	assert_true(parses("16/-/1:/1:/2:-oo00000", &curves));
	assert_contains(notes_on_curves(&run, &curves),
			"gpu-stopped: The GPU stopped working about 6s into the run, and did "
			"nothing for the last 10s.");
	for (size_t i = 0; i < SFIT_COUNT(quiet); i++) {
		assert_true(parses(quiet[i], &curves));
		assert_string_equal(notes_on_curves(&run, &curves), "");
	}
}

TEST(curves_are_parsed_strictly_but_extra_ones_are_skipped)
{
	static const char *const bad[] = {
		"8",	     "-/1/1:0",
		"8.5/1/1:0", "2000000000/1/1:0",
		"8/1/3:0",   "8/1/0:0",
		"8/1/-:0",   "8/1/2147483648:0",
		"8/1/1:0_0", "8/1/0.5:0",
		"8/x/1:0",   "8/1/1:0123456789012345678901234567890123456"};
	struct sfit_curves curves;

	for (size_t i = 0; i < SFIT_COUNT(bad); i++)
		if (parses(bad[i], &curves))
			fail_msg("%s was read", bad[i]);
	assert_true(parses("7/2.5/8:1z-A/1:/2:o/later", &curves));
	assert_figure(sfit_curve_at(&curves, SFIT_CURVE_NEED, 1), 488);
	assert_figure(sfit_curve_at(&curves, SFIT_CURVE_NEED, 2), NAN);
	assert_figure(sfit_curve_at(&curves, SFIT_CURVE_GPU, 0), 100);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_spike_of_one_sample_shows_in_its_step_however_long_the_run),
		cmocka_unit_test(each_step_is_within_a_unit_or_two_of_the_truth),
		cmocka_unit_test(
			a_short_run_has_no_curves_and_nor_has_a_tally_of_an_earlier_release),
		cmocka_unit_test(nodes_are_lined_up_in_time_with_cpus_added_and_the_most_need),
		cmocka_unit_test(a_brief_peak_is_noted_with_its_length),
		cmocka_unit_test(
			memory_that_was_climbing_is_noted_if_the_job_was_or_will_be_killed),
		cmocka_unit_test(
			a_gpu_that_stopped_is_noted_but_not_one_that_rested_or_went_unmeasured),
		cmocka_unit_test(curves_are_parsed_strictly_but_extra_ones_are_skipped),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
