// SPDX-License-Identifier: GPL-2.0-or-later
// The journal's files, the queue before them, a node's outbox, and the start of the relay.
#include "common/util/file.h"
#include "common/measure/outbox.h"
#include "common/protocol/queue.h"
#include "common/util/spawn.h"
#include "tests/unit/scratch.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define FIRST                                                                                      \
	"sfit-report1 job=1 node=n1 began=1798205585.5 ended=1798205585.9 steps=1 cpus=1 "         \
	"need=100000000 peak=200000000 limit=500000000 cputime=0.2 oom=0"
#define SECOND                                                                                     \
	"sfit-report1 job=1 node=n2 began=1798205585.5 ended=1798205585.9 steps=1 cpus=1 "         \
	"need=100000000 peak=200000000 limit=500000000 cputime=0.2 oom=0"

// Journals of this form are on disk at sites: later releases must go on reading it.
static const char stored[] = "sfit-journal1\n"
			     "4c85324090f3611d 1798205588 " FIRST "\n"
			     "f18acd88b97adee6 1798205588 " SECOND "\n";

static void collect(time_t received, const char *report, size_t length, void *text)
{
	sfit_text_printf(text, "%lld %.*s;", (long long)received, (int)length, report);
}

static void assert_yields(const char *content, size_t length, const char *wanted)
{
	struct sfit_text got = {0};

	assert_true(sfit_journal_parse(content, length, collect, &got));
	assert_string_equal(sfit_text_str(&got), wanted);
	sfit_text_free(&got);
}

TEST(the_stored_format_is_written_and_read)
{
	struct sfit_journal_batch batch = {0};

	sfit_journal_add(&batch, 1798205588, FIRST, strlen(FIRST));
	sfit_journal_add(&batch, 1798205588, SECOND, strlen(SECOND));
	assert_string_equal(batch.content.data, stored);
	assert_yields(stored, strlen(stored), "1798205588 " FIRST ";1798205588 " SECOND ";");
	sfit_text_free(&batch.content);
}

TEST(damage_anywhere_in_a_line_costs_that_line_alone)
{
	const size_t first = strlen("sfit-journal1\n"), second = strstr(stored, "f18a") - stored;
	char copy[sizeof(stored)];

	for (size_t length = second; length < strlen(stored); length++)
		assert_yields(stored, length, "1798205588 " FIRST ";");
	for (size_t at = first; at < second - 1; at++) {
		memcpy(copy, stored, sizeof(stored));
		copy[at] ^= 1;
		assert_yields(copy, strlen(stored), "1798205588 " SECOND ";");
	}
}

TEST(a_later_version_is_not_read)
{
	char copy[sizeof(stored)];

	memcpy(copy, stored, sizeof(stored));
	copy[strlen("sfit-journal")] = '2';
	assert_false(sfit_journal_parse(copy, strlen(copy), NULL, NULL));
}

static void make_file(int directory, const char *name, time_t age)
{
	const struct timespec then[] = {{time(NULL) - age, 0}, {time(NULL) - age, 0}};

	assert_int_equal(close(openat(directory, name, O_WRONLY | O_CREAT, 0600)), 0);
	assert_int_equal(utimensat(directory, name, then, 0), 0);
}

TEST(names_alone_give_the_backlog)
{
	int journal = sfit_journal_open(scratch);
	struct sfit_journal_batch batch = {0};
	struct sfit_journal_size size;
	struct sfit_journal_file file;
	struct stat status;

	sfit_journal_add(&batch, 300, FIRST, strlen(FIRST));
	sfit_journal_add(&batch, 200, SECOND, strlen(SECOND));
	assert_true(sfit_journal_write(journal, &batch, false, &file));
	make_file(journal, "250-5-a.due", 0);
	make_file(journal, "100-7-b.kept", 0);
	make_file(journal, "lock", 0);
	make_file(journal, "50-1-c.due.new", 0);
	make_file(journal, "50-1-d.due.new", 7200);

	assert_true(sfit_journal_measure(journal, &size));
	assert_int_equal(size.files, 3);
	assert_int_equal(size.due, 7);
	assert_int_equal(size.kept, 7);
	assert_int_equal(size.oldest_due, 200);
	assert_int_equal(faccessat(journal, "50-1-c.due.new", F_OK, 0), 0);
	assert_int_equal(faccessat(journal, "50-1-d.due.new", F_OK, 0), -1);
	assert_int_equal(fstat(journal, &status), 0);
	assert_int_equal(status.st_mode & 0777, 0700);
	sfit_text_free(&batch.content);
	close(journal);
}

static enum sfit_queue_answer offer(struct sfit_queue *queue, int number)
{
	char report[32];

	return sfit_queue_offer(queue, 1, report, snprintf(report, sizeof(report), "r%d", number));
}

static size_t take(struct sfit_queue *queue)
{
	struct sfit_journal_batch batch = sfit_queue_take(queue);

	sfit_text_free(&batch.content);
	return batch.count;
}

