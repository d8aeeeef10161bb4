// SPDX-License-Identifier: GPL-2.0-or-later
// Reads what sacct printed into a log of jobs.
#pragma once

#include "client/filter.h"
#include "cli/replay/rows.h"
#include "cli/replay/joblog.h"

// What a dump can lack. A fact may come from any of several columns.
enum sfit_fact {
	SFIT_FACT_ID,
	SFIT_FACT_USER,
	SFIT_FACT_NAME,
	SFIT_FACT_PARTITION,
	SFIT_FACT_STATE,
	SFIT_FACT_SUBMIT,
	SFIT_FACT_START,
	SFIT_FACT_END,
	SFIT_FACT_NODES,
	SFIT_FACT_CPUS,
	SFIT_FACT_MEMORY,
	SFIT_FACT_TIME,
	SFIT_FACT_USE,
	SFIT_FACT_GPUS,
	SFIT_FACT_ACCOUNT,
	SFIT_FACT_QOS,
	SFIT_FACT_CLUSTER,
	SFIT_FACT_RESERVATION,
	SFIT_FACT_WCKEY,
	SFIT_FACT_CONSTRAINT,
	SFIT_FACT_COMMENT,
	SFIT_FACT_DIRECTORY,
	SFIT_FACT_COMMAND,
	SFIT_FACT_COUNT,
};

// Sets of facts are made of these.
#define SFIT_FACT(name) (1U << SFIT_FACT_##name)

unsigned sfit_dump_lacks(const struct sfit_sacct_rows *rows);

// The facts that those fields of a job are read from.
unsigned sfit_facts_behind(uint64_t fields);

// The fields that no fact gives, since accounting does not keep them.
uint64_t sfit_fields_beyond_accounting(void);

// Adds "column ReqMem" or "columns User, ReqMem".
void sfit_name_columns(unsigned named, struct sfit_text *text);

// Adds the jobs that pass the filter, with `users` by name in place of its uids. False if memory
// ran out.
bool sfit_dump_read(struct sfit_sacct_rows *rows, const struct sfit_filter *filter,
		    const struct sfit_strings *users, struct sfit_joblog *joblog);
