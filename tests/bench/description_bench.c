// SPDX-License-Identifier: GPL-2.0-or-later
// The memory that a saved description of a cluster takes once the plugin has read it.
#include "common/util/file.h"
#include "common/policy/cluster/description.h"

#include <fcntl.h>
#include <malloc.h>
#include <stdio.h>

#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

static size_t bytes_in_use(void)
{
	struct mallinfo2 heap = mallinfo2();

	return heap.uordblks + heap.hblkhd;
}

int main(int argc, char **argv)
{
	struct sfit_text text = {0};

	if (argc != 2 || !sfit_file_read(AT_FDCWD, argv[1], SFIT_DESCRIPTION_MAX_BYTES, &text))
		return fputs("Usage: description_bench STATESAVELOCATION/sfit/cluster\n", stderr),
		       2;
	size_t before = bytes_in_use();
	struct sfit_cluster *cluster = sfit_description_read(text.data, text.length);

	if (!cluster)
		return fputs("description_bench: the description is damaged\n", stderr), 1;
	printf("In the plugin: %zu KiB.\n", (bytes_in_use() - before) / 1024);
	sfit_cluster_free(cluster);
	sfit_text_free(&text);
	return 0;
}
