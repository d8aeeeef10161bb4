// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/protocol/live_table.h"

#include "common/util/hash.h"
#include "common/util/line.h"
#include "common/util/units.h"

#include <search.h>
#include <stdlib.h>

// A longer round moves every send slot, so the table grows in steps, not with each new cloud node.
#define SLOTS_AT_A_TIME 128
#define LEAST_SLOTS 384

#define MISSED_CALLS 3

// In a large cluster, three calls take too long for a node that has lost its plugin to be named.
#define LONGEST_SILENCE_MS (14 * 60000L)

struct job_entry {
	uint32_t job, owner;
	uint32_t length; // of its report, with the newline
};

struct sfit_live_slot {
	struct sfit_update_heading said; // starts with the node's name, which the tree compares
	size_t index;
	int64_t silent_at;
	bool is_heard;		 // false once the node is silent
	struct job_entry *entry; // one block: the entries, and then their reports
	uint32_t count, bytes;
};

// The part of an update's jobs that fits in the table.
struct share {
	uint32_t count, bytes;
	bool is_whole;
};

static size_t slots_for(size_t cluster_nodes)
{
	size_t slots = (cluster_nodes + SLOTS_AT_A_TIME - 1) / SLOTS_AT_A_TIME * SLOTS_AT_A_TIME;

	return slots > LEAST_SLOTS ? slots : LEAST_SLOTS;
}

int64_t sfit_live_table_round_ms(size_t cluster_nodes)
{
	return (int64_t)slots_for(cluster_nodes) * SFIT_SEND_SLOT_GAP_MS;
}

int64_t sfit_live_table_silence_ms(size_t cluster_nodes)
{
	const int64_t round = sfit_live_table_round_ms(cluster_nodes);
	const int64_t usual = MISSED_CALLS * sfit_idle_rounds(round) * round + round / 2;

	return sfit_smaller(usual, sfit_larger(LONGEST_SILENCE_MS, round + round / 4));
}

static int by_name(const void *a, const void *b)
{
	return strcmp(a, b);
}

static struct sfit_live_slot *find(struct sfit_live_table *table, const char *name)
{
	struct sfit_live_slot **found = tfind(name, &table->by_name, by_name);

	return found ? *found : NULL;
}

static void set_heard(struct sfit_live_table *table, struct sfit_live_slot *slot, bool is_heard)
{
	table->census.changes += slot->is_heard != is_heard;
	table->census.nodes = table->census.nodes + is_heard - slot->is_heard;
	slot->is_heard = is_heard;
}

// Locks the table, and takes note of the nodes that have become silent.
static void lock_at(struct sfit_live_table *table, int64_t now)
{
	pthread_mutex_lock(&table->lock);
	if (now < table->next_silence)
		return;
	table->next_silence = INT64_MAX;
	for (size_t i = 0; i < table->slot_count; i++) {
		struct sfit_live_slot *slot = table->slots[i];

		if (slot && slot->silent_at <= now)
			set_heard(table, slot, false);
		else if (slot && slot->silent_at < table->next_silence)
			table->next_silence = slot->silent_at;
	}
}

static void vacate(struct sfit_live_table *table, size_t index)
{
	struct sfit_live_slot *slot = table->slots[index];

	if (!slot)
		return;
	set_heard(table, slot, false);
	tdelete(slot, &table->by_name, by_name);
	table->bytes -= slot->bytes;
	table->slots[index] = NULL;
	free(slot->entry);
	free(slot);
}

static bool set_slot_count(struct sfit_live_table *table, size_t count)
{
	while (table->slot_count > count)
		vacate(table, --table->slot_count);
	if (table->slot_count == count)
		return true;

	struct sfit_live_slot **slots = reallocarray(table->slots, count, sizeof(void *));
	if (!slots)
		return false;
	table->slots = slots;
	while (table->slot_count < count)
		slots[table->slot_count++] = NULL;
	return true;
}

