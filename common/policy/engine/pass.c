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

const char *sfit_section_text(const struct sfit_pass *pass, const struct sfit_section *section)
{
	struct sfit_text text = {0};

	if (sfit_is_rule(section))
		return section->origin;
	sfit_text_add(&text, *pass->partition ? "partition " : "the default partition");
	sfit_add_users_text(&text, pass->partition);
	return sfit_pool_take(&pass->decision->verdict->pool, &text);
}

const char *sfit_place_text(const struct sfit_pass *pass, const struct sfit_section *section)
{
	return sfit_pool_printf(&pass->decision->verdict->pool, "%s %s",
				sfit_is_rule(section) ? "under" : "in",
				sfit_section_text(pass, section));
}

void sfit_add_dropped(struct sfit_text *text, const struct sfit_pass *pass)
{
	sfit_text_add(text, pass->decision->verdict->warn_only ? "would leave out partition "
							       : "leaving out partition ");
	sfit_add_users_text(text, pass->partition);
	sfit_text_add(text, ": ");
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
