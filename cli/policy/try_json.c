// SPDX-License-Identifier: GPL-2.0-or-later
// A verdict for programs. sfit.yaml(5) describes the format.
#include "cli/output/export.h"
#include "cli/policy/try.h"

#include <stdio.h>

static json_t *value_json(const struct sfit_job *job, enum sfit_field field)
{
	if (sfit_fields[field].type == SFIT_TYPE_WORD)
		return sfit_json_text(sfit_job_word(job, field));

	int64_t amount = sfit_job_amount(job, field, 0);

	if (sfit_fields[field].type == SFIT_TYPE_FLAG)
		return json_boolean(amount);
	if (sfit_fields[field].type == SFIT_TYPE_TIME && amount == SFIT_UNLIMITED)
		amount = 0;
	return json_integer(amount);
}

static json_t *job_json(const struct sfit_job *job)
{
	json_t *object = json_object();

	for (uint64_t fields = job->has; fields;) {
		enum sfit_field field = sfit_next_field(&fields);

		json_object_set_new(object,
				    field == SFIT_NODES ? "min-nodes" : sfit_fields[field].name,
				    value_json(job, field));
	}
	return object;
}

static void append_messages(json_t *array, const struct sfit_message *message)
{
	for (; message; message = message->next) {
		const char *field =
			message->field == SFIT_NO_FIELD ? NULL : sfit_fields[message->field].name;

		json_array_append_new(array,
				      json_pack("{ss ss? so so}", "code", message->code, "field",
						field, "text", sfit_json_text(message->text),
						"origin", sfit_json_text(message->origin)));
	}
}

static json_t *trace_json(const struct sfit_trace_step *step, const struct sfit_findings *findings)
{
	json_t *array = json_array();

	for (; step; step = step->next) {
		const struct sfit_file_line place = sfit_findings_place(findings, step->line);

		json_array_append_new(array,
				      json_pack("{so so si so so}", "partition",
						sfit_json_text(step->partition), "origin",
						sfit_json_text(step->origin), "line", place.line,
						"text", sfit_json_text(step->text), "file",
						sfit_json_text(*place.name ? place.name : NULL)));
	}
	return array;
}

static json_t *packing_json(const struct sfit_packing *packing)
{
	if (!packing->partition)
		return json_null();
	return json_pack("{so sI sI sI}", "partition", sfit_json_text(packing->partition), "jobs",
			 (json_int_t)packing->jobs, "idle-cpus", (json_int_t)packing->idle_cpus,
			 "cpus", (json_int_t)packing->cpus);
}

static json_t *verdict_json(const struct sfit_verdict *verdict,
			    const struct sfit_findings *findings)
{
	json_t *messages = json_array(), *env = json_object();

	append_messages(messages, verdict->messages);
	for (const struct sfit_variable *variable = verdict->env; variable;
	     variable = variable->next)
		json_object_set_new(env, variable->name,
				    *variable->value ? sfit_json_text(variable->value)
						     : json_string(""));
	return json_pack("{sb so so so sb so so so}", "accepted", verdict->accepted, "job",
			 job_json(&verdict->job), "messages", messages, "env", env, "would-refuse",
			 verdict->would_refuse, "judged-in", sfit_json_text(verdict->partition),
			 "trace", trace_json(verdict->trace, findings), "packing",
			 packing_json(&verdict->packing));
}

// The top level describes the first component, but its verdict and messages cover all components.
static void add_components(json_t *root, const struct sfit_trial *trial)
{
	json_t *components = json_array();

	for (size_t i = 0; i < trial->count; i++) {
		json_array_append_new(components,
				      verdict_json(&trial->verdicts[i], trial->findings));
		if (i)
			append_messages(json_object_get(root, "messages"),
					trial->verdicts[i].messages);
	}
	json_object_set_new(root, "accepted", json_boolean(trial->accepted));
	json_object_set_new(root, "components", components);
}

static json_t *reservation_json(const struct sfit_lowered *lowered)
{
	if (!lowered->value)
		return json_null();
	return json_pack("{ss sI sI sI}", "field", sfit_fields[lowered->field].name, "asked",
			 (json_int_t)lowered->asked, "given", (json_int_t)lowered->value, "runs",
			 (json_int_t)lowered->runs);
}

static json_t *sizing_json(const struct sfit_sizing_trial *sizing)
{
	const struct sfit_planning *planning = &sizing->planning;

	return json_pack("{ss si so ss? so}", "mode", sfit_sizing_names[sizing->sizing], "retry",
			 (int)planning->plan.retries, "cut",
			 reservation_json(&planning->reservation), "why-not-cut",
			 planning->why_not_lowered, "not-lending",
			 sfit_json_lines(sfit_text_str(&sizing->nodes)));
}

bool sfit_try_print_json(const struct sfit_trial *trial)
{
	json_auto_t *root = json_pack("{si}", "version", 1);
	json_auto_t *first = verdict_json(trial->verdicts, trial->findings);
	bool ok = json_object_update(root, first) == 0;

	json_object_set_new(root, "notes", sfit_json_lines(trial->notes));
	json_object_set_new(root, "sizing", sizing_json(trial->sizing));
	if (trial->count > 1)
		add_components(root, trial);
	return ok && json_dumpf(root, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII) == 0 &&
	       puts("") >= 0;
}
