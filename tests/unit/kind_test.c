// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/kind.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define UUID "9a8b3f2b-0c6d-4cbd-922b-c587f2c2f0fb"

static void expect(const char *job_name, const char *comment, const char *line,
		   enum sfit_workflow workflow, const char *name)
{
	struct sfit_kind kind = sfit_kind_of(job_name, comment, line, NULL);

	assert_string_equal(kind.name, name);
	assert_int_equal(kind.workflow, workflow);
}

static void expect_plain(const char *job_name, const char *line, const char *name)
{
	expect(job_name, NULL, line, SFIT_NO_WORKFLOW, name);
}

TEST(a_plain_name_loses_its_numbers)
{
	static const char *const cases[][2] = {
		{"sample_17", "sample"},
		{"sample18", "sample"},
		{"17_align", "align"},
		{"job_3.sh", "job.sh"},
		{"s12_L001_R1", "s_L_R"},
		{"train-lr0.001-2026-03-01", "train-lr"},
		{"größe 4", "größe"},
		{"cromwell_5f3a9c1e_HaplotypeCaller", "cromwell_HaplotypeCaller"},
		{"toil_job_12_" UUID "_sort", "toil_job_sort"},
		{"nf-core-rnaseq", "nf-core-rnaseq"},
		{"20260301", ""},
		{"", ""},
		{NULL, ""},
	};

	for (size_t i = 0; i < sizeof(cases) / sizeof(*cases); i++)
		expect_plain(cases[i][0], "sbatch job.sh", cases[i][1]);
}

TEST(snakemake_jobs_are_of_their_rule)
{
	expect("snakejob.bowtie2_align.5.sh", NULL, NULL, SFIT_SNAKEMAKE, "bowtie2_align");
	expect("snakejob_bowtie2_align_15", NULL, NULL, SFIT_SNAKEMAKE, "bowtie2_align");
	expect("snakejob_step_2_15", NULL, NULL, SFIT_SNAKEMAKE, "step_2");
	expect("smk-align-sample=liver", NULL, NULL, SFIT_SNAKEMAKE, "align");
	expect(UUID, "rule_align_wildcards_liver_2", NULL, SFIT_SNAKEMAKE, "align");
	expect("mine_" UUID, "rule_merge_all", NULL, SFIT_SNAKEMAKE, "merge_all");
	expect(UUID, "a note", "sbatch -J " UUID " job.sh", SFIT_NO_WORKFLOW, "");
	expect("sample_1", "rule_of_thumb", NULL, SFIT_NO_WORKFLOW, "sample");
}

TEST(the_executors_rule_is_found_whether_or_not_accounting_keeps_comments)
{
	const char *line =
		"sbatch --parsable --job-name " UUID " --output /logs/rule_align/a/%j.log "
		"--export=ALL --comment rule_align_wildcards_a -p main -t 60 --mem 4000 "
		"--ntasks=1 --cpus-per-task=1 -D /w --wrap=python -m snakemake";
	const char *early =
		"sbatch --job-name " UUID " --output /w/.snakemake/slurm_logs/rule_align"
		"/%j.log --export=ALL --comment align --wrap=python -m snakemake";

	expect(UUID, "rule_align_wildcards_a", line, SFIT_SNAKEMAKE, "align");
	expect(UUID, NULL, line, SFIT_SNAKEMAKE, "align");
	expect(UUID, "rule_changed_later", line, SFIT_SNAKEMAKE, "align");
	expect(UUID, "align", early, SFIT_SNAKEMAKE, "align");
}

TEST(nextflow_jobs_are_of_their_process)
{
	expect("nf-RNASEQ_ALIGN_(liver_2)", NULL, NULL, SFIT_NEXTFLOW, "RNASEQ_ALIGN");
	expect("nf-BOWTIE2_BUILD_(a_(b).fa)", NULL, NULL, SFIT_NEXTFLOW, "BOWTIE2_BUILD");
	expect("nf-sayHello_(3)", NULL, NULL, SFIT_NEXTFLOW, "sayHello");
	expect("nf-MULTIQC", NULL, NULL, SFIT_NEXTFLOW, "MULTIQC");
	expect("nf-ALIGN_(" UUID, NULL, NULL, SFIT_NEXTFLOW, "ALIGN");
}

