// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "cli/doctor/slurm_files.h"
#include "client/database.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// From lines of "Name   = value". For free().
static char *setting(const char *lines, const char *name)
{
	const char *line = lines ? strstr(lines, name) : NULL;
	char *value = NULL;

	if (line)
		sscanf(line, "%*s = %m[^\n]", &value);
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
			     "No change is needed if figures without names may be seen. A short "
			     "PurgeTXNAfter limits them.",
			     "PrivateData hides jobs, but \"sacctmgr list transactions\" shows "
			     "anyone the records, without job ID, user or host.");
}

// Runs sacctmgr, since the libslurm of 26.05 exits when a program asks for these settings.
static void check_settings(struct sfit_diagnosis *diagnosis, bool as_js1)
{
	sfit_auto_text shown = {0};

	sfit_output_of((const char *[]){"sacctmgr", "show", "config", NULL}, &shown);
	// slurm.conf's own PrivateData comes before this heading.
	const char *lines = strcasestr(sfit_text_str(&shown), "SlurmDBD configuration");
	char *purge = setting(lines, "PurgeTXNAfter"),
	     *private_data = setting(lines, "PrivateData");

	if (purge && private_data) {
		check_purge(diagnosis, purge);
		check_privacy(diagnosis, private_data, as_js1);
	} else {
		sfit_not_checked(diagnosis, "sacctmgr does not show slurmdbd's settings.");
	}
	free(purge);
	free(private_data);
}

bool sfit_doctor_check_database(struct sfit_diagnosis *diagnosis,
				struct sfit_record_settings settings)
{
	struct sfit_database database;
	sfit_auto_text why = {0};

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
		return false;
	}
	sfit_database_close(&database);
	check_settings(diagnosis, settings.as_js1);
	return true;
}
