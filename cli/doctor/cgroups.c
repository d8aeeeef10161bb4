// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "client/slurm_conf.h"
#include "client/compat.h"

#include <string.h>
#include <unistd.h>

struct cgroup_conf {
	bool is_v2;
	bool disabled;
	bool constrains_memory;
};

static void read_setting(char *line, void *context)
{
	static const char separators[] = " \t=\"";
	struct cgroup_conf *conf = context;
	char *rest = NULL;
	const char *key, *value;

	for (; (key = strtok_r(line, separators, &rest)) &&
	       (value = strtok_r(NULL, separators, &rest));
	     line = NULL) {
		if (strcasecmp(key, "CgroupPlugin") == 0) {
			conf->disabled = strcasecmp(value, "disabled") == 0;
			if (strstr(value, "cgroup/"))
				conf->is_v2 = strstr(value, "v2") != NULL;
		} else if (strcasecmp(key, "ConstrainRAMSpace") == 0 ||
			   strcasecmp(key, "ConstrainSwapSpace") == 0) {
			conf->constrains_memory |= sfit_conf_says_yes(value);
		}
	}
}

static bool uses_cgroup(const char *plugins)
{
	return plugins && strstr(plugins, "cgroup");
}

// Unless cgroup.conf says which version, the nodes are taken to be like this host.
static struct cgroup_conf read_conf(struct sfit_text *path)
{
	struct cgroup_conf conf = {.is_v2 = access("/sys/fs/cgroup/cgroup.controllers", F_OK) == 0};

	sfit_beside_slurm_conf("cgroup.conf", path);
	sfit_each_config_line(sfit_text_str(path), read_setting, &conf);
	return conf;
}

bool sfit_nodes_have_cgroup_v2(void)
{
	sfit_auto_text path = {0};

	return read_conf(&path).is_v2;
}

void sfit_doctor_check_cgroups(struct sfit_diagnosis *diagnosis)
{
	static const char gather[] =
		"Set JobAcctGatherType=jobacct_gather/cgroup in slurm.conf, and restart Slurm.";
	sfit_auto_text path = {0};
	struct cgroup_conf conf = read_conf(&path);
	bool gathers = uses_cgroup(slurm_conf.job_acct_gather_type);
	bool confines = uses_cgroup(slurm_conf.task_plugin);

	if (conf.disabled)
		sfit_problem(diagnosis, "Set CgroupPlugin=autodetect, and restart slurmd.",
			     "%s has CgroupPlugin=disabled, so nothing can be measured.",
			     sfit_text_str(&path));
	else if (!gathers && !confines && !uses_cgroup(slurm_conf.proctrack_type))
		sfit_problem(diagnosis,
			     "Set ProctrackType=proctrack/cgroup and "
			     "JobAcctGatherType=jobacct_gather/cgroup, and restart Slurm.",
			     "Jobs get no cgroup, so nothing can be measured.");
	else if (!conf.is_v2 && !gathers && !(confines && conf.constrains_memory))
		sfit_problem(diagnosis, gather,
			     "On cgroup v1 with these plugins, neither memory nor CPU time can be "
			     "measured.");
	else if (!conf.is_v2 && !gathers)
		sfit_problem(diagnosis, gather,
			     "On cgroup v1 without jobacct_gather/cgroup, CPU time cannot be "
			     "measured.");
	else
		sfit_passed(diagnosis, "Jobs get cgroups (v%d) for memory and CPU time.",
			    conf.is_v2 ? 2 : 1);
}
