// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/engine/pass.h"

void sfit_pass_start(struct sfit_pass *pass, struct sfit_decision *decision,
		     const struct sfit_job *asked, const char *partition, enum sfit_pass_mode mode)
{
	*pass = (struct sfit_pass){
		.decision = decision,
		.asked = asked,
		.partition = partition,
		.live = sfit_cluster_partition(decision->request->cluster, partition),
		.mode = mode,
		.job = *asked,
		.is_rewritten = true};
	if (pass->live && decision->has_carried) {
		pass->with_carried = pass->live->slurm;
		sfit_add_carried(&pass->with_carried, &decision->carried);
	}
}

struct sfit_fault *sfit_add_fault(struct sfit_pass *pass, struct sfit_fault fault)
{
	struct sfit_fault **end = &pass->faults;

	if (pass->fault_count == SFIT_FAULTS_MAX)
		return NULL;
	for (; *end; end = &(*end)->next)
		if ((*end)->kind == fault.kind && (*end)->field == fault.field &&
		    (*end)->setting == fault.setting)
			return *end;
	*end = sfit_pool_array(&pass->decision->verdict->pool, 1, sizeof(fault));
	if (*end)
		**end = fault;
	pass->fault_count++;
	return *end;
}

void sfit_add_setting_fault(struct sfit_pass *pass, const struct sfit_setting *setting,
			    enum sfit_field field)
{
	sfit_add_fault(pass, (struct sfit_fault){.field = field, .setting = setting});
}

void sfit_keep_matches(const struct sfit_pass *pass)
{
	struct sfit_question *question = pass->decision->question;

	if (!question->matched)
		question->matched = pass->matched;
	for (size_t i = 0; pass->matched && i < sfit_section_count(question->policy); i++)
		question->matched[i] |= pass->matched[i];
}
