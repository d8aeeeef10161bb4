// SPDX-License-Identifier: GPL-2.0-or-later
// Any bytes are a dump: its replay must end, with counts that add up.
#include "cli/replay/dump.h"
#include "cli/replay/replay.h"
#include "common/util/file.h"
#include "common/policy/config/config.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void replay_and_check(const struct sfit_policy *policy, struct sfit_joblog *joblog)
{
	struct sfit_replay replay = {.joblog = joblog,
				     .policy = policy,
				     .sizing = SFIT_SIZING_AUTO,
				     .keeps_decisions = true};
	const struct sfit_sizing_count *sized = &replay.sized;

	if (!sfit_joblog_settle(joblog) || !sfit_replay_run(&replay) ||
	    replay.jobs > joblog->count || replay.refused + replay.changed > replay.jobs ||
	    sized->jobs > replay.jobs || sized->cut > sized->jobs || sized->retried > sized->cut ||
	    !isfinite(sized->gib_hours_before + sized->gib_hours_after + sized->core_hours))
		abort();
	sfit_replay_free(&replay);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char yaml[] =
		"partitions: {'*': {max: {time: 2d}}, gpu: {default: {gpus: 1}}}\n"
		"rules: [{when: {job-name: 'big*'}, set: {mem-per-cpu: 2G}}]";
	static struct sfit_policy *policy;
	struct sfit_findings findings = {0};
	struct sfit_text why = {0};
	int fd = memfd_create("dump", 0);

	if (!policy)
		policy = sfit_config_read(yaml, strlen(yaml), &findings);
	if (!policy || !sfit_file_write_fd(fd, data, size) || lseek(fd, 0, SEEK_SET) != 0)
		abort();

	struct sfit_joblog joblog = {.tested_fields = sfit_policy_tested_fields(policy)};
	struct sfit_sacct_rows *rows = sfit_rows_open(fd, &why);

	if (rows ? !sfit_dump_read(rows, &(struct sfit_filter){0}, &(struct sfit_strings){0},
				   &joblog)
		 : !why.length)
		abort();
	replay_and_check(policy, &joblog);
	sfit_rows_close(rows);
	sfit_joblog_free(&joblog);
	sfit_text_free(&why);
	sfit_findings_free(&findings);
	return 0;
}
