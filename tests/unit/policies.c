// SPDX-License-Identifier: GPL-2.0-or-later
#include "tests/unit/policies.h"

#include "common/util/file.h"
#include "common/policy/cluster/description.h"
#include "common/policy/engine/pass.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sfit_policy *policy_from(const char *yaml)
{
	struct sfit_findings findings = {0};
	struct sfit_policy *policy = sfit_config_read(yaml, strlen(yaml), &findings);

	if (!policy)
		fail_msg("line %d: %s in:\n%s", findings.first->line, findings.first->text, yaml);
	sfit_findings_free(&findings);
	return policy;
}

char *source_file(const char *path)
{
	struct sfit_text content = {0};
	char whole[4096];

	snprintf(whole, sizeof(whole), "%s/%s", SFIT_SOURCE_DIR, path);
	if (!sfit_file_read(AT_FDCWD, whole, SFIT_CONFIG_MAX_BYTES, &content))
		fail_msg("cannot read %s", whole);
	return sfit_text_take(&content);
}

static struct sfit_cluster *cluster;

void use_cluster(const char *lines)
{
	struct sfit_text text = {0};

	sfit_cluster_free(cluster);
	cluster = NULL;
	if (!lines)
		return;
	sfit_text_printf(&text, SFIT_DESCRIPTION_HEADER "\n%s", lines);
	for (char *blank = text.data; (blank = strchr(blank, ' '));)
		*blank = '\t';
	sfit_description_seal(&text);
	cluster = sfit_description_read(text.data, text.length);
	assert_non_null(cluster);
	sfit_text_free(&text);
}

static const char *parent_of(const struct sfit_accounts *accounts __attribute__((unused)),
			     const char *account, struct sfit_pool *pool __attribute__((unused)))
{
	if (strcmp(account, "physics") == 0)
		return "science";
	return strcmp(account, "science") == 0 ? "root" : NULL;
}

static bool may_charge(const struct sfit_accounts *accounts __attribute__((unused)),
		       const char *account, const char *partition __attribute__((unused)))
{
	return strcmp(account, "foreign") != 0;
}

static const char *default_qos(const struct sfit_accounts *accounts __attribute__((unused)),
			       const char *account, const char *partition __attribute__((unused)),
			       struct sfit_pool *pool __attribute__((unused)))
{
	return strcmp(account, "guests") == 0 ? "low" : NULL;
}

static void set_amount(struct sfit_job *job, enum sfit_field field, const char *text)
{
	int64_t amount = 0;

	if (sfit_field_parse(field, text, &amount))
		fail_msg("bad %s: %s", sfit_fields[field].name, text);
	sfit_job_set(job, field, amount);
}

static void set_field(struct sfit_job *job, const char *name, char *value)
{
	enum sfit_field field = 0;

	while (strcmp(sfit_fields[field].name, name) != 0)
		if (++field == SFIT_FIELD_COUNT)
			fail_msg("no field %s", name);
	if (!value) {
		sfit_job_set(job, field, 1);
	} else if (!*value) {
		sfit_job_unset(job, field);
	} else if (SFIT_BIT(field) & SFIT_WORD_FIELDS) {
		sfit_job_set_word(job, field, value);
	} else if (field == SFIT_NODES) {
		const char *low = strsep(&value, "-");

		set_amount(job, SFIT_NODES, low);
		set_amount(job, SFIT_MAX_NODES, value ? value : low);
	} else {
		set_amount(job, field, value);
	}
}

static void set_groups(struct test_request *result, char *list)
{
	result->request.groups_known = strcmp(list, "?") != 0;
	while (result->request.groups_known && list)
		result->groups[result->request.group_count++] = strsep(&list, ",");
}

// "plane=SIZE", or "arbitrary=HOSTS:MOST-ON-ONE" with 0 where Slurm does not allocate by the list.
static void set_distribution(struct sfit_job *job, const char *name, char *value)
{
	struct sfit_own_distribution *own = &job->distribution;
	uint32_t first = (uint32_t)strtoul(value, &value, 10);

	sfit_job_set(job, SFIT_OWN_DISTRIBUTION, 1);
	if (strcmp(name, "plane") == 0) {
		own->plane_size = first;
		return;
	}
	own->listed = first;
	own->most_on_a_host = (uint32_t)strtoul(value + 1, NULL, 10);
	own->allocates_as_listed = own->most_on_a_host;
}

