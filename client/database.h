// SPDX-License-Identifier: GPL-2.0-or-later
// A connection to slurmdbd. Link with PROGRAM_LINK_FLAGS, or libslurm exits when slurmdbd is down.
#pragma once

#include "client/compat.h"
#include "common/util/text.h"

struct sfit_database {
	void *connection; // for slurmdb_*() calls
};

// Whether slurm.conf names a slurmdbd. All of this needs slurm_init() or sfit_client_init() first.
bool sfit_database_configured(void);

// Fails at once if accounting is off or slurmdbd refuses the connection.
bool sfit_database_open(struct sfit_database *database, struct sfit_text *why);
void sfit_database_close(struct sfit_database *database);

// slurmdb_jobs_get(), slurmdb_job_modify() and slurmdb_connection_commit(), without the 80 ms that
// each call otherwise spends waiting on TCP. Free the lists with slurm_list_destroy(). After a
// failure, which is NULL or false, errno is Slurm's error code.
SFIT_LIST *sfit_database_jobs(struct sfit_database *database, slurmdb_job_cond_t *condition);
SFIT_LIST *sfit_database_modify(struct sfit_database *database, slurmdb_job_cond_t *condition,
				slurmdb_job_rec_t *change);
bool sfit_database_commit(struct sfit_database *database, bool keep_changes);

// Likewise slurmdb_associations_get(), slurmdb_tres_get() and slurmdb_qos_get().
SFIT_LIST *sfit_database_associations(struct sfit_database *database,
				      slurmdb_assoc_cond_t *condition);
SFIT_LIST *sfit_database_tres(struct sfit_database *database, slurmdb_tres_cond_t *condition);
SFIT_LIST *sfit_database_qos(struct sfit_database *database, slurmdb_qos_cond_t *condition);
