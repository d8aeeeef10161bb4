// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/describe.h"

#include "client/controller.h"
#include "common/util/hash.h"
#include "common/policy/cluster/description.h"
#include "common/util/clock.h"
#include "common/policy/request/release.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

// Each job that starts or ends changes a node, and listing the nodes takes slurmctld's write lock.
// So a large cluster is asked less often, unless its partitions show that something has changed.
#define PAUSE_PER_NODE_MS 10
#define NODES_WITHOUT_PAUSE 500

static bool is_unchanged(void)
{
	return errno == SLURM_NO_CHANGE_IN_DATA;
}

static bool load_conf(struct sfit_describer *describer)
{
	slurm_conf_t *conf;

	if (slurm_load_ctl_conf(describer->conf ? describer->conf->last_update : 0, &conf))
		return describer->conf && is_unchanged();
	if (describer->conf)
		slurm_free_conf(describer->conf);
	describer->conf = conf;
	return true;
}

static bool load_reservations(struct sfit_describer *describer)
{
	reserve_info_msg_t *old = describer->reservations, *new;

	if (slurm_load_reservations(old ? old->last_update : 0, &new))
		return is_unchanged() || errno == ESLURM_ACCESS_DENIED;
	slurm_free_reservation_info_msg(old);
	describer->reservations = new;
	return true;
}

static uint64_t hash_members(const partition_info_msg_t *partitions)
{
	uint64_t hash = 0;

	for (uint32_t i = 0; i < partitions->record_count; i++) {
		const partition_info_t *info = &partitions->partition_array[i];
		const char *texts[] = {info->nodes, info->tres_fmt_str};

		for (size_t k = 0; k < SFIT_COUNT(texts); k++)
			hash = hash * 31 + (texts[k] ? sfit_hash(texts[k], strlen(texts[k])) : 0);
		for (const int32_t *index = info->node_inx; index && *index >= 0; index++)
			hash = hash * 31 + (uint64_t)*index;
	}
	return hash;
}

static bool load_nodes(struct sfit_describer *describer, const partition_info_msg_t *partitions)
{
	uint64_t members = hash_members(partitions) + (uint64_t)describer->conf->last_update;
	node_info_msg_t *nodes;

	if (members != describer->members)
		describer->nodes_updated = 0;
	else if (describer->nodes_updated && sfit_clock_until(describer->nodes_due))
		return true;
	if (slurm_load_node(describer->nodes_updated, &nodes,
			    SHOW_ALL | SHOW_LOCAL | SHOW_FUTURE) == SLURM_SUCCESS) {
		bool is_sorted = sfit_sort_nodes(nodes, &describer->shapes);

		describer->nodes_updated = is_sorted ? nodes->last_update : 0;
		slurm_free_node_info_msg(nodes);
		errno = ENOMEM;
		if (!is_sorted)
			return false;
	} else if (!is_unchanged() && errno != ESLURM_ACCESS_DENIED) {
		return false;
	}
	describer->members = members;
	if (describer->shapes.node_count > NODES_WITHOUT_PAUSE)
		describer->nodes_due =
			sfit_clock_ms() + PAUSE_PER_NODE_MS * (int64_t)describer->shapes.node_count;
	return true;
}

static void add_list(struct sfit_text *line, const char *key, const char *list)
{
	if (list && *list && strcasecmp(list, "ALL") != 0)
		sfit_add_item(line, key, list);
}

static enum sfit_partition_state state_of(const partition_info_t *info)
{
	if (info->state_up & PARTITION_SUBMIT)
		return info->state_up & PARTITION_SCHED ? SFIT_UP : SFIT_DOWN;
	return info->state_up & PARTITION_SCHED ? SFIT_DRAINED : SFIT_INACTIVE;
}

static void add_access(struct sfit_text *line, const slurm_conf_t *conf,
		       const partition_info_t *info)
{
	sfit_add_number(line, "state", state_of(info));
	sfit_add_number(line, "is_default", (info->flags & PART_FLAG_DEFAULT) != 0);
	sfit_add_number(line, "is_hidden", (info->flags & PART_FLAG_HIDDEN) != 0);
	sfit_add_number(line, "is_for_root", (info->flags & PART_FLAG_ROOT_ONLY) != 0);
	sfit_add_number(line, "needs_reservation", (info->flags & PART_FLAG_REQ_RESV) != 0);
	sfit_add_item(line, "alternate", info->alternate);
	add_list(line, "allow_groups", info->allow_groups);
	add_list(line, "allow_qos", info->allow_qos);
	add_list(line, "deny_qos", info->deny_qos);
	add_list(line, "allow_hosts", info->allow_alloc_nodes);
	if (SFIT_ACCOUNT_LISTS_ARE_TREES &&
	    !(conf->accounting_storage_enforce & SFIT_ENFORCE_ASSOCIATIONS))
		return;
	add_list(line, "allow_accounts", info->allow_accounts);
	add_list(line, "deny_accounts", info->deny_accounts);
	sfit_add_number(line, "includes_subaccounts", SFIT_ACCOUNT_LISTS_ARE_TREES);
}

