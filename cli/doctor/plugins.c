// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/checks.h"
#include "cli/doctor/slurm_files.h"
#include "cli/output/memory.h"
#include "client/compat.h"
#include "client/plugins.h"
#include "common/policy/cluster/cluster.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define SUBMIT_PLUGIN "job_submit_sfit.so"

static struct sfit_label version_label(uint32_t version)
{
	struct sfit_label label;

	snprintf(label.text, sizeof(label.text), "%u.%02u.%u", SLURM_VERSION_MAJOR(version),
		 SLURM_VERSION_MINOR(version), SLURM_VERSION_MICRO(version));
	return label;
}

// The version of the installed files, not of a running daemon: a mismatch fails at the next start.
static uint32_t installed_slurm_version(void)
{
	sfit_auto_text path = {0};

	return sfit_find_plugin("select_cons_tres.so", &path)
		       ? sfit_plugin_version(sfit_text_str(&path))
		       : 0;
}

// `tolerance` has the bits of the version number that Slurm does not compare.
static void check_file(struct sfit_diagnosis *diagnosis, const char *name, uint32_t tolerance)
{
	static const char rebuild[] = "Rebuild sfit against this Slurm and install it, before "
				      "Slurm's daemons next start.";
	sfit_auto_text path = {0};
	bool found = sfit_find_plugin(name, &path);
	const char *place = sfit_text_str(&path);
	uint32_t ours = found ? sfit_plugin_version(place) : 0;
	uint32_t slurm = installed_slurm_version();

	if (!found)
		sfit_problem(diagnosis,
			     "Install it on this host, or add " SFIT_PLUGIN_DIR " to PluginDir.",
			     "%s is missing (PluginDir is %s).", name, slurm_conf.plugindir);
	else if (!ours)
		sfit_problem(diagnosis, rebuild, "%s is not a Slurm plugin.", place);
	else if (!slurm)
		sfit_not_checked(diagnosis, "The version of Slurm's own plugins is unknown.");
	else if ((ours | tolerance) != (slurm | tolerance))
		sfit_problem(diagnosis, rebuild, "%s was built for Slurm %s, but this is Slurm %s.",
			     place, version_label(ours).text, version_label(slurm).text);
	else
		sfit_passed(diagnosis, "%s was built for Slurm %s.", place,
			    version_label(slurm).text);
}

static bool is_controller_host(void)
{
	char host[HOST_NAME_MAX + 1] = "";

	gethostname(host, sizeof(host) - 1);
	size_t length = strcspn(host, ".");
	for (unsigned i = 0; i < slurm_conf.control_cnt; i++) {
		const char *name = slurm_conf.control_machine[i];
		if (name && strcspn(name, ".") == length && strncmp(name, host, length) == 0)
			return true;
	}
	return false;
}

// If a plugin before sfit refuses sfit's calls, controller.c finds that.
static void check_submit_list(struct sfit_diagnosis *diagnosis)
{
	if (sfit_plugins_after_sfit(slurm_conf.job_submit_plugins))
		sfit_passed(diagnosis, "sfit is in JobSubmitPlugins.");
	else
		sfit_problem(diagnosis,
			     "Add sfit to JobSubmitPlugins in slurm.conf, and restart slurmctld.",
			     "JobSubmitPlugins lacks sfit: there are no limits and no records.");
}

