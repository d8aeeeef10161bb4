// SPDX-License-Identifier: GPL-2.0-or-later
// The limits for programs. sfit.yaml(5) describes the format.
#include "cli/output/export.h"
#include "cli/output/memory.h"
#include "cli/policy/limits.h"

#include <stdio.h>

static json_t *value_json(const struct sfit_setting *setting)
{
	if (setting->text)
		return sfit_json_text(setting->text);
	if (sfit_fields[setting->field].type == SFIT_TYPE_FLAG)
		return json_boolean(setting->amount);
	return json_integer(setting->amount == SFIT_UNLIMITED ? 0 : setting->amount);
}

static json_t *fields_json(const struct sfit_overview *overview)
{
	json_t *fields = json_object();

	for (enum sfit_field field = 0; field < SFIT_FIELD_COUNT; field++) {
		json_auto_t *settings = json_object();
		struct sfit_setting given;

		if (sfit_shown_default(overview, field, &given))
			json_object_set_new(settings, sfit_setting_names[given.kind],
					    value_json(&given));
		for (enum sfit_setting_kind kind = 0; kind < SFIT_BOUND_KINDS; kind++)
			if (sfit_bound(overview->terms, kind, field))
				json_object_set_new(
					settings, sfit_setting_names[kind],
					value_json(sfit_bound(overview->terms, kind, field)));
		if (json_object_size(settings))
			json_object_set(fields, sfit_fields[field].name, settings);
	}
	return fields;
}

static json_t *hardware_json(const struct sfit_hardware *hardware)
{
	json_t *shapes = json_array();

	for (size_t i = 0; hardware && i < hardware->count; i++) {
		const struct sfit_shape *shape = &hardware->shapes[i];
		json_t *gpus = json_array();

		for (size_t k = 0; k < shape->gpu_type_count; k++) {
			const struct sfit_gpus *of_type = &shape->gpu_types[k];

			json_array_append_new(gpus, json_pack("{so sI}", "type",
							      sfit_json_text(of_type->type),
							      "count", (json_int_t)of_type->count));
		}
		json_array_append_new(
			shapes,
			json_pack("{sI sI sI so so}", "count", (json_int_t)shape->count, "cpus",
				  (json_int_t)shape->cpus, "mem", (json_int_t)shape->mem, "threads",
				  shape->threads ? json_integer(shape->threads) : json_null(),
				  "gpus", gpus));
	}
	return shapes;
}

static json_t *partition_json(const struct sfit_shown_partition *shown)
{
	const struct sfit_overview *overview = shown->overview;
	struct sfit_text text = {0};
	json_t *others = json_array();

	for (size_t i = 0; i < overview->terms->listed_count; i++) {
		sfit_describe_settings(&text, overview->terms->listed[i], 1);
		json_array_append_new(others, sfit_json_text(sfit_keep(&text)));
	}
	if (overview->live)
		sfit_describe_slurm_settings(&text, overview->live);
	return json_pack("{so so so so so ss?}", "name", sfit_json_text(overview->partition),
			 "limits", fields_json(shown->overview), "also", others, "hardware",
			 hardware_json(sfit_overview_hardware(overview)), "slurm",
			 sfit_json_text(sfit_keep(&text)), "obstacle",
			 shown->obstacle ? sfit_obstacle_text(shown->obstacle) : NULL);
}

static json_t *condition_json(const struct sfit_condition *condition)
{
	struct sfit_text text = {0};

	sfit_describe_condition(&text, condition);
	return sfit_json_text(sfit_keep(&text));
}

static json_t *route_json(const struct sfit_route *route)
{
	json_t *to = json_array();

	for (size_t i = 0; i < route->to.count; i++)
		json_array_append_new(to, sfit_json_text(route->to.items[i].text));
	return json_pack("{so so so so ss}", "origin", sfit_json_text(route->origin), "when",
			 condition_json(&route->when), "unless", condition_json(&route->unless),
			 "to", to, "pick", route->picks_all ? "all" : "first");
}

static json_t *rule_json(const struct sfit_section *rule)
{
	struct sfit_text text = {0};

	sfit_describe_section(&text, rule);
	return json_pack("{so ss so so so}", "origin", sfit_json_text(rule->origin), "mode",
			 sfit_mode_names[rule->mode], "when", condition_json(&rule->when), "unless",
			 condition_json(&rule->unless), "settings",
			 sfit_json_text(sfit_keep(&text)));
}

bool sfit_limits_print_json(const struct sfit_limits *limits)
{
	json_t *partitions = json_array(), *routes = json_array(), *rules = json_array();

	for (size_t i = 0; i < limits->partition_count; i++)
		json_array_append_new(partitions, partition_json(&limits->partitions[i]));
	for (size_t i = 0; i < limits->route_count; i++)
		json_array_append_new(routes, route_json(&limits->routes[i]));
	for (size_t i = 0; i < limits->rule_count; i++)
		json_array_append_new(rules, rule_json(limits->rules[i]));
	json_auto_t *root =
		json_pack("{si ss so sb so so so so}", "version", 1, "mode",
			  sfit_mode_names[limits->policy->mode], "user",
			  sfit_json_text(limits->user), "user-is-exempt", limits->is_exempt,
			  "exempt", condition_json(&limits->policy->exempt), "partitions",
			  partitions, "routes", routes, "rules", rules);
	return json_dumpf(root, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII) == 0 && puts("") >= 0;
}
