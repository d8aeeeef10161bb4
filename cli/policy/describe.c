// SPDX-License-Identifier: GPL-2.0-or-later
// sfit describe: all that a verdict depends on besides the policy; see cli/files/saved_cluster.h.
#include "cli/commands.h"
#include "cli/files/saved_cluster.h"
#include "cli/output/memory.h"
#include "cli/policy/accounts.h"
#include "client/database.h"
#include "client/describe.h"
#include "common/policy/cluster/description.h"
#include "common/policy/model.h"
#include "common/policy/request/owner.h"

#include <errno.h>
#include <getopt.h>
#include <grp.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>

static const char usage[] =
	"Usage: sfit describe [USER...] >FILE\n\n"
	"Prints the partitions, nodes, accounts, QOS, users and groups of the running cluster.\n"
	"With --description FILE, \"sfit test\", \"check\" and \"try\" then need no Slurm.\n\n"
	"The users are those with an association, those that \"getent passwd\" lists, and each\n"
	"USER. Run it as root, since PrivateData may hide things from others.\n";

struct description {
	struct sfit_text text, why;
	struct sfit_names users, groups;
};

static void add_name(struct sfit_names *names, const char *name)
{
	if (name && *name)
		SFIT_PUSH(names->items, names->count, sfit_string("%s", name));
}

#define ADD_NUMBER(member) sfit_add_number(&all->text, #member, from->member);
#define ADD_TEXT(member) sfit_add_item(&all->text, #member, from->member);

static bool add_conf(struct description *all, const slurm_conf_t *from)
{
	sfit_auto_text licenses = {0};

	if (!sfit_list_licenses(&licenses))
		return sfit_fail(&all->why, "cannot list the licenses: %s", slurm_strerror(errno));
	sfit_text_add(&all->text, "conf");
	ADD_TEXT(cluster_name)
	ADD_TEXT(job_submit_plugins)
	SFIT_SAVED_CONF_NUMBERS(ADD_NUMBER)
	sfit_add_item(&all->text, "licenses", licenses.data);
	sfit_text_add(&all->text, "\n");
	return true;
}

static void add_association(struct description *all, const slurmdb_assoc_rec_t *from)
{
	SFIT_LIST_ITERATOR *each = NULL;
	sfit_auto_text ids = {0};

	sfit_text_add(&all->text, "association");
	SFIT_SAVED_ASSOC_TEXTS(ADD_TEXT)
	SFIT_SAVED_ASSOC_NUMBERS(ADD_NUMBER)
	for (const char *id; (id = sfit_list_next(from->qos_list, &each));)
		sfit_text_printf(&ids, "%s%s", ids.length ? "," : "", id);
	sfit_add_item(&all->text, "qos_list", ids.data);
	sfit_text_add(&all->text, "\n");
	add_name(&all->users, from->user);
}

static bool add_accounting(struct description *all)
{
	struct sfit_database database;
	SFIT_LIST_ITERATOR *each_qos = NULL, *each_assoc = NULL;

	if (!sfit_database_open(&database, &all->why))
		return false;

	slurmdb_assoc_cond_t condition = {.cluster_list = sfit_list_of(slurm_conf.cluster_name)};
	SFIT_LIST *qos = sfit_database_qos(&database, &(slurmdb_qos_cond_t){0});
	SFIT_LIST *assocs = qos ? sfit_database_associations(&database, &condition) : NULL;
	const bool answered =
		assocs || sfit_fail(&all->why, "cannot ask slurmdbd: %s", slurm_strerror(errno));

	for (const slurmdb_qos_rec_t *from; (from = sfit_list_next(qos, &each_qos));) {
		sfit_text_add(&all->text, "qos");
		ADD_TEXT(name)
		ADD_NUMBER(id)
		sfit_text_add(&all->text, "\n");
	}
	for (const slurmdb_assoc_rec_t *assoc; (assoc = sfit_list_next(assocs, &each_assoc));)
		add_association(all, assoc);
	sfit_list_free(qos);
	sfit_list_free(assocs);
	sfit_list_free(condition.cluster_list);
	sfit_database_close(&database);
	return answered;
}

static void add_line(struct description *all, const char *word, const char *key, const char *value)
{
	sfit_text_add(&all->text, word);
	sfit_add_item(&all->text, key, value);
	sfit_text_add(&all->text, "\n");
}

// An association can outlive its user, who is then left out.
static bool add_user(struct description *all, const char *user)
{
	const struct passwd *entry = getpwnam(user);
	char *names = entry ? sfit_names_of(entry->pw_uid, true) : NULL, *rest = names;

	if (!names)
		return !entry || sfit_fail(&all->why, "cannot look up the groups of %s", user);
	add_line(all, "user", "names", names);
	for (strsep(&rest, ":"); rest;)
		add_name(&all->groups, strsep(&rest, ":"));
	free(names);
	return true;
}

static bool add_users(struct description *all, char **named)
{
	for (; *named; named++) {
		if (!getpwnam(*named))
			return sfit_fail(&all->why, "this host knows no user %s", *named);
		add_name(&all->users, *named);
	}
	for (const struct passwd *user; (user = getpwent());)
		add_name(&all->users, user->pw_name);
	for (const struct group *group; (group = getgrent());)
		add_name(&all->groups, group->gr_name);
	sfit_sort_names(&sfit_lasting, &all->users);
	for (size_t i = 0; i < all->users.count; i++)
		if (!add_user(all, all->users.items[i]))
			return false;
	sfit_sort_names(&sfit_lasting, &all->groups);
	for (size_t i = 0; i < all->groups.count; i++)
		add_line(all, "group", "name", all->groups.items[i]);
	return true;
}

static bool describe(struct description *all, char **users)
{
	if (!sfit_ask_description(&all->text, &all->why))
		return false;
	sfit_description_unseal(&all->text);
	if (!add_conf(all, &slurm_conf) || (sfit_database_configured() && !add_accounting(all)) ||
	    !add_users(all, users))
		return false;
	sfit_description_seal(&all->text);
	return !(all->text.failed || sfit_lasting.failed) || sfit_fail(&all->why, "out of memory");
}

int sfit_describe_main(int argc, char **argv)
{
	static const struct option options[] = {{"help", no_argument, NULL, 'h'}, {0}};
	const int option = getopt_long(argc, argv, "h", options, NULL);
	static struct description all;

	if (option != -1) {
		fputs(usage, option == 'h' ? stdout : stderr);
		return option == 'h' ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE;
	}
	if (!describe(&all, argv + optind)) {
		fprintf(stderr, "sfit describe: %s\n", sfit_text_str(&all.why));
		return SFIT_EXIT_TROUBLE;
	}
	fputs(all.text.data, stdout);
	return SFIT_EXIT_OK;
}
