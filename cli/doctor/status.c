// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/status.h"

#include "client/controller.h"

#include <envz.h>
#include <stdlib.h>
#include <string.h>

const char *sfit_status_value(const struct sfit_status *status, const char *key)
{
	const char *value = envz_get(status->words, status->length, key);

	return value ? value : "";
}

long long sfit_status_number(const struct sfit_status *status, const char *key)
{
	return strtoll(sfit_status_value(status, key), NULL, 10);
}

bool sfit_status_is(const struct sfit_status *status, const char *key, const char *value)
{
	return strcmp(sfit_status_value(status, key), value) == 0;
}

bool sfit_ask_status(struct sfit_diagnosis *diagnosis, struct sfit_status *status)
{
	struct sfit_text words = {0}, why = {0};
	enum sfit_probe probe = sfit_controller_status(&words, &why);

	free(status->words);
	*status = (struct sfit_status){0};
	argz_create_sep(sfit_text_str(&words), ' ', &status->words, &status->length);
	if (probe == SFIT_PROBE_NO_PLUGIN)
		sfit_problem(diagnosis, "Restart slurmctld, with sfit first in JobSubmitPlugins.",
			     "The running slurmctld has not loaded sfit.");
	else if (probe == SFIT_PROBE_FAILED)
		sfit_problem(
			diagnosis,
			"See that slurmctld runs, with sfit first in JobSubmitPlugins; its log "
			"says why not.",
			"sfit's plugin does not answer: %s", sfit_text_str(&why));
	sfit_text_free(&words);
	sfit_text_free(&why);
	return probe == SFIT_PROBE_ANSWERED;
}
