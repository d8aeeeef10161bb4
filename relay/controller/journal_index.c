// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/controller/journal_index.h"

#include "common/util/file.h"
#include "common/record/node_report.h"
#include "relay/log.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FILE_LIMIT ((size_t)16 << 20)
#define REPORTS_PER_FILE 2000
#define SMALL_FILES_TOLERATED 64

struct sfit_indexed_file {
	struct sfit_journal_file about; // first, so that the tree can compare names
	size_t live;			// entries that only this file holds
	bool is_outdated;
	bool is_unread; // and therefore never removed
	bool read_failed;
	TAILQ_ENTRY(sfit_indexed_file) link;
};

struct sfit_journal_index {
	const char *state_directory;
	size_t max_kept;
	int journal; // open during one call, since the directory may be replaced
	void *jobs_by_id, *files_by_name;
	TAILQ_HEAD(, sfit_indexed_job) jobs; // in the order of their last review
	TAILQ_HEAD(, sfit_indexed_file) files;
};

// Exiting is safe: the plugin starts the publisher again, and the journal is on disk.
static void *or_exit(void *memory)
{
	if (!memory) {
		sfit_log_error("the publisher is out of memory");
		_exit(EXIT_FAILURE);
	}
	return memory;
}

static int by_id(const void *left, const void *right)
{
	const struct sfit_indexed_job *a = left, *b = right;

	return (a->id > b->id) - (a->id < b->id);
}

static int by_name(const void *left, const void *right)
{
	const struct sfit_journal_file *a = left, *b = right;

	return strcmp(a->name, b->name);
}

struct sfit_journal_index *sfit_journal_index_new(const char *state_directory, size_t max_kept)
{
	struct sfit_journal_index *index = or_exit(calloc(1, sizeof(*index)));

	index->state_directory = state_directory;
	index->max_kept = max_kept;
	TAILQ_INIT(&index->jobs);
	TAILQ_INIT(&index->files);
	return index;
}

static void free_job(void *node)
{
	struct sfit_indexed_job *job = node;

	for (struct sfit_indexed_entry *entry = job->entries, *next; entry; entry = next) {
		next = entry->next;
		free(entry);
	}
	free(job);
}

void sfit_journal_index_free(struct sfit_journal_index *index)
{
	tdestroy(index->jobs_by_id, free_job);
	tdestroy(index->files_by_name, free);
	free(index);
}

static struct sfit_indexed_file *add_file(struct sfit_journal_index *index,
					  const struct sfit_journal_file *about)
{
	struct sfit_indexed_file *file = or_exit(calloc(1, sizeof(*file)));

	file->about = *about;
	or_exit(tsearch(file, &index->files_by_name, by_name));
	TAILQ_INSERT_TAIL(&index->files, file, link);
	return file;
}

static struct sfit_indexed_job *find_or_add_job(struct sfit_journal_index *index, uint32_t id)
{
	struct sfit_indexed_job key = {.id = id};
	struct sfit_indexed_job **found = tfind(&key, &index->jobs_by_id, by_id);

	if (found)
		return *found;
	struct sfit_indexed_job *job = or_exit(calloc(1, sizeof(*job)));
	job->id = id;
	or_exit(tsearch(job, &index->jobs_by_id, by_id));
	TAILQ_INSERT_TAIL(&index->jobs, job, link);
	return job;
}

struct reading {
	struct sfit_journal_index *index;
	struct sfit_indexed_file *file;
};

static void add_entry(time_t received, const char *line, size_t length, void *context)
{
	const struct reading *reading = context;
	struct sfit_node_report report;

	if (sfit_node_report_parse(line, length, &report, NULL) != SFIT_LINE_OK)
		return;
	struct sfit_indexed_job *job = find_or_add_job(reading->index, report.job_id);
	struct sfit_indexed_entry *entry = or_exit(calloc(1, sizeof(*entry) + length + 1));

	entry->next = job->entries;
	entry->file = reading->file;
	entry->state = reading->file->about.kept ? SFIT_ENTRY_KEPT : SFIT_ENTRY_DUE;
	entry->received = received;
	memcpy(entry->report, line, length);
	job->entries = entry;
	job->next_review = job->first_review = 0;
	reading->file->live++;
}

static void read_if_new(const struct sfit_journal_file *about, void *context)
{
	struct sfit_journal_index *index = context;
	sfit_auto_text content = {0};
	struct sfit_indexed_file **known = tfind(about, &index->files_by_name, by_name);

	if (known && !(*known)->read_failed)
		return;
	struct sfit_indexed_file *file = known ? *known : add_file(index, about);
	struct reading reading = {index, file};

	file->is_unread = file->read_failed =
		!sfit_file_read(index->journal, about->name, FILE_LIMIT, &content);
	if (file->read_failed) {
		if (!known)
			sfit_log_error(
				"cannot read the journal file %s: %m; it will be tried again",
				about->name);
	} else if (!sfit_journal_parse(sfit_text_str(&content), content.length, add_entry,
				       &reading)) {
		sfit_log_error("the journal file %s is of a later version, and is left as it is",
			       about->name);
		file->is_unread = true;
	} else if (file->live < about->count) {
		sfit_log_error("the journal file %s is damaged: lost %zu of its %zu reports",
			       about->name, about->count - file->live, about->count);
		file->is_outdated = true;
	}
}

// The plugin logs it when the journal cannot be opened.
void sfit_journal_index_refresh(struct sfit_journal_index *index)
{
	if ((index->journal = sfit_journal_open(index->state_directory)) < 0)
		return;
	sfit_journal_list(index->journal, read_if_new, index);
	close(index->journal);
}

