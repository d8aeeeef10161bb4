// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/slurm_conf.h"

#include "client/session.h"
#include "common/policy/config/files.h"
#include "common/util/file.h"

#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>

#define MAX_CONFIG_BYTES (64 << 20)
#define MAX_INCLUDE_DEPTH 4

const char *sfit_find_slurm_conf(void)
{
	const char *found = getenv("SLURM_CONF");

	// Only libslurm knows where it was built to look, and it finds a configless cluster's too.
	if (!found && sfit_client_init(NULL))
		found = slurm_conf.slurm_conf;
	return found ? found : "/etc/slurm/slurm.conf";
}

void sfit_beside_slurm_conf(const char *name, struct sfit_text *path)
{
	sfit_add_path_beside(path, sfit_find_slurm_conf(), name);
}

static void walk_file(const char *path, int depth, void (*visit)(char *, void *), void *context)
{
	static const char include[] = "include";
	sfit_auto_text content = {0};
	bool readable = sfit_file_read(AT_FDCWD, path, MAX_CONFIG_BYTES, &content);

	// A backslash joins a line to the next.
	for (char *at = content.data; at && (at = strstr(at, "\\\n"));)
		at[0] = at[1] = ' ';
	for (char *line, *rest = content.data; readable && (line = strsep(&rest, "\n"));) {
		line[strcspn(line, "#\r")] = '\0';
		line += strspn(line, " \t");
		size_t word = strcspn(line, " \t");
		if (word == strlen(include) && strncasecmp(line, include, word) == 0) {
			sfit_auto_text pattern = {0};
			glob_t found = {0};

			line += word + strspn(line + word, " \t");
			sfit_add_path_beside(&pattern, path, strsep(&line, " \t"));
			if (depth < MAX_INCLUDE_DEPTH &&
			    glob(sfit_text_str(&pattern), 0, NULL, &found) == 0)
				for (size_t i = 0; i < found.gl_pathc; i++)
					walk_file(found.gl_pathv[i], depth + 1, visit, context);
			globfree(&found);
		} else if (word) {
			visit(line, context);
		}
	}
}

void sfit_each_config_line(const char *path, void (*visit)(char *line, void *context),
			   void *context)
{
	walk_file(path, 0, visit, context);
}

bool sfit_conf_says_yes(const char *value)
{
	return strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0 ||
	       strcasecmp(value, "up") == 0 || strcmp(value, "1") == 0;
}
