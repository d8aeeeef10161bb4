// SPDX-License-Identifier: GPL-2.0-or-later
// Reads `hardware`.
#include "common/policy/config/reader.h"

#include <string.h>

// Small enough that sums over all nodes cannot overflow.
#define NODES_MAX 10000000
#define PER_NODE_MAX 65533

#define GPUS 4 // the index of "gpus" in the keys of a shape

static bool read_size(struct sfit_reader *reader, int line, const char *name, const char *text,
		      int64_t least, int64_t most, int64_t *amount)
{
	bool is_memory = strcmp(name, "mem") == 0;

	if (!sfit_read_amount(reader, line, name, is_memory ? SFIT_MEM : SFIT_NODES, text, amount))
		return false;
	if (*amount >= least && *amount <= most)
		return true;
	sfit_mistake(reader, line, "%s: %s is too %s for hardware", name, sfit_quoted(reader, text),
		     *amount < least ? "small" : "large");
	return false;
}

// "4", "a100:4" or, as in slurm.conf, "gpu:a100:4".
static bool read_gpus(struct sfit_reader *reader, int line, const char *text,
		      struct sfit_gpus *gpus)
{
	if (strncmp(text, "gpu:", 4) == 0)
		text += 4;
	const char *colon = strrchr(text, ':');

	if (!colon && (*text < '0' || *text > '9')) {
		sfit_mistake(reader, line, "gpus: %s needs a count, as in \"a100:4\"",
			     sfit_quoted(reader, text));
		return false;
	}
	if (colon && colon > text)
		gpus->type = sfit_keep_line(reader,
					    sfit_pool_copy(&reader->scratch, text, colon - text));
	return read_size(reader, line, "gpus", colon ? colon + 1 : text, 0, PER_NODE_MAX,
			 &gpus->count);
}

static bool read_gpu_list(struct sfit_reader *reader, const struct sfit_entry *entry,
			  struct sfit_shape *shape)
{
	size_t count;
	const char **words = sfit_expect_words(reader, entry->key, entry->value, true, &count);

	if (!words)
		return false;
	for (size_t i = 0; i < count; i++) {
		struct sfit_gpus gpus = {0};

		if (!read_gpus(reader, entry->value->line, words[i], &gpus))
			return false;
		if (gpus.count)
			SFIT_ADD_TO(reader, shape->gpu_types, shape->gpu_type_count, gpus);
		shape->gpus += gpus.count;
	}
	return true;
}

static bool read_shape(struct sfit_reader *reader, const struct sfit_node *map,
		       struct sfit_shape *shape)
{
	static const char *const names[] = {"count", "cpus", "mem", "threads", "gpus"};
	struct sfit_keys keys = SFIT_KEYS(map, names);
	int64_t *values[] = {&shape->count, &shape->cpus, &shape->mem, &shape->threads};
	const int64_t most[] = {NODES_MAX, PER_NODE_MAX, sfit_fields[SFIT_MEM].largest,
				PER_NODE_MAX};
	size_t mistakes = reader->findings->mistakes;
	bool is_good = true;

	*shape = (struct sfit_shape){0};
	while (sfit_next_key(reader, &keys)) {
		const char *text = keys.index == GPUS ? NULL : sfit_expect_text(reader, keys.entry);

		if (keys.index == GPUS)
			is_good &= read_gpu_list(reader, keys.entry, shape);
		else
			is_good &= text &&
				   read_size(reader, keys.entry->value->line, names[keys.index],
					     text, 1, most[keys.index], values[keys.index]);
	}
	if (is_good && shape->threads && shape->cpus % shape->threads) {
		sfit_mistake(
			reader, map->line,
			"cpus counts every hardware thread, so it must be a multiple of threads");
		return false;
	}
	if (shape->count && shape->cpus && shape->mem)
		return is_good;
	if (is_good && mistakes == reader->findings->mistakes)
		sfit_mistake(reader, map->line, "a node shape needs count, cpus and mem, as in %s",
			     "{count: 8, cpus: 32, mem: 352G}");
	return false;
}

void sfit_read_hardware(struct sfit_reader *reader, const struct sfit_entry *entry,
			struct sfit_hardware *hardware)
{
	size_t most = entry->value->kind == SFIT_NODE_LIST ? entry->value->count : 1;
	bool is_good = true;

	hardware->line = entry->key->line;
	if (most > SFIT_SHAPES_MAX) {
		sfit_mistake(reader, hardware->line, "hardware has more than %d node shapes",
			     SFIT_SHAPES_MAX);
		return;
	}
	if (!SFIT_KEEP(reader, hardware->shapes, most))
		return;
	for (const struct sfit_entry *item = sfit_items(reader, entry->value); item;
	     item = item->next) {
		if (sfit_expect_map(reader, item->value, "hardware",
				    "[{count: 8, cpus: 32, mem: 352G}]"))
			is_good &= read_shape(reader, item->value,
					      &hardware->shapes[hardware->count++]);
	}
	// An incomplete list of shapes would cause false reports of contradictions.
	if (!is_good)
		hardware->count = 0;
}