size_t sfit_journal_index_due(struct sfit_journal_index *index, int64_t now,
			      struct sfit_indexed_job **jobs, size_t limit, int64_t *next_review)
{
	size_t count = 0;

	for (struct sfit_indexed_job *job = TAILQ_FIRST(&index->jobs); job && count < limit;
	     job = TAILQ_NEXT(job, link)) {
		if (job->next_review <= now)
			jobs[count++] = job;
		else if (job->next_review < *next_review)
			*next_review = job->next_review;
	}
	return count;
}

void sfit_journal_index_update(struct sfit_journal_index *index, struct sfit_indexed_job *job)
{
	for (struct sfit_indexed_entry **link = &job->entries, *entry; (entry = *link);) {
		if (entry->state != (entry->file->about.kept ? SFIT_ENTRY_KEPT : SFIT_ENTRY_DUE))
			entry->file->is_outdated = true;
		if (entry->state == SFIT_ENTRY_DONE) {
			entry->file->live--;
			*link = entry->next;
			free(entry);
		} else {
			link = &entry->next;
		}
	}
	TAILQ_REMOVE(&index->jobs, job, link);
	if (job->entries) {
		TAILQ_INSERT_TAIL(&index->jobs, job, link);
	} else {
		tdelete(job, &index->jobs_by_id, by_id);
		free(job);
	}
}

static size_t count_kept(const struct sfit_indexed_job *job)
{
	size_t count = 0;

	for (const struct sfit_indexed_entry *entry = job->entries; entry; entry = entry->next)
		count += entry->state == SFIT_ENTRY_KEPT;
	return count;
}

static void drop_excess_kept(struct sfit_journal_index *index)
{
	struct sfit_indexed_job *job, *next;
	size_t kept = 0;

	for (job = TAILQ_FIRST(&index->jobs); job; job = TAILQ_NEXT(job, link))
		kept += count_kept(job);
	for (job = TAILQ_FIRST(&index->jobs); job && kept > index->max_kept; job = next) {
		size_t count = count_kept(job);

		next = TAILQ_NEXT(job, link);
		if (!count)
			continue;
		sfit_log_error(
			"job %u: no longer waiting for its other nodes: the journal keeps at "
			"most %zu reports",
			job->id, index->max_kept);
		for (struct sfit_indexed_entry *entry = job->entries; entry; entry = entry->next) {
			if (entry->state == SFIT_ENTRY_KEPT)
				entry->state = SFIT_ENTRY_DONE;
		}
		kept -= count;
		sfit_journal_index_update(index, job);
	}
}

static void outdate_small_files(struct sfit_journal_index *index)
{
	struct sfit_indexed_file *file;
	size_t small = 0;

	for (file = TAILQ_FIRST(&index->files); file; file = TAILQ_NEXT(file, link))
		small += file->live && file->live < REPORTS_PER_FILE / 2;
	if (small <= SMALL_FILES_TOLERATED)
		return;
	for (file = TAILQ_FIRST(&index->files); file; file = TAILQ_NEXT(file, link))
		file->is_outdated |= file->live < REPORTS_PER_FILE / 2;
}

// If the disk is full the entries stay where they are.
static void move_to_new_file(struct sfit_journal_index *index, struct sfit_indexed_entry **entries,
			     size_t count)
{
	struct sfit_journal_batch batch = {0};
	struct sfit_journal_file about;

	for (size_t i = 0; i < count; i++)
		sfit_journal_add(&batch, entries[i]->received, entries[i]->report,
				 strlen(entries[i]->report));
	if (count && sfit_journal_write(index->journal, &batch,
					entries[0]->state == SFIT_ENTRY_KEPT, &about)) {
		struct sfit_indexed_file *file = add_file(index, &about);

		for (; file->live < count; file->live++) {
			entries[file->live]->file->live--;
			entries[file->live]->file = file;
		}
	}
	sfit_text_free(&batch.content);
}

static void empty_outdated_files(struct sfit_journal_index *index, enum sfit_entry_state state)
{
	struct sfit_indexed_entry *moving[REPORTS_PER_FILE];
	size_t count = 0;

	for (struct sfit_indexed_job *job = TAILQ_FIRST(&index->jobs); job;
	     job = TAILQ_NEXT(job, link)) {
		for (struct sfit_indexed_entry *entry = job->entries; entry; entry = entry->next) {
			if (entry->state == state && entry->file->is_outdated)
				moving[count++] = entry;
			if (count == REPORTS_PER_FILE) {
				move_to_new_file(index, moving, count);
				count = 0;
			}
		}
	}
	move_to_new_file(index, moving, count);
}

static void remove_unneeded_files(struct sfit_journal_index *index)
{
	for (struct sfit_indexed_file *file = TAILQ_FIRST(&index->files), *next; file;
	     file = next) {
		next = TAILQ_NEXT(file, link);
		if (file->live || file->is_unread ||
		    (unlinkat(index->journal, file->about.name, 0) != 0 && errno != ENOENT))
			continue;
		TAILQ_REMOVE(&index->files, file, link);
		tdelete(file, &index->files_by_name, by_name);
		free(file);
	}
}

void sfit_journal_index_tidy(struct sfit_journal_index *index, bool rewrite)
{
	if (TAILQ_EMPTY(&index->files) ||
	    (index->journal = sfit_journal_open(index->state_directory)) < 0)
		return;
	if (rewrite) {
		drop_excess_kept(index);
		outdate_small_files(index);
		empty_outdated_files(index, SFIT_ENTRY_DUE);
		empty_outdated_files(index, SFIT_ENTRY_KEPT);
	}
	remove_unneeded_files(index);
	close(index->journal);
}