// A node keeps the send slot that it had before slurmctld restarted, if that is free.
// A full table must hold removed nodes. Reuse the stalest slot.
static size_t choose_slot(const struct sfit_live_table *table,
			  const struct sfit_update_heading *heading)
{
	const size_t claimed = (size_t)(heading->slot.at / SFIT_SEND_SLOT_GAP_MS);
	size_t at = heading->slot.round && claimed < table->slot_count
			    ? claimed
			    : sfit_hash(heading->node, strlen(heading->node)) % table->slot_count;
	size_t stalest = at;

	for (size_t left = table->slot_count; left--; at = (at + 1) % table->slot_count) {
		if (!table->slots[at])
			return at;
		if (table->slots[at]->silent_at < table->slots[stalest]->silent_at)
			stalest = at;
	}
	return stalest;
}

// NULL if memory ran out.
static struct sfit_live_slot *slot_of(struct sfit_live_table *table,
				      const struct sfit_update_heading *heading)
{
	struct sfit_live_slot *slot = find(table, heading->node);

	if (slot || !(slot = malloc(sizeof(*slot))))
		return slot;
	*slot = (struct sfit_live_slot){.said = *heading, .index = choose_slot(table, heading)};
	if (!tsearch(slot, &table->by_name, by_name)) {
		free(slot);
		return NULL;
	}
	vacate(table, slot->index);
	return table->slots[slot->index] = slot;
}

static bool take_id(struct sfit_span *line, uint32_t *id)
{
	double number;

	if (!sfit_number_parse(sfit_span_cut(line, ' '), (struct sfit_unit){"", 0}, &number) ||
	    !(number <= UINT32_MAX))
		return false;
	*id = (uint32_t)number;
	return true;
}

// Takes the next job's line. Returns its report, or NULL if the line is damaged.
static const char *take_entry(struct sfit_span *jobs, struct job_entry *entry)
{
	struct sfit_span line = sfit_span_cut(jobs, '\n');

	if (!take_id(&line, &entry->job) || !take_id(&line, &entry->owner) || !line.length)
		return NULL;
	entry->length = (uint32_t)line.length + 1;
	return line.start;
}

// False if a line is damaged.
static bool measure(struct sfit_span jobs, size_t room, struct share *share)
{
	*share = (struct share){.is_whole = true};
	for (struct job_entry entry; jobs.length;) {
		if (!take_entry(&jobs, &entry))
			return false;
		share->is_whole &= share->bytes + sizeof(entry) + entry.length <= room;
		if (share->is_whole) {
			share->count++;
			share->bytes += (uint32_t)sizeof(entry) + entry.length;
		}
	}
	return true;
}

// realloc() keeps a block in its malloc arena, although each call comes on another thread.
static enum sfit_posting store_jobs(struct sfit_live_table *table, struct sfit_live_slot *slot,
				    struct sfit_span jobs, struct share share)
{
	const size_t room = SFIT_LIVE_TABLE_MAX_BYTES - (table->bytes - slot->bytes);

	if (share.bytes > room)
		measure(jobs, room, &share);

	struct job_entry *block = realloc(slot->entry, share.bytes + 1);
	if (!block)
		return SFIT_UPDATE_REFUSED;

	char *text = (char *)(block + share.count);
	for (struct job_entry *entry = block; entry < block + share.count; entry++) {
		const char *report = take_entry(&jobs, entry);

		if (report)
			text = mempcpy(text, report, entry->length);
	}
	table->bytes = table->bytes - slot->bytes + share.bytes;
	slot->entry = block;
	slot->count = share.count;
	slot->bytes = share.bytes;
	return share.is_whole ? SFIT_UPDATE_TAKEN : SFIT_UPDATE_CUT;
}

