// SPDX-License-Identifier: GPL-2.0-or-later
// A command line on the first line, a variable on the second, and then a batch script.
#include "cli/sbatch/sbatch.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), *rest = text;
	char *line = strsep(&rest, "\n"), *argv[64] = {text};
	char *environment[] = {strsep(&rest, "\n"), NULL};
	struct sfit_sbatch_call call = {1, argv, environment, rest};
	struct sfit_submission submission = {0};
	struct sfit_text why = {0};
	struct sfit_job job;

	while (line && call.argc < (int)SFIT_COUNT(argv) - 1)
		argv[call.argc++] = strsep(&line, " ");

	bool ok = sfit_sbatch_read(&call, &submission, &why);

	for (size_t i = 0; ok && i < submission.count; i++)
		ok = sfit_job_from_desc(&submission.components[i], &job, &submission.pool, &why);
	if (ok == (why.length > 0) || strchr(sfit_text_str(&why), '\033'))
		abort();
	sfit_text_free(&why);
	sfit_pool_free(&submission.pool);
	free(text);
	return 0;
}
