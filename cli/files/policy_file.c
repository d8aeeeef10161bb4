// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/files/policy_file.h"

#include "cli/files/slurm_conf.h"
#include "common/base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>

enum sfit_load_status sfit_load_policy(const char *path, struct sfit_loaded_policy *loaded)
{
	struct sfit_text content = {0};

	*loaded = (struct sfit_loaded_policy){0};
	if (path)
		sfit_text_add(&loaded->path, path);
	else
		sfit_beside_slurm_conf(SFIT_CONFIG_NAME, &loaded->path);
	path = sfit_text_str(&loaded->path);

	int error = sfit_file_read(AT_FDCWD, path, SFIT_CONFIG_MAX_BYTES, &content) ? 0 : errno;

	if (error == EFBIG)
		sfit_findings_add(&loaded->findings, 1, false, SFIT_CONFIG_TOO_LARGE);
	else if (!error)
		loaded->policy = sfit_config_read(content.data, content.length, &loaded->findings);
	sfit_text_free(&content);
	if (loaded->policy)
		return SFIT_LOAD_OK;
	if (loaded->findings.mistakes) {
		sfit_findings_format(&loaded->findings, path, &loaded->why);
		return SFIT_LOAD_MISTAKES;
	}
	sfit_text_printf(&loaded->why, "%s: %s\n", path, strerror(error ? error : ENOMEM));
	return error == ENOENT ? SFIT_LOAD_MISSING : SFIT_LOAD_UNREADABLE;
}

void sfit_unload_policy(struct sfit_loaded_policy *loaded)
{
	sfit_policy_free(loaded->policy);
	loaded->policy = NULL;
	sfit_text_free(&loaded->path);
	sfit_text_free(&loaded->why);
	sfit_findings_free(&loaded->findings);
}
