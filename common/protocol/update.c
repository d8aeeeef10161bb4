// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/protocol/update.h"

#include "common/protocol/protocol.h"
#include "common/util/line.h"

#include <stdio.h>

#define SLOT_WORD "sfit-turn"
#define STATUS_WORD "sfit-node"
#define STATUS_MAX_LENGTH 1024

#define LEAST_WAIT_MS 1000
#define IDLE_MS 60000
#define LONGEST_ROUND_MS 86400000

static const struct sfit_key slot_keys[] = {
	SFIT_KEY(struct sfit_send_slot, at),
	SFIT_KEY(struct sfit_send_slot, round),
	{0},
};

static const struct sfit_key ability_keys[] = {
	SFIT_KEY(struct sfit_abilities, records),
	SFIT_KEY(struct sfit_abilities, gpus),
	SFIT_KEY(struct sfit_abilities, scratch),
	SFIT_KEY(struct sfit_abilities, lends),
	{0},
};

static const struct sfit_key lent_key[] = {SFIT_KEY(struct sfit_node_status, lent), {0}};

void sfit_send_slot_format(struct sfit_send_slot slot, struct sfit_text *line)
{
	sfit_text_add(line, SLOT_WORD "1");
	sfit_keys_add(line, slot_keys, &slot);
}

bool sfit_send_slot_parse(struct sfit_span line, struct sfit_send_slot *slot)
{
	struct sfit_send_slot read = {-1, -1};

	if (!sfit_keys_read(line, SLOT_WORD, SFIT_SEND_SLOT_MAX_LENGTH, slot_keys, &read) ||
	    read.at < 0 || read.at > read.round || read.round > LONGEST_ROUND_MS)
		return false;
	*slot = read;
	return true;
}

int64_t sfit_send_slot_next(struct sfit_send_slot slot, int64_t unix_ms)
{
	const int64_t earliest = unix_ms + LEAST_WAIT_MS;

	return earliest + (slot.at + slot.round - earliest % slot.round) % slot.round;
}

int64_t sfit_idle_rounds(int64_t round_ms)
{
	return (IDLE_MS + round_ms - 1) / round_ms;
}

bool sfit_abilities_equal(const struct sfit_abilities *a, const struct sfit_abilities *b)
{
	return a->records == b->records && a->gpus == b->gpus && a->scratch == b->scratch &&
	       a->lends == b->lends && strcmp(a->why_not_lend, b->why_not_lend) == 0;
}

void sfit_node_status_format(const struct sfit_node_status *status, struct sfit_text *line)
{
	sfit_text_add(line, STATUS_WORD "1");
	if (*status->version)
		sfit_text_printf(line, " version=%s", status->version);
	sfit_keys_add(line, ability_keys, &status->can);
	if (status->lent)
		sfit_keys_add(line, lent_key, status);
	sfit_text_add(line, "\t");
	sfit_text_add_escaped(line, status->can.why_not_lend);
}

static bool take_status_word(struct sfit_span key, struct sfit_span value, void *object)
{
	struct sfit_node_status *status = object;

	if (sfit_span_is(key, "version"))
		sfit_span_copy(value, status->version, sizeof(status->version));
	return sfit_keys_parse(ability_keys, key, value, &status->can) &&
	       sfit_keys_parse(lent_key, key, value, status);
}

bool sfit_node_status_parse(struct sfit_span line, struct sfit_node_status *status)
{
	static const struct sfit_syntax syntax = {STATUS_WORD, STATUS_MAX_LENGTH, take_status_word};
	const struct sfit_span words = sfit_span_cut(&line, '\t');

	*status = (struct sfit_node_status){0};
	sfit_span_copy(line, status->can.why_not_lend, sizeof(status->can.why_not_lend));
	return sfit_line_parse(&syntax, words, status, NULL) == SFIT_LINE_OK;
}

void sfit_update_heading_format(const struct sfit_update_heading *heading, struct sfit_text *update)
{
	sfit_text_printf(update, "%s %s\n", sfit_calls[SFIT_CALL_update].word, heading->node);
	sfit_send_slot_format(heading->slot, update);
	sfit_text_add(update, "\n");
	sfit_node_status_format(&heading->status, update);
	sfit_text_add(update, "\n");
}

bool sfit_update_heading_take(struct sfit_span *update, struct sfit_update_heading *heading)
{
	struct sfit_span node = sfit_span_cut(update, '\n');

	// A node that sends no status has its jobs' figures from a spool, so it records.
	*heading = (struct sfit_update_heading){.status.can.records = true};
	sfit_span_cut(&node, ' ');
	sfit_span_copy(node, heading->node, sizeof(heading->node));
	if (!*heading->node || !sfit_send_slot_parse(sfit_span_cut(update, '\n'), &heading->slot))
		return false;
	return !sfit_span_skip(&(struct sfit_span){update->start, update->length}, STATUS_WORD) ||
	       sfit_node_status_parse(sfit_span_cut(update, '\n'), &heading->status);
}
