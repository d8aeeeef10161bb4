// SPDX-License-Identifier: GPL-2.0-or-later
// The need rules against a model of a memory cgroup, in which samples can fall at any moment.
#include "common/measure/tally.h"
#include "tests/unit/figures.h"

#include <stdlib.h>

enum kernel { LIFETIME_PEAK, RECENT_PEAK, NO_PEAK };
enum action { END, HOLD, FREE, WRITE, DELETE, TMPFS, MAP };

struct stage {
	enum action action;
	int mib;
};

// Sizes are MiB. Time passes by one tick for each MiB that is charged.
struct model {
	enum kernel kernel;
	int period, tick;
	double processes; // how many share `anon` equally
	double anon, tmpfs, cache, mapped, faulted, written, deleted;
	double peak, recent_peak, largest_rss, truth;
	struct sfit_tally tally;
};

static const double limit = 1000;

static struct sfit_sample sample_of(const struct model *model)
{
	return (struct sfit_sample){
		.held = (model->anon + model->tmpfs) * MIB,
		.cache = model->cache * MIB,
		.shmem = model->tmpfs * MIB,
		.in_rss = model->mapped * MIB,
		.peak = model->kernel == NO_PEAK ? NAN : model->peak * MIB,
		.recent_peak = model->kernel == RECENT_PEAK ? model->recent_peak * MIB : NAN,
		.limit = limit * MIB,
		.faulted = model->faulted * MIB,
	};
}

static void take_sample(struct model *model)
{
	struct sfit_sample sample = sample_of(model);

	sfit_tally_add_sample(&model->tally, &sample, model->tick, false);
	model->recent_peak = model->anon + model->tmpfs + model->cache;
}

static void after_change(struct model *model)
{
	double held = model->anon + model->tmpfs;

	model->cache = fmin(model->cache, limit - held);
	model->mapped = fmin(model->mapped, model->cache);
	model->truth = fmax(model->truth, held);
	model->peak = fmax(model->peak, held + model->cache);
	model->recent_peak = fmax(model->recent_peak, held + model->cache);
	model->largest_rss =
		fmax(model->largest_rss, model->anon / model->processes + model->mapped);
	if (++model->tick % model->period == 0)
		take_sample(model);
}

static void play(struct model *model, struct stage stage)
{
	if (stage.action == FREE)
		model->anon = model->tmpfs = 0;
	if (stage.action == DELETE) {
		model->deleted += model->cache;
		model->cache = 0;
	}
	after_change(model);
	for (int i = 0; i < stage.mib; i++) {
		model->anon += stage.action == HOLD;
		model->tmpfs += stage.action == TMPFS;
		model->cache += stage.action == WRITE || stage.action == MAP;
		model->written += stage.action == WRITE || stage.action == MAP;
		model->mapped += stage.action == MAP;
		// A fault on a mapped file brings in 16 pages.
		model->faulted += stage.action == MAP ? 1 / 16.0 : stage.action == HOLD;
		after_change(model);
	}
}

static struct sfit_node_report run(struct model *model, const struct stage *stages)
{
	struct sfit_node_report report;

	sfit_tally_init(&model->tally, (struct sfit_moment){0, 0});
	take_sample(model);
	for (; stages->action != END; stages++)
		play(model, *stages);
	model->anon = model->tmpfs = model->mapped = 0;
	take_sample(model);
	sfit_need_add_step(&model->tally.memory,
			   &(struct sfit_step_totals){model->largest_rss * MIB,
						      model->written * MIB, model->deleted * MIB});
	sfit_node_report_init(&report);
	sfit_tally_report(&model->tally, &report);
	report.need /= MIB;
	return report;
}

static bool is_close(double need, double truth)
{
	return fabs(need - truth) <= fmax(0.05 * truth, 16);
}

