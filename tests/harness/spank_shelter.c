// SPDX-License-Identifier: GPL-2.0-or-later
// On a real node, slurmstepd has an oom_score_adj of -1000 or -999, so the kernel does not kill it
// when its step's cgroup is full. Without CAP_SYS_RESOURCE, as in some containers, Slurm cannot set
// that. There the test cluster loads this plugin, which takes slurmstepd out of that cgroup of v1.
#include <fcntl.h>
#include <slurm/slurm.h>
#include <slurm/spank.h>
#include <unistd.h>

SPANK_PLUGIN(shelter, 1)

int slurm_spank_task_post_fork(spank_t spank, int count, char **arguments)
{
	uint32_t step = SLURM_EXTERN_CONT;

	(void)count, (void)arguments;
	spank_get_item(spank, S_JOB_STEPID, &step);
	if (step == SLURM_EXTERN_CONT)
		return ESPANK_SUCCESS;

	const int root = open("/sys/fs/cgroup/memory/cgroup.procs", O_WRONLY | O_CLOEXEC);

	if (write(root, "0", 1) != 1)
		slurm_error("shelter: cannot leave the step's memory cgroup: %m");
	close(root);
	return ESPANK_SUCCESS;
}
