// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/policy/cases.h"

#include "cli/sbatch/options.h"
#include "common/policy/config/reader.h"

#define BLANKS " \t\r\n\v\f"
#define CASES_MAX 20000

// Slurm lets no owner change these, or only in ways that the policy does not judge.
#define NOT_UPDATED                                                                                \
	(SFIT_BIT(SFIT_ARRAY_SIZE) | SFIT_BIT(SFIT_EXCLUSIVE) | SFIT_BIT(SFIT_HOLD) |              \
	 SFIT_BIT(SFIT_SPANK))

enum {
	// These are options of "sfit try".
	KEY_AS,
	KEY_SUBMIT_HOST,
	KEY_DEFAULT_PARTITION,
	KEY_GROUP,
	KEY_SPANK,
	KEY_INTERACTIVE,

	KEY_NAME,
	KEY_REQUEST,
	KEY_UPDATE,
	KEY_EXPECT,
	KEY_JOB,
	KEY_ENV,
	KEY_SAYS,
};

static const char *const key_names[] = {"as",	  "submit-host", "default-partition",
					"group",  "spank",	 "interactive",
					"name",	  "request",	 "update",
					"expect", "job",	 "env",
					"says"};

static void add_argument(struct sfit_reader *reader, struct sfit_case *test, const char *word)
{
	SFIT_APPEND(&reader->scratch, test->argv, test->argc, (char *)word);
}

static void read_option(struct sfit_reader *reader, const struct sfit_keys *keys,
			struct sfit_case *test)
{
	const struct sfit_entry *entry = keys->entry;
	size_t count = 0;
	int64_t flag;

	if (keys->index == KEY_INTERACTIVE) {
		if (sfit_expect_text(reader, entry) &&
		    sfit_read_amount(reader, entry->value->line, "interactive", SFIT_INTERACTIVE,
				     entry->value->text, &flag) &&
		    flag)
			add_argument(reader, test, "--interactive");
		return;
	}
	if (keys->index < KEY_GROUP ? !sfit_expect_text(reader, entry)
				    : sfit_is_empty_list(entry->value))
		return;

	const char **words = sfit_expect_words(reader, entry->key, entry->value,
					       keys->index == KEY_GROUP, &count);

	for (size_t i = 0; words && i < count; i++) {
		sfit_check_name(reader, entry->value->line, SFIT_USER, words[i]);
		add_argument(reader, test,
			     sfit_pool_printf(&reader->scratch, "--%s=%s", key_names[keys->index],
					      words[i]));
	}
}

static void read_request(struct sfit_reader *reader, const struct sfit_entry *entry,
			 struct sfit_case *test)
{
	char *rest = (char *)sfit_pool_printf(&reader->scratch, "%s", entry->value->text);

	if (entry->value->kind != SFIT_NODE_SCALAR)
		sfit_mistake(reader, entry->key->line,
			     "request takes sbatch's options as one text, as in \"-p gpu -t 5\" or "
			     "\"\"");
	add_argument(reader, test, "--");
	while (rest && *(rest += strspn(rest, BLANKS))) {
		const char *word = rest;

		if (!(rest = sfit_cut_word(rest)))
			sfit_mistake(reader, entry->value->line, "request has an unmatched quote");
		else if (*word)
			add_argument(reader, test, word);
	}
}

// "2" or "2-8"
static void read_nodes(struct sfit_reader *reader, const struct sfit_node *value,
		       struct sfit_job *job)
{
	const size_t length = strcspn(value->text, "-");
	const char *least = sfit_pool_copy(&reader->scratch, value->text, length);
	const char *most = value->text[length] ? value->text + length + 1 : least;
	int64_t low, high;

	if (sfit_read_amount(reader, value->line, "nodes", SFIT_NODES, least, &low) &&
	    sfit_read_amount(reader, value->line, "nodes", SFIT_NODES, most, &high)) {
		sfit_job_set(job, SFIT_NODES, low);
		sfit_job_set(job, SFIT_MAX_NODES, high);
	}
}

static void read_value(struct sfit_reader *reader, const struct sfit_entry *entry,
		       enum sfit_field field, struct sfit_job *job)
{
	const char *text = sfit_expect_text(reader, entry);
	int64_t amount;

	if (!text || sfit_name_is(text, "none"))
		return;
	if (field == SFIT_NODES)
		read_nodes(reader, entry->value, job);
	else if (SFIT_BIT(field) & SFIT_WORD_FIELDS)
		sfit_job_set_word(job, field, text);
	else if (sfit_read_amount(reader, entry->value->line, sfit_fields[field].name, field, text,
				  &amount))
		sfit_job_set(job, field, amount);
}