void request_from(const char *text, struct test_request *result)
{
	static const struct sfit_accounts accounts = {parent_of, may_charge, default_qos};
	struct sfit_request *request = &result->request;
	char *rest = result->words;

	*request = (struct sfit_request){.groups = result->groups,
					 .groups_known = true,
					 .cluster = cluster,
					 .accounts = &accounts};
	assert_true(snprintf(rest, sizeof(result->words), "user=alice %s", text) <
		    (int)sizeof(result->words));
	while (rest) {
		char *value = strsep(&rest, " ");
		const char *name = strsep(&value, "=");

		if (strcmp(name, "groups") == 0)
			set_groups(result, value);
		else if (strcmp(name, "default-qos") == 0)
			request->default_qos = value;
		else if (strcmp(name, "default-account") == 0)
			request->default_account = value;
		else if (strcmp(name, "default-partition") == 0)
			request->default_partition = value;
		else if (strcmp(name, "stale") == 0)
			request->cluster_is_stale = true;
		else if (strcmp(name, "plane") == 0 || strcmp(name, "arbitrary") == 0)
			set_distribution(&request->job, name, value);
		else if (*name)
			set_field(&request->job, name, value);
	}
}

void describe_verdict(const struct sfit_verdict *verdict, struct sfit_text *text)
{
	sfit_text_add(text, verdict->accepted ? "ok" : "refused");
	for (uint64_t changed = verdict->changed; changed;) {
		enum sfit_field field = sfit_next_field(&changed);
		union sfit_value value = verdict->job.value[field];
		const char *name = sfit_fields[field].name;

		if (!sfit_job_has(&verdict->job, field))
			sfit_text_printf(text, " -%s", name);
		else if (SFIT_BIT(field) & SFIT_WORD_FIELDS)
			sfit_text_printf(text, " %s=%s", name, value.word);
		else if (field == SFIT_TIME || field == SFIT_TIME_MIN)
			sfit_text_printf(text, " %s=%s", name,
					 sfit_format_duration(value.amount).text);
		else
			sfit_text_printf(text, " %s=%s", name,
					 sfit_field_format(field, value.amount).text);
	}
	for (const struct sfit_variable *at = verdict->env; at; at = at->next)
		sfit_text_printf(text, " $%s=%s", at->name, at->value);
	for (const struct sfit_message *at = verdict->messages; at; at = at->next) {
		assert_int_equal(at->severity, verdict->accepted ? SFIT_NOTICE : SFIT_REFUSAL);
		sfit_text_printf(text, " | %s", at->text);
	}
}

static void compare(struct sfit_verdict *verdict, const char *request, const char *wanted)
{
	size_t length = strlen(wanted);
	bool is_start = length >= 3 && strcmp(wanted + length - 3, "...") == 0;
	struct sfit_text got = {0};

	describe_verdict(verdict, &got);
	if (strncmp(sfit_text_str(&got), wanted, is_start ? length - 3 : length + 1) != 0)
		fail_msg("%s\n   got: %s\nwanted: %s", request, sfit_text_str(&got), wanted);
	sfit_text_free(&got);
	sfit_verdict_free(verdict);
}

// Returns the effort that is left.
static int64_t judge_with(struct sfit_question question, int64_t effort)
{
	struct sfit_verdict verdict;

	question.effort = effort;
	(question.before ? sfit_judge_update : sfit_judge_submission)(&question, &verdict);
	assert_false(question.effort < 0 && verdict.accepted);
	sfit_verdict_free(&verdict);
	return question.effort;
}

void run_out_of_effort(const struct sfit_policy *policy, const struct sfit_request *before,
		       const struct sfit_request *request, int points)
{
	enum { PLENTY = 1000000 };
	struct sfit_question question = {.policy = policy, .request = request, .before = before};
	int64_t cost = PLENTY - judge_with(question, PLENTY);

	for (int i = 1; i <= points; i++)
		judge_with(question, cost * i / (points + 1));
}

void expect_verdict(const char *yaml, const char *request, const char *wanted)
{
	struct sfit_policy *policy = policy_from(yaml);
	struct test_request asked;
	struct sfit_verdict verdict;

	request_from(request, &asked);
	run_out_of_effort(policy, NULL, &asked.request, 100);
	for (int round = 0; round < 2; round++) {
		asked.request.wants_trace = round;
		sfit_decide(policy, &asked.request, &verdict);
		compare(&verdict, request, wanted);
	}
	sfit_policy_free(policy);
}

void expect_update(const char *yaml, const char *job, const char *change, const char *wanted)
{
	struct sfit_policy *policy = policy_from(yaml);
	struct test_request before, after;
	struct sfit_verdict verdict;
	char changed[1000];

	snprintf(changed, sizeof(changed), "%s %s", job, change);
	request_from(job, &before);
	request_from(changed, &after);
	run_out_of_effort(policy, &before.request, &after.request, 100);
	sfit_decide_update(policy, &before.request, &after.request, &verdict);
	compare(&verdict, changed, wanted);
	sfit_policy_free(policy);
}

uint32_t random_below(uint64_t *seed, uint32_t bound)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (uint32_t)(*seed >> 33) % bound;
}
