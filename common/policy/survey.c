// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/survey.h"

void sfit_survey_start(struct sfit_survey *survey, const struct sfit_policy *policy,
		       const char *partition, size_t block_count)
{
	survey->request = (struct sfit_request){.groups_known = true};
	sfit_verdict_start(&survey->verdict, &survey->request);
	sfit_decision_start(&survey->decision, policy, &survey->request, &survey->verdict);
	sfit_pass_start(&survey->pass, &survey->decision, &survey->decision.asked, partition,
			SFIT_SUBMIT);
	sfit_pass_apply_blocks(&survey->pass, block_count);
}

void sfit_survey_free(struct sfit_survey *survey)
{
	sfit_verdict_free(&survey->verdict);
}

const struct sfit_setting *sfit_survey_find(const struct sfit_survey *survey,
					    enum sfit_setting_kind kind, enum sfit_field field)
{
	for (size_t i = survey->pass.listed_count; i--;)
		if (survey->pass.listed[i]->kind == kind && survey->pass.listed[i]->field == field)
			return survey->pass.listed[i];
	return NULL;
}