static void read_values(struct sfit_reader *reader, const struct sfit_entry *entry,
			uint64_t excluded, struct sfit_field_values *values)
{
	const char *names[SFIT_FIELD_COUNT] = {0};
	struct sfit_keys keys = SFIT_KEYS(entry->value, names);

	excluded |= sfit_fields_with(SFIT_NOT_OPTION) | SFIT_BIT(SFIT_MAX_NODES);
	for (enum sfit_field field = 0; field < SFIT_FIELD_COUNT; field++)
		names[field] = excluded & SFIT_BIT(field) ? NULL : sfit_fields[field].name;
	keys.what = sfit_pool_printf(&reader->scratch, "field for %s", entry->key->text);
	if (entry->value->kind != SFIT_NODE_MAP || !entry->value->count) {
		sfit_mistake(reader, entry->key->line, "%s takes fields and values, as in %s",
			     entry->key->text, "{time: 4h, partition: long}");
		return;
	}
	while (sfit_next_key(reader, &keys)) {
		values->fields |= SFIT_BIT(keys.index);
		read_value(reader, keys.entry, (enum sfit_field)keys.index, &values->job);
	}
}

static void read_variables(struct sfit_reader *reader, const struct sfit_node *map,
			   struct sfit_case *test)
{
	if (!sfit_expect_map(reader, map, "env", "{OMP_NUM_THREADS: 4}"))
		return;
	for (const struct sfit_entry *entry = map->entries; entry; entry = entry->next) {
		const char *text = sfit_expect_text(reader, entry);

		if (text)
			SFIT_APPEND(&reader->scratch, test->env, test->variable_count,
				    (struct sfit_variable){
					    .name = entry->key->text,
					    .value = sfit_name_is(text, "none") ? NULL : text});
	}
}

static void read_key(struct sfit_reader *reader, const struct sfit_keys *keys,
		     struct sfit_case *test)
{
	const struct sfit_entry *entry = keys->entry;

	switch (keys->index) {
	case KEY_NAME:
		test->name = sfit_expect_text(reader, entry);
		break;
	case KEY_UPDATE:
		read_values(reader, entry, NOT_UPDATED, &test->update);
		break;
	case KEY_EXPECT:
		test->is_accepted = sfit_expect_either(reader, entry, "accept", "refuse") == 0;
		break;
	case KEY_JOB:
		read_values(reader, entry, 0, &test->job);
		break;
	case KEY_ENV:
		read_variables(reader, entry->value, test);
		break;
	case KEY_SAYS:
		test->says = sfit_expect_words(reader, entry->key, entry->value, false,
					       &test->say_count);
		break;
	default:
		read_option(reader, keys, test);
	}
}

static void read_case(struct sfit_reader *reader, const struct sfit_node *map,
		      struct sfit_case *test)
{
	struct sfit_keys keys = SFIT_KEYS(map, key_names);
	const struct sfit_entry *request = NULL;
	const size_t mistakes = reader->findings->mistakes;

	add_argument(reader, test, "try");
	add_argument(reader, test, "--as=nobody");
	while (map->kind == SFIT_NODE_MAP && sfit_next_key(reader, &keys)) {
		if (keys.index == KEY_REQUEST)
			request = keys.entry;
		else
			read_key(reader, &keys, test);
	}
	if (request)
		read_request(reader, request, test);
	if (mistakes != reader->findings->mistakes)
		return;
	if (!request || !keys.seen[KEY_EXPECT])
		sfit_mistake(reader, map->line, "a case needs request and expect, as in %s",
			     "- {request: \"-p gpu --gpus=5\", expect: refuse}");
	else if (!test->is_accepted && !test->update.fields && (test->job.fields || test->env))
		sfit_mistake(reader, map->line, "a refused request has no job or env to expect");
	else if (!test->name)
		test->name = *request->value->text ? request->value->text : "no options";
	add_argument(reader, test, NULL);
	test->argc--;
}

static void read_cases(struct sfit_reader *reader, const struct sfit_node *root,
		       struct sfit_cases *cases)
{
	if (root->kind != SFIT_NODE_LIST || !root->count || root->count > CASES_MAX) {
		sfit_mistake(reader, 1, "the file must be a list of 1 to %d cases, such as %s",
			     CASES_MAX, "- {request: \"-p gpu --gpus=5\", expect: refuse}");
		return;
	}
	cases->cases = sfit_pool_array(&reader->scratch, root->count, sizeof(*cases->cases));
	for (const struct sfit_entry *item = root->entries; item && cases->cases;
	     item = item->next) {
		struct sfit_case *test = &cases->cases[cases->count++];

		test->line = item->value->line;
		read_case(reader, item->value, test);
	}
}

bool sfit_cases_read(const char *bytes, size_t length, struct sfit_cases *cases,
		     struct sfit_findings *findings)
{
	const struct sfit_yaml yaml = {.bytes = bytes, .length = length, .may_be_empty = true};
	struct sfit_reader reader = {.findings = findings};
	const struct sfit_node *root =
		sfit_tree_parse(&yaml, &reader.values, &reader.scratch, findings);

	if (root)
		read_cases(&reader, root, cases);
	cases->pool = reader.scratch;
	return root && !findings->mistakes && !cases->pool.failed;
}
