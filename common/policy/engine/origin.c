// SPDX-License-Identifier: GPL-2.0-or-later
// Names the partition or rule that a message comes from.
#include "common/policy/engine/pass.h"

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
		       : &sfit_cluster_section;
}
