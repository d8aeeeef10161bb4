// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/files/policy_file.h"

#include "client/slurm_conf.h"
#include "client/compat.h"
#include "client/controller.h"
#include "common/util/file.h"
#include "common/util/hash.h"

#include <errno.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define WILL_NOT_LOAD "slurmctld will not load %s: %s"

// What a mode that slurmctld objects to counts as.
enum bad_mode { NOTHING, WARNING, MISTAKE };

static bool is_member(const struct passwd *user, gid_t group)
{
	static gid_t groups[NGROUPS_MAX];
	int count = NGROUPS_MAX;

	getgrouplist(user->pw_name, user->pw_gid, groups, &count);
	while (count--)
		if (groups[count] == group)
			return true;
	return false;
}

bool sfit_is_closed_to_slurm(const char *path, const struct stat *status, int access)
{
	const struct passwd *user =
		slurm_conf.slurm_user_id ? getpwuid(slurm_conf.slurm_user_id) : NULL;
	mode_t granted = status->st_mode; // in the bits for others

	if (!user || getxattr(path, "system.posix_acl_access", NULL, 0) > 0)
		return false;
	if (status->st_uid == user->pw_uid)
		granted >>= 6;
	else if (is_member(user, status->st_gid))
		granted >>= 3;
	return (granted & access) != (mode_t)access;
}

static const char *why_controller_objects(const char *path, const struct stat *status, int access)
{
	if (!sfit_is_closed_to_slurm(path, status, access))
		return sfit_why_unsafe(path, status, access);
	return access == R_OK ? "SlurmUser cannot read it; chmod a+r it"
			      : "SlurmUser cannot read it; chmod a+rx it";
}

// A copy may get other modes when it is installed.
static void warn_of_modes(const struct sfit_files *files, struct sfit_findings *findings)
{
	for (const struct sfit_lookup *lookup = files->lookups; lookup; lookup = lookup->next) {
		for (size_t i = 0; i < lookup->count; i++) {
			const char *name = lookup->files[i].name, *why;
			sfit_auto_text path = {0};
			struct stat status;

			sfit_add_path_beside(&path, files->path,
					     *name ? name : basename(files->path));
			if (stat(sfit_text_str(&path), &status) == 0 && S_ISREG(status.st_mode) &&
			    (why = why_controller_objects(path.data, &status, R_OK)))
				sfit_findings_add(findings, 1, true, WILL_NOT_LOAD,
						  *name ? name : "this file", why);
		}
	}
}

// `first` is the lookup of sfit.yaml, if that was read from disk.
static enum sfit_load_status explain(const struct sfit_lookup *first,
				     struct sfit_loaded_policy *loaded)
{
	const char *path = sfit_text_str(&loaded->path);
	const int error = first && first->error ? first->error : ENOMEM;
	sfit_auto_text misnamed = {0};

	if (loaded->policy)
		return SFIT_LOAD_OK;
	if (first && first->problem && !first->error)
		sfit_findings_add(&loaded->findings, 1, false, WILL_NOT_LOAD, "this file",
				  first->problem);
	if (loaded->findings.mistakes) {
		sfit_findings_format(&loaded->findings, path, &loaded->why);
		return SFIT_LOAD_MISTAKES;
	}
	sfit_text_printf(&loaded->why, "%s: %s", path, strerror(error));
	if (error == ENOENT && sfit_find_misnamed_policy(path, &misnamed))
		sfit_text_printf(&loaded->why,
				 "; there is a %s, but sfit reads only " SFIT_CONFIG_NAME,
				 sfit_text_str(&misnamed));
	sfit_text_add(&loaded->why, "\n");
	return error == ENOENT ? SFIT_LOAD_MISSING : SFIT_LOAD_UNREADABLE;
}

static enum sfit_load_status load(const char *path, enum bad_mode bad_mode,
				  struct sfit_loaded_policy *loaded)
{
	sfit_auto_files files = {.objection = bad_mode == MISTAKE ? why_controller_objects : NULL,
				 .may_block = true};
	sfit_auto_text bundle = {0};

	*loaded = (struct sfit_loaded_policy){0};
	if (path)
		sfit_text_add(&loaded->path, path);
	else
		sfit_beside_slurm_conf(SFIT_CONFIG_NAME, &loaded->path);
	files.path = sfit_text_str(&loaded->path);
	loaded->policy = sfit_config_read_files(&files, &loaded->findings);
	if (bad_mode == WARNING)
		warn_of_modes(&files, &loaded->findings);
	if (loaded->policy) {
		sfit_files_bundle(&files, &bundle);
		loaded->digest = sfit_digest(bundle.data, bundle.length);
	}
	for (const struct sfit_lookup *lookup = files.lookups; lookup; lookup = lookup->next)
		loaded->lacks_parts |=
			*lookup->pattern && (lookup->error || (!lookup->problem && !lookup->count));
	return explain(files.lookups, loaded);
}

enum sfit_load_status sfit_load_policy(const char *path, struct sfit_loaded_policy *loaded)
{
	return load(path, NOTHING, loaded);
}

static bool is_installed(const char *path)
{
	sfit_auto_text installed = {0};
	struct stat a, b;

	sfit_beside_slurm_conf(SFIT_CONFIG_NAME, &installed);
	return stat(path, &a) == 0 && stat(sfit_text_str(&installed), &b) == 0 &&
	       sfit_is_same_file(&a, &b);
}

enum sfit_load_status sfit_load_policy_as_controller(const char *path,
						     struct sfit_loaded_policy *loaded)
{
	return load(path, !path || is_installed(path) ? MISTAKE : WARNING, loaded);
}

enum sfit_load_status sfit_load_site_policy(const char *path, struct sfit_loaded_policy *loaded)
{
	enum sfit_load_status status = sfit_load_policy(path, loaded);
	sfit_auto_text bundle = {0};

	if (path || (status != SFIT_LOAD_MISSING && !loaded->lacks_parts) ||
	    !sfit_controller_answers() ||
	    sfit_controller_call(SFIT_CALL_policy, NULL, &bundle) != SFIT_ANSWER_STORED)
		return status;
	sfit_unload_policy(loaded);
	sfit_text_add(&loaded->path, "the controller's " SFIT_CONFIG_NAME);
	loaded->policy = sfit_config_read_saved(bundle.data, bundle.length, &loaded->findings);
	loaded->digest = sfit_digest(bundle.data, bundle.length);
	return explain(NULL, loaded);
}

void sfit_unload_policy(struct sfit_loaded_policy *loaded)
{
	sfit_policy_free(loaded->policy);
	loaded->policy = NULL;
	sfit_text_free(&loaded->path);
	sfit_text_free(&loaded->why);
	sfit_findings_free(&loaded->findings);
}

bool sfit_find_misnamed_policy(const char *missing, struct sfit_text *path)
{
	static const char *const names[] = {"sfit.yml", "sfit.conf", "sfit.yaml.txt", "SFIT.yaml"};
	const char *name = basename(missing);

	for (size_t i = 0; strcmp(name, SFIT_CONFIG_NAME) == 0 && i < SFIT_COUNT(names); i++) {
		sfit_text_printf(path, "%.*s%s", (int)(name - missing), missing, names[i]);
		if (access(sfit_text_str(path), F_OK) == 0)
			return true;
		sfit_text_truncate(path, 0);
	}
	return false;
}