static const struct {
	const char *name;
	double processes;
	bool exact;
	struct stage stages[5];
} workloads[] = {
	{"hold", 1, true, {{HOLD, 400}}},
	{"spike of two processes", 2, true, {{HOLD, 400}, {FREE, 0}}},
	{"tmpfs spike", 1, true, {{TMPFS, 400}, {FREE, 0}}},
	{"stream", 1, false, {{HOLD, 50}, {WRITE, 1500}}},
	{"stream and clean up", 1, false, {{HOLD, 50}, {WRITE, 1500}, {DELETE, 0}}},
	{"small file and spike", 2, false, {{WRITE, 300}, {HOLD, 400}, {FREE, 0}}},
	{"big file and spike", 1, false, {{WRITE, 1500}, {HOLD, 400}, {FREE, 0}}},
	{"big file and spike of two", 2, false, {{WRITE, 1500}, {HOLD, 400}, {FREE, 0}}},
	{"deleted file and spike", 1, false, {{WRITE, 800}, {DELETE, 0}, {HOLD, 400}, {FREE, 0}}},
	{"mapped file", 1, false, {{HOLD, 50}, {MAP, 1500}}},
};

TEST(known_workloads_are_estimated_well_wherever_the_samples_fall)
{
	for (size_t i = 0; i < SFIT_COUNT(workloads); i++) {
		for (int round = 0; round < 300; round++) {
			struct model model = {
				.kernel = round % 2 ? RECENT_PEAK : LIFETIME_PEAK,
				.period = 20 + round * 9,
				.tick = round * 37,
				.processes = workloads[i].processes,
			};
			struct sfit_node_report report = run(&model, workloads[i].stages);

			if (!is_close(report.need, model.truth) ||
			    (workloads[i].exact && report.accuracy != SFIT_ACCURACY_EXACT))
				fail_msg("%s, round %d: %.0f (%s) for %.0f", workloads[i].name,
					 round, report.need, sfit_accuracy_name(report.accuracy),
					 model.truth);
		}
	}
}

// Cache that is deleted and written again between two samples is the stated exception.
TEST(a_need_reported_as_exact_is_exact)
{
	unsigned short seed[3] = {7, 8, 9};
	int exact = 0;

	for (int round = 0; round < 4000; round++) {
		struct model model = {
			.kernel = (enum kernel)(round % 3),
			.period = 10 + (int)(nrand48(seed) % 1500),
			.processes = 1 + (double)(nrand48(seed) % 3),
		};
		struct stage stages[7] = {0};
		struct sfit_node_report report;
		bool deleted = false;

		for (int i = 0; i < 6; i++) {
			enum action action = (enum action)(HOLD + nrand48(seed) % 6);
			bool caches = action == WRITE || action == MAP;

			deleted |= action == DELETE;
			stages[i].action = caches && deleted ? FREE : action;
			if (stages[i].action != FREE && action != DELETE)
				stages[i].mib = (int)(nrand48(seed) % (caches ? 700 : 160));
		}
		report = run(&model, stages);
		exact += report.accuracy == SFIT_ACCURACY_EXACT;
		if (report.accuracy == SFIT_ACCURACY_EXACT && !is_close(report.need, model.truth))
			fail_msg("round %d: %.0f for %.0f", round, report.need, model.truth);
	}
	assert_in_range(exact, 500, 2667);
}

TEST(without_a_kernel_peak_a_steady_job_has_an_estimate)
{
	const struct stage stages[] = {{WRITE, 300}, {HOLD, 400}, {FREE, 0}, {END, 0}};
	struct model held = {.kernel = NO_PEAK, .period = 1, .processes = 8};
	struct model spike = {.kernel = NO_PEAK, .period = 9999, .processes = 1};
	struct model hidden = {.kernel = NO_PEAK, .period = 9999, .processes = 8};
	struct sfit_node_report report = run(&held, stages);

	assert_figure(report.need, 400);
	assert_figure(report.peak, NAN);
	assert_int_equal(report.accuracy, SFIT_ACCURACY_ESTIMATE);
	report = run(&spike, stages);
	assert_figure(report.need, 400);
	assert_int_equal(report.accuracy, SFIT_ACCURACY_ESTIMATE);
	report = run(&hidden, stages);
	assert_figure(report.need, 50);
	assert_int_equal(report.accuracy, SFIT_ACCURACY_LOWER_BOUND);
}

