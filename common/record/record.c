// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/keys.h"

#include <stdlib.h>

#define AT(member) offsetof(struct sfit_record, member)

const struct sfit_key sfit_record_headline[] = {
	{"cpu", AT(cpu), SFIT_PERCENT},
	{"mem", AT(mem), SFIT_PERCENT},
	{"need", AT(need), SFIT_MEBIBYTES},
	{"peak", AT(peak), SFIT_MEBIBYTES},
	{"limit", AT(limit), SFIT_MEBIBYTES},
	{"cputime", AT(cputime), SFIT_SECONDS},
	{"runtime", AT(runtime), SFIT_SECONDS},
	{"cpus", AT(cpus), SFIT_WHOLE},
	{0},
};

const struct sfit_key sfit_record_details[] = {
	{"cores", AT(cores), SFIT_WHOLE},
	{"busiest", AT(busiest), {"", 1}},
	{"need_per_node", AT(need_per_node), SFIT_MEBIBYTES},
	{"need_per_cpu", AT(need_per_cpu), SFIT_MEBIBYTES},
	{"swap", AT(swap), SFIT_MEBIBYTES},
	{"refault", AT(refault), SFIT_MEBIBYTES},
	{"cpu_pressure", AT(cpu_pressure), SFIT_PERCENT},
	{"mem_pressure", AT(memory_pressure), SFIT_PERCENT},
	{"idle", AT(idle), SFIT_WHOLE},
	{0},
};

const struct sfit_key sfit_record_node_parts[] = {
	{"need", offsetof(struct sfit_record_node, need), SFIT_MEBIBYTES},
	{"peak", offsetof(struct sfit_record_node, peak), SFIT_MEBIBYTES},
	{"limit", offsetof(struct sfit_record_node, limit), SFIT_MEBIBYTES},
	{"cputime", offsetof(struct sfit_record_node, cputime), SFIT_SECONDS},
	{"cpus", offsetof(struct sfit_record_node, cpus), SFIT_WHOLE},
	{0},
};

const struct sfit_key sfit_record_need_spread_parts[] = {
	{"least", AT(need_spread.least), SFIT_MEBIBYTES},
	{"median", AT(need_spread.median), SFIT_MEBIBYTES},
	{"most", AT(need_spread.most), SFIT_MEBIBYTES},
	{0},
};

const struct sfit_key sfit_record_cpu_spread_parts[] = {
	{"least", AT(cpu_spread.least), SFIT_PERCENT},
	{"median", AT(cpu_spread.median), SFIT_PERCENT},
	{"most", AT(cpu_spread.most), SFIT_PERCENT},
	{0},
};

void sfit_record_init(struct sfit_record *record)
{
	*record = (struct sfit_record){.nodes_reported = NAN, .nodes_allocated = NAN, .oom = NAN};
	sfit_keys_clear(sfit_record_headline, record);
	sfit_keys_clear(sfit_record_details, record);
	sfit_keys_clear(sfit_record_need_spread_parts, record);
	sfit_keys_clear(sfit_record_cpu_spread_parts, record);
}

void sfit_record_free(struct sfit_record *record)
{
	free(record->nodes);
	sfit_record_init(record);
}
