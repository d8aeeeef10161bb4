// SPDX-License-Identifier: GPL-2.0-or-later
// What only the command asks slurmdbd.
#pragma once

#include "cli/accounting/jobid.h"
#include "client/accounting.h"

// NULL, with the reason, if there is no accounting or slurmdbd does not answer.
struct sfit_accounting *sfit_accounting_open(struct sfit_text *why);
void sfit_accounting_close(struct sfit_accounting *accounting);

// Visits the jobs with these IDs that pass the filter, with their steps. A job that several of the
// IDs name may be visited more than once.
bool sfit_accounting_find(struct sfit_accounting *accounting, const struct sfit_filter *filter,
			  const struct sfit_jobid *ids, size_t count,
			  const struct sfit_visitor *visitor, struct sfit_text *why);

// Empty if the name is unknown. Valid until the connection is closed.
const char *sfit_accounting_qos_name(struct sfit_accounting *accounting, uint32_t id);

// A list of slurmdb_tres_rec_t, or NULL. Valid until the connection is closed.
SFIT_LIST *sfit_accounting_tres(struct sfit_accounting *accounting);
