// SPDX-License-Identifier: GPL-2.0-or-later
// The reader of sbatch's options. tests/e2e/verdicts.bats compares it with the real sbatch.
#include "cli/sbatch/sbatch.h"
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

static void add_job(struct sfit_text *out, const job_desc_msg_t *desc, struct sfit_pool *pool)
{
	struct sfit_job job;

	assert_true(sfit_job_from_desc(desc, &job, pool, NULL));
	if (!strcmp(desc->name, "sbatch"))
		sfit_job_unset(&job, SFIT_JOB_NAME);
	for (uint64_t fields = job.has & ~SFIT_BIT(SFIT_MAX_NODES); fields;) {
		sfit_job_add_option(out, &job, sfit_next_field(&fields));
		sfit_text_add(out, fields ? " " : "");
	}
}

// `expected` is each component as options, joined by " : ", or else the error.
static void check(const char *arguments, const char *variable, const char *script,
		  const char *expected)
{
	char *words = strdup(arguments), *argv[32] = {words};
	char *environment[] = {(char *)variable, NULL};
	struct sfit_sbatch_call call = {1, argv, environment, script ? strdup(script) : NULL};
	struct sfit_submission submission = {0};
	struct sfit_text out = {0};

	for (char *rest = *words ? words : NULL; rest;)
		argv[call.argc++] = strsep(&rest, " ");

	bool ok = sfit_sbatch_read(&call, &submission, &out);

	for (size_t i = 0; ok && i < submission.count; i++) {
		sfit_text_add(&out, i ? " : " : "");
		add_job(&out, &submission.components[i], &submission.pool);
	}
	assert_string_equal(sfit_text_str(&out), expected);
	sfit_text_free(&out);
	sfit_pool_free(&submission.pool);
	free(call.script);
	free(words);
}

static void check_arguments(const char *arguments, const char *expected)
{
	check(arguments, NULL, NULL, expected);
}

TEST(options_are_read_in_all_of_getopts_forms)
{
	check_arguments("-N2-4 -t 1-0 --part a --mem=4gb -Hv -o log",
			"--time=1-00:00:00 --nodes=2-4 --mem=4G --hold --partition=a --output=log");
	check_arguments("-c 2 -c 4 --nice", "--cpus-per-task=4 --nice=100");
	check_arguments("-c 2 dir/job.sh -c 4", "--cpus-per-task=2 --job-name=job.sh");
	check_arguments("--nodes=-4", "--nodes=1-4");
	check_arguments("--nodes=1k-1M", "--nodes=1024-1048576");
	check_arguments("--gres=none --tmp=1500k", "--tmp=2M");
}

TEST(values_that_sbatch_refuses_are_named)
{
	check_arguments("--nodse=2", "--nodse=2 is not an option of sbatch");
	check_arguments("-c", "-c needs a value");
	check_arguments("-c 0", "--cpus-per-task=0 is out of range");
	check_arguments("-N 4-2", "--nodes=4-2 is not a number or range of nodes");
	check_arguments("-t 4h", "--time=4h is not a time that sbatch takes; write MINUTES, "
				 "HH:MM:SS or DAYS-HH");
	check_arguments("--mem=1.5G", "--mem=1.5G is not a size that sbatch takes; write a whole "
				      "number and K, M, G or T");
	check_arguments("--mem=1 --mem-per-cpu=1", "--mem=1 cannot go with --mem-per-cpu");
	check_arguments("--gres=gpu::1", "--gres=gpu::1 is malformed");
	check_arguments("--gpus-per-task=1", "--gpus-per-task needs --gpus or --ntasks");
	check_arguments("--gpus=3 --gpus-per-node=2",
			"the counts of GPUs, nodes and tasks contradict each other");
}

