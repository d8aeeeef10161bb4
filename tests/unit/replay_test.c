// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/replay.h"
#include "common/util/file.h"
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#define AUTO "partitions: {'*': {sizing: auto}}"
#define START 1800000000

static struct sfit_policy *policy;
static struct sfit_report_options call = {.sizing = SFIT_SIZING_COUNT, .lists_jobs = true};
static struct sfit_replay replay;
static struct sfit_text dump, why, said;

static int forget(void **state __attribute__((unused)))
{
	sfit_replay_free(&replay);
	sfit_policy_free(policy);
	policy = NULL;
	replay = (struct sfit_replay){0};
	sfit_text_free(&why);
	sfit_text_free(&said);
	return 0;
}

static void replay_file(const char *yaml, int fd)
{
	forget(NULL);
	policy = policy_from(yaml);
	replay = (struct sfit_replay){.options = &call,
				      .policy = policy,
				      .joblog.tested_fields = sfit_policy_tested_fields(policy)};
	lseek(fd, 0, SEEK_SET);
	sfit_dump_read(&replay, fd, &why);
	sfit_replay_run(&replay);
}

static void replay_bytes(const char *yaml, const char *bytes, size_t length)
{
	int fd = memfd_create("dump", 0);

	assert_true(sfit_file_write_fd(fd, bytes, length));
	replay_file(yaml, fd);
}

// "2:3000 3:3000! 4:refused(rule a)", where ! is a job that needs more than its reservation; then
// what was skipped.
static const char *outcome(void)
{
	for (size_t i = 0; i < replay.listed_count; i++) {
		const struct sfit_logged_job *one = replay.listed[i];

		sfit_text_printf(&said, " %u", one->run.job_id);
		if (one->run.task != SFIT_NO_TASK)
			sfit_text_printf(&said, "_%u", one->run.task);
		if (one->origin)
			sfit_text_printf(&said, ":%s(%s)", one->is_refused ? "refused" : "changed",
					 one->origin);
		if (one->given)
			sfit_text_printf(&said, ":%u%s", one->given,
					 sfit_needed_more(one) ? "!" : "");
	}
	for (const struct sfit_skipped *skipped = replay.joblog.skipped; skipped->reason; skipped++)
		sfit_text_printf(&said, " [%zu %s, line %zu]", skipped->rows, skipped->reason,
				 skipped->first_line);
	sfit_text_printf(&said, "%s", why.length ? " " : "");
	sfit_text_add(&said, sfit_text_str(&why));
	return sfit_text_str(&said) + (said.length > 0);
}

#define expect(yaml, text, wanted)                                                                 \
	do {                                                                                       \
		replay_bytes(yaml, text, strlen(text));                                            \
		assert_string_equal(outcome(), wanted);                                            \
	} while (0)

static void begin(void)
{
	sfit_text_truncate(&dump, 0);
	sfit_text_add(&dump, "JobID|User|JobName|State|Submit|Start|End|NNodes|NCPUS|ReqMem|"
			     "SubmitLine|AdminComment\n");
}

// One of alice's "align" jobs, which asks for 10000M and runs for an hour. Times are in hours.
static void add(const char *id, const char *state, int submit, int start, const char *options,
		const char *figures)
{
	sfit_text_printf(&dump,
			 "%s|alice|align|%s|%d|%d|%d|1|4|10000M|sbatch %s x|sfit1 nodes=1/1 %s\n",
			 id, state, START + submit * 3600, START + start * 3600,
			 START + (start + 1) * 3600, options, figures);
}

static void complete(const char *id, int hour, const char *figures)
{
	add(id, "COMPLETED", hour, hour, "", figures);
}

TEST(a_run_is_history_once_it_has_ended_and_a_need_above_the_reservation_is_counted)
{
	begin();
	complete("4", 3, "need=5000M");
	complete("1", 0, "need=1000M");
	add("2", "COMPLETED", 0, 2, "", "need=1000M");
	complete("3", 1, "need=1000M");
	complete("5", 4, "need=1000M");
	expect(AUTO, dump.data, "3:3000 4:1800! 5:6000");
	assert_int_equal(replay.all.judged, 5);
	assert_int_equal(replay.all.cut, 3);
	assert_int_equal(replay.all.retried, 1);
	assert_int_equal(replay.all.gib_hours_before * 1024, 50000);
	// No nodes are known, so job 4 counts as running twice.
	assert_int_equal(replay.all.gib_hours_after * 1024, 20000 + 3000 + 1800 + 10000 + 6000);
	assert_int_equal(replay.all.core_hours, 20);
	assert_int_equal(replay.all.core_hours_lost, 4);
	expect("partitions: {'*': {sizing: advise}}", dump.data, "");
	assert_int_equal(replay.all.gib_hours_after * 1024, 50000);
}

