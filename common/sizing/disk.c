// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/disk.h"

#include "common/sizing/phrase.h"

#define NOTABLE_MIB 1024
#define LEAST_SHARE_GAINED 0.25

static bool saw_its_peak(const struct sfit_run *run)
{
	return run->outcome == SFIT_COMPLETED && sfit_known(run->recorded.scratch) &&
	       !run->need_is_floor && !(run->recorded.scratch_floor > 0);
}

struct sfit_change sfit_advise_tmp(const struct sfit_run *const *runs, size_t count, double margin)
{
	const struct sfit_run *last = runs[count - 1];
	const double asked = last->recorded.tmp;
	double least = NAN, most = NAN;
	size_t whole = 0;
	bool may_be_more = false;

	if (!(asked > 0) || !sfit_known(last->recorded.scratch))
		return (struct sfit_change){0};
	for (size_t i = 0; i < count; i++) {
		most = fmax(most, runs[i]->recorded.scratch);
		may_be_more |= runs[i]->recorded.scratch_floor > 0;
		if (saw_its_peak(runs[i])) {
			least = fmin(least, runs[i]->recorded.scratch);
			whole++;
		}
	}

	const uint64_t enough = sfit_mib_to_ask(whole, least, most, 1, margin);
	if (most > asked)
		return (struct sfit_change){.fit = SFIT_TOO_LITTLE, .amount = enough};
	if (may_be_more || !saw_its_peak(last))
		return (struct sfit_change){0};
	if (asked - (double)enough >= fmax(NOTABLE_MIB, LEAST_SHARE_GAINED * asked))
		return (struct sfit_change){.fit = SFIT_TOO_MUCH, .amount = enough};
	return (struct sfit_change){.fit = SFIT_FITS};
}

void sfit_note_scratch(struct sfit_notes *notes, const struct sfit_run *run)
{
	const double used = run->recorded.scratch, asked = run->recorded.tmp;

	if (asked > 0 && used > asked)
		sfit_notes_add(notes, "over-tmp",
			       "The job's scratch directory reached %s, and it asked for %s with "
			       "--tmp. Slurm does not enforce that, but may choose a node whose "
			       "disk is too small.",
			       sfit_say_mib(used).text, sfit_say_mib(asked).text);
	else if (asked == 0 && used >= NOTABLE_MIB)
		sfit_notes_add(notes, "no-tmp",
			       "The job's scratch directory reached %s, and it named no --tmp. If "
			       "the site's nodes differ in their disks, --tmp keeps it off those "
			       "that are too small.",
			       sfit_say_mib(used).text);
}
