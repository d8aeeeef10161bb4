// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the key `notify`. What goes into a header of a mail is checked here.
#include "common/policy/config/reader.h"

#include <string.h>

#define DEFAULT_EVERY_MINUTES (7L * 24 * 60)
#define LONGEST_MINUTES (366L * 24 * 60)
#define LONGEST_LINE 900 // RFC 5322 allows 998 bytes, and ${user} may grow
#define LONGEST_HEADER 200

static int64_t read_hours(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	const char *text = sfit_expect_text(reader, entry);
	int64_t hours = 0;

	if (text && (sfit_parse_integer(text, &hours) || hours < 1))
		sfit_mistake(reader, entry->value->line,
			     "%s takes a whole number above 0, such as 500, not %s",
			     entry->key->text, sfit_quoted(reader, text));
	return hours;
}

static int64_t read_minutes(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	const char *text = sfit_expect_text(reader, entry);
	int64_t minutes = 0;

	// Slurm would take "every: 7" for seven minutes.
	if (text && (!text[strspn(text, "0123456789. ")] || sfit_parse_time(text, &minutes) ||
		     minutes < 1 || minutes > LONGEST_MINUTES))
		sfit_mistake(reader, entry->value->line,
			     "%s takes a time with its unit, from 1m to 366d, not %s",
			     entry->key->text, sfit_quoted(reader, text));
	return minutes;
}

static bool starts_with(const char *text, const char *start)
{
	return strncmp(text, start, strlen(start)) == 0;
}

static void check_placeholders(struct sfit_reader *reader, const struct sfit_entry *entry,
			       bool is_body)
{
	for (const char *at = entry->value->text; (at = strstr(at, "${")); at++) {
		if (starts_with(at, SFIT_USER_PLACEHOLDER) ||
		    (is_body && starts_with(at, SFIT_JOBS_PLACEHOLDER)))
			continue;
		sfit_mistake(
			reader, entry->value->line,
			"%s has an unknown placeholder at %s; it may have " SFIT_USER_PLACEHOLDER
			"%s",
			entry->key->text, sfit_quoted(reader, at),
			is_body ? " and " SFIT_JOBS_PLACEHOLDER : "");
		return;
	}
}

static const char *read_header(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	const char *text = sfit_expect_text(reader, entry);

	if (!text)
		return "";
	check_placeholders(reader, entry, false);
	if (strlen(text) > LONGEST_HEADER)
		sfit_mistake(reader, entry->value->line, "%s is longer than %d bytes",
			     entry->key->text, LONGEST_HEADER);
	return sfit_keep_line(reader, text);
}

static const char *read_address(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	const char *address = read_header(reader, entry);

	for (const char *at = address; *at; at++) {
		if ((unsigned char)*at > '~') {
			sfit_mistake(reader, entry->value->line, "%s takes only ASCII, not %s",
				     entry->key->text, sfit_quoted(reader, address));
			break;
		}
	}
	return address;
}

static const char *read_recipient(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	const char *address = read_address(reader, entry);

	if (*address && !strstr(address, SFIT_USER_PLACEHOLDER))
		sfit_caution(reader, entry->value->line,
			     "to has no " SFIT_USER_PLACEHOLDER ", so every user's mail goes to %s",
			     sfit_quoted(reader, address));
	return address;
}

static const char *read_body(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	const char *text = sfit_expect_text(reader, entry);
	size_t longest = 0;

	if (!text)
		return NULL;
	check_placeholders(reader, entry, true);
	if (!strstr(text, SFIT_JOBS_PLACEHOLDER))
		sfit_mistake(reader, entry->value->line,
			     "text needs " SFIT_JOBS_PLACEHOLDER
			     ", where sfit lists the user's jobs");
	for (const char *line = text; *line; line += strspn(line, "\n")) {
		const size_t length = strcspn(line, "\n");

		longest = length > longest ? length : longest;
		line += length;
	}
	if (longest > LONGEST_LINE)
		sfit_mistake(reader, entry->value->line,
			     "text has a line of more than %d bytes; \"text: |\" keeps line breaks",
			     LONGEST_LINE);
	return sfit_keep_text(reader, text);
}