TEST(only_a_job_that_can_run_again_gets_a_lower_reservation_however_it_ends)
{
	begin();
	complete("1", 0, "need=1000M");
	add("2", "COMPLETED", 1, 9, "--no-requeue", "need=1000M");
	add("3", "COMPLETED", 1, 9, "--sfit-sizing=off", "need=1000M");
	add("4", "COMPLETED", 1, 9, "--exclusive", "need=1000M");
	add("5+0", "COMPLETED", 1, 9, "", "need=1000M");
	add("6", "TIMEOUT", 1, 9, "", "need=1000M");
	add("7", "CANCELLED by 1000", 1, 9, "", "need=1000M");
	expect(AUTO, dump.data, "6:3000 7:3000");
	assert_int_equal(replay.all.cut, 2);
	assert_int_equal(replay.all.retried, 0);
}

TEST(an_array_is_judged_as_it_was_submitted)
{
	begin();
	add("1_1", "COMPLETED", 0, 0, "", "need=1000M");
	add("1_2", "COMPLETED", 0, 1, "", "need=1000M");
	add("1_3", "COMPLETED", 0, 2, "", "need=5000M");
	add("1_4", "COMPLETED", 0, 3, "", "need=1000M");
	expect(AUTO, dump.data, "");
	expect("partitions: {'*': {max: {array-size: 4}}}", dump.data, "");
	add("1_[5-100%2]", "PENDING", 0, 9, "", "");
	replay_bytes("partitions: {'*': {max: {array-size: 99}}}", dump.data, dump.length);
	assert_int_equal(replay.all.jobs, 100);
	assert_int_equal(replay.all.refused, 100);
}

TEST(a_job_that_ends_as_it_is_submitted_is_history_only_for_later_jobs)
{
	begin();
	sfit_text_printf(
		&dump,
		"1|alice|align|COMPLETED|%d|%d|%d|1|4|10000M|sbatch x|sfit1 nodes=1/1 need=1000M\n",
		START, START, START);
	complete("2", 0, "need=1000M");
	expect(AUTO, dump.data, "2:3000");
}

TEST(a_job_that_was_really_cut_counts_once_and_as_it_asked)
{
	begin();
	complete("1", 0, "need=1000M");
	add("2", "REQUEUED", 1, 1, "", "need=900M limit=4200M asked=10000M given=4200M");
	complete("2", 2, "need=1000M limit=10000M asked=10000M given=10000M");
	complete("3", 3, "need=1000M");
	expect(AUTO, dump.data, "2:3000 3:2100");
	assert_int_equal(replay.all.jobs, 3);
	begin();
	complete("1", 0, "need=1000M limit=2000M asked=5000M given=500M");
	complete("2", 1, "need=1000M limit=2000M asked=5000M given=500M");
	expect(AUTO, dump.data, "2:1250");
	assert_int_equal(replay.all.gib_hours_before * 1024, 40000);
}

static const struct sfit_totals *user_totals(size_t index)
{
	const struct sfit_columns by = {.count = 1, .column = {&sfit_groupings[SFIT_BY_USER]}};
	const struct sfit_groups users = sfit_group_jobs(&replay.joblog, &by);

	assert_true(index < users.count);
	return users.rows[index];
}

#define ON(hardware) "partitions: {'*': {sizing: auto, hardware: [" hardware "]}}"
#define ONE_NODE ON("{count: 1, cpus: 16, mem: 10500M}")

// "busy 25%, memory 50%, waits 0/2 h, 4 h, 0 requeued"
static const char *queue_in(enum sfit_replay_pass pass)
{
	const struct sfit_queue_result *result = &replay.queue.result[pass];

	sfit_text_truncate(&said, 0);
	sfit_text_printf(&said, "busy %.0f%%, memory %.0f%%, waits %g/%g h, %g h, %zu requeued",
			 100 * result->cpu_busy, 100 * result->memory_bound,
			 result->waits.median / 3600, result->waits.percentile_90 / 3600,
			 result->duration / 3600, result->requeued);
	return said.data;
}

