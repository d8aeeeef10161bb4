// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "client/database.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// The pairs are opaque, but libslurm prints them as lines of "Name   = value". For free().
static char *setting(SFIT_LIST *config, const char *name)
{
	char title[] = "", *lines = NULL, *value = NULL;
	size_t length = 0;
	FILE *stream = open_memstream(&lines, &length);

	if (!stream)
		return NULL;
	slurm_print_key_pairs(stream, config, title);
	fclose(stream);
	const char *line = lines ? strstr(lines, name) : NULL;
	if (line)
		sscanf(line, "%*s = %m[^\n]", &value);
	free(lines);
	return value;
}

static void check_purge(struct sfit_diagnosis *diagnosis, const char *after)
{
	if (strcasecmp(after, "NONE") == 0)
		sfit_warning(diagnosis, "Set PurgeTXNAfter in slurmdbd.conf, such as to 12months.",
			     "Each record adds a row to slurmdbd's transaction table, and "
			     "PurgeTXNAfter is not set, so those rows stay for ever.");
	else
		sfit_passed(diagnosis, "slurmdbd purges transactions after %s.", after);
}

// slurmdbd lets anyone list its transactions, whatever PrivateData says.
static void check_privacy(struct sfit_diagnosis *diagnosis, const char *private_data, bool as_js1)
{
	if (!strcasestr(private_data, "jobs"))
		sfit_passed(diagnosis, "PrivateData does not hide jobs.");
	else if (as_js1)
		sfit_problem(diagnosis, "Use \"record: {format: text}\", which names no host.",
			     "PrivateData hides jobs, but \"sacctmgr list transactions\" shows "
			     "anyone the JS1 records, with their nodes' names.");
	else
		sfit_warning(diagnosis,
			     "None is needed if figures without names may be seen. A short "
			     "PurgeTXNAfter limits them.",
			     "PrivateData hides jobs, but \"sacctmgr list transactions\" shows "
			     "anyone the records, without job ID, user or host.");
}

static SFIT_LIST *config_of(struct sfit_database *database)
{
#if SLURM_VERSION_NUMBER >= SLURM_VERSION_NUM(26, 5, 0)
	// libslurm offers no way to free this.
	static slurmdbd_conf_t *config;

	if (slurmdb_config_get(database->connection, &config) != SLURM_SUCCESS || !config)
		return NULL;
	return slurmdb_config_get_keypairs(config);
#else
	return slurmdb_config_get(database->connection);
#endif
}

bool sfit_doctor_check_database(struct sfit_diagnosis *diagnosis,
				struct sfit_record_settings settings)
{
	struct sfit_database database;
	struct sfit_text why = {0};

	if (!sfit_database_configured()) {
		sfit_problem(
			diagnosis,
			"Set up slurmdbd, and AccountingStorageType=accounting_storage/slurmdbd.",
			"There is no slurmdbd, so limits work but no records are kept.");
		return false;
	}
	if (!sfit_database_open(&database, &why)) {
		sfit_problem(diagnosis, "Start slurmdbd. Reports wait in the journal until then.",
			     "%s", sfit_text_str(&why));
		sfit_text_free(&why);
		return false;
	}

	SFIT_LIST *config = config_of(&database);
	char *purge = config ? setting(config, "PurgeTXNAfter") : NULL;
	char *private_data = config ? setting(config, "PrivateData") : NULL;
	if (purge && private_data) {
		check_purge(diagnosis, purge);
		check_privacy(diagnosis, private_data, settings.as_js1);
	} else {
		sfit_not_checked(diagnosis, "slurmdbd does not show its settings.");
	}
	free(purge);
	free(private_data);
	if (config)
		slurm_list_destroy(config);
	sfit_database_close(&database);
	return true;
}
