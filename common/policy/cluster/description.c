// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/cluster/description.h"

#include "common/util/hash.h"

#include <stdlib.h>
#include <string.h>

#define END_LINE_BYTES (sizeof("end\t0123456789abcdef\n") - 1)

// If a partition has more shapes than this, shapes that differ only in memory are merged into the
// largest one.
#define EXACT_SHAPES_MAX 16
#define LIVE_SHAPES_MAX 64

// Small enough that sums and products over all nodes cannot overflow.
#define COUNT_MAX 10000000
#define PER_NODE_MAX 65535

struct member {
	const char *key;
	size_t offset;
	bool is_text;
};

// clang-format off
#define NUMBER(type, name) {#name, offsetof(struct type, name), false}
#define TEXT(type, name) {#name, offsetof(struct type, name), true}
// clang-format on

// What one line is read into: a struct, which must come first, and its lists as text.
struct shape_line {
	struct sfit_shape shape;
	char *gpus, *nodes, *unusable;
};

struct partition_line {
	struct sfit_live_partition partition;
	char *shapes;
};

static const struct member shape_members[] = {
	NUMBER(sfit_shape, cpus),    NUMBER(sfit_shape, threads),
	NUMBER(sfit_shape, sockets), NUMBER(sfit_shape, mem),
	TEXT(shape_line, gpus),	     TEXT(sfit_shape, features),
	TEXT(shape_line, nodes),     TEXT(sfit_shape, hosts),
	TEXT(shape_line, unusable),  {0},
};

static const struct member partition_members[] = {
	TEXT(sfit_live_partition, name),
	TEXT(sfit_live_partition, nodes),
	TEXT(sfit_live_partition, alternate),
	TEXT(sfit_live_partition, allow_groups),
	TEXT(sfit_live_partition, allow_accounts),
	TEXT(sfit_live_partition, deny_accounts),
	TEXT(sfit_live_partition, allow_qos),
	TEXT(sfit_live_partition, deny_qos),
	TEXT(sfit_live_partition, allow_hosts),
	NUMBER(sfit_live_partition, state),
	NUMBER(sfit_live_partition, is_default),
	NUMBER(sfit_live_partition, is_hidden),
	NUMBER(sfit_live_partition, is_for_root),
	NUMBER(sfit_live_partition, needs_reservation),
	NUMBER(sfit_live_partition, includes_subaccounts),
	NUMBER(sfit_live_partition, max_time),
	NUMBER(sfit_live_partition, max_nodes),
	NUMBER(sfit_live_partition, min_nodes),
	NUMBER(sfit_live_partition, max_mem),
	TEXT(sfit_live_partition, qos),
	NUMBER(sfit_live_partition, charges_memory),
	NUMBER(sfit_live_partition, has_default_time),
	NUMBER(sfit_live_partition, over_time_limit),
	NUMBER(sfit_live_partition, has_unknown_nodes),
	NUMBER(sfit_live_partition, shares_memory),
	NUMBER(sfit_live_partition, shares_gpus),
	NUMBER(sfit_live_partition, slurm.unit),
	NUMBER(sfit_live_partition, slurm.one_task_per_core),
	NUMBER(sfit_live_partition, slurm.default_time),
	NUMBER(sfit_live_partition, slurm.default_mem),
	NUMBER(sfit_live_partition, slurm.default_mem_per_cpu),
	NUMBER(sfit_live_partition, slurm.default_mem_per_gpu),
	NUMBER(sfit_live_partition, slurm.default_cpus_per_gpu),
	NUMBER(sfit_live_partition, slurm.max_mem_per_cpu),
	NUMBER(sfit_live_partition, slurm.raises_each_task),
	TEXT(partition_line, shapes),
	{0},
};

static const struct member reservation_members[] = {
	TEXT(sfit_live_reservation, name),
	TEXT(sfit_live_reservation, partition),
	{0},
};

struct reader {
	struct sfit_cluster *cluster;
	const struct sfit_shape **shapes;
	size_t shape_count;
	bool is_damaged;
};

void sfit_description_seal(struct sfit_text *text)
{
	sfit_text_printf(text, "end\t%s\n", sfit_digest(text->data, text->length).text);
}

void sfit_description_unseal(struct sfit_text *text)
{
	sfit_text_truncate(text, text->length - END_LINE_BYTES);
}

static bool is_sealed(const char *bytes, size_t length)
{
	size_t body = length - END_LINE_BYTES;

	return length > END_LINE_BYTES + strlen(SFIT_DESCRIPTION_HEADER) &&
	       memcmp(bytes, SFIT_DESCRIPTION_HEADER "\n", sizeof(SFIT_DESCRIPTION_HEADER)) == 0 &&
	       memcmp(bytes + length - 17, sfit_digest(bytes, body).text, 16) == 0;
}

static int64_t number(struct reader *reader, const char *text, int64_t most)
{
	char *end = NULL;
	int64_t value = text ? strtoll(text, &end, 10) : 0;

	if (end && end != text && !*end && value >= 0 && value <= most)
		return value;
	reader->is_damaged = true;
	return 0;
}

static void read_members(struct reader *reader, char *items, const struct member *members,
			 void *into)
{
	for (char *value; (value = strsep(&items, "\t"));) {
		const char *key = strsep(&value, "=");
		const struct member *member = members;

		while (member->key && strcmp(member->key, key) != 0)
			member++;
		if (!member->key)
			continue;
		void *place = (char *)into + member->offset;

		if (member->is_text)
			*(char **)place = value;
		else
			*(int64_t *)place = number(reader, value, SFIT_UNLIMITED);
	}
}

