// SPDX-License-Identifier: GPL-2.0-or-later
/*
 * The names and groups of job owners. The name service can hang, so a thread asks it and callbacks
 * read a cache. The cache holds the users of /etc/passwd, those whom the policy names, and everyone
 * who has been asked about.
 */
#pragma once

#include "common/policy/request/owner.h"
#include "job_submit/thread/worker.h"

// How much the policy needs to know.
enum sfit_owner_depth {
	SFIT_NAMES_FOR_LOG, // each is looked up once, when it is first asked for
	SFIT_NAMES,
	SFIT_NAMES_AND_GROUPS,
};

// The cache is kept under StateSaveLocation across restarts.
extern struct sfit_worker sfit_owners_worker;

// A copy, for free(). NULL for a user who is not in the cache yet, and who is then looked up.
struct sfit_owner *sfit_owner_find(uid_t uid);

// Looks up these users, and the members of these groups, ahead of their first job. One name a line.
void sfit_owners_expect(enum sfit_owner_depth wanted, const char *users, const char *groups);
enum sfit_owner_depth sfit_owners_depth(void);
