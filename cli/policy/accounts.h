// SPDX-License-Identifier: GPL-2.0-or-later
// The accounts and QOS that the controller knows, and one user's associations. It is asked when
// they are first needed.
#pragma once

#include "client/compat.h"
#include "common/policy/job/job.h"

struct sfit_known_accounts {
	struct sfit_accounts for_engine;
	const char *user; // may be NULL
	bool has_asked;
	assoc_mgr_info_msg_t *answer; // NULL if there was none
	bool missed_an_account;	      // the engine asked about one that is unknown, or private
};

void sfit_known_accounts_start(struct sfit_known_accounts *known, const char *user);
void sfit_known_accounts_free(struct sfit_known_accounts *known);

// Add comma lists. False if the names cannot be had, or not all of them.
bool sfit_list_accounts(struct sfit_known_accounts *known, struct sfit_text *names);
bool sfit_list_qos(struct sfit_known_accounts *known, struct sfit_text *names);

// Steps through the user's accounts as sfit_list_next() does. `qos_list`, unless it is NULL, gets
// the QOS that they may use with that account.
const char *sfit_next_own_account(struct sfit_known_accounts *known, SFIT_LIST_ITERATOR **each,
				  struct sfit_text *qos_list);
