// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/cache/nodes.h"

#include "common/sizing/lenders.h"

static bool last_said(const char *node, struct sfit_node_status *status,
		      void *context __attribute__((unused)))
{
	return sfit_node_last_said(node, status);
}

// The cache is one word, so it needs no lock: the count of changes in the upper half, and the MiB
// in the lower. A word of 0 is right, too: before the first change, no node has said that it lends.
int64_t sfit_cached_smallest_lender(const struct sfit_cluster *cluster,
				    const struct sfit_live_partition *partition)
{
	static const struct sfit_node_source source = {.last_said = last_said};
	const uint32_t changes = (uint32_t)sfit_node_changes();
	uint64_t cached = partition->cached_lender;

	if (cached >> 32 != changes) {
		const int64_t mib = sfit_smallest_lender(cluster, partition, &source);

		cached = (uint64_t)changes << 32 | (uint64_t)sfit_smaller(mib, UINT32_MAX);
		((struct sfit_live_partition *)partition)->cached_lender = cached;
	}
	return (uint32_t)cached;
}

void sfit_list_running(uint32_t owner, struct sfit_text *reports)
{
	enum { MOST_BYTES = 128 << 10 }; // about 500 jobs; slurmctld holds its locks

	sfit_live_table_list(&sfit_live_table,
			     &(struct sfit_search){.last_job = UINT32_MAX, .owner = owner},
			     sfit_clock_ms(), 0, MOST_BYTES, reports);
}
