// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes are a history's file, and any bytes are a kind's runs: a hint must still be one line of
// plain text, and a reservation must be below the request.
#include "common/util/file.h"
#include "common/policy/config/config.h"
#include "common/sizing/planning.h"
#include "common/sizing/history_file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void read_as_file(const uint8_t *data, size_t size, struct sfit_history *history)
{
	struct sfit_history_reader reader = {0};
	int fd = memfd_create("history", 0);

	if (!sfit_file_write_fd(fd, data, size))
		abort();
	while (sfit_history_has_more(&reader, fd) && sfit_history_read_some(&reader, fd, history))
		continue;
	if ((size_t)reader.offset > size || history->run_count > reader.runs)
		abort();
	close(fd);
}

// The request is made of the first run's numbers.
static void ask(const struct sfit_policy *policy, struct sfit_past_kind *kind, enum sfit_field mem)
{
	struct sfit_request request = {0};
	struct sfit_verdict verdict;
	const struct sfit_accepted_job job = {policy, &request, &verdict, "kind", 86400};
	struct sfit_text line = {0};
	const struct sfit_candidate candidate = {job, true, true, true, kind, .has_run = true};
	struct sfit_lowered lowered;

	sfit_job_set(&request.job, mem, kind->runs->mem);
	sfit_job_set(&request.job, SFIT_TIME, kind->runs->minutes);
	sfit_job_set(&request.job, SFIT_NTASKS, kind->runs->cpus);
	sfit_job_set(&request.job, SFIT_GPUS, kind->runs->nodes);
	sfit_decide(policy, &request, &verdict);
	kind->told_of_running_out = kind->told_of_excess = 0;
	if (verdict.accepted)
		sfit_hint(&job, kind, NULL, &line);
	if (verdict.accepted && !sfit_find_reservation(&candidate, &lowered) &&
	    (lowered.value < 1 || lowered.value >= lowered.asked))
		abort();
	for (size_t i = 0; i < line.length; i++)
		if (line.data[i] < ' ')
			abort();
	sfit_text_free(&line);
	sfit_verdict_free(&verdict);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char yaml[] = "version: 1";
	static struct sfit_policy *policy;
	const struct sfit_kind_key key = {0};
	struct sfit_findings findings = {0};
	struct sfit_history history = {0};
	struct sfit_past_run run;

	if (!policy)
		policy = sfit_config_read(yaml, strlen(yaml), &findings);
	read_as_file(data, size, &history);
	for (size_t at = 0; at + sizeof(run) <= size; at += sizeof(run))
		sfit_history_add(&history, key, memcpy(&run, data + at, sizeof(run)));
	for (uint64_t fields = SFIT_MEMORY_FAMILY; fields && sfit_history_find(&history, key);)
		ask(policy, sfit_history_find(&history, key), sfit_next_field(&fields));
	sfit_history_free(&history);
	sfit_findings_free(&findings);
	return 0;
}