#define expect_queue(yaml, as_asked, sized)                                                        \
	do {                                                                                       \
		replay_bytes(yaml, dump.data, dump.length);                                        \
		assert_string_equal(queue_in(SFIT_AS_ASKED), as_asked);                            \
		assert_string_equal(queue_in(SFIT_SIZED), sized);                                  \
	} while (0)

TEST(lower_reservations_shorten_waits_only_where_jobs_wait_for_memory)
{
	begin();
	complete("1", 0, "need=1000M");
	complete("2", 1, "need=1000M");
	complete("3", 1, "need=1000M");
	add("4", "COMPLETED", 1, 6, "", "need=1000M");
	expect_queue(ONE_NODE, "busy 25%, memory 50%, waits 0/2 h, 4 h, 0 requeued",
		     "busy 50%, memory 0%, waits 0/0 h, 2 h, 0 requeued");
	assert_int_equal(replay.queue.real_waits.percentile_90, 5 * 3600);
	assert_int_equal(replay.all.hours_gained, 3);
	expect_queue(ON("{count: 1, cpus: 4, mem: 10500M}"),
		     "busy 100%, memory 0%, waits 0/2 h, 4 h, 0 requeued",
		     "busy 100%, memory 0%, waits 0/2 h, 4 h, 0 requeued");
}

TEST(a_full_queue_counts_busy_cpus_only_while_jobs_wait)
{
	begin();
	complete("1", 0, "need=1000M");
	for (char id[] = "2"; *id <= '5'; ++*id)
		complete(id, 100, "need=1000M");
	call.full_queue = true;
	// Sized, one job runs in the first hour, three in the second, and the last in the third.
	expect_queue(ONE_NODE, "busy 25%, memory 100%, waits 2/4 h, 5 h, 0 requeued",
		     "busy 50%, memory 100%, waits 1/2 h, 3 h, 0 requeued");
	call.full_queue = false;
}

// A job that is submitted at hour 1. Its memory rises to `need` after that many steps of 128 s.
static void add_rising(const char *id, int need, size_t steps)
{
	struct sfit_curves curves = {.length = 3600};
	struct sfit_text figures = {0};

	for (size_t i = 0; i < sfit_curves_count(&curves); i++)
		sfit_curve_set(&curves, SFIT_CURVE_NEED, i, i < steps ? 0 : need);
	sfit_text_printf(&figures, "need=%dM", need);
	sfit_curves_add(&figures, &curves, SIZE_MAX);
	complete(id, 1, figures.data);
	sfit_text_free(&figures);
}

// Returns the ID of the job that is evicted, or 0. Jobs 2 and 3 each reserve 3000M.
static uint32_t evicted_of(int need_of_2, int need_of_3)
{
	uint32_t id = 0;

	begin();
	complete("1", 0, "need=1000M");
	add_rising("2", need_of_2, 10);
	add_rising("3", need_of_3, 0);
	replay_bytes(ONE_NODE, dump.data, dump.length);
	for (size_t i = 0; i < replay.joblog.count; i++)
		id += replay.joblog.jobs[i].is_evicted ? replay.joblog.jobs[i].run.job_id : 0;
	return id;
}

TEST(a_borrower_is_requeued_only_once_its_node_is_short_and_all_of_that_cost_counts)
{
	// The guard keeps 328M of this node free.
	assert_int_equal(evicted_of(8100, 2000), 0);
	assert_int_equal(replay.all.retried, 1);
	assert_int_equal(replay.all.gib_hours_after * 1024, 10000 + 3000 + 3000);
	assert_int_equal(evicted_of(2000, 8200), 3);
	assert_int_equal(evicted_of(8200, 2000), 2);
	// Job 2 loses 1280 s, and then waits for all 10000M until job 3 has ended.
	assert_string_equal(queue_in(SFIT_SIZED),
			    "busy 25%, memory 20%, waits 0/1 h, 3 h, 1 requeued");
	assert_int_equal(round(replay.queue.result[SFIT_SIZED].core_hours_lost * 3600), 4 * 1280);
	assert_int_equal(round(user_totals(0)->core_hours_lost * 3600), 4 * 1280);
	assert_int_equal(user_totals(0)->gib_hours_after * 1024,
			 10000 + 3000 * 1280 / 3600 + 10000 + 3000);
}

