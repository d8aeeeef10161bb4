// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * Submits from many threads while the policy, the description of the cluster and the history are
 * replaced again and again, for ThreadSanitizer, which cannot run inside an installed slurmctld.
 * All of the plugin is the real code.
 */
#include "common/util/file.h"
#include "common/policy/cluster/description.h"
#include "common/sizing/history_file.h"
#include "common/policy/request/desc.h"
#include "job_submit/cache/history.h"
#include "job_submit/cache/current.h"
#include "job_submit/slurmctld.h"

#include <fcntl.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define THREADS 8
#define RELOADS 200
#define DEADLINE_SECONDS 120

static atomic_bool done;
static atomic_long submissions, hints;
static char job_name[] = "align";

static void require(bool holds, const char *what)
{
	if (holds)
		return;
	fprintf(stderr, "reload_stress: expected %s\n", what);
	abort();
}

// Each policy gives one number to three fields, so a job that saw two policies would show it.
static void write_policy(int number)
{
	struct sfit_text text = {0};

	sfit_text_printf(&text,
			 "version: 1\n"
			 "partitions:\n"
			 "  main: {default: {time: %d}, max: {nodes: 2}, sizing: advise}\n"
			 "rules:\n"
			 "  - {name: all, set: {nice: %d, comment: policy%d}}\n"
			 "  - {name: some, when: {group: root, qos: normal}, warn: Hello}\n",
			 number, number, number);
	require(sfit_file_replace(AT_FDCWD, "sfit.yaml", 0644, text.data, text.length), "to write");
	sfit_text_free(&text);
}

// Every fifth is damaged.
static void write_description(int number)
{
	struct sfit_text text = {0};

	sfit_text_printf(&text,
			 SFIT_DESCRIPTION_HEADER
			 "\nshape\tcpus=%d\tmem=1000\npartition\tname=main\tshapes=0:9\n",
			 number);
	sfit_description_seal(&text);
	require(sfit_file_replace(AT_FDCWD, "sfit/" SFIT_DESCRIPTION_NAME, 0600, text.data,
				  text.length - (number % 5 == 1)),
		"to write");
	sfit_text_free(&text);
}

// One more user has timed out each time, among enough new kinds to move the table.
static void write_history(int number)
{
	const struct sfit_past_run run = {.end = (uint32_t)time(NULL),
					  .minutes = RELOADS,
					  .cpus = 9,
					  .nodes = 9,
					  .setup = sfit_setup_of("main", 0),
					  .flags = SFIT_PAST_LACKED_TIME};
	struct sfit_kind kind = sfit_kind_of(job_name, NULL, NULL, NULL);
	struct sfit_text text = {0};

	sfit_history_add_line(&text, sfit_kind_key((uint32_t)number, &kind), &run);
	for (uint64_t name = 0; name < 20; name++)
		sfit_history_add_line(&text, (struct sfit_kind_key){name, (uint32_t)number}, &run);
	require(sfit_file_replace(AT_FDCWD, "sfit/" SFIT_HISTORY_NAME, 0600, text.data,
				  text.length),
		"to write");
	sfit_text_free(&text);
}

// Returns the number of the policy that accepted the job, or 0.
static uint32_t submit(uint32_t uid, uint32_t nodes)
{
	job_desc_msg_t desc = sfit_empty_desc;
	char *message = NULL, comment[32];

	desc.user_id = uid;
	desc.name = job_name;
	desc.min_nodes = desc.max_nodes = nodes;

	bool accepted = job_submit(&desc, uid, &message) == SLURM_SUCCESS;

	snprintf(comment, sizeof(comment), "policy%u", desc.time_limit);
	require(accepted == (nodes <= 2), "the limit to hold throughout");
	require(accepted || message, "a refusal to say why");
	require(!accepted || (desc.nice == NICE_OFFSET + desc.time_limit &&
			      !strcmp(desc.comment, comment)),
		"one policy for the whole job");
	hints += message && strstr(message, "ran out of time");
	free(desc.comment);
	free(message);
	return accepted ? desc.time_limit : 0;
}

// The uids are of users who are in the cache, and of others who wake its thread.
static void *keep_submitting(void *unused)
{
	while (!done) {
		long count = submissions++;

		submit((uint32_t)(count % 50), (uint32_t)(1 + count % 3));
	}
	return unused;
}

static bool is_in_answer(const char *word, const char *text)
{
	job_desc_msg_t desc = {.array_inx = (char *)"0", .comment = (char *)word};
	char *message = NULL;

	job_submit(&desc, 0, &message);
	const bool is_there = message && strstr(message, text);

	free(message);
	return is_there;
}

static void await_state(const char *state, uint32_t number, time_t deadline)
{
	for (bool reached = false; !reached; usleep(100)) {
		require(time(NULL) < deadline, "the file to be read in time");
		sfit_worker_wake(&sfit_policy_worker);
		sfit_worker_wake(&sfit_cluster_worker);
		sfit_worker_wake(&sfit_history_worker);
		require(is_in_answer("sfit-counts1", "rule all"), "the rules' counts");
		reached = is_in_answer("sfit-status1", state) && submit(0, 1) == number;
	}
}

static void keep_reloading(void)
{
	time_t deadline = time(NULL) + DEADLINE_SECONDS;

	for (int number = 2; number <= RELOADS; number++) {
		write_policy(number);
		write_description(number);
		write_history(number);
		await_state(number % 5 == 1 ? "file=ok cluster=damaged" : "file=ok cluster=ok",
			    (uint32_t)number, deadline);
		if (number % 10 == 3) {
			require(sfit_file_replace(AT_FDCWD, "sfit.yaml", 0644, "[", 1), "to write");
			await_state("file=rejected", (uint32_t)number, deadline);
		} else if (number % 10 == 7) {
			unlink("sfit.yaml");
			await_state("file=missing", (uint32_t)number, deadline);
		}
	}
}

// Runs in an empty directory, which serves for both the config and the state.
int main(void)
{
	static char conf[] = "./slurm.conf", state[] = ".", partition[] = "main";
	pthread_t threads[THREADS];

	slurm_conf.slurm_conf = conf;
	slurm_conf.state_save_location = state;
	default_part_name = partition;
	write_policy(1);
	init();
	for (int i = 0; i < THREADS; i++)
		require(pthread_create(&threads[i], NULL, keep_submitting, NULL) == 0, "a thread");
	keep_reloading();
	done = true;
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	fini();
	require(hints > 0, "a hint");
	printf("%ld submissions from %d threads during %d reloads\n", submissions, THREADS,
	       RELOADS);
	return 0;
}
