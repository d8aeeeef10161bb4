// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/notes.h"
#include "common/measure/gpu_tally.h"
#include "common/record/js1.h"
#include "common/record/merge.h"
#include "relay/node/gpu/choice.h"
#include "tests/unit/figures.h"

#define WHOLE(number) ((struct sfit_gpu_id){number, SFIT_WHOLE_GPU})

// At 360 W, on a GPU of 80 GiB.
static void work(struct sfit_gpu_tally *tally, uint16_t number, double use, double mib,
		 double seconds)
{
	struct sfit_gpu_reading reading = {use,		use ? 0 : 100, mib * MIB,
					   81920 * MIB, 360 * seconds, false};

	sfit_gpu_tally_add(tally, WHOLE(number), &reading, seconds);
}

// Writes and parses the tally and then the report, as a node does.
static struct sfit_node_report report_of(const struct sfit_gpu_tally *tally, double span)
{
	struct sfit_node_report report;
	struct sfit_gpu_tally stored;
	struct sfit_text line = {0};

	sfit_gpu_tally_format(tally, &line);
	sfit_gpu_tally_parse((struct sfit_span){line.data, line.length}, &stored);
	sfit_node_report_init(&report);
	report.job_id = 1;
	strcpy(report.node, "n");
	report.began = 0;
	report.ended = report.runtime = span;
	report.steps = report.cpus = report.cputime = 1;
	report.need = report.limit = 100 * MIB;
	sfit_gpu_tally_report(&stored, span, &report);
	sfit_text_free(&line);
	sfit_node_report_format(&report, &line);
	assert_int_equal(sfit_node_report_parse(line.data, line.length, &report, NULL),
			 SFIT_LINE_OK);
	sfit_text_free(&line);
	return report;
}

TEST(readings_count_by_the_time_that_they_cover)
{
	struct sfit_gpu_tally tally;

	sfit_gpu_tally_init(&tally);
	work(&tally, 2, 100, 0, 0);
	work(&tally, 2, 80, 30000, 25);
	work(&tally, 2, 0, 500, 75);
	work(&tally, 3, 0, 0, 100);

	struct sfit_node_report report = report_of(&tally, 100);
	assert_int_equal(report.gpu_count, 2);
	assert_int_equal(report.gpu_list[0].id.number, 2);
	assert_figure(report.gpu_list[0].use, 20);
	assert_figure(report.gpu_list[0].idle, 75);
	assert_figure(report.gpu_list[0].held, 30000);
	assert_figure(report.gpu_list[0].energy, 10);
	assert_figure(report.gpu, 10);
	assert_figure(report.gpus_unused, 1);
	assert_figure(report.gpu_held, 30000 * MIB);
	assert_figure(report.gpu_energy, 20);
}

TEST(a_gpu_that_worked_for_a_moment_is_not_called_unused)
{
	struct sfit_gpu_tally tally;

	sfit_gpu_tally_init(&tally);
	work(&tally, 0, 1, 0, 0.1);
	work(&tally, 0, 0, 0, 30 * 86400);
	assert_figure(report_of(&tally, 30 * 86400).gpus_unused, 0);
}

static double unused_of(double seconds, double mib, bool is_instant)
{
	const struct sfit_gpu_reading idle = {0, 100, mib * MIB, NAN, NAN, is_instant};
	struct sfit_gpu_tally tally;

	sfit_gpu_tally_init(&tally);
	sfit_gpu_tally_add(&tally, WHOLE(0), &idle, seconds);
	return report_of(&tally, 1000).gpus_unused;
}

TEST(a_gpu_that_may_have_worked_unseen_is_not_called_unused)
{
	assert_figure(unused_of(990, 30000, false), 1);
	assert_figure(unused_of(950, 0, false), NAN);
	assert_figure(unused_of(1000, 20, true), 1);
	assert_figure(unused_of(1000, 300, true), NAN);
}

TEST(what_was_read_for_too_little_of_the_run_is_unknown)
{
	struct sfit_gpu_tally tally;

	sfit_gpu_tally_init(&tally);
	work(&tally, 0, 0, 0, 74);
	assert_figure(report_of(&tally, 100).gpus_unused, NAN);
	assert_int_equal(report_of(&tally, 100).gpu_count, 0);
	work(&tally, 0, NAN, 700, 26);
	assert_figure(report_of(&tally, 100).gpu, NAN);
	assert_figure(report_of(&tally, 100).gpu_held, 700 * MIB);

	work(&tally, 0, 60, 0, 2);
	tally.sampled = 1000;
	tally.pause = 2;
	assert_figure(sfit_gpu_tally_use_now(&tally, 1003), 60);
	assert_figure(sfit_gpu_tally_use_now(&tally, 1030), NAN);
}

