// SPDX-License-Identifier: GPL-2.0-or-later
// What a run's curves show that its totals do not.
#include "cli/report/notes.h"

#define CLIMB_STAGES 3
#define NOTABLE_CLIMB 0.1 // of the peak
#define NOTABLE_MIB 50
#define NOTABLE_PEAK 1.5 // times the usual need
#define BRIEF_SHARE 0.2
#define WORKING_GPU 5 // percent
#define NOTABLE_IDLE_SHARE 0.25

struct climb {
	double from, to; // MiB
	double seconds;	 // 0 if memory was not climbing
};

// A curve is rounded up, and the need is not.
static double need_at(const struct sfit_run *run, const struct sfit_curves *curves, size_t step)
{
	double need = sfit_curve_at(curves, SFIT_CURVE_NEED, step);

	return need > run->most_need ? run->most_need : need;
}

// Memory rose in each third of the run's second half, to a peak at its end. So one jump is no
// climb, and nor is a plateau. The last step is left out if it shows only what an OOM kill left.
static struct climb final_climb(const struct sfit_run *run, const struct sfit_curves *curves)
{
	const double step = sfit_curve_step(curves->length);
	size_t count = sfit_curves_count(curves);

	if (count > 1 && !(need_at(run, curves, count - 1) >= need_at(run, curves, count - 2)))
		count--;

	const size_t stage = count / 2 / CLIMB_STAGES, first = count - CLIMB_STAGES * stage;
	struct climb climb = {NAN, NAN, 0};

	for (size_t i = 0; stage && i < first; i++)
		climb.to = climb.from = fmax(climb.from, need_at(run, curves, i));
	for (size_t start = first; start < count; start += stage) {
		const double before = climb.to;

		for (size_t i = start; i < start + stage; i++)
			climb.to = fmax(climb.to, need_at(run, curves, i));
		if (!(climb.to > before))
			return climb;
	}
	if (climb.to - climb.from >= fmax(NOTABLE_CLIMB * climb.to, NOTABLE_MIB))
		climb.seconds = fmin((double)count * step, curves->length) - (double)first * step;
	return climb;
}

double sfit_seconds_to_limit(const struct sfit_run *run, const struct sfit_curves *curves)
{
	const struct climb climb = final_climb(run, curves);
	const double left = (run->limit - run->need) * climb.seconds / (climb.to - climb.from);

	return left > 0 && !(curves->length + left > run->time_limit) ? left : NAN;
}

static bool note_climb(struct sfit_notes *notes, const struct sfit_run *run,
		       const struct sfit_curves *curves)
{
	const struct climb climb = final_climb(run, curves);
	const double left = sfit_seconds_to_limit(run, curves);
	const double from_now = left - fmax(run->age, 0);
	const bool has_failed = sfit_run_ended(run) &&
				(run->outcome != SFIT_COMPLETED || sfit_run_lacked_memory(run));

	if (climb.seconds > 0 && has_failed)
		sfit_notes_add(
			notes, "still-climbing",
			"Memory was still climbing when the job ended: from %s to %s in its last "
			"%s. A full run would need more. If it should have levelled off, look for "
			"a leak.",
			sfit_say_mib(climb.from).text, sfit_say_mib(climb.to).text,
			sfit_say_seconds(climb.seconds).text);
	else if (run->outcome == SFIT_RUNNING && sfit_known(left))
		sfit_notes_add(notes, "still-climbing",
			       "Memory is climbing: it went from %s to %s in %s. At that rate it "
			       "reaches the limit %s%s.",
			       sfit_say_mib(climb.from).text, sfit_say_mib(climb.to).text,
			       sfit_say_seconds(climb.seconds).text,
			       from_now > 0 ? "in about " : "about now",
			       from_now > 0 ? sfit_say_seconds(ceil(from_now)).text : "");
	return climb.seconds > 0;
}

static void note_brief_peak(struct sfit_notes *notes, const struct sfit_run *run,
			    const struct sfit_curves *curves)
{
	double needs[SFIT_CURVE_STEPS], usual;
	size_t count = 0;

	for (size_t i = 0; i < sfit_curves_count(curves); i++)
		if (sfit_known(needs[count] = need_at(run, curves, i)))
			count++;
	if (count < 2 || !(curves->near_peak <= BRIEF_SHARE * curves->length) ||
	    sfit_run_lacked_memory(run))
		return;
	// A peak that is not over, or was cut short, may be a long one.
	if (run->outcome != SFIT_COMPLETED &&
	    fmax(needs[count - 1], needs[count - 2]) >= SFIT_NEAR_PEAK * run->most_need)
		return;
	sfit_sort_numbers(needs, count);
	usual = needs[count / 2];
	if (run->most_need >= fmax(NOTABLE_PEAK * usual, usual + 2 * NOTABLE_MIB))
		sfit_notes_add(notes, "brief-peak",
			       "The peak was brief: the job needed near %s for about %s, and for "
			       "most of its run %s or less. The request has to cover the peak.",
			       sfit_say_mib(run->most_need).text,
			       sfit_say_seconds(fmax(round(curves->near_peak), 1)).text,
			       sfit_say_mib(usual).text);
}

bool sfit_gpus_are_idle(const struct sfit_run *run)
{
	return run->gpu_idle_for >= NOTABLE_IDLE_SHARE * run->recorded.runtime;
}

static void note_stopped_gpu(struct sfit_notes *notes, const struct sfit_run *run,
			     const struct sfit_curves *curves)
{
	const double idle = sfit_gpu_idle_seconds(curves), until = sfit_gpus_known_until(curves);

	if (idle >= NOTABLE_IDLE_SHARE * until &&
	    sfit_curve_most(curves, SFIT_CURVE_GPU) >= WORKING_GPU)
		sfit_notes_add(notes, "gpu-stopped",
			       "The GPU%s stopped working about %s into the run, and did nothing "
			       "for the last %s. Check that the program did not hang; work that "
			       "needs no GPU can be a job of its own.",
			       run->gpus > 1 ? "s" : "", sfit_say_seconds(until - idle).text,
			       sfit_say_seconds(idle).text);
}

void sfit_note_trends(struct sfit_notes *notes, const struct sfit_run *run,
		      const struct sfit_curves *curves)
{
	if (!note_climb(notes, run, curves))
		note_brief_peak(notes, run, curves);
	note_stopped_gpu(notes, run, curves);
}
