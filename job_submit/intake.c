// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/intake.h"

#include "common/util/file.h"
#include "common/protocol/protocol.h"
#include "common/protocol/queue.h"
#include "common/util/clock.h"
#include "common/util/thread.h"
#include "common/record/node_report.h"
#include "job_submit/enforce.h"
#include "job_submit/running.h"
#include "job_submit/supervisor.h"

#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

#define TICK_MS 1000
#define REAP_TICK_MS 10
#define COMPLAINT_PAUSE_MS 60000

enum journal_state { JOURNAL_FAILING, JOURNAL_OK, JOURNAL_FULL, JOURNAL_OFF };

static const char *const state_names[] = {"failing", "ok", "full", "off"};

static struct sfit_queue queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

// Changed only by start and stop, which no callback runs beside.
static char *state_directory, *slurm_conf_path;
static pthread_t thread;
static bool has_thread;
static int doorbell = -1; // an eventfd that wakes the thread

static atomic_bool stopping;

// What the thread tells the callbacks.
static struct {
	atomic_int state;
	atomic_size_t due, kept;
	atomic_llong oldest_due;
	atomic_bool publisher_runs;
} status_now;

// The thread's own.
struct writer {
	struct sfit_supervisor publisher;
	struct sfit_journal_size size;
	int64_t next_measure;
};

// After a failure, errno has the cause.
static void set_state(enum journal_state state)
{
	if (atomic_exchange(&status_now.state, state) == (int)state)
		return;
	if (state == JOURNAL_FAILING)
		slurm_error("sfit: cannot write the journal in %s/sfit: %m; "
			    "reports wait on their nodes",
			    state_directory);
	else if (state == JOURNAL_FULL)
		slurm_error("sfit: the journal in %s/sfit is full; reports wait on their nodes",
			    state_directory);
	else
		slurm_info("sfit: the journal takes reports again");
}

static bool is_full(const struct sfit_journal_size *size)
{
	return size->due >= SFIT_JOURNAL_MAX_DUE || size->files >= SFIT_JOURNAL_MAX_FILES;
}

static bool store(struct writer *writer, const struct sfit_journal_batch *batch)
{
	struct sfit_journal_file file;

	if (is_full(&writer->size)) {
		set_state(JOURNAL_FULL);
		return false;
	}
	int journal = sfit_journal_open(state_directory);
	bool stored = journal >= 0 && sfit_journal_write(journal, batch, false, &file);
	set_state(stored ? JOURNAL_OK : JOURNAL_FAILING);
	sfit_close(journal);
	if (stored) {
		sfit_journal_size_add(&writer->size, &file);
		sfit_supervisor_wake(&writer->publisher);
	}
	return stored;
}

static void store_waiting(struct writer *writer)
{
	struct sfit_journal_batch batch = sfit_queue_take(&queue);

	if (batch.count)
		sfit_queue_confirm(&queue, store(writer, &batch));
	sfit_text_free(&batch.content);
}

// From the disk, since the publisher that empties the journal may run on the other controller.
static void measure_journal(struct writer *writer)
{
	int journal = sfit_journal_open(state_directory);

	if (journal >= 0) {
		sfit_journal_measure(journal, &writer->size);
		close(journal);
	}
	writer->next_measure = sfit_clock_ms() + TICK_MS;
}

// False when it is time to stop. Before slurmctld executes itself anew it closes every descriptor,
// ours included, while this thread still runs.
static bool wait_for_work(const struct writer *writer)
{
	const struct sfit_child *child = &writer->publisher.child;
	struct pollfd ready[] = {{.fd = doorbell, .events = POLLIN},
				 {.fd = child->socket, .events = POLLIN}};
	eventfd_t rings;

	poll(ready, SFIT_COUNT(ready), child->pid ? REAP_TICK_MS : TICK_MS);
	if (ready[0].revents & POLLIN)
		eventfd_read(doorbell, &rings);
	return !stopping && !((ready[0].revents | ready[1].revents) & POLLNVAL);
}

