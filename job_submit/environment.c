// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/environment.h"

#include <string.h>

static const char *value_in(const char *entry, const char *name, size_t length)
{
	if (!entry || *entry != *name || strncmp(entry, name, length) != 0 || entry[length] != '=')
		return NULL;
	return entry + length + 1;
}

const char *sfit_environment_get(const job_desc_msg_t *desc, const char *name)
{
	size_t length = strlen(name);
	const char *value = NULL;

	for (uint32_t i = 0; desc->environment && i < desc->env_size && !value; i++)
		value = value_in(desc->environment[i], name, length);
	return value;
}

static void remove_all(job_desc_msg_t *desc, const char *name)
{
	size_t length = strlen(name);
	uint32_t kept = 0;

	for (uint32_t i = 0; i < desc->env_size; i++) {
		char *entry = desc->environment[i];

		desc->environment[i] = NULL;
		if (!entry || value_in(entry, name, length))
			slurm_xfree((void **)&entry);
		else
			desc->environment[kept++] = entry;
	}
	desc->env_size = kept;
}

void sfit_environment_set(job_desc_msg_t *desc, const char *name, const char *value)
{
	if (!desc->environment || !desc->env_size)
		return;
	remove_all(desc, name);
	if (!value)
		return;

	char *entry = slurm_xstrdup(name);

	slurm_xstrcat(&entry, "=");
	slurm_xstrcat(&entry, value);
	slurm_xrecalloc((void **)&desc->environment, (size_t)desc->env_size + 2, sizeof(char *),
			true, false, __FILE__, __LINE__, __func__);
	desc->environment[desc->env_size++] = entry;
	desc->environment[desc->env_size] = NULL;
}