TEST(of_two_borrowers_the_one_with_less_work_gives_way)
{
	begin();
	complete("1", 0, "need=1000M");
	add_rising("2", 6000, 10);
	sfit_text_printf(&dump,
			 "3|alice|align|COMPLETED|%d|%d|%d|1|1|10000M|sbatch x|sfit1 nodes=1/1 "
			 "need=6000M\n",
			 START + 3600, START + 3600, START + 7200);
	expect(ONE_NODE, dump.data, "2:3000! 3:3000!");
	assert_int_equal(replay.all.requeued, 1);
	assert_true(replay.joblog.jobs[2].is_evicted);
}

// Each job is submitted at once, and runs for an hour. Returns their waits in hours, as asked.
static const char *waits_of(const char *yaml, const char *const *jobs)
{
	sfit_text_truncate(&dump, 0);
	sfit_text_add(&dump,
		      "JobID|User|JobName|State|Submit|Start|End|MaxRSS|Partition|AllocTRES\n");
	for (size_t i = 0; jobs[i]; i++)
		sfit_text_printf(&dump, "%zu|bob|x|COMPLETED|%d|%d|%d||%s\n", i + 1, START, START,
				 START + 3600, jobs[i]);
	replay_bytes(yaml, dump.data, dump.length);
	for (size_t i = 0; i < replay.joblog.count; i++)
		sfit_text_printf(&said, replay.joblog.jobs[i].partition ? "%g" : "-",
				 replay.joblog.jobs[i].wait[SFIT_AS_ASKED] / 3600);
	return sfit_text_str(&said);
}

#define WAITS(yaml, ...) waits_of(yaml, (const char *const[]){__VA_ARGS__, NULL})
#define TWO_NODES "{hardware: [{count: 2, cpus: 8, mem: 8G, gpus: 1}]}"
#define WIDE "cpu=10,mem=2G,node=2"
#define GPU "cpu=1,mem=1G,node=1,gres/gpu=1"

TEST(a_job_waits_for_its_share_of_each_node_of_its_own_partition)
{
	assert_string_equal(WAITS("partitions: {a: " TWO_NODES "}", "a|" WIDE, "a|" WIDE,
				  "a|cpu=4,mem=1G,node=1", "a|" GPU, "a|" GPU, "a|" GPU),
			    "012001");
	assert_string_equal(WAITS("partitions: {'*': " TWO_NODES "}", "a|" WIDE, "b|" WIDE), "01");
	assert_string_equal(WAITS("partitions: {a: " TWO_NODES ", b: " TWO_NODES "}", "a|" WIDE,
				  "b|" WIDE, "c|" WIDE),
			    "00-");
	assert_int_equal(replay.queue.left_out, 1);
}

#define LIMITS                                                                                     \
	"partitions: {main: {max: {time: 1d, mem: 8G}}, gpu: {max: {gpus: 2}}}\n"                  \
	"rules: [{name: low, when: {qos: low}, set: {nice: 5}},\n"                                 \
	"        {name: new, mode: log, when: {account: new}, max: {nodes: 1}}]\n"

TEST(requests_are_judged_as_each_release_spells_them)
{
	static const char text[] =
		"User|JobID|Partition|QOS|Account|Timelimit|NNodes|NCPUS|ReqMem|ReqTRES\n"
		"a|1|main|||1-00:00:00|2|4|16G|\n"
		"a|2|main|||1-00:00:01|1|4|2Gc|\n"
		"a|3|main|||10:00|1|4|2.50Gc|\n"
		"b|4|main|||UNLIMITED|2|4|8Gn|\n"
		"b|5|main|low||10:00|2|4|8192Mn|\n"
		"b|6|main|||10:00|1|4|0n|\n"
		"b|7|gpu|||Partition_Limit||||cpu=1,gres/gpu=3,mem=1T,node=1\n"
		"b|8|gpu||new|10:00|2|4|0?|\n";
	static const char wanted[] =
		"2:refused(partition main) 3:refused(partition main) "
		"4:refused(partition main) 5:changed(rule low) 6:refused(partition main) "
		"7:refused(partition gpu) 8:refused(rule new)";

	expect(LIMITS, text, wanted);
	assert_int_equal(replay.origins[0]->refused, 4);
	assert_int_equal(user_totals(1)->refused, 4);
	expect(LIMITS "mode: warn", text, wanted);
	expect(LIMITS "mode: log", text, wanted);
}

