// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/files/policy_file.h"

#include "client/slurm_conf.h"
#include "client/compat.h"
#include "client/controller.h"
#include "common/util/file.h"
#include "common/util/hash.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <pwd.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

// `error` is that of reading `content`, which this frees.
static enum sfit_load_status parse(struct sfit_text *content, int error,
				   struct sfit_loaded_policy *loaded)
{
	const char *path = sfit_text_str(&loaded->path);

	if (error == EFBIG) {
		sfit_findings_add(&loaded->findings, 1, false, SFIT_CONFIG_TOO_LARGE);
	} else if (!error) {
		loaded->policy =
			sfit_config_read(content->data, content->length, &loaded->findings);
		loaded->digest = sfit_digest(content->data, content->length);
	}
	sfit_text_free(content);
	if (loaded->policy)
		return SFIT_LOAD_OK;
	if (loaded->findings.mistakes) {
		sfit_findings_format(&loaded->findings, path, &loaded->why);
		return SFIT_LOAD_MISTAKES;
	}
	sfit_text_printf(&loaded->why, "%s: %s", path, strerror(error ? error : ENOMEM));
	if (error == ENOENT && sfit_find_misnamed_policy(path, content))
		sfit_text_printf(&loaded->why,
				 "; there is a %s, but sfit reads only " SFIT_CONFIG_NAME,
				 sfit_text_str(content));
	sfit_text_add(&loaded->why, "\n");
	sfit_text_free(content);
	return error == ENOENT ? SFIT_LOAD_MISSING : SFIT_LOAD_UNREADABLE;
}

enum sfit_load_status sfit_load_policy(const char *path, struct sfit_loaded_policy *loaded)
{
	struct sfit_text content = {0};

	*loaded = (struct sfit_loaded_policy){0};
	if (path)
		sfit_text_add(&loaded->path, path);
	else
		sfit_beside_slurm_conf(SFIT_CONFIG_NAME, &loaded->path);
	bool is_read = sfit_file_read(AT_FDCWD, sfit_text_str(&loaded->path), SFIT_CONFIG_MAX_BYTES,
				      &content);

	return parse(&content, is_read ? 0 : errno, loaded);
}

enum sfit_load_status sfit_load_site_policy(const char *path, struct sfit_loaded_policy *loaded)
{
	enum sfit_load_status status = sfit_load_policy(path, loaded);
	sfit_auto_text content = {0};

	if (path || status != SFIT_LOAD_MISSING || !sfit_controller_answers() ||
	    sfit_controller_call(SFIT_CALL_policy, NULL, &content) != SFIT_ANSWER_STORED)
		return status;
	sfit_unload_policy(loaded);
	sfit_text_add(&loaded->path, "the controller's " SFIT_CONFIG_NAME);
	return parse(&content, 0, loaded);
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

bool sfit_mode_denies_slurm(const char *path, mode_t bit)
{
	const struct passwd *user = getpwuid(slurm_conf.slurm_user_id);
	struct stat file;

	if (!user || user->pw_uid == 0 || stat(path, &file) != 0 ||
	    getxattr(path, "system.posix_acl_access", NULL, 0) > 0)
		return false;
	if (file.st_uid == user->pw_uid)
		return !(file.st_mode & bit << 6);
	return !(file.st_mode & (is_member(user, file.st_gid) ? bit << 3 : bit));
}

bool sfit_is_closed_to_slurm(const char *path)
{
	struct stat file;

	return stat(path, &file) == 0 && S_ISREG(file.st_mode) &&
	       sfit_mode_denies_slurm(path, S_IROTH);
}
