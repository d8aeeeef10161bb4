// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/controller.h"

#include "client/session.h"
#include "common/request/questions.h"

#include <stdio.h>
#include <stdlib.h>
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

static void add_from_hex(const char *digits, struct sfit_text *bytes)
{
	for (size_t left = strspn(digits, "0123456789abcdef") / 2; left--; digits += 2) {
		char byte = (char)strtoul((char[]){digits[0], digits[1], '\0'}, NULL, 16);

		sfit_text_add_bytes(bytes, &byte, 1);
	}
}

bool sfit_controller_ask(const char *question, struct sfit_text *answer)
{
	unsigned long from = 0, next;

	do {
		struct sfit_text said = {0};
		char name[64], *digits = NULL;

		snprintf(name, sizeof(name), "%s %lu", question, from);
		call(name, NULL, SFIT_STATUS_WORD, &said);
		const char *part = strstr(sfit_text_str(&said), SFIT_PART_WORD " ");

		next = part ? strtoul(part + strlen(SFIT_PART_WORD), &digits, 10) : 0;
		if (part)
			add_from_hex(digits + (*digits == ' '), answer);
		sfit_text_free(&said);
		if (!part || (next && next <= from))
			return false;
	} while ((from = next));
	return !answer->failed;
}