TEST(a_list_that_does_not_fit_in_the_report_leaves_its_figures)
{
	struct sfit_node_report report;
	struct sfit_gpu_tally tally;
	struct sfit_text line = {0};

	sfit_gpu_tally_init(&tally);
	for (uint16_t gpu = 0; gpu < SFIT_REPORT_MOST_GPUS; gpu++)
		work(&tally, gpu, 50, 70000, 1e7);
	report = report_of(&tally, 1e7);
	assert_int_equal(report.gpu_count, SFIT_REPORT_MOST_GPUS);
	memset(report.node, 'n', sizeof(report.node) - 1);
	for (int i = 0; i < SFIT_FIGURE_gpu; i++)
		report.figure[i] = 1e11;
	sfit_node_report_format(&report, &line);
	assert_int_equal(sfit_node_report_parse(line.data, line.length, &report, NULL),
			 SFIT_LINE_OK);
	assert_int_equal(report.gpu_count, 0);
	assert_figure(report.gpus_measured, SFIT_REPORT_MOST_GPUS);
	assert_figure(report.gpu, 50);
	sfit_text_free(&line);
}

TEST(a_tally_that_is_cut_short_or_damaged_is_empty)
{
	static const char *const lines[] = {"", "sfit-gpus1 gpu=0/9/9/9",
					    "sfit-gpus1 gpu=0/9/9/9 gpu=x/1\n",
					    "sfit-gpus2 gpu=0/9/9/9\n"};
	struct sfit_gpu_tally tally;

	for (size_t i = 0; i < SFIT_COUNT(lines); i++) {
		sfit_gpu_tally_parse((struct sfit_span){lines[i], strlen(lines[i])}, &tally);
		assert_int_equal(tally.count, 0);
	}
}

// Each node's GPUs are at 80%, but for the last node's, which has one GPU at 0%.
static void merge_nodes(size_t count, uint16_t gpus, struct sfit_record *record, const char **names)
{
	static char text[100][8];
	struct sfit_allocation allocation = {names, count, NAN, NAN, 0, 0, 100, false};
	struct sfit_gpu_tally tally;
	struct sfit_merge *merge;

	for (size_t i = 0; i < count; i++) {
		snprintf(text[i], sizeof(text[i]), "n%u", (unsigned)(i % 100));
		names[i] = text[i];
	}
	merge = sfit_merge_new(&allocation);
	for (size_t i = 0; i < count; i++) {
		const uint16_t its_gpus = i + 1 < count ? gpus : 1;

		sfit_gpu_tally_init(&tally);
		for (uint16_t gpu = 0; gpu < its_gpus; gpu++)
			work(&tally, gpu, i + 1 < count ? 80 : 0, 1000 + gpu, 100);

		struct sfit_node_report report = report_of(&tally, 100);
		snprintf(report.node, sizeof(report.node), "%s", names[i]);
		assert_true(sfit_merge_add(merge, &report));
	}
	assert_true(sfit_merge_finish(merge, record));
	sfit_merge_free(merge);
}

static void store_and_read(struct sfit_record *record)
{
	struct sfit_text line = {0};

	sfit_record_format(record, &line);
	sfit_record_free(record);
	assert_int_equal(sfit_record_parse(line.data, line.length, record, NULL), SFIT_LINE_OK);
	sfit_text_free(&line);
}

TEST(a_large_job_keeps_its_totals_and_its_least_used_gpus)
{
	struct sfit_record record;
	const char *names[100];

	merge_nodes(100, 8, &record, names);
	store_and_read(&record);
	assert_figure(record.gpus_measured, 793);
	assert_figure(record.gpus_unused, 1);
	assert_figure(record.gpu, 79.9);
	assert_figure(record.gpu_held, 1007);
	assert_in_range(record.gpu_count, 15, 30);
	assert_in_range(record.node_count, 15, 45);
	assert_int_equal(record.gpu_list[record.gpu_count - 1].node, 99);
	sfit_record_free(&record);

	merge_nodes(2, SFIT_MOST_GPUS, &record, names);
	assert_figure(record.gpus_measured, SFIT_MOST_GPUS + 1);
	assert_int_equal(record.gpu_count, 1);
	sfit_record_free(&record);
}

