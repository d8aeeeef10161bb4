// SPDX-License-Identifier: GPL-2.0-or-later
// Starts a pass, and keeps its faults with the block or rule that each comes from.
#include "common/policy/engine/pass.h"

static const struct sfit_section cluster_section = {
	.partitions = {&(struct sfit_pattern){.text = ""}, 1},
	.origin = "the cluster",
};

void sfit_pass_start(struct sfit_pass *pass, struct sfit_decision *decision,
		     const struct sfit_job *asked, const char *partition, enum sfit_pass_mode mode)
{
	*pass = (struct sfit_pass){
		.decision = decision,
		.pool = &decision->verdict->pool,
		.effort = &decision->question->effort,
		.asked = asked,
		.partition = partition,
		.live = sfit_cluster_partition(decision->request->cluster, partition),
		.mode = mode,
		.job = *asked,
		.is_rewritten = true};
	if (pass->live) {
		pass->slurm = pass->live->slurm;
		sfit_add_carried(&pass->slurm, &decision->carried);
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
	*end = sfit_pool_array(pass->pool, 1, sizeof(fault));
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

const char *sfit_section_text(const struct sfit_pass *pass, const struct sfit_section *section)
{
	if (sfit_is_rule(section))
		return section->origin;
	if (!*pass->partition)
		return "the default partition";
	return sfit_phrase(pass, "partition %s", sfit_users_text(pass->pool, pass->partition));
}

const char *sfit_place_text(const struct sfit_pass *pass, const struct sfit_section *section)
{
	return sfit_phrase(pass, "%s %s", sfit_is_rule(section) ? "under" : "in",
			   sfit_section_text(pass, section));
}

void sfit_tell_dropped(const struct sfit_pass *pass, enum sfit_field field, const char *origin,
		       const char *reason)
{
	struct sfit_verdict *verdict = pass->decision->verdict;

	sfit_tell(verdict, SFIT_NOTICE, "dropped", field, origin,
		  sfit_phrase(pass, "%s out partition %s: %s",
			      verdict->warn_only ? "would leave" : "leaving",
			      sfit_users_text(pass->pool, pass->partition), reason));
}

const struct sfit_section *sfit_fault_section(const struct sfit_pass *pass,
					      const struct sfit_fault *fault)
{
	if (fault->setting)
		return fault->setting->section;
	return fault->kind == SFIT_FAULT_HARDWARE && pass->terms.hardware_block
		       ? pass->terms.hardware_block
		       : &cluster_section;
}
