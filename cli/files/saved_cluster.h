// SPDX-License-Identifier: GPL-2.0-or-later
// The file of "sfit describe", which takes the place of a running cluster. It is a description as
// in common/policy/cluster/description.h, with further lines:
//
//	conf         some members of slurm_conf_t, and licenses
//	qos          id name
//	association  some members of slurmdb_assoc_rec_t; "qos_list" has the IDs
//	user         names, as "USER:GROUP:GROUP..."
//	group        name
#pragma once

#include "client/compat.h"
#include "common/policy/cluster/cluster.h"

#define SFIT_SAVED_CONF_NUMBERS(X)                                                                 \
	X(accounting_storage_enforce) X(job_requeue) X(job_acct_oom_kill) X(vsize_factor)
#define SFIT_SAVED_ASSOC_NUMBERS(X) X(id) X(parent_id) X(is_def) X(def_qos_id)
#define SFIT_SAVED_ASSOC_TEXTS(X) X(acct) X(user) X(partition)

struct sfit_saved_cluster {
	struct sfit_text text;
	assoc_mgr_info_msg_t accounts; // its lists are NULL without slurmdbd
	const char *licenses;	       // a comma list
	const char **users, **groups;  // as in their lines
	size_t user_count, group_count;
};

// From now on, the file stands for the controller, slurmdbd, slurm.conf and the name service. With
// a NULL path, nothing is known of those.
bool sfit_use_saved_cluster(const char *path, struct sfit_text *why);

// NULL unless one is in use.
const struct sfit_saved_cluster *sfit_saved_cluster(void);

// The saved cluster if one is in use, or else the running one. For sfit_cluster_free(); may be
// NULL.
struct sfit_cluster *sfit_find_cluster(void);

// "USER:GROUP:GROUP...", or NULL.
const char *sfit_saved_user(const char *user);
bool sfit_is_saved_group(const char *group);
