// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/survey.h"

void sfit_survey_start(struct sfit_survey *survey, const struct sfit_policy *policy,
		       const struct sfit_request *owner, const char *partition, size_t block_count)
{
	survey->request = owner ? *owner : (struct sfit_request){.groups_known = true};
	survey->question = (struct sfit_question){
		.policy = policy, .request = &survey->request, .effort = INT64_MAX};
	sfit_verdict_start(&survey->verdict, &survey->request);
	sfit_decision_start(&survey->decision, &survey->question, &survey->request,
			    &survey->verdict);
	sfit_pass_start(&survey->pass, &survey->decision, &survey->decision.asked, partition,
			SFIT_SUBMIT);
	sfit_pass_apply_blocks(&survey->pass, block_count);
}

int64_t sfit_survey_effort(const struct sfit_survey *survey)
{
	return INT64_MAX - survey->question.effort;
}

unsigned sfit_survey_test(struct sfit_survey *survey, const struct sfit_condition *when,
			  const struct sfit_condition *unless)
{
	uint64_t known = SFIT_BIT(SFIT_USER) | SFIT_BIT(SFIT_GROUP);

	if (*survey->pass.partition)
		known |= SFIT_BIT(SFIT_PARTITION);
	if (sfit_job_has(&survey->request.job, SFIT_ACCOUNT))
		known |= SFIT_BIT(SFIT_ACCOUNT) | SFIT_BIT(SFIT_ACCOUNT_TREE);
	survey->pass.open_fields = ~known;
	return sfit_test_condition(&survey->pass, when, 0) &
	       (unless ? sfit_test_unless(&survey->pass, unless) : SFIT_TRUE);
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