static void read_template(struct sfit_reader *reader, const struct sfit_entry *entry,
			  struct sfit_mail_template *template)
{
	static const char *const names[] = {"subject", "text"};
	struct sfit_keys keys = SFIT_KEYS(entry->value, names);

	if (!sfit_expect_map(reader, entry->value, entry->key->text, "{subject: Your jobs}"))
		return;
	while (sfit_next_key(reader, &keys)) {
		if (keys.index == 0)
			template->subject = read_header(reader, keys.entry);
		else
			template->text = read_body(reader, keys.entry);
	}
}

static void read_exempt(struct sfit_reader *reader, const struct sfit_node *map,
			struct sfit_notify_exempt *exempt)
{
	static const char *const names[] = {"user", "group", "account", "partition"};
	static const enum sfit_field fields[] = {SFIT_USER, SFIT_GROUP, SFIT_ACCOUNT,
						 SFIT_PARTITION};
	struct sfit_patterns *const lists[] = {&exempt->users, &exempt->groups, &exempt->accounts,
					       &exempt->partitions};
	struct sfit_keys keys = SFIT_KEYS(map, names);

	if (!sfit_expect_map(reader, map, "exempt", "{user: [root], group: [admins]}"))
		return;
	while (sfit_next_key(reader, &keys)) {
		const struct sfit_node *value = keys.entry->value;

		if (value->kind != SFIT_NODE_LIST || value->count)
			sfit_read_patterns(reader, keys.entry->key, value, fields[keys.index],
					   lists[keys.index]);
	}
}

void sfit_read_notify(struct sfit_reader *reader, const struct sfit_entry *entry)
{
	// The first names are in the order of enum sfit_waste.
	enum { GPU_IDLE_FOR = SFIT_WASTE_COUNT, EVERY, TO, FROM, WASTE_MAIL, GPU_MAIL, EXEMPT };
	static const char *const names[] = {"unused-gib-hours",
					    "unused-core-hours",
					    "unused-gpu-hours",
					    "gpu-idle-for",
					    "every",
					    "to",
					    "from",
					    "waste-mail",
					    "gpu-mail",
					    "exempt"};
	struct sfit_notify_settings *notify = &reader->policy->notify;
	struct sfit_keys keys = SFIT_KEYS(entry->value, names);

	if (!sfit_expect_map(reader, entry->value, "notify", "{unused-core-hours: 500}"))
		return;
	*notify = (struct sfit_notify_settings){.line = entry->key->line,
						.every_minutes = DEFAULT_EVERY_MINUTES,
						.to = SFIT_USER_PLACEHOLDER};
	while (sfit_next_key(reader, &keys)) {
		if (keys.index < SFIT_WASTE_COUNT)
			notify->unused_hours[keys.index] = read_hours(reader, keys.entry);
		else if (keys.index == GPU_IDLE_FOR)
			notify->gpu_idle_minutes = read_minutes(reader, keys.entry);
		else if (keys.index == EVERY)
			notify->every_minutes = read_minutes(reader, keys.entry);
		else if (keys.index == TO)
			notify->to = read_recipient(reader, keys.entry);
		else if (keys.index == FROM)
			notify->from = read_address(reader, keys.entry);
		else if (keys.index == EXEMPT)
			read_exempt(reader, keys.entry->value, &notify->exempt);
		else
			read_template(reader, keys.entry,
				      keys.index == GPU_MAIL ? &notify->gpu_mail
							     : &notify->waste_mail);
	}
	if (!memchr(keys.seen, true, EVERY))
		sfit_caution(reader, entry->key->line,
			     "notify sends nothing without a threshold, such as unused-core-hours");
}
