// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/engine/pass.h"

#include <string.h>

void sfit_pass_start(struct sfit_pass *pass, struct sfit_decision *decision,
		     const struct sfit_job *asked, const char *partition, enum sfit_pass_mode mode)
{
	// The arrays are guarded by their sets of fields, and clearing them would double the cost.
	pass->decision = decision;
	pass->asked = asked;
	pass->partition = partition;
	pass->live = sfit_cluster_partition(decision->request->cluster, partition);
	if (pass->live && decision->has_carried) {
		pass->with_carried = pass->live->slurm;
		sfit_add_carried(&pass->with_carried, &decision->carried);
	}
	pass->mode = mode;
	pass->chooser = SFIT_USER_CHOSE;
	pass->open_fields = 0;
	pass->terms.defaults.job.has = pass->terms.sets.job.has = 0;
	memset(pass->terms.bounded, 0, sizeof(pass->terms.bounded));
	pass->terms.listed = pass->inline_listed;
	pass->terms.listed_count = 0;
	pass->listed_room = SFIT_INLINE_SETTINGS;
	pass->terms.listed_kinds = 0;
	pass->terms.hardware_block = NULL;
	pass->nodes_left = NULL;
	pass->kept_off = NULL;
	pass->matched = NULL;
	pass->job = *asked;
	memset(pass->changed_by, 0, sizeof(pass->changed_by));
	pass->defaulted = pass->lowered_from_slurm = 0;
	pass->is_rewritten = true;
	pass->has_view = false;
	pass->has_most = pass->has_subject = pass->has_list = 0;
	pass->faults = NULL;
	pass->fault_count = 0;
	pass->doubts_groups = pass->has_tested_gpus = false;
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

void sfit_keep_matches(const struct sfit_pass *pass)
{
	struct sfit_question *question = pass->decision->question;

	if (!question->matched)
		question->matched = pass->matched;
	for (size_t i = 0; pass->matched && i <= sfit_section_count(question->policy) / 64; i++)
		question->matched[i] |= pass->matched[i];
}
