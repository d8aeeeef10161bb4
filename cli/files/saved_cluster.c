// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/files/saved_cluster.h"

#include "cli/output/memory.h"
#include "client/describe.h"
#include "common/policy/cluster/description.h"
#include "common/policy/job/pattern.h"
#include "common/util/file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>

#define BOM "\xef\xbb\xbf"

static struct sfit_saved_cluster saved;
static bool is_in_use;

// NULL if the line has no such item.
static char *text_of(const char *line, const char *key)
{
	char start[64];
	const int length = snprintf(start, sizeof(start), "\t%s=", key);
	const char *value = strstr(line, start);

	return value ? (char *)sfit_pool_copy(&sfit_lasting, value + length,
					      strcspn(value + length, "\t"))
		     : NULL;
}

static unsigned long number_of(const char *line, const char *key)
{
	const char *text = text_of(line, key);

	return text ? strtoul(text, NULL, 10) : 0;
}

static void append(SFIT_LIST **list, const void *item)
{
	if (!*list)
		*list = slurm_list_create(NULL);
	slurm_list_append(*list, (void *)item);
}

#define READ_NUMBER(member) into->member = number_of(line, #member);
#define READ_TEXT(member) into->member = text_of(line, #member);

static void read_conf(const char *line, slurm_conf_t *into)
{
	SFIT_SAVED_CONF_NUMBERS(READ_NUMBER)
	READ_TEXT(cluster_name)
	READ_TEXT(job_submit_plugins)
	saved.licenses = text_of(line, "licenses");
}

static void read_qos(const char *line)
{
	slurmdb_qos_rec_t *into = sfit_alloc(1, sizeof(*into));

	READ_NUMBER(id)
	READ_TEXT(name)
	append(&saved.accounts.qos_list, into);
}

static void read_association(const char *line)
{
	slurmdb_assoc_rec_t *into = sfit_alloc(1, sizeof(*into));
	const char *ids = text_of(line, "qos_list");

	SFIT_SAVED_ASSOC_NUMBERS(READ_NUMBER)
	SFIT_SAVED_ASSOC_TEXTS(READ_TEXT)
	for (const char *id; ids && (id = sfit_next_name(&sfit_lasting, &ids));)
		append(&into->qos_list, id);
	append(&saved.accounts.assoc_list, into);
}

static void read_line(const char *line)
{
	const char *name;

	if (sfit_after(line, "conf\t"))
		read_conf(line, &slurm_conf);
	else if (sfit_after(line, "qos\t"))
		read_qos(line);
	else if (sfit_after(line, "association\t"))
		read_association(line);
	else if (sfit_after(line, "user\t") && (name = text_of(line, "names")))
		SFIT_PUSH(saved.users, saved.user_count, name);
	else if (sfit_after(line, "group\t") && (name = text_of(line, "name")))
		SFIT_PUSH(saved.groups, saved.group_count, name);
}

// git and editors change the ends of lines, which must not count as damage.
static bool read_lines(const char *path)
{
	sfit_auto_text content = {0};

	if (!sfit_file_read(AT_FDCWD, path, SFIT_DESCRIPTION_MAX_BYTES, &content))
		return false;

	char *rest = content.data;

	if (rest && sfit_after(rest, BOM))
		rest += strlen(BOM);
	for (const char *line; (line = strsep(&rest, "\r\n"));) {
		if (*line)
			sfit_text_printf(&saved.text, "%s\n", line);
		read_line(line);
	}
	return true;
}

bool sfit_use_saved_cluster(const char *path, struct sfit_text *why)
{
	is_in_use = true;
	if (!path)
		return true;
	if (!read_lines(path))
		return sfit_fail(why, "cannot read %s: %m", path);

	struct sfit_cluster *cluster = sfit_lasting.failed ? NULL : sfit_find_cluster();
	const bool is_good = cluster;

	sfit_cluster_free(cluster);
	return is_good ||
	       sfit_fail(why, "%s is not from \"sfit describe\", or was edited; write it again",
			 path);
}

const struct sfit_saved_cluster *sfit_saved_cluster(void)
{
	return is_in_use ? &saved : NULL;
}

struct sfit_cluster *sfit_find_cluster(void)
{
	return is_in_use ? sfit_description_read(sfit_text_str(&saved.text), saved.text.length)
			 : sfit_ask_cluster(NULL);
}

const char *sfit_saved_user(const char *user)
{
	for (size_t i = 0; i < saved.user_count; i++)
		if (sfit_after(saved.users[i], user) && strchr(":", saved.users[i][strlen(user)]))
			return saved.users[i];
	return NULL;
}

bool sfit_is_saved_group(const char *group)
{
	for (size_t i = 0; i < saved.group_count; i++)
		if (strcmp(saved.groups[i], group) == 0)
			return true;
	return false;
}
