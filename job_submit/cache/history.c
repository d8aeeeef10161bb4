// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/cache/history.h"

#include "common/util/file.h"
#include "common/sizing/history_file.h"

#include <fcntl.h>

#define POLL_MS 500
#define READS_PER_ROUND 64 // so that the thread stops soon when it is asked to

static pthread_rwlock_t lock = PTHREAD_RWLOCK_INITIALIZER;
static struct sfit_history history;
static atomic_size_t kind_count, run_count;

// Only the thread uses these.
static struct sfit_text file_path;
static struct sfit_history_reader reader;

// A file that is replaced is read again into the same history, so damage to the file loses no runs.
static unsigned follow_file(void)
{
	sfit_auto_fd fd = open(sfit_text_str(&file_path), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool has_more = fd >= 0 && sfit_history_has_more(&reader, fd);

	for (int i = 0; has_more && i < READS_PER_ROUND; i++) {
		pthread_rwlock_wrlock(&lock);
		has_more = sfit_history_read_some(&reader, fd, &history);
		pthread_rwlock_unlock(&lock);
	}
	kind_count = history.kind_count;
	run_count = history.run_count;
	return has_more ? 0 : POLL_MS;
}

static void set_path(void)
{
	sfit_text_printf(&file_path, "%s/sfit/" SFIT_HISTORY_NAME, sfit_paths.state);
}

static void forget(void)
{
	sfit_history_free(&history);
	sfit_text_free(&file_path);
	reader = (struct sfit_history_reader){0};
	kind_count = run_count = 0;
}

struct sfit_worker sfit_history_worker =
	SFIT_WORKER(.name = "sfit-history", .begin = set_path, .step = follow_file, .end = forget);

struct sfit_past_kind *sfit_history_hold(uint32_t uid, const struct sfit_kind *kind)
{
	if (!*kind->name || pthread_rwlock_tryrdlock(&lock) != 0)
		return NULL;
	struct sfit_past_kind *past = sfit_history_find(&history, sfit_kind_key(uid, kind));

	if (!past)
		pthread_rwlock_unlock(&lock);
	return past;
}

void sfit_history_release(const struct sfit_past_kind *past)
{
	if (past)
		pthread_rwlock_unlock(&lock);
}

bool sfit_history_copy(uint32_t uid, const struct sfit_kind *kind, struct sfit_history *copy,
		       struct sfit_kind_key key)
{
	if (pthread_rwlock_tryrdlock(&lock) != 0)
		return false;

	const struct sfit_past_kind *past =
		*kind->name ? sfit_history_find(&history, sfit_kind_key(uid, kind)) : NULL;
	bool is_whole = true;

	for (size_t i = 0; past && i < past->count; i++)
		is_whole &= sfit_history_add(copy, key, &past->runs[i]);
	pthread_rwlock_unlock(&lock);
	return is_whole;
}

void sfit_history_status(struct sfit_text *out)
{
	sfit_text_printf(out, " kinds=%zu runs=%zu", (size_t)kind_count, (size_t)run_count);
}