static void store_status(struct sfit_live_table *table, struct sfit_live_slot *slot,
			 const struct sfit_node_status *status, int64_t silent_at)
{
	table->census.changes += strcmp(slot->said.status.version, status->version) != 0 ||
				 !sfit_abilities_equal(&slot->said.status.can, &status->can);
	slot->said.status = *status;
	slot->silent_at = silent_at;
	if (silent_at < table->next_silence)
		table->next_silence = silent_at;
	set_heard(table, slot, true);
}

enum sfit_posting sfit_live_table_post(struct sfit_live_table *table, struct sfit_span update,
				       size_t cluster_nodes, int64_t now,
				       struct sfit_send_slot *send_slot)
{
	enum sfit_posting posting = SFIT_UPDATE_REFUSED;
	struct sfit_update_heading heading;
	struct sfit_live_slot *slot;
	struct share share;

	if (!update.length || update.length > SFIT_UPDATE_MAX_LENGTH ||
	    update.start[update.length - 1] != '\n' ||
	    !sfit_update_heading_take(&update, &heading) || !measure(update, SIZE_MAX, &share))
		return posting;

	lock_at(table, now);
	if (set_slot_count(table, slots_for(cluster_nodes)) && (slot = slot_of(table, &heading))) {
		store_status(table, slot, &heading.status,
			     now + sfit_live_table_silence_ms(cluster_nodes));
		posting = store_jobs(table, slot, update, share);
		*send_slot = (struct sfit_send_slot){(int64_t)slot->index * SFIT_SEND_SLOT_GAP_MS,
						     sfit_live_table_round_ms(cluster_nodes)};
	}
	pthread_mutex_unlock(&table->lock);
	return posting;
}

bool sfit_live_table_node(struct sfit_live_table *table, const char *name, int64_t now,
			  struct sfit_node_status *status)
{
	lock_at(table, now);

	const struct sfit_live_slot *slot = find(table, name);
	const bool is_heard = slot && slot->is_heard;

	if (is_heard)
		*status = slot->said.status;
	pthread_mutex_unlock(&table->lock);
	return is_heard;
}

struct sfit_census sfit_live_table_census(struct sfit_live_table *table, int64_t now)
{
	lock_at(table, now);
	const struct sfit_census census = table->census;
	pthread_mutex_unlock(&table->lock);
	return census;
}

static bool matches(const struct job_entry *entry, const struct sfit_search *search)
{
	return entry->job >= search->first_job && entry->job <= search->last_job &&
	       (search->owner == SFIT_NO_OWNER || entry->owner == search->owner ||
		(entry->owner == SFIT_NO_OWNER && search->or_unowned));
}

static void list_slot(const struct sfit_live_slot *slot, const struct sfit_search *search,
		      struct sfit_text *lines)
{
	if (!search && slot->is_heard) {
		sfit_text_printf(lines, "%s ", slot->said.node);
		sfit_node_status_format(&slot->said.status, lines);
		sfit_text_add(lines, "\n");
	}
	for (size_t i = 0, offset = 0; search && i < slot->count; offset += slot->entry[i++].length)
		if (matches(&slot->entry[i], search))
			sfit_text_add_bytes(lines,
					    (const char *)(slot->entry + slot->count) + offset,
					    slot->entry[i].length);
}

size_t sfit_live_table_list(struct sfit_live_table *table, const struct sfit_search *search,
			    int64_t now, size_t from, size_t enough, struct sfit_text *lines)
{
	lock_at(table, now);
	for (; from < table->slot_count && lines->length < enough; from++)
		if (table->slots[from])
			list_slot(table->slots[from], search, lines);
	if (from >= table->slot_count)
		from = 0;
	pthread_mutex_unlock(&table->lock);
	return from;
}

void sfit_live_table_clear(struct sfit_live_table *table)
{
	pthread_mutex_lock(&table->lock);
	set_slot_count(table, 0);
	free(table->slots);
	table->slots = NULL;
	pthread_mutex_unlock(&table->lock);
}
