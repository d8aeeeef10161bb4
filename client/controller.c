// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/controller.h"

#include "client/session.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMEOUT_MICROSECONDS 1900000

// libslurm retries for as long as slurm.conf says and cannot be interrupted. So a child process
// sends the RPC, and a timer kills the child.
static bool answers_in_time(void)
{
	int status = -1;

	fflush(NULL);
	pid_t pid = fork();

	if (pid == 0) {
		struct itimerval timeout = {.it_value = {TIMEOUT_MICROSECONDS / 1000000,
							 TIMEOUT_MICROSECONDS % 1000000}};
		license_info_msg_t *answer; // a small RPC that only an active slurmctld answers

		signal(SIGALRM, SIG_DFL);
		setitimer(ITIMER_REAL, &timeout, NULL);
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
		_exit(!sfit_client_init(NULL) ||
		      slurm_load_licenses(0, &answer, 0) != SLURM_SUCCESS);
	}
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return status == 0;
}

bool sfit_controller_answers(void)
{
	static bool has_asked, answers;

	if (!has_asked)
		answers = answers_in_time() && sfit_client_init(NULL);
	has_asked = true;
	return answers;
}

// Makes one RPC. Returns the error code, and adds to `printed` what libslurm wrote to stderr.
static int send_rpc(const struct sfit_call_row *row, const char *payload, size_t from,
		    struct sfit_text *printed)
{
	will_run_response_msg_t *response = NULL;
	struct sfit_capture capture;
	job_desc_msg_t request;
	char comment[64];

	slurm_init_job_desc_msg(&request);
	snprintf(comment, sizeof(comment), from ? "%s %zu" : "%s", row->word, from);
	request.name = (char *)(row->payload == SFIT_IN_NAME ? payload : "sfit");
	request.comment = row->payload == SFIT_IN_NAME ? comment : NULL;
	request.admin_comment = row->payload == SFIT_IN_ADMIN_COMMENT ? (char *)payload : NULL;
	request.array_inx = (char *)SFIT_CALL_ARRAY;
	request.user_id = getuid();
	request.group_id = getgid();

	sfit_capture_begin(&capture);
	int rc = slurm_job_will_run2(&request, &response);
	int error = errno;
	sfit_capture_end(&capture, printed);
	return rc != SLURM_SUCCESS && error ? error : SLURM_UNEXPECTED_MSG_ERROR;
}

int sfit_controller_call(enum sfit_call call, const char *payload, struct sfit_text *answer)
{
	size_t from = 0, next = 0;
	int code;

	do {
		sfit_auto_text printed = {0};

		code = send_rpc(&sfit_calls[call], payload, from, &printed);
		if (code == SFIT_ANSWER_STORED && answer &&
		    (!sfit_answer_unwrap(sfit_text_str(&printed), &next, answer) ||
		     answer->failed || (next && next <= from)))
			code = SFIT_ANSWER_UNREADABLE;
	} while (code == SFIT_ANSWER_STORED && (from = next));
	return code;
}

const char *sfit_controller_explain(int answer)
{
	switch (answer) {
	case SFIT_ANSWER_NO_PLUGIN:
		return "slurmctld has not loaded job_submit/sfit";
	case SFIT_ANSWER_ASK_AGAIN:
		return "slurmctld has not yet written the report to disk";
	case SFIT_ANSWER_NO_ROOM:
		return "slurmctld's journal is full or cannot be written";
	case SFIT_ANSWER_UNREADABLE:
		return "sfit on the controller cannot read the call, and may be older than on this "
		       "node";
	default:
		return slurm_strerror(answer);
	}
}
