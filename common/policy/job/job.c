// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/job/job.h"

#include <inttypes.h>
#include <string.h>

uint64_t sfit_job_difference(const struct sfit_job *a, const struct sfit_job *b)
{
	uint64_t differs = a->has ^ b->has;

	for (uint64_t both = a->has & b->has; both;) {
		enum sfit_field field = sfit_next_field(&both);
		union sfit_value x = a->value[field], y = b->value[field];

		if (SFIT_BIT(field) & SFIT_WORD_FIELDS
			    ? x.word != y.word && strcmp(x.word, y.word) != 0
			    : x.amount != y.amount)
			differs |= SFIT_BIT(field);
	}
	return differs;
}

void sfit_add_users_text(struct sfit_text *text, const char *word)
{
	sfit_text_add_excerpt(text, word, 200);
}

static void add_node_range(struct sfit_text *text, const struct sfit_job *job)
{
	int64_t least = sfit_job_amount(job, SFIT_NODES, 1);
	int64_t most = sfit_job_amount(job, SFIT_MAX_NODES, least);

	sfit_text_printf(text, "--nodes=%" PRId64, least);
	if (most != least)
		sfit_text_printf(text, "-%" PRId64, most);
}

void sfit_job_add_options(struct sfit_text *text, const char *title, const struct sfit_job *job,
			  uint64_t fields)
{
	if (fields & SFIT_BIT(SFIT_NODES))
		fields &= ~SFIT_BIT(SFIT_MAX_NODES);
	if (fields)
		sfit_text_add(text, title);
	while (fields) {
		sfit_text_add(text, " ");
		sfit_job_add_option(text, job, sfit_next_field(&fields));
	}
}

void sfit_job_add_option(struct sfit_text *text, const struct sfit_job *job, enum sfit_field field)
{
	const struct sfit_field_info *info = &sfit_fields[field];
	union sfit_value value = job->value[field];

	if (field == SFIT_NODES || field == SFIT_MAX_NODES) {
		add_node_range(text, job);
	} else if (field == SFIT_ARRAY_SIZE) {
		sfit_text_printf(text, "--array with %" PRId64 " tasks", value.amount);
	} else if (info->type == SFIT_TYPE_WORD) {
		sfit_text_printf(text, "%s%c", info->option, *info->option == '-' ? '=' : ' ');
		sfit_add_users_text(text, value.word);
	} else if (info->type != SFIT_TYPE_FLAG) {
		sfit_text_printf(text, "%s=%s", info->option,
				 sfit_field_format(field, value.amount).text);
	} else if (value.amount) {
		sfit_text_add(text, info->option);
	} else if (field == SFIT_REQUEUE) {
		sfit_text_add(text, "--no-requeue");
	} else {
		sfit_text_printf(text, "no %s", info->option);
	}
}
