// SPDX-License-Identifier: GPL-2.0-or-later
// With a directory: writes a history of 200,000 kinds and 1,000,000 runs into it.
// Without: what that history adds to a decision, with every lookup for another kind.
#include "common/util/file.h"
#include "common/policy/config/config.h"
#include "common/sizing/history_file.h"
#include "common/sizing/hint.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define KINDS SFIT_HISTORY_MAX_KINDS
#define USERS 2000
#define LONG_KINDS 10000 // which have all the runs that a kind can
#define BATCH 100

static struct sfit_history history;
static time_t now;

static void name_job(char name[32], uint32_t kind)
{
	snprintf(name, 32, "align%c%c_sample_%u", 'g' + kind / USERS / 10, 'g' + kind / USERS % 10,
		 kind);
}

static struct sfit_kind_key key_of(const char *name, uint32_t kind)
{
	struct sfit_kind found = sfit_kind_of(name, NULL, "sbatch align.sh", NULL);

	return sfit_kind_key(kind % USERS, &found);
}

// A round at a time, as runs come.
static void fill(void)
{
	struct sfit_past_run run = {.mem = 8192,
				    .need = 3000,
				    .minutes = 60,
				    .seconds = 3000,
				    .cpus = 1,
				    .setup = sfit_setup_of("", 0),
				    .nodes = 1,
				    .flags = SFIT_PAST_PROVES_MEM | SFIT_PAST_PROVES_TIME};
	char name[32];

	for (uint32_t round = 0; round < SFIT_RUNS_PER_KIND; round++) {
		for (uint32_t kind = 0; kind < KINDS; kind++) {
			if (kind >= LONG_KINDS && round >= (kind < 130000 ? 3 : 2))
				break;
			name_job(name, kind);
			run.submit = run.end = (uint32_t)now - 100 + round;
			run.job_id++;
			sfit_history_add(&history, key_of(name, kind), &run);
		}
	}
}

static double seconds(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int by_value(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

// Each of the first `kinds` is asked for once. Prints the median of the batches' means.
static void measure(const char *title, uint32_t kinds, int64_t mem)
{
	static const char yaml[] = "partitions: {'*': {sizing: advise}}";
	static double batches[KINDS / BATCH];
	struct sfit_findings findings = {0};
	struct sfit_policy *policy = sfit_config_read(yaml, strlen(yaml), &findings);
	struct sfit_request request = {0};
	struct sfit_verdict verdict;
	size_t told = 0;

	sfit_job_set(&request.job, SFIT_MEM, mem);
	sfit_job_set(&request.job, SFIT_TIME, 60);
	sfit_decide(policy, &request, &verdict);
	for (uint32_t batch = 0; batch < kinds / BATCH; batch++) {
		char names[BATCH][32];
		uint32_t numbers[BATCH];

		for (uint32_t i = 0; i < BATCH; i++)
			name_job(names[i], numbers[i] = (batch * BATCH + i) * 7919 % kinds);
		double began = seconds();

		for (uint32_t i = 0; i < BATCH; i++) {
			struct sfit_text line = {0};

			sfit_hint(&(struct sfit_accepted_job){policy, &request, &verdict, "align",
							      now},
				  sfit_history_find(&history, key_of(names[i], numbers[i])), NULL,
				  &line);
			told += line.length > 0;
			sfit_text_free(&line);
		}
		batches[batch] = (seconds() - began) * 1e6 / BATCH;
	}
	qsort(batches, kinds / BATCH, sizeof(*batches), by_value);
	printf("  %-44s %5.2f us, %zu of %u told\n", title, batches[kinds / BATCH / 2], told,
	       kinds);
	sfit_verdict_free(&verdict);
	sfit_policy_free(policy);
}

int main(int argc, char **argv)
{
	struct sfit_text file = {0};

	now = time(NULL);
	fill();
	if (argc > 1) {
		sfit_history_format(&history, now - SFIT_HISTORY_SECONDS, now, &file);
		return !sfit_file_replace(open(argv[1], O_RDONLY), SFIT_HISTORY_NAME, 0600,
					  file.data, file.length);
	}
	printf("Added to a decision, with %zu kinds and %zu runs. Target: 2 us.\n",
	       history.kind_count, history.run_count);
	measure("any kind, a request that fits", KINDS, 4096);
	measure("a kind of 50 runs, a request that fits", LONG_KINDS, 4096);
	measure("a kind of 50 runs, and the hour's one hint", LONG_KINDS, 65536);
	measure("the same again, within the hour", LONG_KINDS, 65536);
	return 0;
}
