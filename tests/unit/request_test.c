// SPDX-License-Identifier: GPL-2.0-or-later
// TRES strings, range expressions, and descriptions that no Slurm command would send.
#include "common/util/hash.h"
#include "common/policy/request/count.h"
#include "common/policy/request/desc.h"
#include "common/policy/request/owner.h"
#include "common/policy/request/tres.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

TEST(every_spelling_of_gpus_is_counted)
{
	static const struct {
		const char *list;
		uint64_t gpus;
	} cases[] = {
		{"gres:gpu:2", 2},
		{"gres/gpu:2", 2},
		{"gres/gpu=2", 2},
		{"gres/gpu:a100=2", 2},
		{"gres:gpu", 1},
		{"gres:gpu:a100", 1},
		{"gres:gpu:2080ti", 1},
		{"gres:gpu:1g.5gb:3", 3},
		{"gres:gpu:1k", 1024},
		{"gres:gpu:1KiB", 1024},
		{"gres:gpu:2kb", 2000},
		{"gres:gpu:1g", 1 << 30},
		{"gres:gpu:0", 0},
		{"gres:gpu:8,gres:gpu:1", 1},
		{"gres:gpu:8,gres:gpu:0", 8},
		{"gres:gpu:a100:2,gres:gpu:v100:3", 5},
		{"cpu=4,gres/gpu=2,license/matlab:9,gres/shard:7", 2},
		{",gres:gpu:1,gres:,", 1},
		{"gres:gpu:a:16000p,gres:gpu:b:16000p", UINT64_MAX},
		{"", 0},
		{NULL, 0},
	};

	for (size_t i = 0; i < SFIT_COUNT(cases); i++) {
		assert_true(sfit_tres_valid(cases[i].list));
		assert_int_equal(sfit_tres_total(cases[i].list, SFIT_TRES_GPU), cases[i].gpus);
	}
}

TEST(what_slurm_might_read_otherwise_is_invalid)
{
	static const char *const lists[] = {
		"gpu:2",
		"gresgpu:2",
		"xgres/gpu:2",
		"license/gresgpu:8",
		"gres:gpu:+8",
		"gres:gpu: 8",
		"gres:gpu:-1",
		"gres:gpu:",
		"gres:gpu::2",
		"gres:gpu:a:b",
		"gres:gpu:a:b:2",
		"gres/gpu=a100",
		"gres:gpu:k",
		"cpu:fast:2",
		"gres:gpu:1,junk",
		"gres:gpu:99999999p",
		"gres:gpu:18446744073709551617",
	};
	char too_long[SFIT_TRES_MAX_LENGTH + 2] = "";

	for (size_t i = 0; i < SFIT_COUNT(lists); i++)
		if (sfit_tres_valid(lists[i]))
			fail_msg("%s was accepted", lists[i]);
	memset(too_long, ',', SFIT_TRES_MAX_LENGTH);
	assert_true(sfit_tres_valid(too_long));
	too_long[SFIT_TRES_MAX_LENGTH] = ',';
	assert_false(sfit_tres_valid(too_long));
}

// -1 for a text that is refused.
static int64_t counted(bool (*counter)(const char *, uint32_t *), const char *text)
{
	uint32_t count;

	return counter(text, &count) ? (int64_t)count : -1;
}

TEST(arrays_and_host_lists_are_counted_without_expanding)
{
	assert_int_equal(counted(sfit_count_array_tasks, "7"), 1);
	assert_int_equal(counted(sfit_count_array_tasks, "0-15%4"), 16);
	assert_int_equal(counted(sfit_count_array_tasks, "1-9:2,20%3"), 6);
	assert_int_equal(counted(sfit_count_array_tasks, "[1-3,5]"), 4);
	assert_int_equal(counted(sfit_count_array_tasks, "9-1"), -1);
	assert_int_equal(counted(sfit_count_array_tasks, "1-9:0"), -1);
	assert_int_equal(counted(sfit_count_array_tasks, "0-4294967296"), -1);
	assert_int_equal(counted(sfit_count_hosts, "n1"), 1);
	assert_int_equal(counted(sfit_count_hosts, "rack[1-2]n[01-04],login"), 9);
	assert_int_equal(counted(sfit_count_hosts, "n[1,3,5-6] m1"), 5);
	assert_int_equal(counted(sfit_count_hosts, "n[1-2"), -1);
	assert_int_equal(counted(sfit_count_hosts, "a[1-99999]b[1-99999]c[1-99999]"), -1);
	assert_int_equal(sfit_most_mentions("n1,n[1-2],n2,n[3,2]"), 3);
	assert_int_equal(sfit_most_mentions("n[1-9]"), 1);
	assert_int_equal(sfit_most_mentions("n[1-9000],n1"), 0);
	assert_int_equal(sfit_most_mentions("n[1-2"), 0);
}

