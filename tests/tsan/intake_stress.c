// SPDX-License-Identifier: GPL-2.0-or-later
// Sends reports, updates and status calls from many threads while the journal's thread writes, for
// ThreadSanitizer. The publisher is a program that exits at once, so that it is restarted too.
#include "common/protocol/journal.h"
#include "common/protocol/protocol.h"
#include "job_submit/cache/nodes.h"
#include "job_submit/slurmctld.h"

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

// Adds the answer to `answer`, unless that is NULL.
static int call(enum sfit_call id, uint32_t uid, const char *payload, struct sfit_text *answer)
{
	job_desc_msg_t desc = {.array_inx = (char *)SFIT_CALL_ARRAY};
	char *message = NULL;
	size_t next;

	if (sfit_calls[id].payload == SFIT_IN_NAME) {
		desc.comment = (char *)sfit_calls[id].word;
		desc.name = (char *)payload;
	} else {
		desc.admin_comment = (char *)payload;
	}
	const int code = job_submit(&desc, uid, &message);

	if (code == SLURM_SUCCESS)
		errx(1, "a call was taken for a job");
	if (answer && !(message && sfit_answer_unwrap(message, &next, answer)))
		errx(1, "the %s call got no answer", sfit_calls[id].name);
	free(message);
	return code;
}

// Each thread is a node, and reads its own update back from among the others'.
static void update_and_ask(unsigned job)
{
	char update[160], node[32], own[32];
	struct sfit_node_status status;
	struct sfit_text listed = {0};

	snprintf(node, sizeof(node), "%p", (void *)update);
	snprintf(own, sizeof(own), "job=%u\n", job);
	snprintf(update, sizeof(update), "sfit-live1 %s\nsfit-turn1 at=0 round=0\n%u 1001 %s", node,
		 job, own);
	call(SFIT_CALL_update, 0, update, NULL);
	call(SFIT_CALL_running, job % 2 ? 1001 : 0, "0 4294967295 1001", &listed);
	if (!strstr(sfit_text_str(&listed), own) || !sfit_node_last_said(node, &status) ||
	    !sfit_node_changes())
		errx(1, "the update on job %u is not listed", job);
	sfit_text_free(&listed);
}

static void *send_reports(void *unused)
{
	char report[80];

	for (int i = 0; i < REPORTS_PER_THREAD; i++) {
		const unsigned job = ++last_job;

		update_and_ask(job);
		snprintf(report, sizeof(report), "sfit-report1 job=%u node=n1 began=1 ended=2",
			 job);
		while (call(SFIT_CALL_report, 0, report, NULL) != SFIT_ANSWER_STORED) {
			call(SFIT_CALL_status, 0, NULL, NULL);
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
		init();
		for (int i = 0; i < THREADS; i++)
			if (pthread_create(&threads[i], NULL, send_reports, NULL))
				errx(1, "cannot start a thread");
		for (int i = 0; i < THREADS; i++)
			pthread_join(threads[i], NULL);
		fini();
	}
	if (!sfit_journal_measure(sfit_journal_open(state), &size) || size.due != last_job)
		errx(1, "%u reports were acknowledged, and the journal has %zu", last_job,
		     size.due);
	printf("%u reports from %d threads\n", last_job, THREADS);
	return 0;
}
