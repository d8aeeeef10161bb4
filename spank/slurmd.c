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
extern void auth_setuid_lock(void) __attribute__((weak));
extern void auth_setuid_unlock(void) __attribute__((weak));
extern size_t slurm_xsize(void *block) __attribute__((weak));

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

void sfit_slurmd_keep_root(bool keeps)
{
	if (auth_setuid_lock && auth_setuid_unlock)
		(keeps ? auth_setuid_lock : auth_setuid_unlock)();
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

// The start of struct spank_handle in Slurm's src/common/spank.c.
#define SPANK_MAGIC 0x00a5a500
struct handle {
	int magic;
	void *plugin;
	int phase;
	uint64_t *step; // a stepd_step_rec_t, whose layout differs with each release
};

static bool has_memory(spank_t spank, const uint64_t expected[2])
{
	uint64_t of_job = 0, of_step = 0;

	spank_get_item(spank, S_JOB_ALLOC_MEM, &of_job);
	spank_get_item(spank, S_STEP_ALLOC_MEM, &of_step);
	return of_job == expected[0] && of_step == expected[1];
}

// SPANK can read the step's job_mem and step_mem, but not set them. The two are side by side in
// every release, so they are found by their values. Nothing is written unless exactly one place has
// those, and SPANK must then return the new ones.
bool sfit_slurmd_set_memory(spank_t spank, uint64_t of_job, uint64_t of_step)
{
	const struct handle *handle = (const struct handle *)spank;
	const uint64_t wanted[2] = {of_job, of_step};
	uint64_t had[2] = {0}, *found = NULL;
	size_t matches = 0;

	spank_get_item(spank, S_JOB_ALLOC_MEM, &had[0]);
	spank_get_item(spank, S_STEP_ALLOC_MEM, &had[1]);
	if (handle->magic != SPANK_MAGIC || !slurm_xsize || !had[0] || !had[1])
		return false;
	for (size_t i = 0; i + 1 < slurm_xsize(handle->step) / sizeof(uint64_t); i++) {
		if (memcmp(&handle->step[i], had, sizeof(had)) == 0) {
			found = &handle->step[i];
			matches++;
		}
	}
	if (matches != 1)
		return false;
	memcpy(found, wanted, sizeof(wanted));
	if (has_memory(spank, wanted))
		return true;
	memcpy(found, had, sizeof(had));
	return false;
}