static void add_limits(struct sfit_text *line, const slurm_conf_t *conf,
		       const partition_info_t *info)
{
	bool has_default = info->default_time && info->default_time != NO_VAL;
	uint32_t minutes = has_default ? info->default_time : info->max_time;

	sfit_add_number(line, "max_time", info->max_time < NO_VAL ? info->max_time : 0);
	sfit_add_number(line, "max_nodes", info->max_nodes < NO_VAL ? info->max_nodes : 0);
	sfit_add_number(line, "min_nodes",
			info->min_nodes > 1 && info->min_nodes < NO_VAL ? info->min_nodes : 0);
	sfit_add_number(line, "over_time_limit",
			info->over_time_limit == NO_VAL16 ? conf->over_time_limit
							  : info->over_time_limit);
	sfit_add_item(line, "qos", info->qos_char);
	sfit_add_number(line, "charges_memory",
			info->billing_weights_str && strcasestr(info->billing_weights_str, "mem="));
	sfit_add_number(line, "has_default_time", has_default);
	sfit_add_number(line, "slurm.default_time",
			minutes && minutes < NO_VAL ? minutes : SFIT_UNLIMITED);
}

// The partition's own DefCpuPerGPU or DefMemPerGPU, or else the cluster's.
static int64_t default_per_gpu(const slurm_conf_t *conf, const partition_info_t *info,
			       uint16_t type)
{
	SFIT_LIST *lists[] = {conf->job_defaults_list, info->job_defaults_list};
	int64_t value = 0;

	for (size_t i = 0; i < SFIT_COUNT(lists); i++) {
		SFIT_LIST_ITERATOR *each = NULL;

		for (const job_defaults_t *item; (item = sfit_list_next(lists[i], &each));)
			if (item->type == type && item->value < INT64_MAX)
				value = (int64_t)item->value;
	}
	return value;
}

static enum sfit_allocation_unit unit_of(const slurm_conf_t *conf, const partition_info_t *info,
					 unsigned flags)
{
	if (!info->max_share || info->flags & SFIT_EXCLUSIVE_TOPO ||
	    (conf->select_type && strstr(conf->select_type, "linear")))
		return SFIT_UNIT_NODE;
	if (flags & SFIT_SELECT(SOCKET))
		return SFIT_UNIT_SOCKET;
	return flags & SFIT_SELECT(CPU) ? SFIT_UNIT_CPU : SFIT_UNIT_CORE;
}

static void add_sizing(struct sfit_text *line, const slurm_conf_t *conf,
		       const partition_info_t *info)
{
	const unsigned units = SFIT_SELECT(SOCKET) | SFIT_SELECT(CORE);
	uint64_t usual = info->def_mem_per_cpu ? info->def_mem_per_cpu : conf->def_mem_per_cpu;
	uint64_t most = info->max_mem_per_cpu ? info->max_mem_per_cpu : conf->max_mem_per_cpu;
	unsigned flags = conf->select_type_param;

	if (info->cr_type && flags & units)
		flags = (flags & ~units & ~(unsigned)SFIT_SELECT(MEMORY)) | info->cr_type;
	sfit_add_number(line, "slurm.unit", unit_of(conf, info, flags));
	sfit_add_number(line, "slurm.one_task_per_core",
			(flags & SFIT_SELECT(ONE_TASK_PER_CORE)) != 0);
	sfit_add_number(line, "shares_memory", !(flags & SFIT_SELECT(MEMORY)));
	if (usual & ~MEM_PER_CPU)
		sfit_add_number(line,
				usual & MEM_PER_CPU ? "slurm.default_mem_per_cpu"
						    : "slurm.default_mem",
				(int64_t)(usual & ~MEM_PER_CPU));
	else if (flags & SFIT_SELECT(MEMORY))
		sfit_add_number(line, "slurm.default_mem", SFIT_UNLIMITED);
	sfit_add_number(line, "slurm.default_mem_per_gpu",
			default_per_gpu(conf, info, JOB_DEF_MEM_PER_GPU));
	sfit_add_number(line, "slurm.default_cpus_per_gpu",
			default_per_gpu(conf, info, JOB_DEF_CPU_PER_GPU));
	if (most & MEM_PER_CPU)
		sfit_add_number(line, "slurm.max_mem_per_cpu", (int64_t)(most & ~MEM_PER_CPU));
	else if (most < INT64_MAX)
		sfit_add_number(line, "max_mem", (int64_t)most);
	sfit_add_number(line, "slurm.raises_each_task", SFIT_MEMORY_RAISES_EACH_TASK);
}

