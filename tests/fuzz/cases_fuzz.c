// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the input as the file of "sfit test".
#include "cli/policy/cases.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	sfit_auto_findings findings = {0};
	struct sfit_cases cases = {0};
	const bool is_good =
		sfit_cases_read(size ? (const char *)data : "", size, &cases, &findings);

	if (is_good == (findings.mistakes > 0) || (is_good && !cases.count))
		abort();
	for (size_t i = 0; is_good && i < cases.count; i++) {
		const struct sfit_case *test = &cases.cases[i];

		if (!test->name || test->argv[test->argc])
			abort();
		for (int k = 0; k < test->argc; k++)
			if (!*test->argv[k])
				abort();
	}
	sfit_pool_free(&cases.pool);
	return 0;
}
