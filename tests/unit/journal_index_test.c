// SPDX-License-Identifier: GPL-2.0-or-later
// A report's life in the journal, over days that a cluster test cannot wait for.
#include "common/util/file.h"
#include "relay/controller/review.h"
#include "tests/unit/scratch.h"

#include <string.h>
#include <unistd.h>

#define END 1000100
#define HOUR 3600
#define DAY 86400

// One job of three nodes, and a database that holds its row.
static struct sfit_journal_index *journal_index;
static struct sfit_attempt row;
static char comment[SFIT_RECORD_MAX_LENGTH + 1];
static size_t row_count, writes;
static bool loses_writes;

static enum sfit_receipt write_comment(const struct sfit_attempt *target, bool to_system_comment,
				       const char *content, void *context __attribute__((unused)))
{
	assert_true(target == &row && !to_system_comment);
	if (!loses_writes)
		snprintf(comment, sizeof(comment), "%s", content);
	writes++;
	return SFIT_RECEIPT_WRITTEN;
}

static void note_stored(const struct sfit_attempt *target, void *context __attribute__((unused)))
{
	assert_true(target == &row && *comment);
}

static void restart(size_t max_kept)
{
	if (journal_index)
		sfit_journal_index_free(journal_index);
	journal_index = sfit_journal_index_new(scratch, max_kept);
}

static void begin(void)
{
	restart(100);
	row = (struct sfit_attempt){.raw_id = 1,
				    .start = END - 100,
				    .end = END,
				    .node_count = 3,
				    .nodelist = "n[1-3]",
				    .run = {.cpus = 3, .mem_allocated = 300},
				    .admin_comment = comment};
	comment[0] = '\0';
	row_count = 1;
	writes = 0;
	loses_writes = false;
}

static void receive(uint32_t job, int node, time_t after_end)
{
	struct sfit_journal_batch batch = {0};
	struct sfit_journal_file file;
	struct sfit_text line = {0};
	int journal = sfit_journal_open(scratch);

	sfit_text_printf(&line,
			 "sfit-report1 job=%u node=n%d began=%d ended=%d steps=1 cpus=1 "
			 "need=1048576 peak=1048576 cputime=1 oom=0",
			 job, node, END - 100, END);
	sfit_journal_add(&batch, END + after_end, line.data, line.length);
	assert_true(sfit_journal_write(journal, &batch, false, &file));
	sfit_text_free(&line);
	sfit_text_free(&batch.content);
	close(journal);
}

// One round of the publisher. Every job is taken to have the one row.
static void review_at(time_t after_end)
{
	const struct sfit_round round = {.now = END + after_end,
					 .now_ms = (after_end + 1) * 1000,
					 .reachable_since = 1,
					 .write = write_comment,
					 .note_stored = note_stored};
	struct sfit_indexed_job *jobs[200];
	int64_t next = INT64_MAX;

	sfit_journal_index_refresh(journal_index);
	size_t count =
		sfit_journal_index_due(journal_index, round.now_ms, jobs, SFIT_COUNT(jobs), &next);
	for (size_t i = 0; i < count; i++) {
		sfit_review_reports(jobs[i], &row, row_count, &round);
		sfit_journal_index_update(journal_index, jobs[i]);
	}
	sfit_journal_index_tidy(journal_index, true);
}

static struct sfit_journal_size on_disk(void)
{
	struct sfit_journal_size size;
	int journal = sfit_journal_open(scratch);

	assert_true(sfit_journal_measure(journal, &size));
	close(journal);
	return size;
}

TEST(reports_stay_until_their_record_is_read_back)
{
	begin();
	for (int node = 1; node <= 3; node++)
		receive(1, node, 0);
	row.end = 0;
	review_at(0);
	assert_int_equal(writes, 0);

	row.end = END;
	loses_writes = true;
	review_at(1);
	loses_writes = false;
	review_at(2);
	assert_int_equal(on_disk().due, 3);
	review_at(3);
	assert_int_equal(on_disk().files, 0);
	assert_int_equal(writes, 2);
	assert_non_null(strstr(comment, " nodes=3/3 "));
}

static void publish_one_of_three(void)
{
	begin();
	receive(1, 1, 0);
	review_at(SFIT_GRACE_SECONDS - 1);
	assert_string_equal(comment, "");
	review_at(SFIT_GRACE_SECONDS);
	review_at(SFIT_GRACE_SECONDS + 1);
	assert_non_null(strstr(comment, " nodes=1/3 "));
	assert_int_equal(on_disk().kept, 1);
	assert_int_equal(on_disk().due, 0);
}

TEST(late_reports_complete_a_record_across_restarts)
{
	publish_one_of_three();
	restart(100);
	receive(1, 2, DAY);
	review_at(DAY + 60);
	review_at(DAY + 120);
	assert_non_null(strstr(comment, " nodes=2/3 "));

	restart(100);
	receive(1, 3, 6 * DAY);
	review_at(6 * DAY);
	review_at(6 * DAY + 1);
	assert_non_null(strstr(comment, " nodes=3/3 "));
	assert_int_equal(writes, 3);
	assert_int_equal(on_disk().files, 0);
}

