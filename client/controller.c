// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/controller.h"

#include "client/session.h"
#include "common/protocol/questions.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

// Returns the error code, and adds to `said` what libslurm printed.
static int call(const char *name, const char *admin_comment, const char *comment,
		struct sfit_text *said)
{
	will_run_response_msg_t *response = NULL;
	struct sfit_capture capture;
	job_desc_msg_t request;

	slurm_init_job_desc_msg(&request);
	request.name = (char *)name;
	request.array_inx = (char *)SFIT_CALL_ARRAY;
	request.admin_comment = (char *)admin_comment;
	request.comment = (char *)comment;
	request.user_id = getuid();
	request.group_id = getgid();

	sfit_capture_begin(&capture);
	int rc = slurm_job_will_run2(&request, &response);
	int error = errno;
	sfit_capture_end(&capture, said);
	return rc != SLURM_SUCCESS && error ? error : SLURM_UNEXPECTED_MSG_ERROR;
}

int sfit_controller_offer(const char *report)
{
	return call("sfit", report, NULL, NULL);
}

// It is a probe too, so that a controller of an earlier release answers it without complaint.
bool sfit_controller_update(const char *update, struct sfit_send_slot *turn)
{
	struct sfit_text said = {0};

	call("sfit", update, SFIT_STATUS_WORD, &said);

	const char *line = strstr(sfit_text_str(&said), SFIT_SEND_SLOT_PREFIX);
	bool answered =
		line && sfit_send_slot_parse((struct sfit_span){line, strcspn(line, "\r\n")}, turn);

	sfit_text_free(&said);
	return answered;
}

const char *sfit_controller_explain(int answer)
{
	switch (answer) {
	case SFIT_ANSWER_NO_PLUGIN:
		return "slurmctld has not loaded job_submit/sfit";
	case SFIT_ANSWER_ASK_AGAIN:
		return "slurmctld has not yet written it to disk";
	case SFIT_ANSWER_NO_ROOM:
		return "slurmctld's journal is full or cannot be written";
	case SFIT_ANSWER_UNREADABLE:
		return "sfit on the controller cannot read it, and may be older than on this node";
	default:
		return slurm_strerror(answer);
	}
}

enum sfit_probe sfit_controller_status(struct sfit_text *words, struct sfit_text *why)
{
	struct sfit_text said = {0};
	int answer = call("sfit", NULL, SFIT_STATUS_WORD, &said);
	const char *status = strstr(sfit_text_str(&said), SFIT_STATUS_WORD " ");

	if (status) {
		status += strlen(SFIT_STATUS_WORD " ");
		sfit_text_add_bytes(words, status, strcspn(status, "\r\n"));
	} else {
		sfit_fail(why, "%s", sfit_controller_explain(answer));
	}
	sfit_text_free(&said);
	if (status)
		return SFIT_PROBE_ANSWERED;
	return answer == SFIT_ANSWER_NO_PLUGIN ? SFIT_PROBE_NO_PLUGIN : SFIT_PROBE_FAILED;
}

bool sfit_controller_ask(const char *question, struct sfit_text *answer)
{
	size_t from = 0, next = 0;

	do {
		struct sfit_text said = {0};
		char name[SFIT_QUESTION_SIZE];

		snprintf(name, sizeof(name), "%s %zu", question, from);
		call(name, NULL, SFIT_STATUS_WORD, &said);
		bool has_part = sfit_answer_take_part(sfit_text_str(&said), &next, answer);

		sfit_text_free(&said);
		if (!has_part || (next && next <= from))
			return false;
	} while ((from = next));
	return !answer->failed;
}

int sfit_controller_consult(const char *word, const char *question, struct sfit_text *said)
{
	return call(question, NULL, word, said);
}