static void *write_journal(void *unused __attribute__((unused)))
{
	struct writer writer = {.publisher = {.command = "publish",
					      .title = "the publisher",
					      .consequence = "reports wait in the journal",
					      .state_directory = state_directory,
					      .slurm_conf = slurm_conf_path,
					      .child.socket = -1}};

	do {
		if (!sfit_clock_until(writer.next_measure))
			measure_journal(&writer);
		store_waiting(&writer);
		sfit_supervisor_tend(&writer.publisher);

		status_now.due = writer.size.due;
		status_now.kept = writer.size.kept;
		status_now.oldest_due = writer.size.oldest_due;
		status_now.publisher_runs = writer.publisher.child.socket >= 0;
	} while (wait_for_work(&writer));

	if (stopping)
		sfit_supervisor_stop(&writer.publisher);
	return NULL;
}

// Returns 0 or an errno value.
static int start_thread(void)
{
	state_directory = strdup(slurm_conf.state_save_location);
	slurm_conf_path = slurm_conf.slurm_conf ? strdup(slurm_conf.slurm_conf) : NULL;
	if (!state_directory || (doorbell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)) < 0)
		return errno;
	return sfit_thread_start(&thread, "sfit-journal", NULL, write_journal, NULL);
}

void sfit_intake_start(void)
{
	const char *storage = slurm_conf.accounting_storage_type;

	if (!storage || !strstr(storage, "slurmdbd")) {
		status_now.state = JOURNAL_OFF;
		slurm_info("sfit: there is no slurmdbd to write to (AccountingStorageType), "
			   "so jobs get no record");
		return;
	}
	stopping = false;
	status_now.state = JOURNAL_OK;
	errno = start_thread();
	has_thread = errno == 0;
	if (!has_thread) {
		status_now.state = JOURNAL_FAILING;
		slurm_error("sfit: cannot start the journal's thread: %m; "
			    "reports wait on their nodes");
	}
}

void sfit_intake_stop(void)
{
	if (has_thread) {
		stopping = true;
		eventfd_write(doorbell, 1);
		pthread_join(thread, NULL);
	}
	sfit_running_forget();
	sfit_close(doorbell);
	free(state_directory);
	free(slurm_conf_path);
	has_thread = false;
	doorbell = -1;
	state_directory = slurm_conf_path = NULL;
}

// Nodes repeat what is refused, and a cluster has many.
static bool may_complain(atomic_llong *quiet_until)
{
	long long now = sfit_clock_ms(), until = *quiet_until;

	return now >= until &&
	       atomic_compare_exchange_strong(quiet_until, &until, now + COMPLAINT_PAUSE_MS);
}

static bool is_trusted(uint32_t uid)
{
	return uid == 0 || uid == slurm_conf.slurmd_user_id;
}

static int enqueue(const char *report, size_t length)
{
	if (status_now.state == JOURNAL_OFF)
		return SFIT_ANSWER_STORED;
	if (!has_thread)
		return SFIT_ANSWER_NO_ROOM;

	enum sfit_queue_answer answer = sfit_queue_offer(&queue, time(NULL), report, length);
	if (answer == SFIT_QUEUE_STORED)
		return SFIT_ANSWER_STORED;
	// Also while the journal fails: only an attempt shows that it has recovered.
	if (answer == SFIT_QUEUE_ADDED)
		eventfd_write(doorbell, 1);
	if (answer == SFIT_QUEUE_FULL || status_now.state != JOURNAL_OK)
		return SFIT_ANSWER_NO_ROOM;
	return SFIT_ANSWER_ASK_AGAIN;
}

