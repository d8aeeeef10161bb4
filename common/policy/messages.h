// SPDX-License-Identifier: GPL-2.0-or-later
// How the engine writes into a verdict.
#pragma once

#include "common/policy/model.h"

void sfit_verdict_start(struct sfit_verdict *verdict, const struct sfit_request *request);

// Adds a message, unless one has the same text. The strings must outlive the verdict.
void sfit_tell(struct sfit_verdict *verdict, enum sfit_severity severity, const char *code,
	       enum sfit_field field, const char *origin, const char *text);
bool sfit_has_told_enough(const struct sfit_verdict *verdict);
bool sfit_is_aside(const struct sfit_message *message); // a hint or a suggestion, and not a reason
// Adds a step to the trace. The strings must outlive the verdict.
void sfit_trace(struct sfit_verdict *verdict, const char *partition, const char *origin, int line,
		const char *text);

// What sfit_add_users_text() and sfit_job_add_option() add, as strings in the pool.
const char *sfit_users_text(struct sfit_pool *pool, const char *word);
const char *sfit_option_text(struct sfit_pool *pool, const struct sfit_job *job,
			     enum sfit_field field);
