// SPDX-License-Identifier: GPL-2.0-or-later
// Keeps StateSaveLocation/sfit/cluster up to date for the plugin. Every controller runs a watcher;
// the one with the lock works.
#include "client/describe.h"
#include "common/util/file.h"
#include "common/policy/cluster/description.h"
#include "common/util/clock.h"
#include "relay/background.h"
#include "relay/log.h"
#include "relay/relay.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define ROUND_MS 3000
#define RETRY_MS 500
#define FAILURES_UNTIL_LOGGED 4 // slurmctld starts us before it answers

// The file's time tells the plugin that an unchanged description is still valid.
static bool save(int directory, const struct sfit_text *text, struct sfit_text *why)
{
	sfit_auto_text saved = {0};
	bool is_same = sfit_file_read(directory, SFIT_DESCRIPTION_NAME, text->length, &saved) &&
		       saved.length == text->length &&
		       memcmp(saved.data, text->data, text->length) == 0;

	return (is_same && utimensat(directory, SFIT_DESCRIPTION_NAME, NULL, 0) == 0) ||
	       sfit_file_replace(directory, SFIT_DESCRIPTION_NAME, 0600, text->data,
				 text->length) ||
	       sfit_fail(why, "cannot save the description of the cluster: %m");
}

int sfit_watch(const char *state_directory)
{
	struct sfit_describer describer = {0};

	sfit_detach(EXIT_SUCCESS);
	if (!sfit_exit_with_daemon())
		return EXIT_FAILURE;
	const int directory = sfit_open_state(state_directory);

	if (sfit_take_lock(directory, state_directory, SFIT_DESCRIPTION_NAME ".lock") < 0)
		return EXIT_FAILURE;
	slurm_init(NULL);
	for (unsigned failures = 0;;) {
		sfit_auto_text text = {0}, why = {0};

		if (sfit_describe_cluster(&describer, &text, &why) && save(directory, &text, &why))
			failures = 0;
		else if (++failures == FAILURES_UNTIL_LOGGED)
			sfit_log_error("%s", sfit_text_str(&why));
		sfit_clock_pause(failures && failures < FAILURES_UNTIL_LOGGED ? RETRY_MS
									      : ROUND_MS);
	}
}
