// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes are a dump: its replay must end, with counts that add up.
#include "cli/replay/replay.h"
#include "common/util/file.h"
#include "common/policy/config/config.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool adds_up(const struct sfit_totals *all)
{
	return all->refused + all->changed <= all->jobs && all->judged <= all->jobs &&
	       all->cut <= all->jobs && all->retried + all->not_judged <= all->cut &&
	       all->requeued <= all->retried &&
	       isfinite(all->gib_hours_before + all->gib_hours_after + all->core_hours);
}

static bool is_possible(const struct sfit_queue_result *result)
{
	return !(result->cpu_busy > 1.001) && result->memory_bound <= result->waiting &&
	       result->waits.median >= 0 && result->waits.median <= result->waits.percentile_90;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char yaml[] =
		"partitions: {'*': {max: {time: 2d}, hardware: [{count: 2, cpus: 8, mem: 20G}]},\n"
		"  gpu: {default: {gpus: 1}, hardware: [{count: 1, cpus: 8, mem: 64G, gpus: 2}]}}\n"
		"rules: [{when: {job-name: 'big*'}, set: {mem-per-cpu: 2G}}]";
	static struct sfit_policy *policy;
	struct sfit_findings findings = {0};
	struct sfit_text why = {0};
	int fd = memfd_create("dump", 0);

	if (!policy)
		policy = sfit_config_read(yaml, strlen(yaml), &findings);
	if (!policy || !sfit_file_write_fd(fd, data, size) || lseek(fd, 0, SEEK_SET) != 0)
		abort();

	const struct sfit_report_options options = {
		.sizing = SFIT_SIZING_AUTO, .lists_jobs = true, .full_queue = size % 2};
	struct sfit_replay replay = {.options = &options,
				     .policy = policy,
				     .joblog.tested_fields = sfit_policy_tested_fields(policy)};

	if (sfit_dump_read(&replay, fd, &why) == (why.length > 0))
		abort();
	sfit_replay_run(&replay);
	if (!adds_up(&replay.all) || !is_possible(&replay.queue.result[SFIT_AS_ASKED]) ||
	    !is_possible(&replay.queue.result[SFIT_SIZED]))
		abort();
	sfit_replay_free(&replay);
	sfit_text_free(&why);
	sfit_findings_free(&findings);
	return 0;
}
