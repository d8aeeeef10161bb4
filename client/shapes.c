// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/shapes.h"

#include "common/policy/job/pattern.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// A shape with more features, such as one for each rack, is assumed to meet any constraint.
#define FEATURES_BYTES_MAX 1024

struct keyed_node {
	const char *key; // what its shape's line starts with
	uint32_t index;
};

void sfit_add_item(struct sfit_text *line, const char *key, const char *value)
{
	if (value)
		sfit_text_printf(line, "\t%s=%.*s", key, (int)strcspn(value, "\t\n"), value);
}

void sfit_add_number(struct sfit_text *line, const char *key, int64_t value)
{
	if (value)
		sfit_text_printf(line, "\t%s=%" PRId64, key, value);
}

// One item of "gpu:a100:4(S:0,1),shard:8", without its sockets.
static void add_gpus(struct sfit_text *list, struct sfit_pool *pool, const char *item,
		     size_t length)
{
	if (strncmp(item, "gpu", 3) != 0 || (length > 3 && item[3] != ':'))
		return;
	const char *rest = sfit_pool_copy(pool, item + 3, length - 3), *last = strrchr(rest, ':');
	int64_t count = 1;
	bool has_count = last && !sfit_parse_integer(last + 1, &count);
	bool has_type =
		last && !(has_count && last == rest) && strncmp(rest, ":no_consume", 11) != 0;

	if (count > 0 && count <= UINT16_MAX)
		sfit_text_printf(list, "%s%.*s:%" PRId64, list->length ? "," : "",
				 has_type ? (int)strcspn(rest + 1, ":") : 0,
				 has_type ? rest + 1 : "", count);
}

static const char *key_of(const node_info_t *node, struct sfit_pool *pool)
{
	// Where slurm.conf counts a core as one CPU, its threads are not allocated separately.
	bool has_threads = node->cpus != node->sockets * node->cores;
	sfit_auto_text key = {0}, gpus = {0};

	for (const char *at = node->gres; at && *at; at += *at == ',') {
		size_t length = strcspn(at, ",(");

		add_gpus(&gpus, pool, at, length);
		at += length;
		if (*at == '(')
			at += strcspn(at, ")");
		at += strcspn(at, ",");
	}
	sfit_text_printf(&key, "shape\tcpus=%u\tthreads=%u\tsockets=%u\tmem=%" PRIu64,
			 node->cpus_efctv ? node->cpus_efctv : node->cpus,
			 has_threads ? node->threads : 1, node->sockets,
			 node->real_memory > node->mem_spec_limit
				 ? node->real_memory - node->mem_spec_limit
				 : 1);
	sfit_add_item(&key, "gpus", gpus.data);
	pool->failed |= gpus.failed;
	return sfit_pool_take(pool, &key);
}

static int compare_keys(const void *a, const void *b)
{
	const struct keyed_node *x = a, *y = b;
	int order = strcmp(x->key, y->key);

	return order ? order : (x->index > y->index) - (x->index < y->index);
}

static void add_features(struct sfit_text *features, const char *list)
{
	const char *item;
	size_t length;

	while (list && features->length <= FEATURES_BYTES_MAX &&
	       (item = sfit_next_item(&list, &length)))
		if (!sfit_list_has(sfit_text_str(features), item, length))
			sfit_text_printf(features, "%s%.*s", features->length ? "," : "",
					 (int)length, item);
}

// The host list is left out if it is too long to be written into jobs.
static void add_ranges(struct sfit_text *line, const char *names)
{
	SFIT_HOSTLIST *hosts = slurm_hostlist_create(names);
	char ranges[4096];

	if (!hosts)
		return;
	slurm_hostlist_uniq(hosts);
	if (slurm_hostlist_ranged_string(hosts, sizeof(ranges), ranges) > 0)
		sfit_add_item(line, "hosts", ranges);
	slurm_hostlist_destroy(hosts);
}

// A node that is out of service, but whose slurmd answers, gets waiting jobs as soon as it is
// resumed.
static bool is_unusable(const node_info_t *node)
{
	const uint32_t state = node->node_state & NODE_STATE_BASE;
	const bool is_out_of_service =
		state == NODE_STATE_DOWN || node->node_state & (NODE_STATE_DRAIN | NODE_STATE_FAIL);

	return state == NODE_STATE_FUTURE ||
	       (is_out_of_service &&
		node->node_state & (NODE_STATE_NO_RESPOND | NODE_STATE_POWERED_DOWN));
}

// Writes the line for the nodes from `first` on that share its key, and returns their number.
static size_t add_shape(const node_info_msg_t *nodes, const struct keyed_node *first, size_t left,
			struct sfit_node_shapes *shapes)
{
	sfit_auto_text features = {0}, names = {0}, unusable = {0};
	size_t count = 0;

	for (; count < left && strcmp(first[count].key, first->key) == 0; count++) {
		const node_info_t *node = &nodes->node_array[first[count].index];

		add_features(&features, node->features);
		sfit_text_printf(&names, "%s%s", count ? "," : "", node->name);
		if (is_unusable(node))
			sfit_text_printf(&unusable, "%s%s", unusable.length ? "," : "", node->name);
		shapes->nodes[first[count].index] = (struct sfit_sorted_node){
			(uint32_t)shapes->shape_count,
			node->gres && (strstr(node->gres, "shard:") || strstr(node->gres, "mps:"))};
	}
	sfit_text_add(&shapes->lines, first->key);
	if (features.length <= FEATURES_BYTES_MAX)
		sfit_add_item(&shapes->lines, "features", sfit_text_str(&features));
	sfit_add_item(&shapes->lines, "nodes", names.data);
	sfit_add_item(&shapes->lines, "unusable", unusable.data);
	add_ranges(&shapes->lines, sfit_text_str(&names));
	sfit_text_add(&shapes->lines, "\n");
	shapes->lines.failed |= features.failed || names.failed || unusable.failed;
	shapes->shape_count++;
	return count;
}

bool sfit_sort_nodes(const node_info_msg_t *nodes, struct sfit_node_shapes *shapes)
{
	struct sfit_pool pool = {0};
	struct keyed_node *keyed = sfit_pool_array(&pool, nodes->record_count, sizeof(*keyed));
	size_t count = 0;

	sfit_node_shapes_free(shapes);
	shapes->nodes = calloc(nodes->record_count + 1, sizeof(*shapes->nodes));
	for (uint32_t i = 0; keyed && shapes->nodes && i < nodes->record_count; i++) {
		const node_info_t *node = &nodes->node_array[i];

		shapes->nodes[shapes->node_count++].shape = SFIT_NO_SHAPE;
		if (node->name && node->cpus)
			keyed[count++] = (struct keyed_node){key_of(node, &pool), i};
	}
	if (count)
		qsort(keyed, count, sizeof(*keyed), compare_keys);
	for (size_t done = 0; done < count;)
		done += add_shape(nodes, keyed + done, count - done, shapes);
	bool is_whole = shapes->nodes && !pool.failed && !shapes->lines.failed;

	sfit_pool_free(&pool);
	return is_whole;
}

void sfit_node_shapes_free(struct sfit_node_shapes *shapes)
{
	sfit_text_free(&shapes->lines);
	free(shapes->nodes);
	*shapes = (struct sfit_node_shapes){0};
}
