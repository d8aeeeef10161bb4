// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/step.h"

#define KEY "step."

static const struct sfit_unit units[SFIT_STEP_PARTS] = {
	{"M", 0}, {"s", 1}, {"", 0}, {"s", 1}, {"s", 1}, {"", 0}, {"", 0}, {"", 0},
};

// Ties are broken, or many equal steps would all rank first and push out the others.
static bool is_ahead(double figure, double other, bool wins_a_tie)
{
	return fmax(figure, 0) > fmax(other, 0) ||
	       (wins_a_tie && fmax(figure, 0) == fmax(other, 0));
}

// Higher matters less. A step matters if few others needed more memory, or few ran longer, or if it
// had an OOM kill. Among equals, the one with more need matters more.
static size_t rank_of(const struct sfit_steps *steps, const struct sfit_step_use *step)
{
	size_t needier = 0, longer = 0;

	for (const struct sfit_step_use *other = steps->step; other < steps->step + steps->count;
	     other++) {
		needier += is_ahead(other->need, step->need, other < step);
		longer += is_ahead(other->seconds, step->seconds, other < step);
	}
	return (step->oom > 0 ? 0 : needier < longer ? needier : longer) * steps->count + needier;
}

static void drop_one(struct sfit_steps *steps)
{
	size_t least = 0, highest_rank = 0;

	for (size_t i = 0; i < steps->count; i++) {
		const size_t rank = rank_of(steps, &steps->step[i]);

		if (rank >= highest_rank) {
			highest_rank = rank;
			least = i;
		}
	}
	steps->step[least] = steps->step[--steps->count];
}

static void add_node(struct sfit_step_use *step, const struct sfit_step_use *part)
{
	const double end = fmax(step->start + step->seconds, part->start + part->seconds);

	step->need = fmax(step->need, part->need);
	step->cputime += part->cputime;
	step->cpus += part->cpus;
	step->start = fmin(step->start, part->start);
	step->seconds = end - step->start;
	sfit_add_known(&step->oom, part->oom);
	step->is_floor = fmax(step->is_floor, part->is_floor);
	step->nodes_missing--;
}

void sfit_steps_put(struct sfit_steps *steps, const struct sfit_step_use *use)
{
	for (size_t i = 0; i < steps->count; i++) {
		if (strcmp(steps->step[i].id, use->id) == 0) {
			add_node(&steps->step[i], use);
			return;
		}
	}
	steps->step[steps->count++] = *use;
	if (steps->count > SFIT_MOST_STEPS)
		drop_one(steps);
}

void sfit_steps_add(struct sfit_text *line, const struct sfit_steps *steps, size_t end)
{
	const size_t start = line->length;
	struct sfit_steps fewer;

	while (steps->count) {
		for (const struct sfit_step_use *step = steps->step;
		     step < steps->step + steps->count; step++) {
			sfit_text_printf(line, " " KEY "%s=", step->id);
			sfit_parts_add(line, step->part, units,
				       SFIT_STEP_PARTS - !(step->nodes_missing > 0));
		}
		if (line->length <= end)
			return;
		sfit_text_truncate(line, start);
		if (steps != &fewer)
			fewer = *steps;
		steps = &fewer;
		drop_one(&fewer);
	}
}

bool sfit_is_step_key(struct sfit_span key)
{
	return sfit_span_skip(&key, KEY) && key.length;
}

bool sfit_steps_parse(struct sfit_span key, struct sfit_span value, struct sfit_steps *steps)
{
	struct sfit_step_use use = {0};

	sfit_span_cut(&key, '.');
	if (!sfit_span_copy(key, use.id, sizeof(use.id)) ||
	    use.id[strspn(use.id, "0123456789abcdefghijklmnopqrstuvwxyz")] ||
	    !sfit_parts_parse(value, use.part, units, SFIT_STEP_PARTS))
		return false;
	sfit_steps_put(steps, &use);
	return true;
}
