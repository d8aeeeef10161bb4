// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/comment.h"
#include "common/record/js1.h"
#include "tests/unit/figures.h"

#include <stdlib.h>

static const char two_nodes[] =
	"sfit1 cpu=98.8% mem=63.3% need=443M peak=612M limit=700M cputime=1292.4s runtime=327.0s "
	"cpus=4 nodes=2/2 oom=0 accuracy=exact cores=2 busiest=2.0 need_per_node=443M "
	"need_per_cpu=222M swap=0M refault=12M cpu_pressure=0.4% mem_pressure=0.0% idle=0 "
	"need_spread=144M/144M/443M cpu_spread=98.5%/98.5%/99.1% "
	"n0=443M/612M/700M/648.2s/2/30M n1=144M/150M/700M/644.2s/2/-";

// Made with gzip and base64, from:
// {"nodes":{"n10":{"total_memory":2097152000,"used_memory":104857600,"total_time":50.5,"cpus":2},
// "n9":{"total_memory":1048576000,"used_memory":524288001,"total_time":99.5,"cpus":1,
// "gpu_utilization":{"0":80}}},"total_time":100,"gpus":1}
static const char jobstats[] =
	"JS1:H4sIAAAAAAAAA2WOQQrDIBBF7zJrKTNDbNTLhNBIEKKGRhdt8O5VAilpVx/m8978"
	"HUKc7AZmh0DYIsU0LoO3Pj5fYBh1T5IRUUDe7HQWhJ2S/b3dDyI5b8FIvEkBjzVX"
	"JRcBQf87T/TXKbljpRDp6tT666zVvOYhJ7e495hcDM1fhysspVw5ag/mAysfhzPH"
	"lOkAAAA=";

static enum sfit_line_status parse(const char *line, struct sfit_record *record)
{
	return sfit_record_parse(line, strlen(line), record, NULL);
}

static void expect_failure(const char *comment, enum sfit_line_status status, const char *reason)
{
	struct sfit_text why = {0};
	struct sfit_record record;

	assert_int_equal(sfit_comment_read(comment, NULL, &record, NULL, &why), status);
	assert_contains(sfit_text_str(&why), reason);
	assert_figure(record.need, NAN);
	assert_null(record.nodes);
	sfit_text_free(&why);
}

static struct sfit_record_node node_with(uint32_t index, double need, double peak, double limit,
					 double cputime, double cpus)
{
	struct sfit_record_node node = {.index = index};

	sfit_figures_clear(node.figure);
	node.need = need;
	node.peak = peak;
	node.limit = limit;
	node.cputime = cputime;
	node.cpus = cpus;
	return node;
}

static struct sfit_record even_job(size_t count)
{
	struct sfit_record record;

	sfit_record_init(&record);
	record.nodes = calloc(count, sizeof(*record.nodes));
	record.node_count = count;
	record.nodes_reported = record.nodes_allocated = (double)count;
	record.runtime = 1000;
	for (size_t i = 0; i < count; i++)
		record.nodes[i] = node_with((uint32_t)i, 500, 600, 1000, 3000, 4);
	return record;
}

static const struct sfit_record_node *listed(const struct sfit_record *record, uint32_t index)
{
	for (size_t i = 0; i < record->node_count; i++)
		if (record->nodes[i].index == index)
			return &record->nodes[i];
	return NULL;
}

TEST(stored_record_is_read_and_written_unchanged)
{
	struct sfit_text line = {0};
	struct sfit_record record;

	assert_int_equal(parse(two_nodes, &record), SFIT_LINE_OK);
	assert_figure(record.need, 443);
	assert_figure(record.cputime, 1292.4);
	assert_figure(record.cpu_pressure, 0.4);
	assert_figure(record.need_spread.least, 144);
	assert_int_equal(record.accuracy, SFIT_ACCURACY_EXACT);
	assert_int_equal(record.node_count, 2);
	assert_figure(record.nodes[1].peak, 150);
	sfit_record_format(&record, &line);
	assert_string_equal(line.data, two_nodes);
	sfit_text_free(&line);
	sfit_record_free(&record);
}

TEST(missing_figures_stay_unknown_and_later_additions_are_skipped)
{
	struct sfit_text line = {0};
	struct sfit_record record;

	assert_int_equal(parse("sfit1 need=5M  tpu=7% nodes=1/2 accuracy=perfect nvme=1 "
			       "n1=5M/-/-/-/2/-/more \r\n",
			       &record),
			 SFIT_LINE_OK);
	assert_figure(record.cputime, NAN);
	assert_figure(record.oom, NAN);
	sfit_record_format(&record, &line);
	assert_string_equal(line.data, "sfit1 need=5M nodes=1/2 n1=5M/-/-/-/2/-");
	sfit_text_free(&line);
	sfit_record_free(&record);
}

