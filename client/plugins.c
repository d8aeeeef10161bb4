// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/plugins.h"

#include "client/compat.h"
#include "client/slurm_conf.h"
#include "common/measure/options.h"

#include <string.h>
#include <unistd.h>

#define MAX_OPTIONS 32

bool sfit_find_plugin(const char *name, struct sfit_text *path)
{
	if (name[0] == '/') {
		sfit_text_add(path, name);
		return access(name, R_OK) == 0;
	}
	for (const char *directory = slurm_conf.plugindir; directory && *directory;) {
		int length = strcspn(directory, ":");
		sfit_text_truncate(path, 0);
		sfit_text_printf(path, "%.*s/%s", length, directory, name);
		if (access(sfit_text_str(path), R_OK) == 0)
			return true;
		directory += length + (directory[length] == ':');
	}
	return false;
}

static void read_line(char *line, void *context)
{
	struct sfit_plugstack *stack = context;
	struct sfit_spank_options options;
	char *rest = NULL, *words[MAX_OPTIONS];
	const char *need = strtok_r(line, " \t", &rest);
	const char *name = strtok_r(NULL, " \t", &rest);
	int count = 0;

	if (!name || strcmp(basename(name), SFIT_SPANK_PLUGIN) != 0 || stack->mentions++)
		return;
	stack->required = strcmp(need, "required") == 0;
	sfit_text_add(&stack->name, name);
	while (count < MAX_OPTIONS && (words[count] = strtok_r(NULL, " \t", &rest)))
		count++;
	sfit_spank_options_parse(count, words, &options, &stack->mistakes);
}

void sfit_plugstack_read(struct sfit_plugstack *stack)
{
	*stack = (struct sfit_plugstack){0};
	sfit_beside_slurm_conf(slurm_conf.plugstack ? slurm_conf.plugstack : "plugstack.conf",
			       &stack->path);
	sfit_each_config_line(sfit_text_str(&stack->path), read_line, stack);
}

void sfit_plugstack_free(struct sfit_plugstack *stack)
{
	sfit_text_free(&stack->path);
	sfit_text_free(&stack->name);
	sfit_text_free(&stack->mistakes);
}

bool sfit_spank_is_installed(void)
{
	struct sfit_plugstack stack;
	sfit_auto_text path = {0};

	sfit_plugstack_read(&stack);

	const bool is_found = stack.mentions && sfit_find_plugin(sfit_text_str(&stack.name), &path);

	sfit_plugstack_free(&stack);
	return is_found;
}