static bool comes_from_a_node(const job_desc_msg_t *desc, uint32_t submit_uid)
{
	static atomic_llong quiet;

	if (is_trusted(submit_uid) && is_trusted(desc->user_id))
		return true;
	if (may_complain(&quiet))
		slurm_error("sfit: refused a report from uid %u in the name of uid %u: "
			    "only root and SlurmdUser may send one",
			    submit_uid, desc->user_id);
	return false;
}

static int take_report(const job_desc_msg_t *desc, uint32_t submit_uid)
{
	static atomic_llong unreadable_quiet;
	const char *line = desc->admin_comment;
	size_t length = strcspn(line, "\n");
	struct sfit_node_report report;

	if (!comes_from_a_node(desc, submit_uid))
		return SFIT_ANSWER_UNTRUSTED;

	enum sfit_line_status status = sfit_node_report_parse(line, length, &report, NULL);
	if (status != SFIT_LINE_OK) {
		if (may_complain(&unreadable_quiet))
			slurm_error("sfit: refused a report from %s: %s", desc->alloc_node,
				    status == SFIT_LINE_NEWER
					    ? "it is of a later version; upgrade sfit here"
					    : "it is damaged");
		return SFIT_ANSWER_UNREADABLE;
	}
	return enqueue(line, length);
}

// Frees the text.
static void say(struct sfit_text *text, char **err_msg)
{
	if (err_msg && text->length)
		slurm_xstrfmtcat(err_msg, "%s%s", *err_msg ? "\n" : "", sfit_text_str(text));
	sfit_text_free(text);
}

static int take_update(const job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg)
{
	static atomic_llong quiet;
	struct sfit_text turn = {0};

	if (!comes_from_a_node(desc, submit_uid))
		return SFIT_ANSWER_UNTRUSTED;

	const enum sfit_posting posting = sfit_running_post(desc->admin_comment, &turn);
	if (posting != SFIT_UPDATE_TAKEN && may_complain(&quiet))
		slurm_error("sfit: some running jobs on %s will show no figures: %s",
			    desc->alloc_node,
			    posting == SFIT_UPDATE_CUT ? "the memory for them is full"
						       : "its update cannot be read");
	say(&turn, err_msg);
	return posting == SFIT_UPDATE_REFUSED ? SFIT_ANSWER_UNREADABLE : SFIT_ANSWER_STORED;
}

static void answer_probe(const char *question, uint32_t submit_uid, char **err_msg)
{
	struct sfit_text words = {0};
	long long oldest = status_now.oldest_due, now = time(NULL);

	sfit_text_printf(&words,
			 SFIT_STATUS_WORD
			 " version=" PACKAGE_VERSION
			 " journal=%s backlog=%zu oldest=%lld kept=%zu publisher=%s ",
			 state_names[atomic_load(&status_now.state)], (size_t)status_now.due,
			 oldest && oldest < now ? now - oldest : 0, (size_t)status_now.kept,
			 status_now.publisher_runs ? "running" : "stopped");
	sfit_running_status(&words);
	sfit_enforce_status(question, &words);
	sfit_running_answer(question, submit_uid, &words);
	say(&words, err_msg);
}

static bool starts_with(const char *text, const char *start)
{
	return text && strncmp(text, start, strlen(start)) == 0;
}

bool sfit_intake_claims(job_desc_msg_t *desc, uint32_t submit_uid, char **err_msg, int *rc)
{
	if (desc->script || !desc->array_inx)
		return false;
	if (starts_with(desc->admin_comment, SFIT_UPDATE_PREFIX)) {
		*rc = take_update(desc, submit_uid, err_msg);
		return true;
	}
	if (starts_with(desc->admin_comment, SFIT_NODE_REPORT_PREFIX)) {
		*rc = take_report(desc, submit_uid);
		return true;
	}
	if (desc->comment && strcmp(desc->comment, SFIT_STATUS_WORD) == 0) {
		if (err_msg)
			answer_probe(desc->name, submit_uid, err_msg);
		*rc = SFIT_ANSWER_STORED; // any error ends the call; the answer is the message
		return true;
	}
	return false;
}