// Two like jobs, one after the other, that need 1000M on a node.
static const char *twice(const char *options, const char *asked, const char *given)
{
	sfit_text_truncate(&dump, 0);
	sfit_text_add(&dump, "JobID|User|JobName|State|Submit|Start|End|SubmitLine|ReqTRES|"
			     "AllocTRES|MaxRSS\n");
	for (int id = 1, at = START; id <= 2; id++, at += 3600)
		sfit_text_printf(&dump, "%d|bob|solve|COMPLETED|%d|%d|%d|sbatch %s x|%s|%s|1000M\n",
				 id, at, at, at + 3600, options, asked, given);
	return dump.data;
}

TEST(memory_is_read_as_it_was_asked_for_though_a_dump_has_only_totals)
{
	static const struct {
		const char *options, *asked, *given;
		enum sfit_mem_option option;
		uint32_t value;
		const char *outcome;
	} cases[] = {
		// -n 256 --mem-per-cpu=2G, also with whole cores, and with one thread of each.
		{"", "cpu=256,mem=512G,node=1", "cpu=256,mem=512G,node=8", SFIT_OPTION_MEM_PER_CPU,
		 2048, ""},
		{"", "cpu=256,mem=512G,node=1", "cpu=512,mem=1T,node=16", SFIT_OPTION_MEM_PER_CPU,
		 2048, ""},
		{"", "cpu=256,mem=512G,node=1", "cpu=512,mem=512G,node=8", SFIT_OPTION_MEM_PER_CPU,
		 2048, ""},
		{"--mem-per-cpu 2G", "cpu=32,mem=64G,node=1", "cpu=32,mem=64G,node=1",
		 SFIT_OPTION_MEM_PER_CPU, 2048, "2:450"},
		// --mem=10000 with -N 8, and with -n 64 alone.
		{"", "cpu=64,mem=80000M,node=8", "cpu=64,mem=80000M,node=8", SFIT_OPTION_MEM, 10000,
		 ""},
		{"", "cpu=64,mem=10000M,node=1", "cpu=64,mem=80000M,node=8", SFIT_OPTION_MEM, 10000,
		 ""},
		{"--mem-per-gpu=5000", "cpu=4,gres/gpu=2,mem=10000M,node=1",
		 "cpu=4,gres/gpu=2,mem=10000M,node=1", SFIT_OPTION_MEM_PER_GPU, 5000, ""},
	};

	for (size_t i = 0; i < SFIT_COUNT(cases); i++) {
		expect(AUTO, twice(cases[i].options, cases[i].asked, cases[i].given),
		       cases[i].outcome);
		assert_int_equal(replay.joblog.jobs[1].mem_option, cases[i].option);
		assert_int_equal(replay.joblog.jobs[1].mem_asked, cases[i].value);
	}
	// The plugin sees to it that the job gets four nodes or more.
	expect("partitions: {'*': {max: {mem: 128G}}}", twice("", cases[0].asked, cases[0].given),
	       "1:changed(partition *) 2:changed(partition *)");
	expect(AUTO, twice("--mem=0", "cpu=4,mem=250G,node=1", "cpu=4,mem=250G,node=1"), "");
	assert_int_equal(replay.all.gib_hours_after, 500);
}

#define TIMES_1 "2025-03-03T08:00:00|2025-03-03T08:00:00|2025-03-03T09:00:00"
#define TIMES_2 "2025-03-03T09:00:00|2025-03-03T09:00:00|2025-03-03T10:00:00"
#define HEADER "JobID|User|JobName|State|Submit|Start|End|NNodes|NCPUS|ReqMem|NTasks|MaxRSS\n"
#define JOB_1 "1|zo\xc3\xab|align|COMPLETED|" TIMES_1 "|1|4|10000M||\n"
#define STEP_1 "1.0||bwa|COMPLETED|" TIMES_1 "|1|4||2|512000K\n"
#define JOB_2 "2|zo\xc3\xab|align|COMPLETED|" TIMES_2 "|1|4|10000M||\n"
#define STEP_2 "2.batch||batch|COMPLETED|" TIMES_2 "|1|4||1|4.20G\n"
#define CLEAN HEADER JOB_1 STEP_1 JOB_2 STEP_2
#define AS_CLEAN "2:3000!"