TEST(a_generic_name_is_no_kind_unless_the_command_tells)
{
	expect_plain("sbatch", "sbatch --mem=4G -p main", "");
	expect_plain("interactive", "salloc -p main", "");
	expect_plain("bash", "srun -p main --pty /bin/bash -l", "");
	expect_plain("bash", "srun -J bash -p main --pty bash", "");
	expect_plain("python3", "srun --pty python3", "");
	expect_plain("wrap", NULL, "");
	expect_plain("wrap", "sbatch --wrap=python3", "");
	expect_plain("wrap", "sbatch --wrap samtools sort -@ 4 /data/s17.bam",
		     "samtools sort s.bam");
	expect_plain("wrap", "sbatch --wrap=cd run_3 && ./fit", "cd run fit");
	expect_plain("bash", "srun -c 2 bash 01_sort.sh", "bash sort.sh");
	expect_plain("python3.11", "srun /usr/bin/python3.11 -u train.py 7", "python train.py");
	expect_plain("align", "sbatch -J align --wrap bwa mem", "align");
}

TEST(following_the_advice_does_not_change_the_kind)
{
	expect_plain("wrap", "sbatch --mem=64G --wrap xz big", "xz big");
	expect_plain("wrap", "sbatch --wrap xz big --mem 64G -t 1-00:00:00", "xz big");
	expect_plain("wrap", "sbatch --wrap xz big --mem=500M --time=00:05:00 -c 1", "xz big");
}

TEST(an_ondemand_session_is_of_its_app)
{
	expect_plain("sys/dashboard/sys/jupyter", "sbatch -J x", "jupyter");
	expect_plain("ondemand/sys/dashboard/sys/bc_desktop/vdi", NULL, "bc_desktop/vdi");
	expect_plain("sys/dashboard/dev/rstudio", NULL, "dev/rstudio");
	expect_plain("sys/dashboard", NULL, "");
	assert_true(sfit_kind_of("sys/dashboard/sys/jupyter", NULL, NULL, NULL).is_session);
	assert_false(sfit_kind_of("jupyter", NULL, NULL, NULL).is_session);
}

TEST(long_names_stay_apart_wherever_they_differ)
{
	char name[200] = "nf-";

	memset(name + 3, 'x', sizeof(name) - 4);

	const struct sfit_kind first = sfit_kind_of(name, NULL, NULL, NULL);
	assert_int_equal(strlen(first.name), SFIT_KIND_SIZE - 1);
	for (size_t i = 3; name[i]; i++) {
		name[i] = 'y';
		assert_string_not_equal(sfit_kind_of(name, NULL, NULL, NULL).name, first.name);
		name[i] = 'x';
	}
}

TEST(a_long_name_is_cut_between_characters)
{
	char name[200] = "x", *end = name + 1;

	for (int i = 0; i < 90; i++)
		end = stpcpy(end, "é");

	const struct sfit_kind kind = sfit_kind_of(name, NULL, NULL, NULL);
	assert_non_null(strstr(kind.name, "é" SFIT_KIND_GAP));
	assert_non_null(strstr(kind.name, SFIT_KIND_GAP "é"));
}

TEST(what_accounting_cuts_off_makes_no_difference)
{
	const size_t size = 4 << 20;
	char *text = malloc(size);

	assert_non_null(text);
	for (size_t i = (size_t)sprintf(text, "sbatch --wrap "); i < size; i++)
		text[i] = "many words "[i % 11];
	text[size - 1] = '\0';

	const struct sfit_kind wrapped = sfit_kind_of("wrap", text, text, NULL);
	const struct sfit_kind named = sfit_kind_of(text, NULL, NULL, NULL);
	assert_true(*wrapped.name && *named.name);
	text[65535] = '\0';
	expect_plain("wrap", text, wrapped.name);
	text[255] = '\0';
	expect_plain(text, NULL, named.name);
	free(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_plain_name_loses_its_numbers),
		cmocka_unit_test(snakemake_jobs_are_of_their_rule),
		cmocka_unit_test(
			the_executors_rule_is_found_whether_or_not_accounting_keeps_comments),
		cmocka_unit_test(nextflow_jobs_are_of_their_process),
		cmocka_unit_test(a_generic_name_is_no_kind_unless_the_command_tells),
		cmocka_unit_test(following_the_advice_does_not_change_the_kind),
		cmocka_unit_test(an_ondemand_session_is_of_its_app),
		cmocka_unit_test(long_names_stay_apart_wherever_they_differ),
		cmocka_unit_test(a_long_name_is_cut_between_characters),
		cmocka_unit_test(what_accounting_cuts_off_makes_no_difference),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
