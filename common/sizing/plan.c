// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/plan.h"

#include "common/util/line.h"
#include "common/util/units.h"

#include <stddef.h>

#define FORMAT "sfit-plan"
#define MAX_LENGTH 256

static const struct sfit_key keys[] = {
	SFIT_KEY(struct sfit_plan, option),
	SFIT_KEY(struct sfit_plan, asked),
	SFIT_KEY(struct sfit_plan, retries),
	SFIT_KEY(struct sfit_plan, may_be_cut),
	SFIT_KEY(struct sfit_plan, truncates),
	SFIT_KEY(struct sfit_plan, reserved),
	SFIT_KEY(struct sfit_plan, ceiling),
	SFIT_KEY(struct sfit_plan, shrinks),
	{0},
};

void sfit_plan_format(const struct sfit_plan *plan, struct sfit_text *text)
{
	sfit_text_add(text, FORMAT "1");
	sfit_keys_add(text, keys, plan);
}

bool sfit_plan_parse(const char *text, struct sfit_plan *plan)
{
	*plan = (struct sfit_plan){.option = NAN, .asked = NAN, .reserved = NAN, .ceiling = NAN};
	return sfit_keys_read(sfit_span_bounded(text, MAX_LENGTH + 1), FORMAT, MAX_LENGTH, keys,
			      plan) &&
	       (sfit_is_memory_option(plan->option) ? plan->asked > 0 : isnan(plan->asked));
}

struct sfit_phrase sfit_say_memory(double option, double mib)
{
	return sfit_say("--%s=%s", sfit_mem_option_name((enum sfit_mem_option)option),
			sfit_format_size((int64_t)mib).text);
}
