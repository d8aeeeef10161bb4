// SPDX-License-Identifier: GPL-2.0-or-later
// The strings of a raw request, one a line: GRES in each member, an array and a node list.
#include "common/policy/request/desc.h"
#include "common/policy/request/tres.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

// Slurm looks for "gres" anywhere, so in a valid list it may start only where we see an item's.
static void check_nothing_is_hidden(const char *list)
{
	struct sfit_tres_item item;

	while (sfit_tres_next(&list, &item))
		if (item.kind != SFIT_TRES_GPU && item.kind != SFIT_TRES_GRES &&
		    memmem(item.text.start, item.text.length, "gres", 4))
			abort();
	if (list && *list)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	job_desc_msg_t desc = sfit_empty_desc;
	char **members[] = {&desc.tres_per_node,   &desc.tres_per_task, &desc.tres_per_job,
			    &desc.tres_per_socket, &desc.cpus_per_tres, &desc.mem_per_tres,
			    &desc.array_inx,	   &desc.req_nodes};
	char *text = strndup((const char *)data, size), *rest = text;
	struct sfit_pool pool = {0};
	struct sfit_text why = {0};
	struct sfit_job job;

	for (size_t i = 0; i < SFIT_COUNT(members); i++)
		*members[i] = strsep(&rest, "\n");
	if (sfit_job_from_desc(&desc, &job, &pool, &why)) {
		check_nothing_is_hidden(desc.tres_per_node);
		check_nothing_is_hidden(desc.tres_per_task);
	} else if (!why.length || strchr(why.data, '\033')) {
		abort();
	}
	sfit_text_free(&why);
	sfit_pool_free(&pool);
	free(text);
	return 0;
}