static void check_plugstack(struct sfit_diagnosis *diagnosis)
{
	struct sfit_plugstack stack;

	sfit_plugstack_read(&stack);

	const char *file = sfit_text_str(&stack.path);

	if (stack.mentions == 0)
		sfit_problem(
			diagnosis,
			"Add the line \"optional " SFIT_SPANK_PLUGIN "\" to it, on every host.",
			"%s does not load " SFIT_SPANK_PLUGIN ", so no job is measured.", file);
	else if (stack.mentions > 1)
		sfit_problem(diagnosis, "Keep one of the lines.",
			     "%s loads " SFIT_SPANK_PLUGIN " %u times.", file, stack.mentions);
	else if (stack.required)
		sfit_warning(diagnosis, "Write \"optional\" in place of \"required\".",
			     "%s requires " SFIT_SPANK_PLUGIN ": jobs fail on a host where it is "
			     "missing or was built for another Slurm.",
			     file);
	else
		sfit_passed(diagnosis, "%s loads " SFIT_SPANK_PLUGIN ".", file);

	if (stack.mistakes.length)
		sfit_problem(diagnosis, "Correct the line on every host, and restart slurmd.",
			     "In %s, " SFIT_SPANK_PLUGIN " ignores %s.", file,
			     sfit_text_str(&stack.mistakes));
	if (stack.mentions)
		check_file(diagnosis, sfit_text_str(&stack.name), SLURM_VERSION_NUM(0, 0, 0xff));
	sfit_plugstack_free(&stack);
}

// access() answers for the caller, who is usually root. slurmctld runs the relay as SlurmUser.
static void check_relay(struct sfit_diagnosis *diagnosis, bool is_controller)
{
	char path[] = SFIT_RELAY_PATH;
	struct stat status;

	if (access(path, X_OK) != 0) {
		sfit_problem(
			diagnosis,
			"Install sfit-relay with mode 755 on every controller and compute node.",
			SFIT_RELAY_PATH " cannot be run: %m.");
		return;
	}
	for (char *slash; is_controller && (slash = strrchr(path, '/')); *slash = '\0') {
		if (stat(path, &status) == 0 && sfit_is_closed_to_slurm(path, &status, X_OK)) {
			sfit_problem(diagnosis, sfit_string("Run chmod a+rx %s.", path),
				     "SlurmUser cannot run " SFIT_RELAY_PATH
				     ", so records do not reach accounting.");
			return;
		}
	}
	sfit_passed(diagnosis, SFIT_RELAY_PATH " is installed.");
}

// The number after `key` in SlurmctldParameters.
static double controller_parameter(const char *key, double otherwise)
{
	const char *found = strcasestr(slurm_conf.slurmctld_params, key);

	return found ? strtod(found + strlen(key), NULL) : otherwise;
}

// The defaults are those of Slurm's rate_limit.c. Root and SlurmUser have no limit.
static void check_rate_limit(struct sfit_diagnosis *diagnosis)
{
	enum { DEFAULT_BUCKET = 30, DEFAULT_RATE = 2 };

	if (!slurm_conf.slurmctld_params || !strcasestr(slurm_conf.slurmctld_params, "rl_enable"))
		return;

	const double bucket = controller_parameter("rl_bucket_size=", DEFAULT_BUCKET);
	const double rate = controller_parameter("rl_refill_rate=", DEFAULT_RATE) /
			    controller_parameter("rl_refill_period=", 1);

	if (bucket <= DEFAULT_BUCKET && rate <= DEFAULT_RATE)
		sfit_warning(
			diagnosis,
			"If jobs use retry or sizing: auto, add rl_bucket_size=1000,"
			"rl_refill_rate=100 to SlurmctldParameters.",
			"rl_enable allows each user %g RPCs, and then %g a second. sfit updates "
			"a requeued job as its owner, so many requeues at once will be slow.",
			bucket, rate);
}

void sfit_doctor_check_plugins(struct sfit_diagnosis *diagnosis)
{
	bool is_controller = is_controller_host();
	glob_t spools = sfit_find_spools();

	check_submit_list(diagnosis);
	if (is_controller)
		check_file(diagnosis, SUBMIT_PLUGIN, 0);
	else
		sfit_not_checked(diagnosis, SUBMIT_PLUGIN ": this host is not a controller.");
	check_plugstack(diagnosis);
	if (is_controller || spools.gl_pathc)
		check_relay(diagnosis, is_controller);
	check_rate_limit(diagnosis);
	globfree(&spools);
}