TEST(without_a_kernel_peak_an_estimate_is_never_too_low)
{
	static const enum action actions[] = {HOLD, HOLD, FREE, WRITE, DELETE, MAP};
	unsigned seed = 1, estimates = 0;

	for (int round = 0; round < 2000; round++) {
		struct model model = {.kernel = NO_PEAK,
				      .period = 20 + rand_r(&seed) % 800,
				      .processes = 1 + rand_r(&seed) % 8};
		struct stage stages[7] = {0};

		for (int i = 0; i < 6; i++)
			stages[i] = (struct stage){actions[rand_r(&seed) % SFIT_COUNT(actions)],
						   rand_r(&seed) % 160};

		struct sfit_node_report report = run(&model, stages);
		assert_int_not_equal(report.accuracy, SFIT_ACCURACY_EXACT);
		if (report.accuracy != SFIT_ACCURACY_ESTIMATE)
			continue;
		estimates++;
		assert_true(report.need >= model.truth);
	}
	assert_in_range(estimates, 500, 1990);
}

static double need_after(const struct sfit_sample *samples, size_t count)
{
	enum sfit_accuracy accuracy;
	struct sfit_tally tally;

	sfit_tally_init(&tally, (struct sfit_moment){0, 0});
	for (size_t i = 0; i < count; i++)
		sfit_tally_add_sample(&tally, &samples[i], 2.0 * (double)i, i + 1 == count);
	return sfit_need_estimate(&tally.memory, &accuracy) / MIB;
}

static struct sfit_sample reading(double held, double cache, double unexplained, double peak)
{
	return (struct sfit_sample){.held = held * MIB,
				    .cache = cache * MIB,
				    .unexplained = unexplained * MIB,
				    .peak = peak * MIB,
				    .recent_peak = NAN,
				    .limit = NAN};
}

TEST(a_stale_memory_stat_is_not_a_spike)
{
	const struct sfit_sample caught_up[] = {reading(50, 340, 0, 390),
						reading(50, 340, 500, 890),
						reading(50, 840, 0, 890), reading(0, 840, 0, 890)};
	const struct sfit_sample ended_late[] = {reading(50, 340, 0, 390),
						 reading(50, 340, 450, 890)};

	assert_figure(need_after(caught_up, SFIT_COUNT(caught_up)), 50);
	assert_figure(need_after(ended_late, SFIT_COUNT(ended_late)), 50);
}

TEST(memory_that_memory_stat_never_explains_is_need)
{
	const struct sfit_sample pinned[] = {reading(50, 0, 300, 350), reading(50, 0, 300, 350),
					     reading(0, 0, 300, 350)};

	assert_figure(need_after(pinned, SFIT_COUNT(pinned)), 350);
}

TEST(a_recreated_cgroup_adds_its_counters_but_not_its_memory)
{
	struct sfit_sample samples[] = {reading(0, 0, 0, 200), reading(0, 0, 0, 100),
					reading(0, 0, 0, 150)};
	const double inodes[] = {1, 2, 2}, cputimes[] = {3, 4, 6};
	struct sfit_node_report report;
	struct sfit_tally tally;

	sfit_tally_init(&tally, (struct sfit_moment){0, 0});
	for (size_t i = 0; i < SFIT_COUNT(samples); i++) {
		samples[i].memory_inode = samples[i].cpu_inode = inodes[i];
		samples[i].cputime = cputimes[i];
		samples[i].oom = 1;
		sfit_tally_add_sample(&tally, &samples[i], 2.0 * (double)i, false);
	}
	sfit_node_report_init(&report);
	sfit_tally_report(&tally, &report);
	assert_figure(report.cputime, 9);
	assert_figure(report.busiest, 2);
	assert_figure(report.oom, 2);
	assert_figure(report.need, 200 * MIB);
	assert_int_equal(report.accuracy, SFIT_ACCURACY_LOWER_BOUND);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(known_workloads_are_estimated_well_wherever_the_samples_fall),
		cmocka_unit_test(a_need_reported_as_exact_is_exact),
		cmocka_unit_test(without_a_kernel_peak_a_steady_job_has_an_estimate),
		cmocka_unit_test(without_a_kernel_peak_an_estimate_is_never_too_low),
		cmocka_unit_test(a_stale_memory_stat_is_not_a_spike),
		cmocka_unit_test(memory_that_memory_stat_never_explains_is_need),
		cmocka_unit_test(a_recreated_cgroup_adds_its_counters_but_not_its_memory),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
