// SPDX-License-Identifier: GPL-2.0-or-later
// The time of one decision, in a policy of 100 partitions and 200 rules and in one of ten times
// that, on a cluster whose partitions have two shapes of node with hardware threads.
#include "common/policy/config/config.h"
#include "common/policy/cluster/description.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define REQUESTS 1000
#define ROUNDS 21
#define TARGET_MICROSECONDS 10.0
#define SCALE 10
#define LISTED_USERS 100000

struct sample {
	struct sfit_request request;
	const char *groups[3];
	char partition[32], account[16], group[16], user[16];
};

struct figures {
	double median, p99, refusal; // microseconds
	int accepted;
};

static void add_rule(struct sfit_text *yaml, int i, int partitions)
{
	switch (i % 5) {
	case 0:
		sfit_text_printf(yaml,
				 "  - {when: {account: lab%d}, max: {nodes: 16}, set: {nice: 9}}\n",
				 i);
		break;
	case 1:
		sfit_text_printf(
			yaml, "  - {when: {partition: p%d, time: '>2h'}, default: {qos: long}}\n",
			i % partitions);
		break;
	case 2:
		sfit_text_printf(
			yaml,
			"  - {when: {group: team%d}, unless: {qos: 'vip*'}, clamp: {time: 8h}}\n",
			i);
		break;
	case 3:
		sfit_text_printf(yaml,
				 "  - {when: {cpus: '>%d', mem-per-cpu: '>1G'}, warn: large}\n",
				 200 + i);
		break;
	default:
		sfit_text_printf(yaml, "  - {when: {job-name: 'tool%d*'}, add: {licenses: tool}}\n",
				 i);
	}
}

// Replaces the policy by a bundle, with a further rule that looks the owner up in a list.
static void add_list(struct sfit_text *yaml, int users)
{
	sfit_auto_text list = {0}, first = *yaml;

	for (int i = 0; i < users; i++)
		sfit_text_printf(&list, "user%d\n", 2 * i);
	sfit_text_add(&first, "  - {when: {user: {file: users}}, max: {nodes: 24}}\n");
	*yaml = (struct sfit_text){0};
	sfit_text_printf(yaml,
			 "%s%%find \n%%file %zu \n%s\n%%find users\n%%file %zu users\n%s\n%%end\n",
			 SFIT_BUNDLE_HEADER, first.length, first.data, list.length, list.data);
}

static struct sfit_policy *make_policy(int partitions, int rules, int users)
{
	struct sfit_findings findings = {0};
	struct sfit_text yaml = {0};

	sfit_text_add(&yaml, "exempt: {user: root}\npartitions:\n"
			     "  '*': {default: {time: 1h, mem-per-cpu: 2G}, max: {time: 7d}}\n");
	for (int i = 0; i < partitions; i++)
		sfit_text_printf(
			&yaml,
			"  p%d: {max: {time: %dd, nodes: 32, mem-per-cpu: 4G, cpus-per-gpu: 12}}\n",
			i, 1 + i % 3);
	sfit_text_add(&yaml,
		      "routes: [{when: {gpus: '>0'}, to: [p1, p2]}, {to: [p3, p4]}]\nrules:\n");
	for (int i = 0; i < rules; i++)
		add_rule(&yaml, i, partitions);
	if (users)
		add_list(&yaml, users);

	struct sfit_policy *policy = sfit_config_read(yaml.data, yaml.length, &findings);

	if (!policy) {
		fprintf(stderr, "%s\n", findings.first ? findings.first->text : "out of memory");
		exit(2);
	}
	sfit_findings_free(&findings);
	sfit_text_free(&yaml);
	return policy;
}

static struct sfit_cluster *make_cluster(int partitions)
{
	struct sfit_text text = {0};

	sfit_text_add(&text, SFIT_DESCRIPTION_HEADER
		      "\n"
		      "shape\tcpus=48\tthreads=2\tsockets=2\tmem=196608\tgpus=a100:4\n"
		      "shape\tcpus=64\tthreads=2\tsockets=2\tmem=262144\tgpus=h100:4\n");
	for (int i = 0; i < partitions; i++)
		sfit_text_printf(&text,
				 "partition\tname=p%d\tshapes=0:48,1:16\tslurm.default_mem_per_cpu="
				 "1000\tslurm.default_time=60\n",
				 i);
	sfit_description_seal(&text);

	struct sfit_cluster *cluster = sfit_description_read(text.data, text.length);