static void add_shapes(struct sfit_text *line, const struct sfit_node_shapes *shapes,
		       const partition_info_t *info)
{
	uint32_t *counts = calloc(shapes->shape_count + 1, sizeof(*counts));
	bool has_unknown = false, shares_gpus = false;
	const char *before = "\tshapes=";

	line->failed |= !counts;
	for (const int32_t *range = info->node_inx; counts && range && *range >= 0; range += 2) {
		for (size_t i = (size_t)range[0]; i <= (size_t)range[1]; i++) {
			if (i >= shapes->node_count || shapes->nodes[i].shape == SFIT_NO_SHAPE) {
				has_unknown = true;
			} else {
				counts[shapes->nodes[i].shape]++;
				shares_gpus |= shapes->nodes[i].shares_gpus;
			}
		}
	}
	for (size_t i = 0; counts && i < shapes->shape_count; i++) {
		if (counts[i]) {
			sfit_text_printf(line, "%s%zu:%" PRIu32, before, i, counts[i]);
			before = ",";
		}
	}
	sfit_add_number(line, "has_unknown_nodes", has_unknown);
	sfit_add_number(line, "shares_gpus", shares_gpus);
	free(counts);
}

static void write_description(const struct sfit_describer *describer,
			      const partition_info_msg_t *partitions, struct sfit_text *text)
{
	const reserve_info_msg_t *reservations = describer->reservations;

	sfit_text_add(text, SFIT_DESCRIPTION_HEADER "\n");
	sfit_text_add(text, sfit_text_str(&describer->shapes.lines));
	for (uint32_t i = 0; i < partitions->record_count; i++) {
		const partition_info_t *info = &partitions->partition_array[i];

		sfit_text_add(text, "partition");
		sfit_add_item(text, "name", info->name);
		sfit_add_item(text, "nodes", info->nodes);
		add_access(text, describer->conf, info);
		add_limits(text, describer->conf, info);
		add_sizing(text, describer->conf, info);
		add_shapes(text, &describer->shapes, info);
		sfit_text_add(text, "\n");
	}
	for (uint32_t i = 0; reservations && i < reservations->record_count; i++) {
		const reserve_info_t *info = &reservations->reservation_array[i];

		if (!info->name || !info->partition)
			continue;
		sfit_text_add(text, "reservation");
		sfit_add_item(text, "name", info->name);
		sfit_add_item(text, "partition", info->partition);
		sfit_text_add(text, "\n");
	}
	sfit_description_seal(text);
}

bool sfit_describe_cluster(struct sfit_describer *describer, struct sfit_text *text,
			   struct sfit_text *why)
{
	partition_info_msg_t *partitions = NULL;
	// Always load the partitions: a node's GRES change their totals, but not their last_update.
	bool is_loaded =
		slurm_load_partitions(0, &partitions, SHOW_ALL | SHOW_LOCAL) == SLURM_SUCCESS &&
		load_conf(describer) && load_nodes(describer, partitions) &&
		load_reservations(describer);

	if (is_loaded)
		write_description(describer, partitions, text);
	else
		sfit_fail(why, "cannot ask the controller about the cluster: %s",
			  slurm_strerror(errno));
	slurm_free_partition_info_msg(partitions);
	return is_loaded && (!text->failed || sfit_fail(why, "out of memory"));
}

bool sfit_ask_description(struct sfit_text *text, struct sfit_text *why)
{
	struct sfit_describer describer = {0};

	if (!sfit_controller_answers())
		return sfit_fail(why, "no Slurm controller answers; see \"scontrol ping\"");

	const bool is_described = sfit_describe_cluster(&describer, text, why);

	if (describer.conf)
		slurm_free_conf(describer.conf);
	slurm_free_reservation_info_msg(describer.reservations);
	sfit_node_shapes_free(&describer.shapes);
	return is_described;
}

struct sfit_cluster *sfit_ask_cluster(struct sfit_text *why)
{
	struct sfit_cluster *cluster = NULL;
	sfit_auto_text text = {0};

	if (sfit_ask_description(&text, why) &&
	    !(cluster = sfit_description_read(text.data, text.length)))
		sfit_fail(why, "cannot make sense of the controller's description of the cluster");
	return cluster;
}
