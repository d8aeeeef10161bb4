// SPDX-License-Identifier: GPL-2.0-or-later
// Sends reports, updates and probes from many threads while the journal's thread writes, for
// ThreadSanitizer. The publisher is a program that exits at once, so that it is restarted too.
#include "common/protocol/journal.h"
#include "common/protocol/protocol.h"
#include "common/protocol/live_table.h"
#include "common/policy/request/desc.h"
#include "common/protocol/questions.h"
#include "job_submit/enforce.h"
#include "job_submit/intake.h"

#include <err.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define THREADS 8
#define REPORTS_PER_THREAD 100
#define STARTS 3
#define DEADLINE_SECONDS 120

static atomic_uint last_job;

// The policy's half of the plugin has its own test.
void sfit_enforce_status(const char *question __attribute__((unused)), struct sfit_text *out)
{
	sfit_text_add(out, "policy=none");
}

static int call(char *report, char *comment)
{
	static char array[] = SFIT_CALL_ARRAY;
	job_desc_msg_t desc = {.array_inx = array, .admin_comment = report, .comment = comment};
	char *message = NULL;
	int answer;

	if (!sfit_intake_claims(&desc, 0, &message, &answer))
		errx(1, "a call was taken for a job");
	free(message);
	return answer;
}

// Each thread is a node, and reads its own update back from among the others'.
static void update_and_ask(unsigned job)
{
	char array[] = SFIT_CALL_ARRAY, probe[] = SFIT_STATUS_WORD, *message = NULL;
	char question[] = SFIT_ASK_RUNNING " 0 4294967295 1001 0", update[160], own[32];
	job_desc_msg_t desc = {.array_inx = array, .comment = probe, .name = question};
	struct sfit_text listed = {0};
	size_t next;
	int answer;

	snprintf(own, sizeof(own), "job=%u\n", job);
	snprintf(update, sizeof(update),
		 SFIT_UPDATE_PREFIX "%p\nsfit-turn1 at=0 round=0\n%u 1001 %s", (void *)update, job,
		 own);
	call(update, probe);
	if (!sfit_intake_claims(&desc, job % 2 ? 1001 : 0, &message, &answer) ||
	    !sfit_answer_take_part(message, &next, &listed) || !strstr(sfit_text_str(&listed), own))
		errx(1, "the update on job %u is not listed", job);
	sfit_text_free(&listed);
	free(message);
}

static void *send_reports(void *unused)
{
	char report[80], probe[] = SFIT_STATUS_WORD;

	for (int i = 0; i < REPORTS_PER_THREAD; i++) {
		const unsigned job = ++last_job;

		update_and_ask(job);
		snprintf(report, sizeof(report), "sfit-report1 job=%u node=n1 began=1 ended=2",
			 job);
		while (call(report, NULL) != SFIT_ANSWER_STORED) {
			call(NULL, probe);
			usleep(500);
		}
	}
	return unused;
}

// Runs in an empty directory, which serves as StateSaveLocation.
int main(void)
{
	static char state[] = ".", storage[] = "accounting_storage/slurmdbd";
	struct sfit_journal_size size = {0};
	pthread_t threads[THREADS];

	alarm(DEADLINE_SECONDS);
	slurm_conf.state_save_location = state;
	slurm_conf.accounting_storage_type = storage;
	for (int start = 0; start < STARTS; start++) {
		sfit_intake_start();
		for (int i = 0; i < THREADS; i++)
			if (pthread_create(&threads[i], NULL, send_reports, NULL))
				errx(1, "cannot start a thread");
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);
		sfit_intake_stop();
	}
	if (!sfit_journal_measure(sfit_journal_open(state), &size) || size.due != last_job)
		errx(1, "%u reports were acknowledged, and the journal has %zu", last_job,
		     size.due);
	printf("%u reports from %d threads\n", last_job, THREADS);
	return 0;
}