	if (!cluster)
		exit(2);
	sfit_text_free(&text);
	return cluster;
}

// A mix of plain, MPI and GPU jobs, some routed, some with two partitions, some too long.
static void make_sample(struct sample *sample, int i, int partitions, int rules)
{
	struct sfit_job *job = &sample->request.job;

	sample->request = (struct sfit_request){.groups = sample->groups,
						.group_count = SFIT_COUNT(sample->groups),
						.groups_known = true,
						.default_account = sample->account,
						.default_qos = "normal"};
	snprintf(sample->partition, sizeof(sample->partition), i % 13 ? "p%d" : "p%d,p0",
		 i * 7 % partitions);
	snprintf(sample->account, sizeof(sample->account), "lab%d", i * 3 % rules);
	snprintf(sample->group, sizeof(sample->group), "team%d", i * 11 % rules);
	snprintf(sample->user, sizeof(sample->user), "user%d", i * 7919 % (2 * LISTED_USERS));
	sample->groups[0] = "alice";
	sample->groups[1] = "users";
	sample->groups[2] = sample->group;
	sfit_job_set_word(job, SFIT_USER, sample->user);
	sfit_job_set_word(job, SFIT_JOB_NAME, "simulation.sh");
	sfit_job_set_word(job, SFIT_PARTITION, i % 7 ? sample->partition : NULL);
	if (i % 3)
		sfit_job_set(job, SFIT_TIME, i % 11 ? 240 : 5000);
	if (i % 4 == 1)
		sfit_job_set(job, SFIT_NTASKS, 96);
	if (i % 4 == 2)
		sfit_job_set(job, SFIT_GPUS_PER_NODE, 2);
	if (i % 4 >= 2) {
		sfit_job_set(job, SFIT_CPUS_PER_TASK, 8);
		sfit_job_set(job, SFIT_MEM, 16384);
	}
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec * 1e6 + (double)time.tv_nsec / 1e3;
}

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) -
	       (*(const double *)a < *(const double *)b);
}

static double percentile(double *times, size_t count, size_t percent)
{
	qsort(times, count, sizeof(*times), compare);
	return times[count * percent / 100];
}

static struct figures measure(int partitions, int rules, int users)
{
	static double all[REQUESTS * ROUNDS], refusals[REQUESTS * ROUNDS];
	static struct sample samples[REQUESTS];
	struct sfit_policy *policy = make_policy(partitions, rules, users);
	struct sfit_cluster *cluster = make_cluster(partitions);
	size_t refused = 0;

	for (int i = 0; i < REQUESTS; i++) {
		make_sample(&samples[i], i, partitions, rules);
		samples[i].request.cluster = cluster;
	}
	for (size_t i = 0; i < SFIT_COUNT(all); i++) {
		struct sfit_verdict verdict;
		double start = now();

		sfit_decide(policy, &samples[i % REQUESTS].request, &verdict);
		sfit_verdict_free(&verdict);
		all[i] = now() - start;
		if (!verdict.accepted)
			refusals[refused++] = all[i];
	}
	sfit_policy_free(policy);
	sfit_cluster_free(cluster);

	struct figures figures = {
		percentile(all, SFIT_COUNT(all), 50), percentile(all, SFIT_COUNT(all), 99),
		percentile(refusals, refused, 50), (int)(100 - 100 * refused / SFIT_COUNT(all))};

	printf("%10d %6d %7d %9.2f %9.2f %9.2f %8d%%\n", partitions, rules, users, figures.median,
	       figures.p99, figures.refusal, figures.accepted);
	return figures;
}

int main(void)
{
	puts("Microseconds for one decision\n"
	     "partitions  rules  listed    median       p99   refusal  accepted");
	measure(1, 1, 0);

	struct figures usual = measure(100, 200, 0), listed = measure(100, 200, LISTED_USERS);
	struct figures large = measure(100 * SCALE, 200 * SCALE, 0);
	double growth = large.median / usual.median;

	printf("median with 100 partitions and 200 rules: %.2f us (target: at most %.0f)\n"
	       "with %d times that: %.1f times as long (target: at most %d)\n",
	       usual.median, TARGET_MICROSECONDS, SCALE, growth, SCALE);
	printf("with a list of %d users: %.2f us (target: at most %.0f)\n", LISTED_USERS,
	       listed.median, TARGET_MICROSECONDS);
	return usual.median > TARGET_MICROSECONDS || listed.median > TARGET_MICROSECONDS ||
	       growth > SCALE;
}
