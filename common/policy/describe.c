// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/model.h"

void sfit_describe_value(struct sfit_text *text, const struct sfit_setting *setting)
{
	if (setting->is_none) {
		sfit_text_add(text, "none");
	} else if (setting->kind == SFIT_ENV) {
		sfit_text_add_escaped(text, setting->text);
	} else if (setting->text) {
		sfit_text_add(text, setting->text);
	} else if (setting->kind == SFIT_ALLOW) {
		for (size_t i = 0; i < setting->patterns.count; i++)
			sfit_text_printf(text, "%s%s", i ? " or " : "",
					 setting->patterns.items[i].text);
	} else if (setting->spellings) {
		sfit_text_add(text, setting->name);
	} else if (setting->field == SFIT_TIME) {
		sfit_text_add(text, sfit_format_duration(setting->amount).text);
	} else {
		sfit_text_add(text, sfit_field_format(setting->field, setting->amount).text);
	}
}

void sfit_describe_condition(struct sfit_text *text, const struct sfit_condition *condition)
{
	for (size_t i = 0; i < condition->count; i++) {
		const struct sfit_clause *clause = &condition->clauses[i];

		sfit_text_add(text, i ? ", or " : "");
		for (size_t k = 0; k < clause->count; k++)
			sfit_text_printf(text, "%s%s", k ? " and " : "", clause->tests[k].text);
	}
}

void sfit_describe_settings(struct sfit_text *text, const struct sfit_setting *settings,
			    size_t count)
{
	for (size_t i = 0; i < count; i++) {
		const struct sfit_setting *setting = &settings[i];

		if (i && setting->kind == setting[-1].kind)
			sfit_text_add(text, ", ");
		else
			sfit_text_printf(text, "%s%s ", i ? "; " : "",
					 sfit_setting_names[setting->kind]);
		if (setting->name && !setting->spellings)
			sfit_text_printf(text, "%s=", setting->name);
		sfit_describe_value(text, setting);
	}
}

void sfit_describe_section(struct sfit_text *text, const struct sfit_section *section)
{
	sfit_describe_settings(text, section->settings, section->setting_count);
	if (section->hardware.count) {
		sfit_text_add(text, section->setting_count ? "; hardware " : "hardware ");
		sfit_describe_hardware(text, &section->hardware);
	}
}