static void expect_respelled(const char *before, const char *bar, const char *line_end)
{
	sfit_text_truncate(&dump, 0);
	sfit_text_add(&dump, before);
	for (const char *at = CLEAN; *at; at++)
		sfit_text_add(&dump, *at == '|' ? bar : *at == '\n' ? line_end : (char[2]){*at});
	expect(AUTO, dump.data, AS_CLEAN);
}

TEST(a_dump_is_read_however_it_was_saved)
{
	expect(AUTO, CLEAN, AS_CLEAN);
	assert_int_equal(replay.all.unrecorded, 2);
	expect(AUTO, HEADER STEP_2 STEP_1 JOB_2 JOB_1, AS_CLEAN);
	expect(AUTO, HEADER JOB_1 STEP_1 CLEAN, AS_CLEAN " [1 listed twice, line 0]");
	expect_respelled("", "|", "|\n");
	expect_respelled("\xef\xbb\xbf", "|", "\r\n");
	expect_respelled("$ sacct -P -o JobID,User,JobName\n\n", " | ", "\r");
	expect_respelled("", "\t", "\n\n");
	expect_respelled("", "^|^", "\n");
	expect_respelled("\"", "\",\"", "\"\n\"");
}

TEST(a_dump_may_be_gzipped_but_not_in_utf16)
{
	int fd = memfd_create("dump", 0), cut_off = memfd_create("dump", 0);
	gzFile zipped = gzdopen(dup(fd), "w");
	char start[100];

	gzputs(zipped, CLEAN);
	gzclose(zipped);
	assert_int_equal(pread(fd, start, sizeof(start), 0), sizeof(start));
	assert_true(sfit_file_write_fd(cut_off, start, sizeof(start)));
	replay_file(AUTO, fd);
	assert_string_equal(outcome(), AS_CLEAN);
	replay_file(AUTO, cut_off);
	assert_string_equal(outcome(), "the gzip data is damaged or cut off");

	sfit_text_truncate(&dump, 0);
	sfit_text_add(&dump, "\xff\xfe");
	for (const char *at = CLEAN; *at; at++)
		sfit_text_add_bytes(&dump, (char[2]){*at}, 2);
	replay_bytes(AUTO, dump.data, dump.length);
	assert_string_equal(outcome(), "it is UTF-16; convert it with: iconv -f UTF-16 -t UTF-8");
}

TEST(texts_may_hold_the_delimiter_and_line_ends)
{
	expect(AUTO "\nrules: [{when: {job-name: 'a|b', constraint: y}, set: {nice: 1}}]",
	       "JobName|JobID|User|Constraints|State|Submit|Start|End|SubmitLine|NNodes|NCPUS|"
	       "ReqMem|"
	       "AdminComment\n"
	       "a|b|1|bob|x|y|COMPLETED|" TIMES_1
	       "|sbatch --wrap cat a |\nsort | uniq\n\n3|wc|1|4|10000M|a note\n"
	       "sfit1 nodes=1/1 need=1000M\n"
	       "a|b|2|bob||COMPLETED|" TIMES_2 "|sbatch x|1|4|10000M|sfit1 nodes=1/1 need=1000M\n",
	       "1:changed(rule 1) 2:3000");
	expect(AUTO,
	       "JobID|User|State|Submit|Start|End|NNodes|NCPUS|ReqMem|JobName|SubmitLine|"
	       "AdminComment\n"
	       "1|bob|COMPLETED|" TIMES_1
	       "|1|4|10000M|x|y|sbatch --wrap a | b|sfit1 nodes=1/1 need=1000M\n"
	       "2|bob|COMPLETED|" TIMES_2
	       "|1|4|10000M|x|y|sbatch --wrap a |\nb|sfit1 nodes=1/1 need=1000M\n",
	       "2:3000");
}

TEST(a_lowered_job_whose_maxrss_is_0_is_counted_and_not_judged)
{
	expect(AUTO, HEADER JOB_1 STEP_1 JOB_2 "2.batch||batch|COMPLETED|" TIMES_2 "|1|4||1|0\n",
	       "2:3000");
	assert_int_equal(replay.all.cut, 1);
	assert_int_equal(replay.all.not_judged, 1);
}

