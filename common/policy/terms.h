// SPDX-License-Identifier: GPL-2.0-or-later
// The terms of a job: the combined settings of the blocks and rules that match the job.
#pragma once

#include "common/policy/model.h"

// A condition may be undecided: the owner's groups may be unknown, and a range of nodes or a list
// of QOS leaves the choice to Slurm. So a result is a set of these bits.
enum sfit_truth {
	SFIT_FALSE = 0,
	SFIT_POSSIBLE = 1 << 0, // true in at least one case
	SFIT_NOMINAL = 1 << 1,	// true on the fewest nodes, and with only the known groups
	SFIT_CERTAIN = 1 << 2,	// true in every case
	SFIT_TRUE = SFIT_POSSIBLE | SFIT_NOMINAL | SFIT_CERTAIN,
};

// The values of `default` or of `set`, and the setting that gave each.
struct sfit_values {
	struct sfit_job job;
	const struct sfit_setting *by[SFIT_FIELD_COUNT];
};

struct sfit_terms {
	struct sfit_values defaults, sets;
	uint64_t bounded[SFIT_BOUND_KINDS]; // the fields that have an entry in `bound`
	const struct sfit_setting *bound[SFIT_BOUND_KINDS][SFIT_AMOUNT_COUNT];
	const struct sfit_setting **listed; // the settings of all other kinds, in order
	size_t listed_count;
	unsigned listed_kinds; // a bit for each kind that has been listed
	const struct sfit_section *hardware_block;
};

// The tightest `min`, `max` or `clamp` on a field, or NULL.
static inline const struct sfit_setting *
sfit_bound(const struct sfit_terms *terms, enum sfit_setting_kind kind, enum sfit_field field)
{
	return field < SFIT_AMOUNT_COUNT && terms->bounded[kind] & SFIT_BIT(field)
		       ? terms->bound[kind][field]
		       : NULL;
}

// The `default` or `set` that gave a field its value, or NULL.
static inline const struct sfit_setting *sfit_setting_of(const struct sfit_values *values,
							 enum sfit_field field)
{
	return sfit_job_has(&values->job, field) ? values->by[field] : NULL;
}

// The fields that have a `max` or a `clamp`.
static inline uint64_t sfit_ceiling_fields(const struct sfit_terms *terms)
{
	return terms->bounded[SFIT_MAX] | terms->bounded[SFIT_CLAMP];
}

// The tighter of max and clamp, or NULL.
static inline const struct sfit_setting *sfit_ceiling(const struct sfit_terms *terms,
						      enum sfit_field field)
{
	const struct sfit_setting *max = sfit_bound(terms, SFIT_MAX, field);
	const struct sfit_setting *clamp = sfit_bound(terms, SFIT_CLAMP, field);

	return !max || (clamp && clamp->amount < max->amount) ? clamp : max;
}

// The last listed setting of this kind for this field, or NULL.
static inline const struct sfit_setting *
sfit_find_listed(const struct sfit_terms *terms, enum sfit_setting_kind kind, enum sfit_field field)
{
	for (size_t i = terms->listed_count; i--;)
		if (terms->listed[i]->kind == kind && terms->listed[i]->field == field)
			return terms->listed[i];
	return NULL;
}