TEST(a_report_that_is_too_late_does_not_replace_the_record)
{
	publish_one_of_three();
	review_at(SFIT_LATE_SECONDS - 1);
	assert_int_equal(on_disk().kept, 1);
	review_at(SFIT_LATE_SECONDS);
	assert_int_equal(on_disk().files, 0);

	receive(1, 2, SFIT_LATE_SECONDS + 1);
	review_at(SFIT_LATE_SECONDS + 60);
	assert_int_equal(writes, 1);
}

TEST(a_report_with_no_row_is_dropped_only_once_slurmdbd_has_had_time)
{
	begin();
	row_count = 0;
	receive(1, 1, 0);
	review_at(30 * DAY);
	review_at(30 * DAY + HOUR - 60);
	assert_int_equal(on_disk().due, 1);
	review_at(30 * DAY + HOUR + 1);
	assert_int_equal(on_disk().files, 0);
}

TEST(a_node_that_leaves_a_running_job_is_waited_out)
{
	begin();
	row.is_resized = true;
	receive(1, 3, 0);
	review_at(0);
	review_at(30 * DAY);
	assert_int_equal(on_disk().kept, 1);
	assert_int_equal(writes, 0);
}

TEST(a_job_whose_end_accounting_missed_is_recorded_and_watched)
{
	begin();
	row.end = 0;
	for (int node = 1; node <= 3; node++)
		receive(1, node, 0);
	review_at(0);
	review_at(20);
	assert_int_equal(writes, 0);
	review_at(40);
	review_at(60);
	assert_non_null(strstr(comment, " nodes=3/3 "));
	assert_int_equal(on_disk().kept, 3);

	row.end = END;
	comment[0] = '\0';
	review_at(200);
	review_at(300);
	assert_int_equal(writes, 2);
	assert_int_equal(on_disk().files, 0);
}

TEST(small_files_are_joined_and_kept_reports_are_bounded)
{
	begin();
	row_count = 0;
	for (uint32_t job = 1; job <= 70; job++)
		receive(job, 1, 0);
	review_at(0);
	assert_int_equal(on_disk().files, 1);
	assert_int_equal(on_disk().due, 70);

	restart(68);
	row_count = 1;
	row.is_resized = true;
	review_at(1);
	assert_int_equal(on_disk().kept, 68);
	assert_int_equal(on_disk().due, 0);
}

TEST(a_report_of_a_run_that_accounting_skipped_is_soon_dropped)
{
	begin();
	receive(1, 1, 0);
	row.submit = row.start = END + 10;
	row.end = END + 20;
	review_at(30);
	assert_int_equal(on_disk().due, 1);
	review_at(300);
	assert_int_equal(on_disk().files, 0);
	assert_int_equal(writes, 0);
}

static void hide_file(const struct sfit_journal_file *file, void *context __attribute__((unused)))
{
	assert_int_equal(rename(file->name, "../../hidden"), 0);
	assert_int_equal(symlink("../../shown", file->name), 0);
}

TEST(a_file_that_could_not_be_read_is_tried_again)
{
	int journal = sfit_journal_open(scratch);

	begin();
	receive(1, 1, 0);
	assert_int_equal(fchdir(journal), 0);
	assert_true(sfit_journal_list(journal, hide_file, NULL));
	review_at(60);
	assert_int_equal(writes, 0);
	assert_int_equal(rename("../../hidden", "../../shown"), 0);
	review_at(61);
	assert_int_equal(writes, 1);
	close(journal);
}

TEST(a_file_of_a_later_version_is_left_alone)
{
	int journal = sfit_journal_open(scratch);

	begin();
	assert_true(sfit_file_replace(journal, "1-1-a.due", 0600, "sfit-journal2\n", 14));
	assert_true(sfit_file_replace(journal, "1-1-b.due", 0600, "", 0));
	review_at(0);
	assert_int_equal(faccessat(journal, "1-1-a.due", F_OK, 0), 0);
	assert_int_equal(on_disk().files, 1);
	close(journal);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCRATCH_TEST(reports_stay_until_their_record_is_read_back),
		SCRATCH_TEST(late_reports_complete_a_record_across_restarts),
		SCRATCH_TEST(a_report_that_is_too_late_does_not_replace_the_record),
		SCRATCH_TEST(a_report_with_no_row_is_dropped_only_once_slurmdbd_has_had_time),
		SCRATCH_TEST(a_node_that_leaves_a_running_job_is_waited_out),
		SCRATCH_TEST(a_job_whose_end_accounting_missed_is_recorded_and_watched),
		SCRATCH_TEST(small_files_are_joined_and_kept_reports_are_bounded),
		SCRATCH_TEST(a_report_of_a_run_that_accounting_skipped_is_soon_dropped),
		SCRATCH_TEST(a_file_that_could_not_be_read_is_tried_again),
		SCRATCH_TEST(a_file_of_a_later_version_is_left_alone),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
