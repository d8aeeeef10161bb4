// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/submit_line.h"

#include "common/sizing/submit_line.h"
#include "common/util/text.h"

#define LINE_BYTES_MAX 65000 // accounting's column holds 65535
#define VARIABLES_MAX 1000

// Puts the option first, since sfit_submit_line_option() takes the first of several.
static void insert(job_desc_msg_t *desc, struct sfit_text *option)
{
	const char *arguments = strchrnul(desc->submit_line, ' ');
	struct sfit_text line = {0};

	sfit_text_printf(&line, "%.*s %s%s", (int)(arguments - desc->submit_line),
			 desc->submit_line, sfit_text_str(option), arguments);
	if (!line.failed && !option->failed) {
		slurm_xfree((void **)&desc->submit_line);
		desc->submit_line = slurm_xstrdup(line.data);
	}
	sfit_text_free(&line);
	sfit_text_free(option);
}

// NULL if the job has no valid --sfit-kind.
static const char *label_of(const job_desc_msg_t *desc)
{
	static const char name[] = "_SLURM_SPANK_OPTION_sfit_sfit_kind=";

	for (uint32_t i = 0;
	     desc->spank_job_env && i < desc->spank_job_env_size && i < VARIABLES_MAX; i++) {
		const char *item = desc->spank_job_env[i] ? desc->spank_job_env[i] : "";

		if (strncmp(item, "SPANK_", strlen("SPANK_")) == 0)
			item += strlen("SPANK_");
		if (strncmp(item, name, strlen(name)) != 0)
			continue;
		item += strlen(name);
		return sfit_is_label(item, strnlen(item, SFIT_LONGEST_LABEL + 1)) ? item : NULL;
	}
	return NULL;
}

void sfit_complete_submit_line(job_desc_msg_t *desc)
{
	const char *label = label_of(desc);
	const bool is_warned = desc->warn_signal && desc->warn_time;
	struct sfit_text option = {0};

	if (!(label || is_warned) || !desc->submit_line ||
	    strnlen(desc->submit_line, LINE_BYTES_MAX) == LINE_BYTES_MAX)
		return;
	if (is_warned && sfit_submit_line_warn_time(desc->submit_line) != desc->warn_time) {
		const bool batch = desc->warn_flags & KILL_JOB_BATCH;
		const bool reservation = desc->warn_flags & KILL_JOB_RESV;

		sfit_text_printf(&option, "--signal=%s%s%s%u@%u", reservation ? "R" : "",
				 batch ? "B" : "", batch || reservation ? ":" : "",
				 desc->warn_signal, desc->warn_time);
		insert(desc, &option);
	}
	if (label &&
	    !sfit_span_is(sfit_submit_line_option(desc->submit_line, "--sfit-kind"), label)) {
		sfit_text_printf(&option, "--sfit-kind=%s", label);
		insert(desc, &option);
	}
}
