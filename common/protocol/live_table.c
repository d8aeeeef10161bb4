// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/protocol/live_table.h"

#include "common/util/hash.h"
#include "common/util/line.h"

#include <stdlib.h>
#include <string.h>

// A new round moves every turn, so it does not follow each node that a cloud adds.
#define SEATS_AT_A_TIME 128
#define LEAST_SEATS 384

struct entry {
	uint32_t job, owner;
	uint32_t length; // of its report, with the newline
};

struct sfit_live_slot {
	uint64_t node;	     // the hash of its name
	uint64_t heard;	     // the number of its last update; 0 if the seat is free
	struct entry *entry; // one block: the entries, and then their reports
	uint32_t count, bytes;
};

// What is taken of an update.
struct share {
	uint32_t count, bytes;
	bool is_whole;
};

static size_t seats_for(size_t cluster_nodes)
{
	size_t seats = (cluster_nodes + SEATS_AT_A_TIME - 1) / SEATS_AT_A_TIME * SEATS_AT_A_TIME;

	return seats > LEAST_SEATS ? seats : LEAST_SEATS;
}

int64_t sfit_live_table_round_ms(size_t cluster_nodes)
{
	return (int64_t)seats_for(cluster_nodes) * SFIT_SEND_SLOT_GAP_MS;
}

static void vacate(struct sfit_live_table *board, struct sfit_live_slot *seat)
{
	board->bytes -= seat->bytes;
	free(seat->entry);
	*seat = (struct sfit_live_slot){0};
}

static bool set_seat_count(struct sfit_live_table *board, size_t count)
{
	while (board->seat_count > count)
		vacate(board, &board->seats[--board->seat_count]);
	if (board->seat_count == count)
		return true;

	struct sfit_live_slot *seats = reallocarray(board->seats, count, sizeof(*seats));
	if (!seats)
		return false;
	memset(seats + board->seat_count, 0, (count - board->seat_count) * sizeof(*seats));
	board->seats = seats;
	board->seat_count = count;
	return true;
}

// A node keeps the turn that an earlier controller gave it, so a restart brings no rush. Where no
// seat is free, some are held under the names of nodes that are no more.
static struct sfit_live_slot *seat_of(struct sfit_live_table *board, uint64_t node,
				      struct sfit_send_slot turn)
{
	const size_t claimed = (size_t)(turn.at / SFIT_SEND_SLOT_GAP_MS);
	const bool has_claim = turn.round && claimed < board->seat_count;
	size_t at = has_claim ? claimed : node % board->seat_count;
	struct sfit_live_slot *longest_silent = &board->seats[at];

	for (size_t left = board->seat_count; left--;
	     at = at + 1 < board->seat_count ? at + 1 : 0) {
		struct sfit_live_slot *seat = &board->seats[at];

		if (seat->heard && seat->node == node)
			return seat;
		if (seat->heard < longest_silent->heard)
			longest_silent = seat;
	}
	longest_silent->node = node;
	return longest_silent;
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
static const char *take_entry(struct sfit_span *jobs, struct entry *entry)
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
	for (struct entry entry; jobs.length;) {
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

// By realloc(), which keeps a block in its arena: each call comes on another of slurmctld's
// threads.
static bool fill(struct sfit_live_table *board, struct sfit_live_slot *seat, struct sfit_span jobs,
		 struct share share)
{
	struct entry *block = realloc(seat->entry, share.bytes + 1);

	if (!block)
		return false;

	char *text = (char *)(block + share.count);
	for (struct entry *entry = block; entry < block + share.count; entry++) {
		const char *report = take_entry(&jobs, entry);

		if (report)
			text = mempcpy(text, report, entry->length);
	}
	board->bytes = board->bytes - seat->bytes + share.bytes;
	*seat = (struct sfit_live_slot){seat->node, ++board->updates, block, share.count,
					share.bytes};
	return true;
}

static enum sfit_posting post(struct sfit_live_table *board, uint64_t node, struct sfit_span jobs,
			      struct share share, struct sfit_send_slot *turn)
{
	struct sfit_live_slot *seat = seat_of(board, node, *turn);
	const size_t room = SFIT_LIVE_TABLE_MAX_BYTES - (board->bytes - seat->bytes);

	if (share.bytes > room)
		measure(jobs, room, &share);
	if (!fill(board, seat, jobs, share))
		return SFIT_UPDATE_REFUSED;
	*turn = (struct sfit_send_slot){(seat - board->seats) * SFIT_SEND_SLOT_GAP_MS,
					(int64_t)board->seat_count * SFIT_SEND_SLOT_GAP_MS};
	return share.is_whole ? SFIT_UPDATE_TAKEN : SFIT_UPDATE_CUT;
}

enum sfit_posting sfit_live_table_post(struct sfit_live_table *board, struct sfit_span update,
				       size_t cluster_nodes, struct sfit_send_slot *turn)
{
	enum sfit_posting posting = SFIT_UPDATE_REFUSED;
	struct share share;

	if (!update.length || update.length > SFIT_UPDATE_MAX_LENGTH ||
	    update.start[update.length - 1] != '\n')
		return posting;

	const struct sfit_span heading = sfit_span_cut(&update, '\n');
	if (!sfit_send_slot_parse(sfit_span_cut(&update, '\n'), turn) ||
	    !measure(update, SIZE_MAX, &share))
		return posting;

	pthread_mutex_lock(&board->lock);
	if (set_seat_count(board, seats_for(cluster_nodes)))
		posting =
			post(board, sfit_hash(heading.start, heading.length), update, share, turn);
	pthread_mutex_unlock(&board->lock);
	return posting;
}

static bool matches(const struct entry *entry, const struct sfit_search *search)
{
	return entry->job >= search->first_job && entry->job <= search->last_job &&
	       (search->owner == SFIT_NO_OWNER || entry->owner == search->owner ||
		(entry->owner == SFIT_NO_OWNER && search->or_unowned));
}

static void list_seat(const struct sfit_live_slot *seat, const struct sfit_search *search,
		      struct sfit_text *reports)
{
	const char *report = (const char *)(seat->entry + seat->count);

	for (size_t i = 0; i < seat->count; report += seat->entry[i++].length)
		if (matches(&seat->entry[i], search))
			sfit_text_add_bytes(reports, report, seat->entry[i].length);
}

size_t sfit_live_table_list(struct sfit_live_table *board, const struct sfit_search *search,
			    size_t from, size_t enough, struct sfit_text *reports)
{
	pthread_mutex_lock(&board->lock);
	for (; from < board->seat_count && reports->length < enough; from++)
		if (board->seats[from].count)
			list_seat(&board->seats[from], search, reports);
	if (from >= board->seat_count)
		from = 0;
	pthread_mutex_unlock(&board->lock);
	return from;
}

void sfit_live_table_clear(struct sfit_live_table *board)
{
	pthread_mutex_lock(&board->lock);
	set_seat_count(board, 0);
	free(board->seats);
	board->seats = NULL;
	pthread_mutex_unlock(&board->lock);
}