static void read_gpus(struct reader *reader, char *list, struct sfit_shape *shape)
{
	for (char *count; (count = strsep(&list, ","));) {
		const char *type = strsep(&count, ":");
		struct sfit_gpus gpus = {*type ? type : NULL, number(reader, count, PER_NODE_MAX)};

		SFIT_APPEND(&reader->cluster->pool, shape->gpu_types, shape->gpu_type_count, gpus);
		shape->gpus += gpus.count;
	}
}

static void read_shape(struct reader *reader, char *items)
{
	struct sfit_cluster *cluster = reader->cluster;
	struct sfit_shape *shape = sfit_pool_array(&cluster->pool, 1, sizeof(*shape));
	struct shape_line line = {0};

	if (!shape)
		return;
	SFIT_APPEND(&cluster->pool, reader->shapes, reader->shape_count, shape);
	read_members(reader, items, shape_members, &line);
	*shape = line.shape;
	reader->is_damaged |= !shape->cpus || shape->cpus > PER_NODE_MAX ||
			      shape->threads > PER_NODE_MAX || shape->sockets > PER_NODE_MAX ||
			      shape->mem > sfit_fields[SFIT_MEM].largest;
	read_gpus(reader, line.gpus, shape);

	const char *unusable = strsep(&line.unusable, ",");

	for (const char *name; (name = strsep(&line.nodes, ","));) {
		const struct sfit_live_node node = {name, shape,
						    unusable && strcmp(name, unusable) == 0};

		SFIT_APPEND(&cluster->pool, cluster->nodes, cluster->node_count, node);
		if (node.is_unusable)
			unusable = strsep(&line.unusable, ",");
	}
}

static bool differ_only_in_memory(const struct sfit_shape *a, const struct sfit_shape *b)
{
	bool alike = a->cpus == b->cpus && a->threads == b->threads && a->sockets == b->sockets &&
		     a->gpu_type_count == b->gpu_type_count;

	for (size_t i = 0; alike && i < a->gpu_type_count; i++) {
		const struct sfit_gpus *x = &a->gpu_types[i], *y = &b->gpu_types[i];

		alike = x->count == y->count &&
			strcmp(x->type ? x->type : "", y->type ? y->type : "") == 0;
	}
	return alike;
}

static bool merge_shape(struct sfit_hardware *hardware, const struct sfit_shape *shape)
{
	for (size_t i = 0; i < hardware->count; i++) {
		struct sfit_shape *known = &hardware->shapes[i];

		if (differ_only_in_memory(known, shape)) {
			known->count = sfit_smaller(known->count + shape->count, COUNT_MAX);
			known->mem = sfit_larger(known->mem, shape->mem);
			known->features = known->hosts = NULL;
			return true;
		}
	}
	return false;
}

static void read_hardware(struct reader *reader, char *list, struct sfit_live_partition *partition)
{
	struct sfit_hardware *hardware = &partition->hardware;
	size_t listed = 1;

	for (const char *at = list; at && *at; at++)
		listed += *at == ',';

	for (char *count; (count = strsep(&list, ","));) {
		int64_t index =
			number(reader, strsep(&count, ":"), (int64_t)reader->shape_count - 1);

		if (reader->is_damaged)
			return;

		struct sfit_shape shape = *reader->shapes[index];

		shape.count = number(reader, count, COUNT_MAX);
		if (partition->slurm.unit == SFIT_UNIT_CPU)
			shape.threads = 1;
		if (listed > EXACT_SHAPES_MAX && merge_shape(hardware, &shape))
			continue;
		if (hardware->count == LIVE_SHAPES_MAX)
			partition->has_unknown_nodes = true;
		else
			SFIT_APPEND(&reader->cluster->pool, hardware->shapes, hardware->count,
				    shape);
	}
}

static void read_partition(struct reader *reader, char *items)
{
	struct sfit_cluster *cluster = reader->cluster;
	struct partition_line line = {0};
	struct sfit_live_partition *partition = &line.partition;

	read_members(reader, items, partition_members, &line);
	read_hardware(reader, line.shapes, partition);
	reader->is_damaged |= !partition->name || partition->min_nodes > UINT32_MAX;
	if (partition->is_default)
		cluster->default_partition = partition->name;
	cluster->restricts_accounts |= partition->allow_accounts || partition->deny_accounts ||
				       partition->allow_qos || partition->deny_qos;
	SFIT_APPEND(&cluster->pool, cluster->partitions, cluster->partition_count, *partition);
}

static void read_reservation(struct reader *reader, char *items)
{
	struct sfit_cluster *cluster = reader->cluster;
	struct sfit_live_reservation found = {0};

	read_members(reader, items, reservation_members, &found);
	reader->is_damaged |= !found.name;
	SFIT_APPEND(&cluster->pool, cluster->reservations, cluster->reservation_count, found);
}

struct sfit_cluster *sfit_description_read(const char *bytes, size_t length)
{
	struct reader reader = {0};

	if (!is_sealed(bytes, length) || !(reader.cluster = calloc(1, sizeof(*reader.cluster))))
		return NULL;
	struct sfit_pool *pool = &reader.cluster->pool;
	char *text = (char *)sfit_pool_copy(pool, bytes, length);

	for (char *items; !pool->failed && !reader.is_damaged && (items = strsep(&text, "\n"));) {
		const char *word = strsep(&items, "\t");

		if (strcmp(word, "shape") == 0)
			read_shape(&reader, items);
		else if (strcmp(word, "partition") == 0)
			read_partition(&reader, items);
		else if (strcmp(word, "reservation") == 0)
			read_reservation(&reader, items);
	}
	if (pool->failed || reader.is_damaged) {
		sfit_cluster_free(reader.cluster);
		return NULL;
	}
	sfit_cluster_sort(reader.cluster);
	return reader.cluster;
}
