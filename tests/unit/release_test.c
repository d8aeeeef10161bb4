// SPDX-License-Identifier: GPL-2.0-or-later
// Login nodes are upgraded last, so what is written now must parse by release 1.0's rules. Those
// are spelt out here, and share no code with the product. tests/e2e/release.bats has the other
// direction.
#include "common/record/merge.h"
#include "common/measure/tally.h"
#include "tests/unit/figures.h"
#include "tests/unit/policies.h"

#include <regex.h>
#include <stdlib.h>

#define NUMBER "[0-9]+(\\.[0-9]+)?"
#define SIZE "(-|" NUMBER "M)"
#define TIME "(-|" NUMBER "s)"
#define SHARE "(-|" NUMBER "%)"
#define PLAIN "(-|" NUMBER ")"
#define RANGE "[0-9]+(-[0-9]+)?"
#define MORE_PARTS "(/.*)?"

// The first rule that matches a word's key says what its value must be.
struct rule {
	const char *keys, *value;
};

static const struct rule record_rules[] = {
	{"cpu|mem|cpu_pressure|mem_pressure", SHARE},
	{"need|peak|limit|need_per_node|need_per_cpu|swap|refault", SIZE},
	{"cputime|runtime", TIME},
	{"cpus|cores|busiest|idle", PLAIN},
	{"oom", "[0-9]{1,9}"},
	{"nodes", "[0-9]+/[0-9]+"},
	{"accuracy", "exact|estimate|lower-bound"},
	{"idle_nodes", RANGE "(\\+" RANGE ")*"},
	{"need_spread", SIZE "/" SIZE "/" SIZE MORE_PARTS},
	{"cpu_spread", SHARE "/" SHARE "/" SHARE MORE_PARTS},
	{"n[0-9]+", SIZE "/" SIZE "/" SIZE "/" TIME "/" PLAIN MORE_PARTS},
	{".+", ".+"},
};

// Of reports and tallies. Their numbers have no unit.
static const struct rule node_rules[] = {
	{"node", ".{1,127}"},
	{"curves", ".+"}, // which it does not know
	{"accuracy", "exact|estimate|lower-bound"},
	{".+", PLAIN},
};

static bool matches(const char *pattern, const char *text)
{
	char whole[512];
	regex_t compiled;
	bool found;

	snprintf(whole, sizeof(whole), "^(%s)$", pattern);
	assert_int_equal(regcomp(&compiled, whole, REG_EXTENDED | REG_NOSUB), 0);
	found = regexec(&compiled, text, 0, NULL, 0) == 0;
	regfree(&compiled);
	return found;
}

// Frees the line.
static void expect_readable(struct sfit_text *line, const char *version, size_t longest,
			    const struct rule *rules)
{
	char *rest = line->data;

	assert_in_range(line->length, 1, longest);
	rest[strcspn(rest, "\n")] = '\0';
	assert_string_equal(strsep(&rest, " "), version);
	for (char *value; (value = strsep(&rest, " "));) {
		const struct rule *rule = rules;
		const char *key;

		assert_true(matches("[!-<>-~]+=[!-~]+", value));
		key = strsep(&value, "=");
		while (!matches(rule->keys, key))
			rule++;
		if (!matches(rule->value, value))
			fail_msg("release 1.0 cannot read %s=%s", key, value);
	}
	sfit_text_free(line);
}

// Every member of a tally but its curves and steps is a double. Each gets twelve digits, unless it
// is bounded by what it means.
static struct sfit_tally largest_tally(void)
{
	double members[sizeof(struct sfit_tally) / sizeof(double)];
	struct sfit_tally tally;