TEST(parts_that_an_earlier_release_did_not_write_are_unknown)
{
	struct sfit_record record;

	assert_int_equal(parse("sfit1 nodes=2/2 n1=5M/6M", &record), SFIT_LINE_OK);
	for (int i = 0; i < SFIT_FIGURE_COUNT; i++)
		assert_figure(record.nodes[0].figure[i], i == SFIT_FIGURE_need	 ? 5
							 : i == SFIT_FIGURE_peak ? 6
										 : NAN);
	sfit_record_free(&record);
}

TEST(the_only_node_is_not_repeated_but_is_read_back)
{
	struct sfit_record record;

	assert_int_equal(parse("sfit1 need=5M limit=9M cpus=2 nodes=1/1", &record), SFIT_LINE_OK);
	assert_int_equal(record.node_count, 1);
	assert_figure(record.nodes[0].limit, 9);
	assert_figure(record.nodes[0].peak, NAN);
	sfit_record_free(&record);
}

TEST(damage_is_named)
{
	static const char *const cases[][2] = {
		{"sfit1", "ends before \"nodes=\""},
		{"sfit1 cpu=98.8% mem=63", "\"mem=63\""},
		{"sfit1 need=-4M nodes=1/1", "\"need=-4M\""},
		{"sfit1 need=4G nodes=1/1", "\"need=4G\""},
		{"sfit1 cpu=9,5% nodes=1/1", "\"cpu=9,5%\""},
		{"sfit1 need=1234567890123456789M nodes=1/1", "cannot read"},
		{"sfit1 nodes=3/2", "\"nodes=3/2\""},
		{"sfit1 nodes=1/1 stray", "\"stray\""},
		{"sfit1 nodes=1/1 x=\033[2J", "byte 19 is not printable"},
		{"sfit1 nodes=2/2 n0=1M//1M", "\"n0=1M//1M\""},
		{"sfit1 nodes=2/2 n2=-/-/-/-/-", "node 2 is"},
		{"sfit1 nodes=2/2 n1=-/-/-/-/- n1=-/-/-/-/-", "node 1 is"},
		{"sfit1 nodes=2/2 idle_nodes=1-4000000000", "idle node 4000000000"},
		{"JS1:H4s*", "not base64"},
		{"JS1:H4sIAAAA", "cut short"},
		{"JS1:H4sIAAAAAAAAA6sGADlH1RUBAAAA", "does not hold JSON"},
		{"JS1:H4sIAAAAAAAAA6uuBQBDv6ajAgAAAA==", "lists no nodes"},
	};
	struct sfit_text long_line = {0};

	for (size_t i = 0; i < SFIT_COUNT(cases); i++)
		expect_failure(cases[i][0], SFIT_LINE_DAMAGED, cases[i][1]);
	sfit_text_printf(&long_line, "sfit1 nodes=1/1 x=%02040d", 0);
	expect_failure(long_line.data, SFIT_LINE_DAMAGED, "longer than 2048 bytes");
	sfit_text_free(&long_line);
}

TEST(newer_and_foreign_comments_are_not_damage)
{
	expect_failure("sfit2 whatever it may be", SFIT_LINE_NEWER, "sfit2");
	expect_failure("sfit10 need=1M nodes=1/1", SFIT_LINE_NEWER, "sfit10");
	expect_failure("sfit is installed", SFIT_LINE_ABSENT, "");
	expect_failure("see sfit1 need=1M nodes=1/1", SFIT_LINE_ABSENT, "");
	expect_failure("", SFIT_LINE_ABSENT, "");
	expect_failure(NULL, SFIT_LINE_ABSENT, "");
	expect_failure("JS1:Short", SFIT_LINE_NO_DATA, "");
	expect_failure("JS1:None", SFIT_LINE_NO_DATA, "");
}

static double need_in(const char *admin, const char *system, enum sfit_record_format wanted)
{
	enum sfit_record_format format;
	struct sfit_record record;
	double need;

	assert_int_equal(sfit_comment_read(admin, system, &record, &format, NULL), SFIT_LINE_OK);
	assert_int_equal(format, wanted);
	need = record.need;
	sfit_record_free(&record);
	return need;
}

