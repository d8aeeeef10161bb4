// SPDX-License-Identifier: GPL-2.0-or-later
// Talks to the controller as REST clients do: raw descriptions, with none of sbatch's checks.
#include "job_submit/slurmctld.h"

#include <errno.h>
#include <inttypes.h>
#include <jansson.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char usage[] =
	"Usage: jobdesc submit [MEMBER=VALUE...]       submits a held job, and prints its ID\n"
	"       jobdesc flood COUNT [MEMBER=VALUE...]  submits many, and prints the seconds taken\n"
	"       jobdesc list                           every job as JSON, in the policy's terms\n";

#define NUMBER(name)                                                                               \
	{                                                                                          \
#name, offsetof(job_desc_msg_t, name), sizeof((job_desc_msg_t){0}.name)            \
	}
#define STRING(name)                                                                               \
	{                                                                                          \
#name, offsetof(job_desc_msg_t, name), 0                                           \
	}

static const struct member {
	const char *name;
	size_t offset, size; // 0 for a string
} members[] = {
	NUMBER(time_limit),	 NUMBER(min_nodes),	NUMBER(max_nodes),
	NUMBER(min_cpus),	 NUMBER(pn_min_cpus),	NUMBER(num_tasks),
	NUMBER(cpus_per_task),	 NUMBER(pn_min_memory), NUMBER(ntasks_per_node),
	NUMBER(ntasks_per_tres), STRING(partition),	STRING(name),
	STRING(array_inx),	 STRING(req_nodes),	STRING(tres_per_job),
	STRING(tres_per_node),	 STRING(tres_per_task), STRING(cpus_per_tres),
	STRING(mem_per_tres),
};

static bool assign(job_desc_msg_t *desc, char *value)
{
	const char *name = strsep(&value, "=");

	for (size_t i = 0; value && i < sizeof(members) / sizeof(*members); i++) {
		void *member = (char *)desc + members[i].offset;
		uint64_t number = strtoull(value, NULL, 0);

		if (strcmp(name, members[i].name) != 0)
			continue;
		if (members[i].size == sizeof(uint16_t))
			*(uint16_t *)member = (uint16_t)number;
		else if (members[i].size == sizeof(uint32_t))
			*(uint32_t *)member = (uint32_t)number;
		else if (members[i].size == sizeof(uint64_t))
			*(uint64_t *)member = number;
		else
			*(char **)member = value;
		return true;
	}
	return false;
}

static double now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int submit(long count, char **settings, bool timed)
{
	static char script[] = "#!/bin/sh\n", directory[] = "/";
	job_desc_msg_t desc;

	slurm_init_job_desc_msg(&desc);
	desc.script = script;
	desc.work_dir = directory;
	desc.environment = environ;
	while (environ[desc.env_size])
		desc.env_size++;
	desc.user_id = getuid();
	desc.group_id = getgid();
	desc.priority = 0;
	desc.min_cpus = 1;
	for (; *settings; settings++)
		if (!assign(&desc, *settings))
			return fputs(usage, stderr), 2;

	double start = now();

	while (count-- > 0) {
		submit_response_msg_t *response;

		if (slurm_submit_batch_job(&desc, &response) != SLURM_SUCCESS)
			return fprintf(stderr, "jobdesc: %s\n", slurm_strerror(errno)), 1;
		if (!timed)
			printf("%" PRIu32 "\n", SFIT_JOB_ID(response));
		slurm_free_submit_response_response_msg(response);
	}
	if (timed)
		printf("%.6f\n", now() - start);
	return 0;
}

static void put(json_t *object, const char *key, json_int_t value, bool is_set)
{
	if (is_set)
		json_object_set_new(object, key, json_integer(value));
}

// For the single GPU item, with a count or without, that the tests ask for.
static void put_gpus(json_t *object, const char *key, const char *tres)
{
	const char *item = tres ? strstr(tres, "gpu") : NULL;
	long count = 1;

	for (const char *at = item; at && *at && *at != ','; at++)
		if (strchr(":=", at[0]) && at[1] >= '0' && at[1] <= '9')
			count = strtol(at + 1, NULL, 10);
	put(object, key, count, item && count);
}

static void print_job(const job_info_t *job)
{
	json_t *object = json_pack("{si ss ss* ss* ss*}", "id", SFIT_JOB_ID(job), "partition",
				   job->partition, "job-name", job->name, "prefer", job->prefer,
				   "qos", job->qos);
	bool has_memory = job->bitflags & JOB_MEM_SET, per_cpu = job->pn_min_memory & MEM_PER_CPU;

	put(object, "time", job->time_limit == INFINITE ? 0 : job->time_limit,
	    job->time_limit != NO_VAL);
	put(object, "min-nodes", job->num_nodes, true);
	put(object, "max-nodes", job->max_nodes, job->max_nodes);
	put(object, "cpus", job->num_cpus, true);
	put(object, "ntasks", job->num_tasks, job->num_tasks != NO_VAL);
	put(object, "ntasks-per-node", job->ntasks_per_node, job->ntasks_per_node);
	put(object, "cpus-per-task", job->cpus_per_task,
	    (job->bitflags & JOB_CPUS_SET) || job->cpus_per_task > 1);
	put(object, per_cpu ? "mem-per-cpu" : "mem",
	    (json_int_t)(job->pn_min_memory & ~MEM_PER_CPU), has_memory);
	put(object, "nice", (json_int_t)job->nice - NICE_OFFSET, job->nice != NICE_OFFSET);
	put_gpus(object, "gpus", job->tres_per_job);
	put_gpus(object, "gpus-per-node", job->tres_per_node);
	put_gpus(object, "gpus-per-task", job->tres_per_task);
	put_gpus(object, "cpus-per-gpu", job->cpus_per_tres);
	put_gpus(object, "mem-per-gpu", job->mem_per_tres);
	if (job->shared == JOB_SHARED_NONE)
		json_object_set_new(object, "exclusive", json_true());
	if (job->bitflags & USE_MIN_NODES)
		json_object_set_new(object, "use-min-nodes", json_true());
	json_dumpf(object, stdout, JSON_COMPACT);
	puts("");
	json_decref(object);
}

static int list(void)
{
	job_info_msg_t *jobs;

	if (slurm_load_jobs(0, &jobs, SHOW_ALL) != SLURM_SUCCESS)
		return fprintf(stderr, "jobdesc: %s\n", slurm_strerror(errno)), 1;
	for (uint32_t i = 0; i < jobs->record_count; i++)
		print_job(&jobs->job_array[i]);
	slurm_free_job_info_msg(jobs);
	return 0;
}

int main(int argc, char **argv)
{
	slurm_init(NULL);
	if (argc >= 2 && !strcmp(argv[1], "submit"))
		return submit(1, argv + 2, false);
	if (argc >= 3 && !strcmp(argv[1], "flood"))
		return submit(strtol(argv[2], NULL, 10), argv + 3, true);
	if (argc == 2 && !strcmp(argv[1], "list"))
		return list();
	fputs(usage, stderr);
	return 2;
}
