// SPDX-License-Identifier: GPL-2.0-or-later
// What `sizing` and `retry` would do with the job, by the plugin's code and the controller's
// history.
#include "cli/policy/try.h"

#include "client/controller.h"
#include "client/session.h"
#include "common/sizing/history_file.h"

#include <string.h>
#include <unistd.h>

static void ask_for_runs(const struct sfit_kind *kind, struct sfit_history *history)
{
	struct sfit_text said = {0};

	sfit_controller_consult(SFIT_RUNS_WORD, kind->name, &said);
	for (char *rest = said.data; rest && (rest = strstr(rest, SFIT_RUNS_WORD " "));) {
		rest += strlen(SFIT_RUNS_WORD " ");
		sfit_history_read_line(strsep(&rest, "\r\n"), history);
	}
	sfit_text_free(&said);
}

void sfit_try_sizing(struct sfit_candidate *candidate, const char *submit_line, bool may_ask,
		     struct sfit_sizing_trial *trial)
{
	const struct sfit_verdict *verdict = candidate->accepted.verdict;
	const struct sfit_kind kind = sfit_kind_to_size(&verdict->job, submit_line);
	struct sfit_history history = {0};

	trial->sizing = sfit_sizing_of(verdict);
	if (trial->sizing != SFIT_SIZING_OFF && *kind.name && may_ask)
		ask_for_runs(&kind, &history);

	struct sfit_past_kind *past = sfit_history_find(&history, sfit_kind_key(getuid(), &kind));

	candidate->accepted.kind_name = kind.name;
	sfit_make_plan(candidate, &trial->plan, &trial->lines);
	if (past)
		sfit_hint(&candidate->accepted, past, &trial->lines);
	candidate->accepted.kind_name = NULL;
	sfit_history_free(&history);
}
