// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/holding.h"

#include "common/util/hash.h"

#include <string.h>

struct sfit_need_curve sfit_need_curve_of(const struct sfit_attempt *attempt)
{
	static const char key[] = " " SFIT_CURVES_KEY "=";
	const char *record = sfit_comment_find(attempt->admin_comment);
	const char *text = record ? strstr(record, key) : NULL;
	struct sfit_need_curve curve = {0};
	struct sfit_curves curves;

	if (!text && (record = sfit_comment_find(attempt->system_comment)))
		text = strstr(record, key);
	if (!text)
		return curve;
	text += strlen(key);
	if (!sfit_curves_parse((struct sfit_span){text, strcspn(text, " \n")}, &curves))
		return curve;
	curve.step = (uint32_t)sfit_curve_step(curves.length);
	for (size_t i = 0, last = 0; i < SFIT_CURVE_STEPS; i++) {
		const uint8_t stored = curves.of[SFIT_CURVE_NEED].level[i];

		// A step without a sample is taken to be like the step before.
		last = stored ? stored - 1U : last;
		curve.level[i] = (uint8_t)last;
		curve.top = last > curve.top ? (uint8_t)last : curve.top;
	}
	return curve;
}

// Programs tend to take their memory early, so half of these moments are in the first quarter.
static int64_t moment_of(const struct sfit_past_run *run)
{
	const uint32_t id[] = {run->job_id, run->task, run->submit};
	char bytes[sizeof(id)];
	const uint64_t hash = sfit_hash(memcpy(bytes, id, sizeof(id)), sizeof(id));
	const double even = (double)(hash >> 16 & 0xffff) / 0x10000;

	return (int64_t)(even * even * run->seconds * 1000);
}

double sfit_share_held(const struct sfit_need_curve *curve, const struct sfit_past_run *run,
		       int64_t elapsed, int64_t *next_rise)
{
	if (!curve->top) {
		const int64_t moment = moment_of(run);

		*next_rise = elapsed < moment ? moment : SFIT_NEVER;
		return elapsed >= moment;
	}

	const int64_t width = curve->step * INT64_C(1000);
	const int64_t step =
		elapsed / width < SFIT_CURVE_STEPS ? elapsed / width : SFIT_CURVE_STEPS - 1;
	int64_t next = step + 1;

	while (next < SFIT_CURVE_STEPS && curve->level[next] <= curve->level[next - 1])
		next++;
	*next_rise = next < SFIT_CURVE_STEPS ? next * width : SFIT_NEVER;
	return (double)curve->level[step] / curve->top;
}
