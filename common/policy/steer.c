// SPDX-License-Identifier: GPL-2.0-or-later
// A job may be within the limits on some of a partition's nodes and over them on others, as
// --exclusive is where their sizes differ. It is then kept off the others, and not refused.
#include "common/policy/pass.h"

#include <string.h>

static struct sfit_hardware *new_hardware(const struct sfit_pass *pass, size_t room)
{
	struct sfit_pool *pool = &pass->decision->verdict->pool;
	struct sfit_hardware *hardware = sfit_pool_array(pool, 1, sizeof(*hardware));

	if (hardware)
		hardware->shapes = sfit_pool_array(pool, room, sizeof(*hardware->shapes));
	return hardware && hardware->shapes ? hardware : NULL;
}

static bool has_choice_of_shapes(const struct sfit_pass *pass)
{
	return !pass->hardware_block && pass->live && pass->live->hardware.count > 1;
}

static bool excludes(const struct sfit_pass *pass, const char *list, const struct sfit_shape *shape)
{
	if (!shape->hosts || !sfit_spend_on_text(&pass->decision->question->effort, list, 1))
		return false;
	const char *at = strstr(list, shape->hosts);

	return at && (at == list || at[-1] == ',') && strchr(",", at[strlen(shape->hosts)]);
}

void sfit_heed_exclusion(struct sfit_pass *pass)
{
	const char *list = sfit_job_word(&pass->job, SFIT_EXCLUDE);
	enum { LONGEST = 16384 };

	if (!list || !has_choice_of_shapes(pass) || strnlen(list, LONGEST) == LONGEST)
		return;
	const struct sfit_hardware *all = &pass->live->hardware;
	struct sfit_hardware *left = new_hardware(pass, all->count);

	for (size_t i = 0; left && i < all->count; i++)
		if (!excludes(pass, list, &all->shapes[i]))
			left->shapes[left->count++] = all->shapes[i];
	if (left && left->count && left->count < all->count) {
		pass->nodes_left = left;
		pass->is_settled = false;
	}
}

static void clear_faults(struct sfit_pass *pass)
{
	pass->faults = NULL;
	pass->fault_count = 0;
}

static bool may_be_steered(const struct sfit_pass *pass)
{
	for (const struct sfit_fault *fault = pass->faults; fault; fault = fault->next)
		if (fault->kind != SFIT_FAULT_SETTING ||
		    SFIT_BIT(fault->field) & SFIT_PLAIN_AMOUNTS)
			return false;
	// Both of these may tie the job to the very nodes that would be excluded.
	return pass->mode == SFIT_SUBMIT && has_choice_of_shapes(pass) &&
	       !pass->live->has_unknown_nodes && !sfit_job_has(&pass->job, SFIT_NODELIST) &&
	       !sfit_job_has(&pass->job, SFIT_RESERVATION);
}

static bool is_among(const struct sfit_shape *shape, const struct sfit_shape *const *shapes,
		     size_t count)
{
	while (count--)
		if (shapes[count] == shape)
			return true;
	return false;
}

// Fills `good` with the shapes on which the job is within the limits, and `hosts` with the others
// that it could land on. False if one of those has no list of hosts.
static bool sort_shapes(struct sfit_pass *pass, struct sfit_hardware *good, struct sfit_text *hosts)
{
	const struct sfit_hardware *all = sfit_hardware_of(pass);
	const struct sfit_shape *possible[SFIT_SHAPES_MAX];
	size_t count = sfit_find_shapes(pass, false, possible);

	for (size_t i = 0; i < all->count && sfit_spend(pass->decision, 500); i++) {
		struct sfit_shape *shape = &all->shapes[i];

		if (!is_among(shape, possible, count))
			continue;
		pass->nodes_left = &(struct sfit_hardware){shape, 1, 0};
		clear_faults(pass);
		bool is_good = sfit_limits_leave_room(pass);

		pass->nodes_left = all;
		if (is_good)
			good->shapes[good->count++] = *shape;
		else if (shape->hosts &&
			 sfit_spend_on_text(&pass->decision->question->effort, shape->hosts, 10))
			sfit_text_printf(hosts, "%s%s", hosts->length ? "," : "", shape->hosts);
		else
			return false;
	}
	return good->count && hosts->length;
}

void sfit_steer(struct sfit_pass *pass)
{
	if (!may_be_steered(pass))
		return;
	const char *typed = sfit_seen_word(pass, SFIT_EXCLUDE);
	struct sfit_pool *pool = &pass->decision->verdict->pool;
	struct sfit_hardware *good = new_hardware(pass, pass->live->hardware.count);
	const struct sfit_hardware *nodes_left = pass->nodes_left;
	struct sfit_fault *faults = pass->faults;
	size_t fault_count = pass->fault_count;
	struct sfit_text hosts = {0};

	if (good && sort_shapes(pass, good, &hosts)) {
		pass->nodes_left = good;
		clear_faults(pass);
		sfit_check_amounts(pass);
		if (!pass->faults) {
			pass->kept_off = sfit_pool_take(pool, &hosts);
			sfit_job_set_word(
				&pass->job, SFIT_EXCLUDE,
				typed ? sfit_pool_printf(pool, "%s,%s", typed, pass->kept_off)
				      : pass->kept_off);
			pass->changed_by[SFIT_EXCLUDE] = faults->setting;
			return;
		}
	}
	pass->nodes_left = nodes_left;
	pass->faults = faults;
	pass->fault_count = fault_count;
	sfit_text_free(&hosts);
}
