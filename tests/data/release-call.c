// SPDX-License-Identifier: GPL-2.0-or-later
// call DIRECTORY: makes a call to the controller as a node of release 1.1 does, and shares no code
// with the product. Each file of the directory is the member of that name. It prints Slurm's error
// code, and libslurm prints the answer's text to standard error.
#include <errno.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

// NULL if there is no such file.
static char *member(const char *name)
{
	FILE *file = fopen(name, "r");
	char *text = NULL;
	size_t size = 0;

	if (file && (getdelim(&text, &size, '\0', file) < 0 || fclose(file) != 0))
		exit(2);
	return text;
}

int main(int argc, char **argv)
{
	will_run_response_msg_t *response = NULL;
	job_desc_msg_t request;

	if (argc != 2 || chdir(argv[1]) != 0)
		return 2;
	slurm_init(NULL);
	slurm_init_job_desc_msg(&request);
	request.name = member("name");
	request.array_inx = member("array_inx");
	request.comment = member("comment");
	request.admin_comment = member("admin_comment");
	request.user_id = getuid();
	request.group_id = getgid();
	printf("%d\n", slurm_job_will_run2(&request, &response) == SLURM_SUCCESS ? 0 : errno);
	return 0;
}
