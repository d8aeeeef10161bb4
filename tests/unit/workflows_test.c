// SPDX-License-Identifier: GPL-2.0-or-later
// tests/bench/advice-snakemake puts such a profile to Snakemake itself.
#include "cli/report/workflows.h"
#include "tests/unit/figures.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define LONG_NAME                                                                                  \
	"NFCORE_RNASEQ_RNASEQ_FASTQ_QC_TRIM_FILTER_SETSTRANDEDNESS_"                               \
	"FASTQ_FASTQC_UMITOOLS_TRIMGALORE_TRIMGALORE"

static struct sfit_run last;
static struct sfit_advice advice;

static int start_with_a_cut(void **state __attribute__((unused)))
{
	last = sfit_run_unknown();
	last.cpus = last.cpus_asked = 4;
	last.mem_asked = 8192;
	last.time_limit = 7200;
	advice = (struct sfit_advice){.cpus = {.fit = SFIT_FITS},
				      .mem = {.fit = SFIT_TOO_MUCH, .amount = 500},
				      .time = {.fit = SFIT_TOO_MUCH, .amount = 10},
				      .runs = 3};
	return 0;
}

// What is printed for that job's kind, after the line that says how to use it.
static const char *settings_for(enum sfit_workflow workflow, const char *job_name)
{
	static char text[1024];
	const struct sfit_kind kind = sfit_kind_of(job_name, NULL, NULL, NULL);
	FILE *out = fmemopen(memset(text, 0, sizeof(text)), sizeof(text), "w");

	assert_non_null(out);
	sfit_print_workflow_settings(out, workflow,
				     &(struct sfit_advised_kind){&kind, &advice, &last}, 1);
	fclose(out);
	return *text ? strchr(text, '\n') + 1 : text;
}

TEST(a_profile_names_the_resource_that_the_rule_used)
{
	assert_string_equal(settings_for(SFIT_SNAKEMAKE, "snakejob.align.1.sh"),
			    "set-resources:\n"
			    "  - align:mem_mb=500  # 3 runs\n"
			    "  - align:runtime=10  # 3 runs\n");
	advice.mem_option = SFIT_OPTION_MEM_PER_CPU;
	advice.cpus = (struct sfit_change){.fit = SFIT_TOO_MUCH, .amount = 1};
	advice.time = (struct sfit_change){0};
	assert_string_equal(settings_for(SFIT_SNAKEMAKE, "snakejob.align.1.sh"),
			    "set-resources:\n"
			    "  - align:mem_mb_per_cpu=500  # 3 runs\n"
			    "set-threads:\n"
			    "  - align=1  # 3 runs\n");
}

TEST(an_amount_that_fits_is_kept_and_one_that_is_not_known_is_left_out)
{
	advice.mem = (struct sfit_change){.fit = SFIT_FITS};
	advice.time = (struct sfit_change){0};
	assert_string_equal(settings_for(SFIT_SNAKEMAKE, "snakejob.align.1.sh"),
			    "set-resources:\n  - align:mem_mb=8192  # 3 runs\n");
	advice.mem = advice.time;
	assert_string_equal(settings_for(SFIT_SNAKEMAKE, "snakejob.align.1.sh"), "{}\n");
	assert_string_equal(settings_for(SFIT_NEXTFLOW, "nf-ALIGN"), "process {\n}\n");
}

TEST(a_config_gives_a_process_its_whole_memory)
{
	advice.mem_option = SFIT_OPTION_MEM_PER_CPU;
	assert_string_equal(settings_for(SFIT_NEXTFLOW, "nf-RNASEQ_ALIGN_(it's)"),
			    "process {\n"
			    "    withName: 'RNASEQ[:_]ALIGN' {  // 3 runs\n"
			    "        memory = { 2000.MB * task.attempt }\n"
			    "        time = { 10.min * task.attempt }\n"
			    "    }\n"
			    "}\n");
}

TEST(a_shortened_name_becomes_a_pattern_where_the_tool_has_them)
{
	assert_contains(settings_for(SFIT_NEXTFLOW, "nf-" LONG_NAME),
			"'NFCORE[:_]RNASEQ[:_]RNASEQ[:_]FASTQ[:_]Q.*TSTRANDEDNESS[:_]FASTQ[:_]");
	assert_string_equal(settings_for(SFIT_SNAKEMAKE, "snakejob." LONG_NAME ".1.sh"), "{}\n");
}

// The profile with the advice for the rule "align", or the reason why there is none.
static const char *merged(const char *profile)
{
	static char text[1024];
	const struct sfit_kind kind = sfit_kind_of("snakejob.align.1.sh", NULL, NULL, NULL);
	FILE *out = fmemopen(memset(text, 0, sizeof(text)), sizeof(text), "w");
	const int fd = memfd_create("profile", 0);
	struct sfit_text why = {0};
	char path[32];

	assert_non_null(out);
	dprintf(fd, "%s", profile);
	snprintf(path, sizeof(path), "/proc/self/fd/%d", fd);
	sfit_print_merged_profile(out, path, &(struct sfit_advised_kind){&kind, &advice, &last}, 1,
				  &why);
	fputs(sfit_text_str(&why), out);
	sfit_text_free(&why);
	fclose(out);
	close(fd);
	return text;
}

TEST(a_merged_profile_keeps_the_users_settings)
{
	advice.cpus = (struct sfit_change){.fit = SFIT_TOO_MUCH, .amount = 1};
	assert_string_equal(
		merged("jobs: 3\nset-resources:\n- align:mem=8G\n- align:gpu=1\n- "
		       "aligned:runtime=9\n"
		       "set-threads: sort=2\n"),
		"jobs: 3\nset-resources:\n- align:gpu=1\n- aligned:runtime=9\n- align:mem_mb=500\n"
		"- align:runtime=10\nset-threads:\n- sort=2\n- align=1\n");
	assert_string_equal(
		merged("set-resources:\n  align: &a {mem_mb: 8000, slurm_account: '012'}\n  sort: "
		       "*a\n"
		       "set-threads: {align: 4, sort: 2}\n"),
		"set-resources:\n  sort: {mem_mb: 8000, slurm_account: '012'}\n"
		"  align:\n    slurm_account: '012'\n    mem_mb: 500\n    runtime: 10\n"
		"set-threads: {sort: 2, align: 1}\n");
	assert_contains(merged("jobs: [3\n"), ":2: did not find expected");
	assert_contains(merged(""), "is not a Snakemake profile");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test_setup(a_profile_names_the_resource_that_the_rule_used,
				       start_with_a_cut),
		cmocka_unit_test_setup(
			an_amount_that_fits_is_kept_and_one_that_is_not_known_is_left_out,
			start_with_a_cut),
		cmocka_unit_test_setup(a_config_gives_a_process_its_whole_memory, start_with_a_cut),
		cmocka_unit_test_setup(a_shortened_name_becomes_a_pattern_where_the_tool_has_them,
				       start_with_a_cut),
		cmocka_unit_test_setup(a_merged_profile_keeps_the_users_settings, start_with_a_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
