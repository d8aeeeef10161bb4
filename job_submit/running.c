// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/running.h"

#include "common/protocol/questions.h"
#include "job_submit/slurmctld.h"

#include <stdlib.h>
#include <string.h>

// slurmctld holds its locks while a part is made, and an operator's table needs many.
#define PART_BYTES (128 << 10)

static struct sfit_live_table board = {.lock = PTHREAD_MUTEX_INITIALIZER};

enum sfit_posting sfit_running_post(const char *update, struct sfit_text *answer)
{
	const struct sfit_span whole = {update, strnlen(update, SFIT_UPDATE_MAX_LENGTH + 1)};
	struct sfit_send_slot turn;
	enum sfit_posting posting =
		sfit_live_table_post(&board, whole, (size_t)SFIT_NODE_COUNT, &turn);

	if (posting != SFIT_UPDATE_REFUSED)
		sfit_send_slot_format(turn, answer);
	return posting;
}

void sfit_running_status(struct sfit_text *words)
{
	sfit_text_printf(words, "round=%d ",
			 (int)(sfit_live_table_round_ms((size_t)SFIT_NODE_COUNT) / 1000));
}

void sfit_running_answer(const char *question, uint32_t asker, struct sfit_text *out)
{
	uint32_t numbers[4] = {0};
	struct sfit_text reports = {0};

	if (!question || strnlen(question, SFIT_QUESTION_SIZE) == SFIT_QUESTION_SIZE ||
	    strncmp(question, SFIT_ASK_RUNNING " ", strlen(SFIT_ASK_RUNNING " ")) != 0)
		return;

	char *rest = (char *)question + strlen(SFIT_ASK_RUNNING);
	for (size_t i = 0; i < SFIT_COUNT(numbers); i++)
		numbers[i] = (uint32_t)strtoul(rest, &rest, 10);

	const bool sees_all = validate_operator(asker);
	const struct sfit_search search = {numbers[0], numbers[1], sees_all ? numbers[2] : asker,
					   sees_all};
	size_t next = 0;

	if (sees_all || asker != SFIT_NO_OWNER)
		next = sfit_live_table_list(&board, &search, numbers[3], PART_BYTES, &reports);
	if (!reports.failed)
		sfit_answer_add_part(out, next, reports.data, reports.length);
	sfit_text_free(&reports);
}

void sfit_running_forget(void)
{
	sfit_live_table_clear(&board);
}
