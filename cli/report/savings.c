// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/savings.h"

#include "cli/output/terminal.h"
#include "common/sizing/phrase.h"

static double gib_hours_of(const struct sfit_run *run)
{
	return fmax(run->mem_allocated / 1024 * run->elapsed / 3600, 0);
}

static void lose(struct sfit_loss *loss, const struct sfit_run *run)
{
	loss->core_hours += fmax(run->cpus * run->elapsed / 3600, 0);
	loss->gib_hours += gib_hours_of(run);
}

// An attempt that dies at its own request would have died without sfit, so it is no cost.
void sfit_savings_add(struct sfit_savings *savings, const struct sfit_attempt *job)
{
	const struct sfit_run *run = &job->run;

	if (sfit_run_was_raised(run)) {
		savings->raised++;
		savings->rescued += run->outcome == SFIT_COMPLETED;
		if (sfit_run_failed(run))
			lose(&savings->by_retries, run);
	}
	if (!sfit_run_was_cut(run))
		return;
	savings->cut++;
	// Not by the row's state: from 25.11, a requeue after the job's end leaves that as it was.
	if (sfit_run_failed(run)) {
		savings->ran_again++;
		lose(&savings->by_cuts, run);
	} else {
		savings->gib_hours += gib_hours_of(run) * (sfit_run_share_asked(run) - 1);
	}
}

static void print_with_loss(struct sfit_text *line, const char *which, const struct sfit_loss *loss)
{
	if (loss->core_hours > 0)
		sfit_text_printf(line, "%s took %s core-hours and %s GiB-hours", which,
				 sfit_say_number(loss->core_hours).text,
				 sfit_say_number(loss->gib_hours).text);
	sfit_text_add(line, ".");
	sfit_print_wrapped("", sfit_text_str(line), SFIT_PLAIN);
	sfit_text_free(line);
}

void sfit_savings_print(const struct sfit_savings *savings)
{
	struct sfit_text line = {0};

	if (savings->cut) {
		sfit_text_printf(&line,
				 "Sizing cut %s and saved %s GiB-hours; %zu had to run again",
				 sfit_say_count(savings->cut, "attempt").text,
				 sfit_say_number(savings->gib_hours).text, savings->ran_again);
		print_with_loss(&line, ", which", &savings->by_cuts);
	}
	if (savings->raised) {
		sfit_text_printf(&line, "Retries gave %s more memory, and %zu completed",
				 sfit_say_count(savings->raised, "attempt").text, savings->rescued);
		print_with_loss(&line, "; those that failed", &savings->by_retries);
	}
}