static struct sfit_pool pool;

static struct sfit_job job_of(const job_desc_msg_t *desc)
{
	struct sfit_job job;

	assert_true(sfit_job_from_desc(desc, &job, &pool, NULL));
	return job;
}

TEST(an_empty_description_asks_for_nothing)
{
	assert_int_equal(job_of(&sfit_empty_desc).has, SFIT_BIT(SFIT_INTERACTIVE));
}

TEST(cpu_counts_are_kept_only_where_nothing_else_explains_them)
{
	job_desc_msg_t desc = sfit_empty_desc;

	desc.num_tasks = 6;
	desc.cpus_per_task = desc.pn_min_cpus = 4;
	desc.min_cpus = 24;
	assert_false(job_of(&desc).has & (SFIT_BIT(SFIT_CPUS) | SFIT_BIT(SFIT_CPUS_PER_NODE)));
	desc.min_cpus = 25;
	desc.pn_min_cpus = 5;
	assert_int_equal(job_of(&desc).value[SFIT_CPUS].amount, 25);
	assert_int_equal(job_of(&desc).value[SFIT_CPUS_PER_NODE].amount, 5);

	desc = sfit_empty_desc;
	desc.tres_per_socket = desc.cpus_per_tres = (char *)"gres/gpu:3";
	desc.sockets_per_node = 2;
	desc.min_cpus = 18;
	assert_false(job_of(&desc).has & SFIT_BIT(SFIT_CPUS));
}

TEST(tres_items_reach_their_fields_from_any_member)
{
	job_desc_msg_t desc = sfit_empty_desc;

	desc.tres_per_job = (char *)"gres/gpu:a100:4";
	desc.tres_per_node = (char *)"gres/scratch:10G,gres/gpu:a100:2";
	desc.tres_per_task = (char *)"cpu=7,gres/gpu:v100=1,gres/shard:2,license/matlab:1";
	desc.licenses = (char *)"ansys";

	struct sfit_job job = job_of(&desc);

	assert_int_equal(job.value[SFIT_GPUS].amount, 4);
	assert_int_equal(job.value[SFIT_GPUS_PER_NODE].amount, 2);
	assert_int_equal(job.value[SFIT_GPUS_PER_TASK].amount, 1);
	assert_int_equal(job.value[SFIT_CPUS_PER_TASK].amount, 7);
	assert_string_equal(job.value[SFIT_GPU_TYPE].word, "a100,v100");
	assert_string_equal(job.value[SFIT_GRES].word, "scratch:10G,shard:2");
	assert_string_equal(job.value[SFIT_LICENSES].word, "matlab:1,ansys");
	sfit_pool_free(&pool);
}

TEST(a_malformed_member_is_quoted_harmlessly)
{
	job_desc_msg_t desc = sfit_empty_desc;
	struct sfit_text why = {0};
	struct sfit_job job;

	desc.tres_per_node = (char *)"\033[2Jgpu\n";
	assert_false(sfit_job_from_desc(&desc, &job, &pool, &why));
	assert_string_equal(why.data, "\"\\x1b[2Jgpu\\x0a\" is not a request for resources such as "
				      "gres/gpu:TYPE:COUNT");
	sfit_text_free(&why);
}

TEST(an_owner_is_a_name_and_groups)
{
	struct sfit_owner *owner = sfit_owner_parse("alice:alice:domain users");

	assert_string_equal(owner->name, "alice");
	assert_int_equal(owner->group_count, 2);
	assert_string_equal(owner->groups[1], "domain users");
	free(owner);
}

TEST(the_digest_is_fnv_1a)
{
	assert_string_equal(sfit_digest("foobar", 6).text, "85944171f73967e8");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_spelling_of_gpus_is_counted),
		cmocka_unit_test(what_slurm_might_read_otherwise_is_invalid),
		cmocka_unit_test(arrays_and_host_lists_are_counted_without_expanding),
		cmocka_unit_test(an_empty_description_asks_for_nothing),
		cmocka_unit_test(cpu_counts_are_kept_only_where_nothing_else_explains_them),
		cmocka_unit_test(tres_items_reach_their_fields_from_any_member),
		cmocka_unit_test(a_malformed_member_is_quoted_harmlessly),
		cmocka_unit_test(an_owner_is_a_name_and_groups),
		cmocka_unit_test(the_digest_is_fnv_1a),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
