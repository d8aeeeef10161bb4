// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/lending.h"

#include "client/compat.h"
#include "common/lending/guard.h"
#include "common/measure/cgroup_files.h"
#include "common/measure/spool.h"
#include "common/policy/request/release.h"
#include "common/util/file.h"
#include "relay/log.h"

#include <fcntl.h>
#include <libgen.h>
#include <regex.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#define MAX_CONFIG_LENGTH (1 << 20)

// cgroup.conf is beside slurm.conf, also on a configless node.
static bool constrains_ram(void)
{
	static const char setting[] = "^[^#\n]*ConstrainRAMSpace[ \t]*=[ \t]*\"?(yes|true|up|1)";
	char *slurm_conf_path = strdup(slurm_conf.slurm_conf ? slurm_conf.slurm_conf : "");
	const int directory =
		slurm_conf_path ? sfit_cgroup_open_directory(AT_FDCWD, dirname(slurm_conf_path))
				: -1;
	struct sfit_text content = {0};
	bool is_set = false;
	regex_t pattern;

	if (sfit_file_read(directory, "cgroup.conf", MAX_CONFIG_LENGTH, &content) &&
	    regcomp(&pattern, setting, REG_EXTENDED | REG_ICASE | REG_NEWLINE | REG_NOSUB) == 0) {
		is_set = regexec(&pattern, sfit_text_str(&content), 0, NULL, 0) == 0;
		regfree(&pattern);
	}
	sfit_close(directory);
	sfit_text_free(&content);
	free(slurm_conf_path);
	return is_set;
}

static bool names_cgroup(const char *setting)
{
	return setting && strstr(setting, "cgroup");
}

const char *sfit_why_node_cannot_lend(void)
{
	// spank/slurmd.c and spank/limit.c rely on details of slurmstepd and srun.
	if (SFIT_SLURM_SINCE(26, 6))
		return "lending has not been checked with this release of Slurm";
	if (getuid() != 0)
		return "slurmd does not run as root";
	if (!names_cgroup(slurm_conf.task_plugin))
		return "TaskPlugin lacks task/cgroup";
	if (!names_cgroup(slurm_conf.proctrack_type))
		return "ProctrackType is not proctrack/cgroup";
	if (!constrains_ram())
		return "cgroup.conf lacks ConstrainRAMSpace=yes";
	if (access("/proc/kpagecgroup", R_OK) != 0)
		return "/proc/kpagecgroup cannot be read";
	return NULL;
}

static bool watch(int events, int fd)
{
	return epoll_ctl(events, EPOLL_CTL_ADD, fd,
			 &(struct epoll_event){.events = EPOLLIN, .data.fd = fd}) == 0;
}

// A node may have more jobs than the usual limit of 1,024 open files allows connections for.
static void raise_file_limit(void)
{
	struct rlimit files;

	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

// A lowered job's batch step connects when it starts. While it is connected, it leaves the guarding
// to this process.
void sfit_run_guard(const struct sfit_this_node *node, uint32_t unused __attribute__((unused)))
{
	const int jobs = sfit_watched_open(node->spool_path, true);
	const int listener = sfit_spool_listen(node->spool_path, SFIT_SOCKET_GUARD);
	const int events = epoll_create1(EPOLL_CLOEXEC);
	struct epoll_event event = {.data.fd = -1};
	size_t connections = 0;

	if (jobs < 0 || !watch(events, listener) || !watch(events, STDIN_FILENO))
		return;
	raise_file_limit();
	sfit_cgroup_write(AT_FDCWD, "/proc/self/oom_score_adj", "-1000");
	sfit_guard_take_priority();
	while (event.data.fd != STDIN_FILENO) {
		struct sfit_text log = {0};

		if (event.data.fd == listener)
			connections += watch(events, accept4(listener, NULL, NULL, SOCK_CLOEXEC));
		else if (event.data.fd >= 0 && close(event.data.fd) == 0)
			connections--;
		// A slurmstepd that was killed has left the pool's limit behind.
		if (!connections)
			sfit_guard_end_if_unused(jobs);

		const int pause = sfit_guard_look(jobs, &log);

		if (log.length)
			sfit_log_info("%s", sfit_text_str(&log));
		sfit_text_free(&log);
		if (epoll_wait(events, &event, 1, pause) < 1)
			event.data.fd = -1;
	}
}
