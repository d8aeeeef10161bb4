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
		expect_plain(cases[i][0], "sbatch", cases[i][1]);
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
	assert_true(*sfit_kind_of("run", text, text, text).name);
	free(text);
}

#define MD5 "0cc175b9c0f1b6a831c399e269772661"

static void expect_in(const char *work_dir, const char *job_name, const char *line,
		      const char *name)
{
	assert_string_equal(sfit_kind_of(job_name, NULL, line, work_dir).name, name);
}

TEST(a_generic_name_is_told_apart_by_its_command_or_its_directory)
{
	expect_in("/u/maps", "run.sh", "sbatch run.sh", "run.sh in /u/maps");
	expect_in("/u/maps", "run.sh", "sbatch --mem 1G -p a ./run.sh 7", "run.sh in /u/maps");
	expect_in("/u", "run.sh", "sbatch --parsable maps/run.sh", "run.sh in /u/maps");
	expect_in("/u", "run.sh", "sbatch --sites-switch maps/run.sh", "run.sh in /u/maps");
	expect_in("/u", "test", "sbatch --test-only align.sh", "test align.sh");
	expect_in("/v", "run.sh", "sbatch /u/maps/run.sh", "run.sh in /u/maps");
	expect_in("/u/proj2/case_17/2026-03-01/" UUID, "job.slurm", "sbatch job.slurm",
		  "job.slurm in /u/proj2/case");
	expect_in("/u", "test", "sbatch align.sh", "test align.sh");
	expect_in("/u", "test_3", "sbatch run.sh", "test run.sh in /u");
	expect_in("/u", "job", "sbatch /tmp/tmp.Xa8dKf", "job in /u");
	expect_in("/u", "job", "srun -J job python3 train.py", "job python train.py");
	expect_in("/u", "wrap", "sbatch --wrap python main.py", "python main.py in /u");
	expect_in("/u", "align.sh", "sbatch align.sh", "align.sh");
	expect_in("/u", "sbatch", "sbatch", "");
	expect_in(NULL, "run.sh", NULL, "run.sh");
}

TEST(what_only_prepares_a_wrapped_command_is_left_out)
{
	expect_plain("wrap", "sbatch --wrap source x; conda activate y; prog", "prog");
	expect_plain("wrap", "sbatch --wrap module load gcc/12&&export A=b\n . env.sh;prog 3 >out",
		     "prog out");
	expect_plain("wrap", "sbatch --wrap . env.sh; source analyse.sh", "source analyse.sh");
	expect_plain("wrap", "sbatch --wrap conda run -n y prog; sort", "conda run y prog sort");
}

// These are the names and lines of dask-jobqueue 0.9, submitit 1.5, parsl 2026.4 and batchtools
// 0.9. tests/tools/kinds.bats has the tools themselves.
TEST(a_library_that_names_all_jobs_alike_has_a_kind_for_each_directory)
{
	const char *parsl = "parsl.htex.block-0.1767225600.2533717";

	expect_in("/u/maps", "dask-worker", "sbatch /tmp/tmp8x_k2l1q.sh", "dask-worker in /u/maps");
	expect_in("/u/maps", parsl,
		  "sbatch /u/maps/runinfo/003/submit_scripts/parsl.htex.block-0.1767225600.2533717",
		  "parsl.htex.block in /u/maps");
	expect_in("/u/maps", "submitit",
		  "sbatch --signal=12@90 /u/logs/train/.submission_file_" MD5 ".sh",
		  "submitit in /u/logs/train");
	expect_in("/u/maps", "job" MD5, "sbatch /u/maps/registry_2/jobs/job" MD5 ".job",
		  "batchtools in /u/maps");
	expect_in("/u/maps", "train", "sbatch /u/logs/.submission_file_" MD5 ".sh", "train");
	assert_true(sfit_kind_of(parsl, NULL, NULL, NULL).is_worker);
	assert_false(sfit_kind_of(parsl, NULL, NULL, NULL).is_dask);
	assert_true(sfit_kind_of("dask-worker", NULL, "sbatch --sfit-kind=a", NULL).is_dask);
	assert_false(sfit_kind_of("parsl.sh", NULL, NULL, NULL).is_worker);
	assert_false(sfit_kind_of("dask.sh", NULL, NULL, NULL).is_worker);
}

TEST(a_label_is_the_kind_as_it_is)
{
	expect_in("/u", "run.sh", "sbatch --sfit-kind=fit-v2 run.sh", "fit-v2");
	expect_in("/u", "bash", "srun -p a --sfit-kind 17 --pty bash", "17");
	expect_in("/u", "align", "sbatch --sfit-kind=a --sfit-kind=b align.sh", "a");
	expect_in("/u", "align", "sbatch align.sh --sfit-kind=its-argument", "align");
	expect_in("/u", "align", "sbatch --wrap sbatch --sfit-kind=child next.sh", "align");
	expect_in("/u", "align", "sbatch --sfit-kind=it's align.sh", "align");
	expect("nf-ALIGN", NULL, "sbatch --sfit-kind=v2 .command.run", SFIT_NEXTFLOW, "v2");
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
		cmocka_unit_test(a_generic_name_is_told_apart_by_its_command_or_its_directory),
		cmocka_unit_test(what_only_prepares_a_wrapped_command_is_left_out),
		cmocka_unit_test(a_library_that_names_all_jobs_alike_has_a_kind_for_each_directory),
		cmocka_unit_test(a_label_is_the_kind_as_it_is),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
