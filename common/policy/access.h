// SPDX-License-Identifier: GPL-2.0-or-later
// Whether Slurm would run a job in a partition, by that partition's own settings.
#pragma once

#include "common/policy/cluster/cluster.h"

enum sfit_obstacle {
	SFIT_NO_OBSTACLE,

	// The job may still run in the partition, now or later.
	SFIT_PARTITION_UNKNOWN,
	SFIT_PARTITION_DOWN,
	SFIT_GROUPS_UNKNOWN,
	SFIT_OTHER_HOST,
	SFIT_OVER_PARTITION_LIMIT, // which a QOS can lift

	// The job cannot run in the partition. These obstacles are called firm.
	SFIT_PARTITION_CLOSED,
	SFIT_ROOT_ONLY,
	SFIT_RESERVATION_NEEDED,
	SFIT_OTHER_GROUP,
	SFIT_OTHER_ACCOUNT,
	SFIT_OTHER_QOS,
	SFIT_FIRST_FIRM_OBSTACLE = SFIT_PARTITION_CLOSED,
};

// The worst obstacle for `job`, with the owner and defaults of `request`. Without a fresh
// description of the cluster, returns SFIT_NO_OBSTACLE.
enum sfit_obstacle sfit_find_obstacle(const struct sfit_request *request,
				      const struct sfit_job *job, const char *partition,
				      struct sfit_pool *pool);

// The words after "partition NAME" in a message, such as "is only for root".
const char *sfit_obstacle_text(enum sfit_obstacle obstacle);

// The QOS that Slurm gives `job` if it names none. The policy may have changed the account.
const char *sfit_default_qos(const struct sfit_request *request, const struct sfit_job *job,
			     const char *partition, struct sfit_pool *pool);

// Returns the parent of an account, or NULL at the top. Start `depth` from 0.
const char *sfit_next_account(const struct sfit_request *request, const char *account, int *depth,
			      struct sfit_pool *pool);
