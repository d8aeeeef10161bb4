// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/policy/accounts.h"

#include "cli/files/saved_cluster.h"
#include "client/controller.h"
#include "client/database.h"
#include "common/policy/request/release.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

// With a user's name, the controller sends that user's associations and those of the accounts.
static const assoc_mgr_info_msg_t *ask(struct sfit_known_accounts *known)
{
	if (sfit_saved_cluster())
		return &sfit_saved_cluster()->accounts;
	if (known->has_asked)
		return known->answer;
	known->has_asked = true;
	if (!sfit_controller_answers() || !sfit_database_configured())
		return NULL;
	assoc_mgr_info_request_msg_t request = {
		.flags = ASSOC_MGR_INFO_FLAG_ASSOC | ASSOC_MGR_INFO_FLAG_QOS,
		.user_list = sfit_list_of(known->user ? known->user : "root")};

	if (slurm_load_assoc_mgr_info(&request, &known->answer) != SLURM_SUCCESS)
		known->answer = NULL;
	sfit_list_free(request.user_list);
	return known->answer;
}

static const slurmdb_assoc_rec_t *next_association(struct sfit_known_accounts *known,
						   SFIT_LIST_ITERATOR **each, bool of_user)
{
	const slurmdb_assoc_rec_t *assoc;

	while ((assoc = sfit_list_next(ask(known) ? ask(known)->assoc_list : NULL, each)))
		if (assoc->acct && (assoc->user && *assoc->user) == of_user &&
		    (!of_user || strcasecmp(assoc->user, known->user) == 0))
			break;
	return assoc;
}

static const char *parent_of(const struct sfit_accounts *accounts, const char *account,
			     struct sfit_pool *pool __attribute__((unused)))
{
	struct sfit_known_accounts *known = (struct sfit_known_accounts *)accounts;
	const slurmdb_assoc_rec_t *assoc, *own = NULL;
	SFIT_LIST_ITERATOR *each = NULL;
	const char *parent = NULL;

	while ((assoc = next_association(known, &each, false)))
		if (strcasecmp(assoc->acct, account) == 0)
			own = assoc;
	known->missed_an_account |= !own;
	for (each = NULL; own && (assoc = next_association(known, &each, false));)
		if (assoc->id == own->parent_id)
			parent = assoc->acct;
	return parent;
}

static bool may_charge(const struct sfit_accounts *accounts, const char *account,
		       const char *partition)
{
	struct sfit_known_accounts *known = (struct sfit_known_accounts *)accounts;
	bool sees_any = false, may = false;
	SFIT_LIST_ITERATOR *each = NULL;

	if (!known->user || !(slurm_conf.accounting_storage_enforce & SFIT_ENFORCE_ASSOCIATIONS))
		return true;
	for (const slurmdb_assoc_rec_t *assoc; (assoc = next_association(known, &each, true));) {
		sees_any = true;
		may |= strcasecmp(assoc->acct, account) == 0 &&
		       (!assoc->partition || !*assoc->partition ||
			strcasecmp(assoc->partition, partition) == 0);
	}
	return may || !sees_any;
}

uint32_t sfit_default_qos_id(const slurmdb_assoc_rec_t *assoc)
{
	SFIT_LIST_ITERATOR *each = NULL;
	uint32_t only = 0;

	if (assoc->def_qos_id && assoc->def_qos_id != NO_VAL)
		return assoc->def_qos_id;
	for (const char *id; (id = sfit_list_next(assoc->qos_list, &each));)
		if (slurm_list_count(assoc->qos_list) == 1)
			only = (uint32_t)strtoul(id, NULL, 10);
	return only;
}

// An association for the partition comes before one for all partitions.
static const char *default_qos(const struct sfit_accounts *accounts, const char *account,
			       const char *partition,
			       struct sfit_pool *pool __attribute__((unused)))
{
	struct sfit_known_accounts *known = (struct sfit_known_accounts *)accounts;
	const slurmdb_assoc_rec_t *assoc, *best = NULL;
	SFIT_LIST_ITERATOR *each = NULL;
	const char *name = "normal";

	while (known->user && (assoc = next_association(known, &each, true)))
		if (strcasecmp(assoc->acct, account) == 0 &&
		    (assoc->partition && *assoc->partition
			     ? partition && strcasecmp(assoc->partition, partition) == 0
			     : !best))
			best = assoc;
	if (!best)
		return NULL;
	each = NULL;
	for (const slurmdb_qos_rec_t *qos; (qos = sfit_list_next(ask(known)->qos_list, &each));)
		if (qos->id == sfit_default_qos_id(best))
			name = qos->name;
	return name;
}

void sfit_known_accounts_start(struct sfit_known_accounts *known, const char *user)
{
	*known = (struct sfit_known_accounts){.for_engine = {parent_of, may_charge, default_qos},
					      .user = user};
}

void sfit_known_accounts_free(struct sfit_known_accounts *known)
{
	if (known->answer)
		slurm_free_assoc_mgr_info_msg(known->answer);
	known->answer = NULL;
}

// A user who can see the root account can see every account.
bool sfit_list_accounts(struct sfit_known_accounts *known, struct sfit_text *names)
{
	SFIT_LIST_ITERATOR *each = NULL;
	bool sees_all = false;

	for (const slurmdb_assoc_rec_t *assoc; (assoc = next_association(known, &each, false));) {
		sfit_text_printf(names, "%s%s", names->length ? "," : "", assoc->acct);
		sees_all |= strcmp(assoc->acct, "root") == 0;
	}
	return sees_all;
}

// `ids` are numbers as text, or NULL for all.
bool sfit_list_qos(struct sfit_known_accounts *known, SFIT_LIST *ids, struct sfit_text *names)
{
	SFIT_LIST_ITERATOR *each = NULL;

	for (const slurmdb_qos_rec_t *qos;
	     (qos = sfit_list_next(ask(known) ? ask(known)->qos_list : NULL, &each));) {
		SFIT_LIST_ITERATOR *each_id = NULL;
		bool is_listed = !ids;

		for (const char *id; (id = sfit_list_next(ids, &each_id));)
			is_listed |= strtoul(id, NULL, 10) == qos->id;
		if (is_listed && qos->name)
			sfit_text_printf(names, "%s%s", names->length ? "," : "", qos->name);
	}
	return names->length;
}

bool sfit_list_licenses(struct sfit_text *names)
{
	const struct sfit_saved_cluster *saved = sfit_saved_cluster();
	license_info_msg_t *licenses;

	if (saved) {
		sfit_text_add(names, saved->licenses ? saved->licenses : "");
		return true;
	}
	if (slurm_load_licenses(0, &licenses, SHOW_ALL) != SLURM_SUCCESS)
		return false;
	for (uint32_t i = 0; i < licenses->num_lic; i++)
		sfit_text_printf(names, "%s%s", i ? "," : "", licenses->lic_array[i].name);
	slurm_free_license_info_msg(licenses);
	return true;
}

const char *sfit_next_own_account(struct sfit_known_accounts *known, SFIT_LIST_ITERATOR **each,
				  struct sfit_text *qos_list)
{
	const slurmdb_assoc_rec_t *assoc = known->user ? next_association(known, each, true) : NULL;

	if (assoc && qos_list)
		sfit_list_qos(known, assoc->qos_list, qos_list);
	return assoc ? assoc->acct : NULL;
}