TEST(a_record_may_name_only_gpus_of_its_nodes)
{
	static const char *const damaged[] = {"sfit1 nodes=1/1 g1.0=5%", "sfit1 nodes=1/1 g0.0=5",
					      "sfit1 nodes=2/2 g1.0=5% g0.0=5%"};
	static const char later[] = "sfit1 nodes=1/1 g0.3:1=5%/-/7M/9M/1Wh/more g0.4=6% gx=1";
	struct sfit_record record;

	for (size_t i = 0; i < SFIT_COUNT(damaged); i++)
		assert_int_equal(sfit_record_parse(damaged[i], strlen(damaged[i]), &record, NULL),
				 SFIT_LINE_DAMAGED);
	assert_int_equal(sfit_record_parse(later, strlen(later), &record, NULL), SFIT_LINE_OK);
	assert_int_equal(record.gpu_count, 2);
	assert_string_equal(sfit_gpu_name(record.gpu_list[0].id).text, "3:1");
	assert_figure(record.gpu_list[1].held, NAN);
	sfit_record_free(&record);
}

TEST(js1_carries_use_and_memory)
{
	struct sfit_text comment = {0};
	struct sfit_record record;
	const char *names[2];

	merge_nodes(2, 3, &record, names);
	assert_true(sfit_js1_format(&record, names, 4, 100, &comment));
	sfit_record_free(&record);
	assert_int_equal(sfit_js1_parse(comment.data, comment.length, &record, NULL), SFIT_LINE_OK);
	assert_figure(record.gpu, 60);
	assert_figure(record.gpus_unused, 1);
	assert_figure(record.gpu_held, 1002);
	assert_figure(record.gpu_total, 81920);
	assert_figure(record.gpu_idle, NAN);
	assert_int_equal(record.gpu_count, 4);
	assert_int_equal(record.gpu_list[3].node, 1);
	sfit_record_free(&record);
	sfit_text_free(&comment);
}

TEST(slurms_lists_of_gres_are_read)
{
	struct sfit_grant grant = sfit_grant_parse("nic(CNT:1),gpu:a100:3(IDX:0,2-3),gpu:1(IDX:5)");

	assert_int_equal(grant.count, 4);
	assert_int_equal(grant.numbers, 0x2d);
	assert_false(grant.is_shared);
	assert_int_equal(sfit_grant_parse("gpu:1g.5gb:7(S:0,1),shard:8,gpu:2,gpus:9").count, 9);
	assert_true(sfit_grant_parse("shard:a100:1(0/2,1/2)").is_shared);
	assert_true(sfit_grant_parse("mps(CNT:50)").is_shared);
	assert_int_equal(sfit_grant_parse("").count, 0);
	assert_int_equal(sfit_grant_parse("gpu:1(IDX:0-4000000000").numbers, UINT64_MAX);
}

// `permitted` and the result have one bit for each of four GPUs. Returns 0 if none is chosen.
static unsigned chosen_of(unsigned permitted, const char *gres, bool is_in_order, size_t on_node)
{
	struct sfit_survey survey = {.count = 4, .is_in_order = is_in_order}, chosen;
	struct sfit_grant grant = sfit_grant_parse(gres);
	unsigned bits = 0;

	for (uint16_t i = 0; i < 4; i++)
		survey.device[i] = (struct sfit_device){WHOLE(i), i, permitted >> i & 1, false};
	grant.is_confined = permitted != 0xf;
	grant.on_node = on_node;
	if (!sfit_choose_gpus(&survey, grant, &chosen, NULL))
		return 0;
	for (size_t i = 0; i < chosen.count; i++)
		bits |= 1U << chosen.device[i].id.number;
	return bits;
}

TEST(gpus_are_chosen_only_where_they_are_certain)
{
	assert_int_equal(chosen_of(0xc, "gpu:2(IDX:0-1)", false, 0), 0xc);
	assert_int_equal(chosen_of(0x4, "gpu:2(IDX:0-1)", false, 0), 0x4);
	assert_int_equal(chosen_of(0x3, "gpu:1(IDX:0)", true, 0), 0);
	assert_int_equal(chosen_of(0xf, "gpu:4(IDX:0-3)", false, 0), 0xf);
	assert_int_equal(chosen_of(0xf, "gpu:2(IDX:1,3)", true, 4), 0xa);
	assert_int_equal(chosen_of(0xf, "gpu:2(IDX:1,3)", false, 4), 0);
	assert_int_equal(chosen_of(0xf, "gpu:2(IDX:1,2)", true, 3), 0);
	assert_int_equal(chosen_of(0xf, "gpu:2(IDX:3-4)", true, 4), 0);
}

// A run whose CPUs, memory and time fit, with two GPUs that were used as given.
static struct sfit_run run_with(double use, double measured, double unused)
{
	struct sfit_run run = sfit_run_unknown();

	run.outcome = SFIT_COMPLETED;
	run.source = SFIT_SOURCE_SFIT;
	run.nodes = run.cpus = run.cores = 1;
	run.gpus = 2;
	run.mem_asked = run.mem_allocated = run.limit = 8192;
	run.need = run.most_need = 7000;
	run.time_limit = 3600;
	run.elapsed = run.cputime = 3000;
	run.cpu_share = 1;
	run.recorded.gpu = use;
	run.recorded.gpus_measured = measured;
	run.recorded.gpus_unused = unused;
	return run;
}