TEST(the_better_of_two_comments_is_read)
{
	const char *one = "sfit1 need=1M nodes=1/1";
	const char *two = "burst buffer: staged\nsfit1 need=2M nodes=1/1\n";

	assert_figure(need_in(one, two, SFIT_FORMAT_SFIT), 1);
	assert_figure(need_in("ticket 42", two, SFIT_FORMAT_SFIT), 2);
	assert_figure(need_in("sfit1 need=", two, SFIT_FORMAT_SFIT), 2);
	assert_figure(need_in(jobstats, two, SFIT_FORMAT_SFIT), 2);
	assert_figure(need_in(jobstats, "sfit1 torn", SFIT_FORMAT_JS1), 501);
	assert_ptr_equal(sfit_comment_find(two), strchr(two, '\n') + 1);
	assert_null(sfit_comment_find("sfit1 nodes=1/1\nsomeone else's"));
}

TEST(need_comes_from_the_node_nearest_its_limit)
{
	struct sfit_record record = even_job(3);

	record.nodes[1] = node_with(1, 900, 4000, 4000, 1000, 16);
	record.nodes[2] = node_with(2, 450, 460, 500, 1000, 1);
	assert_true(sfit_record_summarise(&record));
	assert_figure(record.need, 450);
	assert_figure(record.limit, 500);
	assert_figure(record.mem, 90);
	assert_figure(record.peak, 4000);
	assert_figure(record.need_per_node, 900);
	assert_figure(record.need_per_cpu, 450);
	assert_figure(record.need_spread.median, 500);
	assert_figure(record.cpu_spread.least, 6.25);
	sfit_record_free(&record);
}

TEST(one_unknown_part_makes_the_whole_unknown)
{
	for (size_t node = 0; node < 2; node++) {
		struct sfit_record record = even_job(2);

		record.nodes[node].need = record.nodes[node].cputime = NAN;
		assert_true(sfit_record_summarise(&record));
		assert_figure(record.need, NAN);
		assert_figure(record.need_per_cpu, NAN);
		assert_figure(record.cputime, NAN);
		assert_figure(record.idle, NAN);
		assert_figure(record.peak, 600);
		sfit_record_free(&record);
	}
}

TEST(a_limit_of_zero_is_no_limit)
{
	struct sfit_record record = even_job(1);

	record.nodes[0].limit = record.runtime = 0;
	assert_true(sfit_record_summarise(&record));
	assert_figure(record.need, 500);
	assert_figure(record.limit, NAN);
	assert_figure(record.mem, NAN);
	assert_figure(record.cpu, NAN);
	sfit_record_free(&record);
}

TEST(idle_nodes_are_named)
{
	struct sfit_record record = even_job(20);
	struct sfit_text line = {0};

	for (size_t i = 1; i < 20; i++)
		record.nodes[i].cputime = record.nodes[i].need = 1;
	record.nodes[2].need = 400;
	assert_true(sfit_record_summarise(&record));
	sfit_record_format(&record, &line);
	assert_contains(line.data, " idle=18 idle_nodes=1+3-19 ");
	sfit_text_free(&line);
	sfit_record_free(&record);
}

TEST(a_big_job_lists_its_most_notable_nodes)
{
	struct sfit_record record = even_job(10000), read;
	struct sfit_text line = {0};

	record.nodes[7001].need = 990;
	record.nodes[8002].cputime = 1500;
	record.nodes[9003].need = 100;
	assert_true(sfit_record_summarise(&record));
	sfit_record_format(&record, &line);
	assert_in_range(line.length, SFIT_RECORD_MAX_LENGTH - 40, SFIT_RECORD_MAX_LENGTH);
	assert_int_equal(parse(line.data, &read), SFIT_LINE_OK);
	assert_true(listed(&read, 0) && listed(&read, 7001) && listed(&read, 8002) &&
		    listed(&read, 9003));
	assert_figure(read.nodes_reported, 10000);
	sfit_text_free(&line);
	sfit_record_free(&record);
	sfit_record_free(&read);
}

static double any_figure(unsigned short *seed)
{
	long kind = nrand48(seed) % 200;

	return kind == 0 ? NAN : kind < 60 ? 0 : floor(pow(10, 17 * erand48(seed)));
}

TEST(any_record_fits_and_reads_back)
{
	unsigned short seed[3] = {1, 2, 3};

	for (int round = 0; round < 200; round++) {
		struct sfit_record record = even_job(1 + (size_t)nrand48(seed) % 300), read;
		struct sfit_text line = {0};

		for (uint32_t i = 0; i < record.node_count; i++)
			record.nodes[i] =
				node_with(i, any_figure(seed), any_figure(seed), any_figure(seed),
					  any_figure(seed), any_figure(seed));
		assert_true(sfit_record_summarise(&record));
		sfit_record_format(&record, &line);
		assert_in_range(line.length, 1, SFIT_RECORD_MAX_LENGTH);
		assert_null(strpbrk(line.data, "|,\"'\\\n"));
		assert_int_equal(parse(line.data, &read), SFIT_LINE_OK);
		assert_figure(read.need, record.need);
		sfit_text_free(&line);
		sfit_record_free(&record);
		sfit_record_free(&read);
	}
}