TEST(counts_are_inferred_as_sbatch_does)
{
	check_arguments("-N 8 -n 3", "--nodes=3 --ntasks=3");
	check_arguments("--gpus=8 --gpus-per-node=4", "--nodes=2 --gpus=8 --gpus-per-node=4");
	check_arguments("--gpus=4 --gpus-per-task=2", "--ntasks=2 --gpus=4 --gpus-per-task=2");
	check_arguments("-N 2 --hint=nomultithread", "--nodes=2 --ntasks=2 --threads-per-core=1");
	check_arguments("-N 2 --ntasks-per-node=3",
			SFIT_SBATCH_DERIVES_TASKS ? "--nodes=2 --ntasks=6 --ntasks-per-node=3"
						  : "--nodes=2 --ntasks-per-node=3");
}

TEST(the_command_line_beats_the_environment_which_beats_the_script)
{
	static const char script[] = "#!/bin/sh\n#SBATCH -p script --mem=1G\n";

	check("", NULL, script, "--mem=1G --partition=script");
	check("", "SBATCH_PARTITION=env", script, "--mem=1G --partition=env");
	check("-p cli", "SBATCH_PARTITION=env", script, "--mem=1G --partition=cli");
	check("--mem=2G", "SBATCH_MEM_PER_CPU=1G", NULL, "--mem=2G");
}

TEST(directives_end_at_the_first_command)
{
	check("", NULL,
	      "#!/bin/sh\n\n # note\n#SBATCH -c 2 # -c 3\n##SBATCH -c 4\ntrue\n#SBATCH -c 5",
	      "--cpus-per-task=2");
	check("", NULL, "#!/bin/sh\r\n#SBATCH -c\r\n#SBATCH 2\r\n", "--cpus-per-task=2");
	check("", NULL, "#SBATCH -p \"a#\"'b'\\c", "--partition=a#bc");
	check("", NULL, "#!/bin/sh\n#SBATCH -J \"a", "line 2 of the script has an unmatched quote");
	check("", NULL, "#SBATCH -c 2 4", "4 in an #SBATCH line is not an option");
}

TEST(components_inherit_only_what_sbatch_passes_on)
{
	static const char expected[] = "--time=00:05:00 --cpus-per-task=2 --partition=a : "
				       "--time=00:05:00 --ntasks=3";

	check_arguments("-t 5 -c 2 -p a : -n 3", expected);
	check("", NULL, "#SBATCH -t 5 -c 2 -p a\n#SBATCH hetjob\n#SBATCH -n 3\n", expected);
}

TEST(variables_and_abbreviations_are_those_of_this_release)
{
	check("", "SLURM_HINT=nomultithread", NULL, "--threads-per-core=1");
	check("", "SBATCH_NO_REQUEUE=0", NULL, "");
	check("", "SBATCH_NO_REQUEUE=yes", NULL, "--no-requeue");
	check("", "SBATCH_OVERCOMMIT=no", NULL, "");
	check_arguments("--res=x", SFIT_SLURM_SINCE(24, 5) ? "--res=x is not an option of sbatch"
							   : "--reservation=x");
}

TEST(a_host_that_is_named_twice_is_one_node)
{
	check_arguments("-m arbitrary -w n1,n1,n1,n2",
			"--nodes=2 --ntasks=4 --distribution --nodelist=n1,n1,n1,n2");
	check_arguments("-w n[1-3],n2", "--nodes=3 --nodelist=n[1-3],n2");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(options_are_read_in_all_of_getopts_forms),
		cmocka_unit_test(values_that_sbatch_refuses_are_named),
		cmocka_unit_test(counts_are_inferred_as_sbatch_does),
		cmocka_unit_test(the_command_line_beats_the_environment_which_beats_the_script),
		cmocka_unit_test(directives_end_at_the_first_command),
		cmocka_unit_test(components_inherit_only_what_sbatch_passes_on),
		cmocka_unit_test(variables_and_abbreviations_are_those_of_this_release),
		cmocka_unit_test(a_host_that_is_named_twice_is_one_node),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