TEST(limits_need_only_their_own_columns)
{
	expect("partitions: {'*': {sizing: auto, max: {time: 1h}}}",
	       "JobID|Timelimit\n1|02:00:00\n2|01:00:00\n", "1:refused(partition *)");
	assert_non_null(strstr(replay.notes.data, "sizing is left out"));
}

TEST(a_dump_that_sacct_made_unfit_says_why)
{
	expect(AUTO, "JobID,User,ReqTRES\n1,bob,cpu=1,mem=1G\n",
	       "[1 commas are both the delimiter and part of a value (run sacct without "
	       "--delimiter), line 2]");
	expect(AUTO, HEADER "1|bob|x|COMPLETED|" TIMES_1 "|1|4|0.01T||0.00T\n", "");
	assert_non_null(strstr(replay.notes.data, "run sacct without --units"));
}

TEST(rows_that_cannot_be_judged_are_counted_with_the_reason)
{
	expect(AUTO,
	       CLEAN "3|bob|x|COMPLETED|2025-03\r\n"
		     "4|bob|x|COMPLETED|" TIMES_1 "|1|4|lots||\n"
		     "5|bob|x|COMPLETED|" TIMES_1 "|1|4|-1G||\n"
		     "6||x|COMPLETED|" TIMES_1 "|1|4|1G||\n"
		     "7|bob|x|DONE|" TIMES_1 "|1|4|1G||\n"
		     "8|bob|x|COMPLETED|" TIMES_1 "|1|4|1G||||\n"
		     "9|bob|x|COMPLETED|03/04/2025 08:00|||1|4|1G||\n",
	       AS_CLEAN
	       " [1 too few fields, line 6] [2 unreadable ReqMem, line 7] [1 no User, line 9]"
	       " [1 unreadable State, line 10] [1 too many fields, line 11]"
	       " [1 Submit is not like 2025-01-31T08:00:00, line 12]");
	expect(AUTO, "", "it is empty");
	expect(AUTO, HEADER "1.0|bob|x|COMPLETED|" TIMES_1 "|1|4|1G||\n",
	       "it has steps but no jobs: each JobID has a dot, as in 12.0");
	expect(AUTO, JOB_1,
	       "it has no header such as JobID|User|...; run sacct with -P, without -n");
	expect(AUTO, "JobID User\n----- ----\n",
	       "its columns are of fixed width, which cuts values short; run sacct with -P");
}

#define AFRESH(test) cmocka_unit_test_teardown(test, forget)

int main(void)
{
	const struct CMUnitTest tests[] = {
		AFRESH(a_run_is_history_once_it_has_ended_and_a_need_above_the_reservation_is_counted),
		AFRESH(only_a_job_that_can_run_again_gets_a_lower_reservation_however_it_ends),
		AFRESH(an_array_is_judged_as_it_was_submitted),
		AFRESH(a_job_that_ends_as_it_is_submitted_is_history_only_for_later_jobs),
		AFRESH(a_job_that_was_really_cut_counts_once_and_as_it_asked),
		AFRESH(lower_reservations_shorten_waits_only_where_jobs_wait_for_memory),
		AFRESH(a_full_queue_counts_busy_cpus_only_while_jobs_wait),
		AFRESH(a_borrower_is_requeued_only_once_its_node_is_short_and_all_of_that_cost_counts),
		AFRESH(of_two_borrowers_the_one_with_less_work_gives_way),
		AFRESH(a_job_waits_for_its_share_of_each_node_of_its_own_partition),
		AFRESH(requests_are_judged_as_each_release_spells_them),
		AFRESH(memory_is_read_as_it_was_asked_for_though_a_dump_has_only_totals),
		AFRESH(a_dump_is_read_however_it_was_saved),
		AFRESH(a_dump_may_be_gzipped_but_not_in_utf16),
		AFRESH(texts_may_hold_the_delimiter_and_line_ends),
		AFRESH(a_lowered_job_whose_maxrss_is_0_is_counted_and_not_judged),
		AFRESH(limits_need_only_their_own_columns),
		AFRESH(a_dump_that_sacct_made_unfit_says_why),
		AFRESH(rows_that_cannot_be_judged_are_counted_with_the_reason),
	};
	int failed = cmocka_run_group_tests(tests, NULL, NULL);

	sfit_text_free(&dump);
	return failed;
}