TEST(js1_from_another_writer_is_read)
{
	struct sfit_record record;

	assert_int_equal(sfit_js1_parse(jobstats, strlen(jobstats), &record, NULL), SFIT_LINE_OK);
	assert_figure(record.cpu, 50);
	assert_figure(record.cpus, 3);
	assert_figure(record.limit, 1000);
	assert_figure(record.peak, NAN);
	assert_figure(record.oom, NAN);
	assert_figure(record.nodes[0].need, 501);
	assert_figure(record.nodes[1].cputime, 50.5);
	sfit_record_free(&record);
}

TEST(js1_leaves_out_nodes_that_would_break_its_readers)
{
	static const char *const names[] = {"a", "b", "c"};
	struct sfit_record record = even_job(3), read;
	struct sfit_text comment = {0};

	record.nodes[0].limit = 0;
	record.nodes[1].cputime = NAN;
	assert_true(sfit_js1_format(&record, names, 0, NAN, &comment));
	assert_memory_equal(comment.data, "JS1:H4s", 7);
	assert_int_equal(sfit_js1_parse(comment.data, comment.length, &read, NULL), SFIT_LINE_OK);
	assert_int_equal(read.node_count, 1);
	assert_figure(read.cpu, 75);
	assert_figure(read.need, 500);

	sfit_text_truncate(&comment, 0);
	record.nodes[2].need = NAN;
	assert_true(sfit_js1_format(&record, names, 0, NAN, &comment));
	assert_string_equal(comment.data, "JS1:None");
	sfit_text_free(&comment);
	sfit_record_free(&record);
	sfit_record_free(&read);
}

TEST(js1_has_no_more_cpu_time_than_fits_between_start_and_end)
{
	static const char *const names[] = {"a"};
	struct sfit_record record = even_job(1), read;
	struct sfit_text comment = {0};

	record.runtime = 3.9;
	record.nodes[0].cputime = 4 * 3.9;
	assert_true(sfit_js1_format(&record, names, 0, 3, &comment));
	assert_int_equal(sfit_js1_parse(comment.data, comment.length, &read, NULL), SFIT_LINE_OK);
	assert_figure(read.cputime, 4 * 3);
	sfit_text_truncate(&comment, 0);
	assert_true(sfit_js1_format(&record, names, 0, 0, &comment));
	assert_string_equal(comment.data, "JS1:Short");
	sfit_text_free(&comment);
	sfit_record_free(&record);
	sfit_record_free(&read);
}

TEST(js1_never_overflows_its_column)
{
	enum { COUNT = 12000 };
	static char text[COUNT][16];
	static const char *names[COUNT];
	struct sfit_record record = even_job(COUNT);
	unsigned short seed[3] = {4, 5, 6};
	struct sfit_text comment = {0};

	record.runtime = 1e9;
	for (int i = 0; i < COUNT; i++) {
		snprintf(text[i], sizeof(text[i]), "n%d", i);
		names[i] = text[i];
		record.nodes[i].cputime = (double)nrand48(seed);
	}
	assert_true(sfit_js1_format(&record, names, 0, NAN, &comment));
	assert_string_equal(comment.data, "JS1:None");
	sfit_text_free(&comment);
	sfit_record_free(&record);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(stored_record_is_read_and_written_unchanged),
		cmocka_unit_test(missing_figures_stay_unknown_and_later_additions_are_skipped),
		cmocka_unit_test(parts_that_an_earlier_release_did_not_write_are_unknown),
		cmocka_unit_test(the_only_node_is_not_repeated_but_is_read_back),
		cmocka_unit_test(damage_is_named),
		cmocka_unit_test(newer_and_foreign_comments_are_not_damage),
		cmocka_unit_test(the_better_of_two_comments_is_read),
		cmocka_unit_test(need_comes_from_the_node_nearest_its_limit),
		cmocka_unit_test(one_unknown_part_makes_the_whole_unknown),
		cmocka_unit_test(a_limit_of_zero_is_no_limit),
		cmocka_unit_test(idle_nodes_are_named),
		cmocka_unit_test(a_big_job_lists_its_most_notable_nodes),
		cmocka_unit_test(any_record_fits_and_reads_back),
		cmocka_unit_test(js1_from_another_writer_is_read),
		cmocka_unit_test(js1_leaves_out_nodes_that_would_break_its_readers),
		cmocka_unit_test(js1_has_no_more_cpu_time_than_fits_between_start_and_end),
		cmocka_unit_test(js1_never_overflows_its_column),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
