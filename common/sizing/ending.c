// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/ending.h"

#include "common/util/line.h"

#include <stddef.h>
#include <string.h>

#define ENDING "sfit-ending"
#define NEXT_MEMORY "sfit-resizing"
#define LOAN "sfit-loan"
#define MAX_LENGTH 1024 // of a job's name

static const struct sfit_key ending_keys[] = {
	SFIT_KEY(struct sfit_ending, job_id),
	SFIT_KEY(struct sfit_ending, restarts),
	SFIT_KEY(struct sfit_ending, completed),
	SFIT_KEY(struct sfit_ending, killed),
	SFIT_KEY(struct sfit_ending, size.option),
	SFIT_KEY(struct sfit_ending, size.value),
	SFIT_KEY(struct sfit_ending, size.mem),
	SFIT_KEY(struct sfit_ending, size.cpus),
	SFIT_KEY(struct sfit_ending, size.billing),
	SFIT_KEY(struct sfit_ending, size.nodes),
	SFIT_KEY(struct sfit_ending, size.minutes),
	SFIT_KEY(struct sfit_ending, ends_at),
	{0},
};

static const struct sfit_key next_keys[] = {
	SFIT_KEY(struct sfit_next_memory, again),
	SFIT_KEY(struct sfit_next_memory, is_refused),
	{0},
};

void sfit_ending_format(const struct sfit_ending *ending, struct sfit_text *line)
{
	sfit_text_add(line, SFIT_ENDING_WORD);
	sfit_keys_add(line, ending_keys, ending);
	if (*ending->partition)
		sfit_text_printf(line, " partition=%s", ending->partition);
	if (*ending->hosts)
		sfit_text_printf(line, " hosts=%s", ending->hosts);
}

static bool take_ending(struct sfit_span key, struct sfit_span value, void *object)
{
	struct sfit_ending *ending = object;

	if (sfit_span_is(key, "partition"))
		return sfit_span_copy(value, ending->partition, sizeof(ending->partition));
	if (sfit_span_is(key, "hosts"))
		return sfit_span_copy(value, ending->hosts, sizeof(ending->hosts));
	return sfit_keys_parse(ending_keys, key, value, ending);
}

static bool is_within(double number, double least)
{
	return number >= least && number < UINT32_MAX;
}

bool sfit_ending_parse(const char *line, struct sfit_ending *ending)
{
	static const struct sfit_syntax syntax = {ENDING, MAX_LENGTH, take_ending};
	const struct sfit_size *size = &ending->size;

	*ending = (struct sfit_ending){0};
	sfit_keys_clear(ending_keys, ending);
	return sfit_line_parse(&syntax, sfit_span_bounded(line, MAX_LENGTH + 1), ending, NULL) ==
		       SFIT_LINE_OK &&
	       is_within(ending->job_id, 1) && is_within(ending->restarts, 0) &&
	       sfit_is_memory_option(size->option) && is_within(size->value, 1) &&
	       is_within(size->nodes, 1);
}

void sfit_next_memory_format(const struct sfit_next_memory *next, struct sfit_text *line)
{
	sfit_text_add(line, NEXT_MEMORY "1");
	sfit_keys_add(line, next_keys, next);
}

bool sfit_next_memory_parse(const char *line, struct sfit_next_memory *next)
{
	*next = SFIT_NO_NEXT_MEMORY;
	return sfit_keys_read(sfit_span_of(line), NEXT_MEMORY, MAX_LENGTH, next_keys, next);
}

static const struct sfit_key loan_keys[] = {
	SFIT_KEY(struct sfit_loan_answer, asked),
	SFIT_KEY(struct sfit_loan_answer, pool),
	SFIT_KEY(struct sfit_loan_answer, is_refused),
	{0},
};

void sfit_loan_answer_format(const struct sfit_loan_answer *answer, struct sfit_text *line)
{
	sfit_text_add(line, LOAN "1");
	sfit_keys_add(line, loan_keys, answer);
}

bool sfit_loan_answer_parse(const char *line, struct sfit_loan_answer *answer)
{
	sfit_keys_clear(loan_keys, answer);
	return sfit_keys_read((struct sfit_span){line, strcspn(line, "\n")}, LOAN, MAX_LENGTH,
			      loan_keys, answer);
}

static const struct sfit_key question_keys[] = {
	SFIT_KEY(struct sfit_advice_question, outcome),
	SFIT_KEY(struct sfit_advice_question, is_cancelled),
	SFIT_KEY(struct sfit_advice_question, array_submitted),
	SFIT_KEY(struct sfit_advice_question, nodes),
	SFIT_KEY_AS("all_cpus", struct sfit_advice_question, cpus, 0),
	{0},
};

// The line is a node report with more words, which the reader of reports skips.
void sfit_advice_question_format(const struct sfit_advice_question *question,
				 struct sfit_text *line)
{
	sfit_node_report_format(&question->report, line);
	sfit_keys_add(line, question_keys, question);
}

bool sfit_advice_question_parse(const char *line, struct sfit_advice_question *question)
{
	const size_t length = strnlen(line, MAX_LENGTH + 1);

	sfit_keys_clear(question_keys, question);
	return sfit_node_report_parse(line, length, &question->report, NULL) == SFIT_LINE_OK &&
	       sfit_keys_read((struct sfit_span){line, length}, SFIT_NODE_REPORT_PREFIX, MAX_LENGTH,
			      question_keys, question) &&
	       is_within(question->nodes, 1) && is_within(question->cpus, 1);
}
