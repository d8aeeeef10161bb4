// SPDX-License-Identifier: GPL-2.0-or-later
// The accounts and QOS that slurmctld knows, and one user's associations. One RPC fetches them at
// first use.
#pragma once

#include "client/compat.h"
#include "common/policy/job/job.h"

struct sfit_known_accounts {
	struct sfit_accounts for_engine;
	const char *user; // may be NULL
	bool has_asked;
	assoc_mgr_info_msg_t *answer; // NULL if the RPC failed
	bool missed_an_account;	      // the engine asked about an unknown or private account
};

void sfit_known_accounts_start(struct sfit_known_accounts *known, const char *user);
void sfit_known_accounts_free(struct sfit_known_accounts *known);

// The ID of the QOS that a job gets if it names none, or 0 for "normal".
uint32_t sfit_default_qos_id(const slurmdb_assoc_rec_t *assoc);

// These add a comma list to `names`, and return false if some names could not be fetched.
bool sfit_list_accounts(struct sfit_known_accounts *known, struct sfit_text *names);
bool sfit_list_qos(struct sfit_known_accounts *known, SFIT_LIST *ids, struct sfit_text *names);
bool sfit_list_licenses(struct sfit_text *names);

// Steps through the user's accounts as sfit_list_next() does. Unless `qos_list` is NULL, it gets
// the QOS that the user may use with the account.
const char *sfit_next_own_account(struct sfit_known_accounts *known, SFIT_LIST_ITERATOR **each,
				  struct sfit_text *qos_list);
