// SPDX-License-Identifier: GPL-2.0-or-later
// Names the partition or rule that a message comes from.
#include "common/policy/engine/pass.h"

static void add_section(struct sfit_text *text, const struct sfit_pass *pass,
			const struct sfit_section *section)
{
	if (sfit_is_rule(section)) {
		sfit_text_add(text, section->origin);
	} else if (*pass->partition) {
		sfit_text_add(text, "partition ");
		sfit_add_users_text(text, pass->partition);
	} else {
		sfit_text_add(text, "the default partition");
	}
}

void sfit_add_place(struct sfit_text *text, const struct sfit_pass *pass,
		    const struct sfit_section *section)
{
	sfit_text_add(text, sfit_is_rule(section) ? " under " : " in ");
	add_section(text, pass, section);
}

void sfit_add_source(struct sfit_text *text, const struct sfit_pass *pass,
		     const struct sfit_section *section)
{
	sfit_text_add(text, " (");
	add_section(text, pass, section);
	sfit_text_add(text, ")");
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
