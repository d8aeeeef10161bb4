// SPDX-License-Identifier: GPL-2.0-or-later
// The name and groups of a job's owner.
#pragma once

#include "common/policy/job/job.h"

#include <sys/types.h>

struct sfit_owner {
	const char *name;
	bool groups_known;
	size_t group_count;
	const char *groups[];
};

// From "USER:GROUP:GROUP...". One block, for free(); NULL if memory ran out.
struct sfit_owner *sfit_owner_parse(const char *names);

// The request borrows from `owner`.
void sfit_request_set_owner(struct sfit_request *request, const struct sfit_owner *owner);

// The functions below ask the name service, and so may block.

// "USER:GROUP:GROUP...", for free(). NULL if the user is unknown or the service fails.
// The groups cost the service far more than the name.
char *sfit_names_of(uid_t uid, bool with_groups);

void sfit_names_each_local_user(void (*visit)(uid_t uid));
void sfit_names_visit_user(const char *user, void (*visit)(uid_t uid));
void sfit_names_each_member(const char *group, void (*visit)(uid_t uid));