	for (size_t i = 0; i < SFIT_COUNT(members); i++)
		members[i] = 1e11;
	memcpy(&tally, members, sizeof(tally));
	tally.open_steps = tally.gaps = tally.inherited_peak = 0;
	tally.has_extern = tally.sampler_rank = 2;
	tally.interval = tally.gpu_now = tally.gpu = tally.gpu_idle = 100;
	tally.cpus = tally.cores = tally.cpuset_threads = tally.cpuset_cores = UINT16_MAX;
	tally.gpus_measured = tally.gpus_unused = tally.busiest = UINT16_MAX;
	tally.steps = tally.owner = tally.tasks = tally.node_oom = UINT32_MAX;
	tally.scratch_floor = tally.evicted = 1;
	tally.boot = tally.last.memory_inode = tally.last.cpu_inode = UINT32_MAX;
	tally.step_cpus = tally.oom = tally.last.oom = tally.threads = UINT16_MAX;
	tally.open_oom = NAN; // only without `inherited_held`
	// Ten years, in seconds.
	tally.began.monotonic = tally.sampled = tally.batch_began = tally.stat_lags_since = 3e8;
	tally.busy_since = tally.walk_called = tally.walked = tally.trace.until = tally.runtime =
		3e8;
	tally.cpu_pressure = tally.last.cpu_pressure = tally.trace.cpu.seconds = 3e8;
	tally.mem_pressure = tally.last.mem_pressure = tally.trace.gpu.seconds = 3e8;
	tally.step_list.count = 0;  // steps take only the room that is left
	tally.memory.ceiling = NAN; // only where the kernel's peak is not
	tally.need = NAN;	    // only in a report
	tally.trace.curves = (struct sfit_curves){.length = 9e6, .near_peak = 9e6};
	for (size_t i = 0; i < SFIT_CURVE_STEPS; i++)
		for (int kind = 0; kind < SFIT_CURVE_KINDS; kind++)
			sfit_curve_set(&tally.trace.curves, kind, i, 9e4);
	return tally;
}

static struct sfit_node_report largest_report(void)
{
	struct sfit_tally tally = largest_tally();
	struct sfit_node_report report;

	sfit_node_report_init(&report);
	report.job_id = UINT32_MAX;
	report.job_start = report.ended = report.since = SFIT_LATEST_MOMENT;
	memset(report.node, 'n', sizeof(report.node) - 1);
	sfit_tally_report(&tally, &report);
	return report;
}

TEST(it_reads_a_tally_and_a_report_with_every_figure)
{
	struct sfit_tally tally = largest_tally();
	struct sfit_node_report report = largest_report();
	struct sfit_text line = {0};

	sfit_tally_format(&tally, &line);
	assert_contains(line.data, " curves=");
	expect_readable(&line, "sfit-tally1", 2048, node_rules);
	sfit_node_report_format(&report, &line);
	assert_contains(line.data, " curves=");
	expect_readable(&line, "sfit-report1", 1024, node_rules);
}

TEST(it_reads_the_record_of_any_number_of_nodes)
{
	static char text[100][8];
	const char *names[SFIT_COUNT(text)];

	for (size_t count = 1; count <= SFIT_COUNT(text); count += count < 3 ? 1 : 97) {
		struct sfit_allocation allocation = {names, count, 4, 4000, 0, 0, 1e6, false};
		struct sfit_node_report report = largest_report();
		struct sfit_text line = {0};
		struct sfit_record record;
		struct sfit_merge *merge;

		for (size_t i = 0; i < count; i++) {
			snprintf(text[i], sizeof(text[i]), "n%u", (unsigned)(i % 1000));
			names[i] = text[i];
		}
		merge = sfit_merge_new(&allocation);
		report.oom = 1;
		for (size_t i = 0; i < count; i++) {
			snprintf(report.node, sizeof(report.node), "%s", names[i]);
			report.need = report.cputime = i % 2 ? 0 : 1e11;
			assert_true(sfit_merge_add(merge, &report));
		}
		assert_true(sfit_merge_finish(merge, &record));
		sfit_record_format(&record, &line);
		assert_contains(line.data, count > 1 ? " n0=" : " nodes=1/1 ");
		assert_contains(line.data, " curves=");
		expect_readable(&line, "sfit1", 2048, record_rules);
		sfit_record_free(&record);
		sfit_merge_free(merge);
	}
}

TEST(nothing_of_its_tally_is_lost)
{
	char *stored = source_file("tests/data/release-1.0/running/5");
	struct sfit_text line = {0};
	struct sfit_tally tally;

	assert_true(sfit_tally_parse(stored, strlen(stored), &tally, NULL));
	sfit_tally_format(&tally, &line);
	assert_has_words(line.data, stored);
	sfit_text_free(&line);
	free(stored);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(it_reads_a_tally_and_a_report_with_every_figure),
		cmocka_unit_test(it_reads_the_record_of_any_number_of_nodes),
		cmocka_unit_test(nothing_of_its_tally_is_lost),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
