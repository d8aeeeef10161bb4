// SPDX-License-Identifier: GPL-2.0-or-later
// Any description of a cluster is refused, or can be judged by. The fuzzer cannot guess the hash,
// so its lines are sealed here.
#include "common/policy/config/config.h"
#include "common/policy/cluster/description.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static const char yaml[] = "partitions: {'*': {max: {cpus: 50, mem: 9G, gpu-hours: 99, "
			   "mem-per-cpu: 2G}, min: {cpus-per-gpu: 1},"
			   " clamp: {cpus-per-gpu: 7}, multiple: {ntasks-per-node: 1}}, b: }\n"
			   "routes: {to: [a, b], pick: all}\n"
			   "rules: [{when: {gpu-type: t4, cpu-hours: '>1'}, warn: '${mem}'}, "
			   "{mode: warn, max: {nodes: 1}}]";

// Each bit of `choice` adds an option.
static void judge(const struct sfit_policy *policy, const struct sfit_cluster *cluster,
		  unsigned choice)
{
	static const struct {
		enum sfit_field field;
		int64_t amount;
	} options[] = {{SFIT_NTASKS, 7},
		       {SFIT_GPUS, 3},
		       {SFIT_EXCLUSIVE, 1},
		       {SFIT_MEM, 5000},
		       {SFIT_THREADS_PER_CORE, 1},
		       {SFIT_CPUS_PER_TASK, 3},
		       {SFIT_TIME, 100}};
	struct sfit_request request = {.cluster = cluster,
				       .default_account = "x",
				       .default_qos = "y",
				       .wants_trace = true};
	struct sfit_verdict verdict;

	for (size_t i = 0; i < SFIT_COUNT(options); i++)
		if (choice >> i & 1)
			sfit_job_set(&request.job, options[i].field, options[i].amount);
	sfit_job_set_word(&request.job, SFIT_PARTITION, choice & 1 << 7 ? "a" : NULL);
	sfit_job_set_word(&request.job, SFIT_NODELIST, choice % 11 ? NULL : "n1");
	sfit_job_set_word(&request.job, SFIT_SUBMIT_HOST, "h");
	sfit_decide(policy, &request, &verdict);
	if (!verdict.accepted && !verdict.messages)
		abort();
	sfit_verdict_free(&verdict);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct sfit_findings findings;
	static struct sfit_policy *policy;
	struct sfit_text text = {0};

	if (!policy && !(policy = sfit_config_read(yaml, strlen(yaml), &findings)))
		abort();
	sfit_text_add(&text, SFIT_DESCRIPTION_HEADER "\n");
	sfit_text_add_bytes(&text, data, size);
	sfit_description_seal(&text);

	struct sfit_cluster *cluster = sfit_description_read(text.data, text.length);

	for (unsigned i = 0; cluster && i < 3; i++)
		judge(policy, cluster, (unsigned)size * 37 + i * 101);
	sfit_cluster_free(cluster);
	sfit_text_free(&text);
	return 0;
}