TEST(only_what_is_on_disk_is_acknowledged)
{
	static struct sfit_queue queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

	assert_int_equal(offer(&queue, 1), SFIT_QUEUE_ADDED);
	assert_int_equal(offer(&queue, 1), SFIT_QUEUE_WAITING);
	assert_int_equal(take(&queue), 1);
	assert_int_equal(offer(&queue, 1), SFIT_QUEUE_WAITING);
	assert_int_equal(offer(&queue, 2), SFIT_QUEUE_ADDED);
	sfit_queue_confirm(&queue, true);
	assert_int_equal(offer(&queue, 1), SFIT_QUEUE_STORED);
	assert_int_equal(offer(&queue, 2), SFIT_QUEUE_WAITING);

	assert_int_equal(take(&queue), 1);
	sfit_queue_confirm(&queue, false);
	assert_int_equal(offer(&queue, 1), SFIT_QUEUE_STORED);
	assert_int_equal(offer(&queue, 2), SFIT_QUEUE_ADDED);
	assert_int_equal(take(&queue), 1);
}

TEST(the_queue_is_bounded_and_forgets_the_oldest)
{
	static struct sfit_queue queue = {.lock = PTHREAD_MUTEX_INITIALIZER};
	int next = 0;

	while (next <= SFIT_QUEUE_REMEMBERED) {
		for (int i = 0; i < SFIT_QUEUE_LENGTH; i++)
			assert_int_equal(offer(&queue, next++), SFIT_QUEUE_ADDED);
		assert_int_equal(offer(&queue, next), SFIT_QUEUE_FULL);
		assert_int_equal(take(&queue), SFIT_QUEUE_LENGTH);
		sfit_queue_confirm(&queue, true);
	}
	assert_int_equal(offer(&queue, next - SFIT_QUEUE_REMEMBERED), SFIT_QUEUE_STORED);
	assert_int_equal(offer(&queue, 0), SFIT_QUEUE_ADDED);
	assert_int_equal(take(&queue), 1);
}

TEST(an_outbox_backlog_leaves_drafts_out)
{
	int directory = open(scratch, O_RDONLY);
	size_t count;
	time_t age;

	make_file(directory, "1.1", 10);
	make_file(directory, "2.1", 500);
	make_file(directory, "3.1.new", 900);
	assert_true(sfit_outbox_backlog(scratch, &count, &age));
	assert_int_equal(count, 2);
	assert_in_range(age, 500, 560);
	assert_false(sfit_outbox_backlog("/nonexistent", &count, &age));
	assert_int_equal(errno, ENOENT);
	close(directory);
}

static void assert_run_says(const char *script, int timeout_ms, const char *wanted)
{
	const char *const argv[] = {"/bin/sh", "-c", script, NULL};
	struct sfit_text why = {0};

	assert_int_equal(sfit_spawn_and_wait(argv, "/a.conf", timeout_ms, &why), !*wanted);
	assert_string_equal(sfit_text_str(&why), wanted);
	sfit_text_free(&why);
}

TEST(a_child_is_reaped_and_its_faults_are_named)
{
	const char *const missing[] = {"/nonexistent", NULL};
	struct sfit_text why = {0};

	assert_run_says("true", 30000, "");
	assert_run_says("echo a; echo b >&2", 30000, "a b");
	assert_run_says("exit 3", 30000, "/bin/sh exited with status 3");
	assert_run_says("echo $SLURM_CONF $HOME", 30000, "/a.conf");
	assert_false(sfit_spawn_and_wait(missing, NULL, 30000, &why));
	assert_string_equal(why.data, "cannot start /nonexistent: No such file or directory");
	assert_int_equal(waitpid(-1, NULL, WNOHANG), -1);
	sfit_text_free(&why);
}

TEST(a_child_inherits_no_blocked_or_ignored_signal)
{
	sigset_t term;

	sigemptyset(&term);
	sigaddset(&term, SIGTERM);
	sigprocmask(SIG_BLOCK, &term, NULL);
	signal(SIGTERM, SIG_IGN);
	assert_run_says("kill $$", 30000, "/bin/sh was killed by signal 15");
	signal(SIGTERM, SIG_DFL);
	sigprocmask(SIG_UNBLOCK, &term, NULL);
}

TEST(a_slow_child_is_left_to_go_on)
{
	int status;

	assert_run_says("read line; exit 7", 20, "/bin/sh is still at work after 20 ms");
	assert_true(wait(&status) > 0);
	assert_int_equal(WEXITSTATUS(status), 7);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_stored_format_is_written_and_read),
		cmocka_unit_test(damage_anywhere_in_a_line_costs_that_line_alone),
		cmocka_unit_test(a_later_version_is_not_read),
		SCRATCH_TEST(names_alone_give_the_backlog),
		cmocka_unit_test(only_what_is_on_disk_is_acknowledged),
		cmocka_unit_test(the_queue_is_bounded_and_forgets_the_oldest),
		SCRATCH_TEST(an_outbox_backlog_leaves_drafts_out),
		cmocka_unit_test(a_child_is_reaped_and_its_faults_are_named),
		cmocka_unit_test(a_child_inherits_no_blocked_or_ignored_signal),
		cmocka_unit_test(a_slow_child_is_left_to_go_on),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
