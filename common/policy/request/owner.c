// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/request/owner.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// A group's entry lists all its members, so the buffer is large. Unused pages cost nothing.
#define USER_BUFFER_SIZE (16 << 10)
#define GROUP_BUFFER_SIZE (16 << 20)

struct sfit_owner *sfit_owner_parse(const char *names)
{
	size_t count = 0, size = strlen(names) + 1;

	for (const char *at = names; (at = strchr(at, ':')); at++)
		count++;

	struct sfit_owner *owner = malloc(sizeof(*owner) + count * sizeof(char *) + size);

	if (!owner)
		return NULL;

	char *rest = memcpy(&owner->groups[count], names, size);

	owner->name = strsep(&rest, ":");
	owner->groups_known = true;
	owner->group_count = count;
	for (size_t i = 0; i < count; i++)
		owner->groups[i] = strsep(&rest, ":");
	return owner;
}

void sfit_request_set_owner(struct sfit_request *request, const struct sfit_owner *owner)
{
	sfit_job_set_word(&request->job, SFIT_USER, owner->name);
	request->groups = owner->groups;
	request->group_count = owner->group_count;
	request->groups_known = owner->groups_known;
}

static bool add_groups(struct sfit_text *names, const struct passwd *user)
{
	int count = NGROUPS_MAX;
	gid_t *gids = malloc(NGROUPS_MAX * sizeof(*gids));
	char *buffer = malloc(GROUP_BUFFER_SIZE);
	bool ok = gids && buffer && getgrouplist(user->pw_name, user->pw_gid, gids, &count) >= 0;

	for (int i = 0; ok && i < count; i++) {
		struct group entry, *group;
		int failure = getgrgid_r(gids[i], &entry, buffer, GROUP_BUFFER_SIZE, &group);

		// Some services answer ENOENT for a group that has a number but no name.
		ok = !failure || failure == ENOENT;
		if (group)
			sfit_text_printf(names, ":%s", group->gr_name);
	}
	free(buffer);
	free(gids);
	return ok;
}

char *sfit_names_of(uid_t uid, bool with_groups)
{
	char buffer[USER_BUFFER_SIZE];
	struct passwd entry, *user;
	sfit_auto_text names = {0};

	if (getpwuid_r(uid, &entry, buffer, sizeof(buffer), &user) != 0 || !user)
		return NULL;
	sfit_text_add(&names, user->pw_name);
	if (!with_groups || add_groups(&names, user))
		return sfit_text_take(&names);
	return NULL;
}

// Not getpwent(): its position is shared with slurmctld's own walk for AllowGroups.
void sfit_names_each_local_user(void (*visit)(uid_t uid))
{
	char buffer[USER_BUFFER_SIZE];
	struct passwd entry, *user;
	FILE *file = fopen("/etc/passwd", "re");

	if (!file)
		return;
	while (fgetpwent_r(file, &entry, buffer, sizeof(buffer), &user) == 0)
		visit(user->pw_uid);
	fclose(file);
}

void sfit_names_visit_user(const char *user, void (*visit)(uid_t uid))
{
	char buffer[USER_BUFFER_SIZE];
	struct passwd entry, *found;

	if (getpwnam_r(user, &entry, buffer, sizeof(buffer), &found) == 0 && found)
		visit(found->pw_uid);
}

void sfit_names_each_member(const char *group, void (*visit)(uid_t uid))
{
	char *buffer = malloc(GROUP_BUFFER_SIZE);
	struct group entry, *found;

	if (buffer && getgrnam_r(group, &entry, buffer, GROUP_BUFFER_SIZE, &found) == 0 && found)
		for (char **member = found->gr_mem; *member; member++)
			sfit_names_visit_user(*member, visit);
	free(buffer);
}
