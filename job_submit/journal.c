// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/journal.h"

#include "common/protocol/protocol.h"
#include "common/protocol/queue.h"
#include "common/util/clock.h"
#include "common/util/file.h"
#include "job_submit/slurmctld.h"

#include <stdatomic.h>
#include <string.h>

#define MEASURE_EVERY_MS 1000

enum journal_state { JOURNAL_OK, JOURNAL_FAILING, JOURNAL_FULL };

static struct sfit_queue queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

// What the thread tells the callbacks.
static struct {
	atomic_int state;
	atomic_size_t due, kept;
	atomic_llong oldest_due;
} status_now;

// Only the thread changes these.
static struct sfit_journal_size size;
static int64_t next_measure;
static struct sfit_supervisor publisher = {.command = "publish",
					   .title = "the publisher",
					   .consequence = "reports wait in the journal",
					   .child.socket = -1};

// After a failure, errno has the cause.
static void set_state(enum journal_state state)
{
	if (atomic_exchange(&status_now.state, state) == (int)state)
		return;
	if (state == JOURNAL_FAILING)
		slurm_error("sfit: cannot write the journal in %s/sfit: %m; "
			    "reports wait on their nodes",
			    sfit_paths.state);
	else if (state == JOURNAL_FULL)
		slurm_error("sfit: the journal in %s/sfit is full; reports wait on their nodes",
			    sfit_paths.state);
	else
		slurm_info("sfit: the journal takes reports again");
}

static bool store(const struct sfit_journal_batch *batch)
{
	struct sfit_journal_file file;

	if (size.due >= SFIT_JOURNAL_MAX_DUE || size.files >= SFIT_JOURNAL_MAX_FILES) {
		set_state(JOURNAL_FULL);
		return false;
	}
	int journal = sfit_journal_open(sfit_paths.state);
	bool stored = journal >= 0 && sfit_journal_write(journal, batch, false, &file);
	set_state(stored ? JOURNAL_OK : JOURNAL_FAILING);
	sfit_close(journal);
	if (stored) {
		sfit_journal_size_add(&size, &file);
		sfit_supervisor_wake(&publisher);
	}
	return stored;
}

// From the disk, since the publisher that empties the journal may run on the other controller.
static void measure_journal(void)
{
	int journal = sfit_journal_open(sfit_paths.state);

	if (journal >= 0)
		sfit_journal_measure(journal, &size);
	sfit_close(journal);
	next_measure = sfit_clock_ms() + MEASURE_EVERY_MS;
}

static unsigned store_waiting_reports(void)
{
	if (!sfit_clock_until(next_measure))
		measure_journal();

	struct sfit_journal_batch batch = sfit_queue_take(&queue);

	if (batch.count)
		sfit_queue_confirm(&queue, store(&batch));
	sfit_text_free(&batch.content);
	status_now.due = size.due;
	status_now.kept = size.kept;
	status_now.oldest_due = size.oldest_due;
	return (unsigned)sfit_clock_until(next_measure);
}

struct sfit_worker sfit_journal_worker =
	SFIT_WORKER(.name = "sfit-journal", .step = store_waiting_reports, .relay = &publisher);

bool sfit_has_slurmdbd(void)
{
	const char *storage = slurm_conf.accounting_storage_type;

	return storage && strstr(storage, "slurmdbd");
}

int sfit_journal_offer(const char *report, size_t length)
{
	if (!sfit_journal_worker.has_thread)
		return sfit_has_slurmdbd() ? SFIT_ANSWER_NO_ROOM : SFIT_ANSWER_STORED;

	enum sfit_queue_answer answer = sfit_queue_offer(&queue, time(NULL), report, length);
	if (answer == SFIT_QUEUE_STORED)
		return SFIT_ANSWER_STORED;
	// Also while the journal fails: only an attempt shows that it has recovered.
	if (answer == SFIT_QUEUE_ADDED)
		sfit_worker_wake(&sfit_journal_worker);
	if (answer == SFIT_QUEUE_FULL || status_now.state != JOURNAL_OK)
		return SFIT_ANSWER_NO_ROOM;
	return SFIT_ANSWER_ASK_AGAIN;
}

void sfit_journal_status(struct sfit_text *words)
{
	static const char *const states[] = {"ok", "failing", "full"};
	const int state = sfit_journal_worker.has_thread ? status_now.state : JOURNAL_FAILING;
	const long long oldest = status_now.oldest_due, now = time(NULL);

	sfit_text_printf(words, " journal=%s backlog=%zu oldest=%lld kept=%zu publisher=%s",
			 sfit_has_slurmdbd() ? states[state] : "off", (size_t)status_now.due,
			 oldest && oldest < now ? now - oldest : 0, (size_t)status_now.kept,
			 publisher.is_running ? "running" : "stopped");
}
