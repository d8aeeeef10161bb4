// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/notify/people.h"

#include "cli/output/memory.h"
#include "common/policy/request/owner.h"

#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

// None of these can end an address, or start another.
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-+@"

struct person {
	uint32_t uid;
	const char *name; // NULL if they get no mail
};

static bool matches(const struct sfit_patterns *patterns, const char *text)
{
	int64_t effort = INT64_MAX;

	return patterns->count && sfit_patterns_match(patterns, text, &effort);
}

static const char *look_up(const struct sfit_notify_exempt *exempt, uint32_t uid)
{
	char *names = sfit_names_of(uid, exempt->groups.count);
	struct sfit_owner *owner = names ? sfit_owner_parse(names) : NULL;
	bool gets_mail = owner && !matches(&exempt->users, owner->name);

	for (size_t i = 0; gets_mail && i < owner->group_count; i++)
		gets_mail = !matches(&exempt->groups, owner->groups[i]);
	if (gets_mail && owner->name[strspn(owner->name, NAME_CHARACTERS)]) {
		fprintf(stderr,
			"sfit: user \"%s\" gets no mail, as no address can have that name; list "
			"them under exempt in notify\n",
			sfit_escaped(owner->name));
		gets_mail = false;
	}

	const char *name = gets_mail ? sfit_string("%s", owner->name) : NULL;

	free(owner);
	free(names);
	return name;
}

static int compare_uids(const void *left, const void *right)
{
	const struct person *a = left, *b = right;

	return (a->uid > b->uid) - (a->uid < b->uid);
}

const char *sfit_recipient_of(const struct sfit_notify_exempt *exempt,
			      const struct sfit_attempt *job)
{
	static void *known;
	struct person **found = tfind(&(struct person){.uid = job->uid}, &known, compare_uids);
	struct person *person = found ? *found : sfit_alloc(1, sizeof(*person));

	if (!found) {
		*person = (struct person){job->uid, look_up(exempt, job->uid)};
		sfit_check_memory(tsearch(person, &known, compare_uids));
	}
	// slurmdbd keeps names in lower case.
	return person->name && strcasecmp(person->name, job->user) == 0 ? person->name : NULL;
}

bool sfit_job_is_exempt(const struct sfit_notify_exempt *exempt, const struct sfit_attempt *job)
{
	return matches(&exempt->accounts, job->account) ||
	       matches(&exempt->partitions, job->partition);
}