// The verdict, and then the notes on the last run.
static const char *said_of(struct sfit_run earlier, struct sfit_run last, double held_by_unused)
{
	static char all[1024];
	const struct sfit_run *runs[] = {&earlier, &last};
	const struct sfit_advice advice = sfit_advise(runs, 2, false, SFIT_USUAL_MARGIN);
	const struct sfit_named_nodes names = {.unused_gpus = "GPU 1",
					       .held_by_unused = held_by_unused};
	struct sfit_notes notes = {0};
	struct sfit_text text = {0};

	sfit_say_verdict(&text, "It", &advice);
	sfit_note_run(&notes, &last, &names);
	for (size_t i = 0; i < notes.count; i++)
		sfit_text_printf(&text, " %s", notes.note[i].text);
	snprintf(all, sizeof(all), "%s", text.data);
	sfit_text_free(&text);
	return all;
}

#define NO_VERDICT "It fitted in CPUs, memory and time; there is no verdict on GPUs."
#define SAID(...) said_of(run_with(__VA_ARGS__), run_with(__VA_ARGS__), 0)

TEST(a_job_fits_only_if_its_gpus_were_seen_to_work)
{
	assert_string_equal(SAID(80, 2, 0), "It fitted: nothing is worth changing.");
	assert_string_equal(SAID(NAN, NAN, NAN), NO_VERDICT);
	assert_contains(SAID(80, 1, 0), NO_VERDICT " The use of only 1 of 2 GPUs is known.");
	assert_contains(SAID(10, 2, 0), NO_VERDICT " GPU use was only 10%");
	assert_contains(SAID(40, 2, 1), "It asked for more GPUs than needed. 1 of 2 GPUs did no "
					"work at any time: GPU 1. Ask for 1,");
	assert_contains(SAID(0, 2, 2), "Ask for none");
}

static const char *said_of_uses(double first, double second)
{
	struct sfit_run run = run_with((first + second) / 2, 2, 0);
	struct sfit_gpu gpus[] = {{.use = first}, {.use = second}};
	struct sfit_record record = {.gpu_count = 2, .gpu_list = gpus};
	struct sfit_run taken = run;

	sfit_run_take_record(&taken, &record);
	run.gpus_only_opened = taken.gpus_only_opened;
	return said_of(run, run, 0);
}

TEST(a_gpu_that_was_only_opened_has_not_fitted)
{
	assert_contains(said_of_uses(90, 0.1), NO_VERDICT " Use was under 1% on 1 of 2 GPUs.");
	assert_contains(said_of_uses(0.1, 0.1), NO_VERDICT " GPU use was under 1%.");
	assert_string_equal(said_of_uses(90, 1), "It fitted: nothing is worth changing.");
}

TEST(fewer_gpus_are_not_advised_against_the_evidence)
{
	struct sfit_run spare = run_with(40, 2, 1), failed = spare;

	failed.outcome = SFIT_CUT_SHORT;
	assert_null(strstr(said_of(run_with(80, 2, 0), spare, 0), "more GPUs than needed"));
	assert_null(strstr(said_of(failed, failed, 0), "Ask for"));
	assert_null(strstr(said_of(spare, spare, 30000), "Ask for"));
	assert_null(strstr(said_of(spare, spare, 529), "Ask for")); // an H100 that was opened
	assert_figure(sfit_run_unused_gpu_hours(&spare), 1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(readings_count_by_the_time_that_they_cover),
		cmocka_unit_test(a_gpu_that_worked_for_a_moment_is_not_called_unused),
		cmocka_unit_test(a_gpu_that_may_have_worked_unseen_is_not_called_unused),
		cmocka_unit_test(what_was_read_for_too_little_of_the_run_is_unknown),
		cmocka_unit_test(a_list_that_does_not_fit_in_the_report_leaves_its_figures),
		cmocka_unit_test(a_tally_that_is_cut_short_or_damaged_is_empty),
		cmocka_unit_test(a_large_job_keeps_its_totals_and_its_least_used_gpus),
		cmocka_unit_test(a_record_may_name_only_gpus_of_its_nodes),
		cmocka_unit_test(js1_carries_use_and_memory),
		cmocka_unit_test(slurms_lists_of_gres_are_read),
		cmocka_unit_test(gpus_are_chosen_only_where_they_are_certain),
		cmocka_unit_test(a_job_fits_only_if_its_gpus_were_seen_to_work),
		cmocka_unit_test(a_gpu_that_was_only_opened_has_not_fitted),
		cmocka_unit_test(fewer_gpus_are_not_advised_against_the_evidence),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
