// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/metrics/samples.h"

#include "cli/output/export.h"

#define ROW(name, type, help) {"sfit_" #name, #type, help},
static const struct {
	const char *name, *type, *help;
} metrics[] = {SFIT_METRICS(ROW)};

// For each metric, an object from the text of the labels to the value. So no sample comes twice,
// which node_exporter would refuse, even if two rules have one name.
static json_t *samples[SFIT_METRIC_COUNT];

static void add_label_value(struct sfit_text *text, const char *value)
{
	for (value = sfit_printable(value); *value; value++) {
		if (*value == '"' || *value == '\\')
			sfit_text_add(text, "\\");
		sfit_text_add_bytes(text, value, 1);
	}
}

void sfit_sample_add(enum sfit_metric metric, double amount, const char *const *labels)
{
	sfit_auto_text text = {0};

	for (; *labels; labels += 2) {
		sfit_text_printf(&text, "%s%s=\"", text.length ? "" : "{", labels[0]);
		add_label_value(&text, labels[1]);
		sfit_text_add(&text, labels[2] ? "\"," : "\"}");
	}
	sfit_check_memory(!text.failed);
	if (!samples[metric])
		samples[metric] = json_object();

	const char *key = sfit_text_str(&text);

	sfit_json_set(samples[metric], key,
		      json_real(json_real_value(json_object_get(samples[metric], key)) + amount));
}

void sfit_samples_drop_from(enum sfit_metric first)
{
	for (size_t i = first; i < SFIT_METRIC_COUNT; i++) {
		json_decref(samples[i]);
		samples[i] = NULL;
	}
}

void sfit_samples_format(struct sfit_text *text)
{
	for (size_t i = 0; i < SFIT_METRIC_COUNT; i++) {
		const char *name = metrics[i].name, *labels;
		json_t *value;

		if (samples[i])
			sfit_text_printf(text, "# HELP %s %s\n# TYPE %s %s\n", name,
					 metrics[i].help, name, metrics[i].type);
		json_object_foreach(samples[i], labels, value)
			sfit_text_printf(text, "%s%s %.0f\n", name, labels, json_real_value(value));
	}
	sfit_check_memory(!text->failed);
}
