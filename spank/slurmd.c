// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/slurmd.h"

#include "common/util/file.h"
#include "common/util/line.h"

#include <fcntl.h>
#include <limits.h>
#include <slurm/slurm.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// In no installed header, but exported by every Slurm program.
extern slurm_conf_t slurm_conf;
extern char *slurm_conf_get_nodename(const char *host_name) __attribute__((weak));
extern void slurm_xfree(void **pointer) __attribute__((weak));

static const char *host_name(void)
{
	static char name[HOST_NAME_MAX + 1];

	if (!name[0] && gethostname(name, sizeof(name) - 1) == 0)
		name[strcspn(name, ".")] = '\0';
	return name;
}

// slurmd's "-N NAME", also as "-NNAME" or after flags such as "-Dv".
static bool name_from_arguments(char *name, size_t size)
{
	struct sfit_text arguments = {0};

	sfit_file_read(AT_FDCWD, "/proc/self/cmdline", 1 << 20, &arguments);
	for (size_t at = 0; at < arguments.length; at += strlen(arguments.data + at) + 1) {
		const char *word = arguments.data + at;
		const char *option = word[0] == '-' ? word + 1 + strspn(word + 1, "bcDMsvZ") : "";

		if (option[0] == 'N' && option + 2 < arguments.data + arguments.length)
			snprintf(name, size, "%s", option[1] ? option + 1 : option + 2);
	}
	sfit_text_free(&arguments);
	return name[0];
}

// slurmd tells its children its name, but not its plugins. This is how it chooses one.
static const char *own_name_of_slurmd(void)
{
	static char name[SFIT_NODE_NAME_SIZE];
	char *configured = NULL;

	if (name[0] || name_from_arguments(name, sizeof(name)))
		return name;
	if (slurm_conf_get_nodename && slurm_xfree)
		configured = slurm_conf_get_nodename(host_name());
	snprintf(name, sizeof(name), "%s", configured ? configured : host_name());
	if (configured)
		slurm_xfree((void **)&configured);
	return name;
}

const char *sfit_slurmd_node_name(void)
{
	const char *name = spank_context() == S_CTX_SLURMD ? NULL : getenv("SLURMD_NODENAME");

	return name ? name : own_name_of_slurmd();
}

double sfit_job_variable(spank_t spank, const char *name)
{
	char value[1024];

	if (spank_getenv(spank, name, value, sizeof(value)) != ESPANK_SUCCESS)
		return NAN;
	return (double)strtoul(value, NULL, 10);
}

// The epilog of later releases gets a shortened configuration, without the path.
const char *sfit_slurmd_conf_path(void)
{
	return slurm_conf.slurm_conf ? slurm_conf.slurm_conf : getenv("SLURM_CONF");
}

const char *sfit_slurmd_spool_path(void)
{
	static struct sfit_text path;

	if (!path.length && slurm_conf.slurmd_spooldir)
		sfit_spool_path(slurm_conf.slurmd_spooldir, sfit_slurmd_node_name(), host_name(),
				&path);
	return path.failed ? "" : sfit_text_str(&path);
}

bool sfit_slurmd_runs_extern_step(void)
{
	return slurm_conf.prolog_flags & PROLOG_FLAG_CONTAIN;
}

static struct sfit_span variable(const char *name)
{
	const char *value = getenv(name);

	return (struct sfit_span){value ? value : "", value ? strlen(value) : 0};
}

static double whole_number(struct sfit_span text)
{
	double number;

	return sfit_number_parse(text, (struct sfit_unit){"", 0}, &number) ? number : NAN;
}

// Slurm 22.05 does not set the variable.
double sfit_slurmd_job_start(void)
{
	return sfit_positive(whole_number(variable("SLURM_JOB_START_TIME")));
}

// How many nodes the job has, and this one's place among them; -1 if unknown.
static int count_nodes(int *place)
{
	const char *names = getenv("SLURM_NODELIST");
	// hostlist_t was a pointer before 23.11, and is the struct since.
	void *list = names ? slurm_hostlist_create(names) : NULL;
	int count = list ? slurm_hostlist_count(list) : -1;

	*place = list ? slurm_hostlist_find(list, sfit_slurmd_node_name()) : -1;
	if (list)
		slurm_hostlist_destroy(list);
	return count;
}

int sfit_slurmd_job_node_count(void)
{
	int place;

	return count_nodes(&place);
}

// The variable reads like "48(x3),16".
double sfit_slurmd_job_cpus(void)
{
	struct sfit_span rest = variable("SLURM_JOB_CPUS_PER_NODE");
	int index, count = count_nodes(&index);
	// A node that leaves a job early is given a list of one.
	double place = count == whole_number(variable("SLURM_JOB_NUM_NODES")) ? index : -1;

	while (place >= 0 && rest.length) {
		struct sfit_span repeats = sfit_span_cut(&rest, ',');
		double cpus = whole_number(sfit_span_cut(&repeats, '('));

		sfit_span_cut(&repeats, 'x');
		place -= repeats.length ? whole_number(sfit_span_cut(&repeats, ')')) : 1;
		if (place < 0)
			return cpus;
	}
	return NAN;
}
