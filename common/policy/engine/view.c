// SPDX-License-Identifier: GPL-2.0-or-later
// The values of a job as conditions and ${field} see them, whichever options gave them.
#include "common/policy/access.h"
#include "common/policy/engine/pass.h"
#include "common/policy/job/part.h"

#include <inttypes.h>

// Tests see GPUs among the generic resources, whichever option asked for them.
static const char *gres_with_gpus(struct sfit_pass *pass)
{
	const char *others = sfit_job_word(&pass->job, SFIT_GRES), *type;
	int64_t count = sfit_seen_amount(pass, SFIT_GPUS_PER_NODE).total;
	const char *types = sfit_job_word(&pass->job, SFIT_GPU_TYPE);
	struct sfit_text text = {0};
	size_t length;

	if (!sfit_wants_gpus(&pass->job))
		return others;
	if (!types)
		sfit_text_printf(&text, "gpu:%" PRId64, count);
	while (types && (type = sfit_next_item(&types, &length)))
		sfit_text_printf(&text, "%sgpu:%.*s:%" PRId64, text.length ? "," : "", (int)length,
				 type, count);
	if (others)
		sfit_text_printf(&text, ",%s", others);
	return sfit_pool_take(pass->pool, &text);
}

static const char *word_of(struct sfit_pass *pass, enum sfit_field field)
{
	const struct sfit_request *request = pass->decision->request;

	if (field == SFIT_PARTITION)
		return pass->partition && *pass->partition ? pass->partition : NULL;
	if (field == SFIT_GRES)
		return gres_with_gpus(pass);
	if (field == SFIT_GPU_TYPE)
		sfit_rewrite_job(pass);
	if (sfit_job_has(&pass->job, field))
		return pass->job.value[field].word;
	if (field == SFIT_ACCOUNT)
		return request->default_account;
	if (field != SFIT_QOS ||
	    (pass->changed_by[SFIT_ACCOUNT] && !sfit_spend(pass->decision, 1000)))
		return NULL;
	return sfit_default_qos(request, &pass->job, pass->partition, pass->pool);
}

// Charges the word's length to the effort. Returns "" if the effort is used up.
const char *sfit_seen_word(struct sfit_pass *pass, enum sfit_field field)
{
	const char *word = word_of(pass, field);

	return !word || sfit_spend_on_text(pass->effort, word, 8) ? word : "";
}

// For --exclusive and --mem=0, conditions see the most of each resource on any possible node.
static struct sfit_node_kind largest_node(const struct sfit_pass *pass)
{
	static const struct sfit_slurm_settings as_asked;
	struct sfit_node_kind largest = {.slurm = &as_asked,
					 .is_whole = sfit_owner_is_exclusive(pass)};
	struct sfit_node_kinds found;

	if (!largest.is_whole && !sfit_wants_all_memory(&pass->job))
		return largest;
	sfit_find_node_kinds(pass, false, &found);
	for (size_t i = 0; i < found.count; i++) {
		largest.cpus = sfit_larger(largest.cpus, found.kinds[i].cpus);
		largest.gpus = sfit_larger(largest.gpus, found.kinds[i].gpus);
		largest.mem = sfit_larger(largest.mem, found.kinds[i].mem);
	}
	return largest;
}

static void refresh_view(struct sfit_pass *pass, enum sfit_field field)
{
	sfit_rewrite_job(pass);
	if (pass->has_view || (SFIT_BIT(field) & SFIT_PLAIN_AMOUNTS))
		return;
	struct sfit_node_counts range = sfit_likely_range(pass);
	struct sfit_node_kind largest = largest_node(pass);

	sfit_lay_out_least(&pass->job, range.low, &largest, &pass->view[0]);
	if (range.high == range.low || sfit_takes_fewest_nodes(&pass->job))
		pass->view[1] = pass->view[0];
	else
		sfit_lay_out_least(&pass->job, range.high, &largest, &pass->view[1]);
	pass->has_view = true;
}

struct sfit_ratio sfit_seen_amount(struct sfit_pass *pass, enum sfit_field field)
{
	refresh_view(pass, field);
	return sfit_quantity(&pass->job, &pass->view[0], field);
}

struct sfit_ratio sfit_most_allocated(struct sfit_pass *pass, enum sfit_field field)
{
	struct sfit_ratio most = {0};
	struct sfit_node_kinds found;
	struct sfit_layout layout;

	refresh_view(pass, field);
	if (pass->has_most & SFIT_BIT(field))
		return pass->most[field];
	sfit_find_node_kinds(pass, false, &found);
	for (size_t i = 0; i < found.count; i++) {
		for (int end = 0; end <= (pass->view[1].nodes != pass->view[0].nodes); end++) {
			sfit_spend(pass->decision, 100);
			(SFIT_BIT(field) & SFIT_NODE_AMOUNTS ? sfit_lay_out_fullest
							     : sfit_lay_out_most)(
				&pass->job, pass->view[end].nodes, &found.kinds[i], &layout);
			struct sfit_ratio value = sfit_quantity(&pass->job, &layout, field);

			if (value.per && (!most.per || sfit_is_more(value, most)))
				most = value;
		}
	}
	pass->has_most |= SFIT_BIT(field);
	return pass->most[field] = most;
}

bool sfit_seen_flag(struct sfit_pass *pass, enum sfit_field field)
{
	if (field != SFIT_INTERACTIVE)
		sfit_rewrite_job(pass);
	return field == SFIT_ALL_MEMORY ? sfit_wants_all_memory(&pass->job)
					: sfit_job_amount(&pass->job, field, 0);
}

// In a message, values are for people: "4G" and "04:00:00", not "4096" and "240".
static const char *value_text(struct sfit_pass *pass, enum sfit_field field, bool in_message)
{
	if (sfit_fields[field].type == SFIT_TYPE_WORD) {
		const char *word = field == SFIT_GRES ? sfit_job_word(&pass->job, field)
						      : sfit_seen_word(pass, field);

		// An update changes no word, but one `set` may build on the value of another.
		if (!in_message && pass->mode != SFIT_SUBMIT &&
		    sfit_job_has(&pass->terms.sets.job, field))
			return pass->terms.sets.job.value[field].word;
		return word ? word : "";
	}
	if (sfit_fields[field].type == SFIT_TYPE_FLAG)
		return sfit_seen_flag(pass, field) ? "true" : "false";

	struct sfit_ratio value = sfit_seen_amount(pass, field);

	if (!value.per || value.total == SFIT_UNLIMITED)
		return value.per && in_message ? "unlimited" : "";
	if (!in_message)
		return sfit_phrase(pass, "%" PRId64, value.total / value.per);
	return sfit_phrase(pass, "%s",
			   sfit_field_format(field, sfit_divide_up(value.total, value.per)).text);
}

// NULL if the placeholder's glob does not match.
static const char *part_of(struct sfit_pass *pass, const char *value, struct sfit_span glob)
{
	struct sfit_span part;

	if (!glob.start)
		return value;
	if (!sfit_match_part(glob, value, &part, pass->effort))
		return NULL;
	return sfit_pool_copy(pass->pool, part.start, part.length);
}

// With an operator such as |, a user's text could undo what else the policy adds.
static bool has_only_names(const char *text)
{
	while (isalnum((unsigned char)*text) || (*text && strchr(SFIT_NAME_PUNCTUATION, *text)))
		text++;
	return !*text;
}

static const char *fail_to_expand(struct sfit_pass *pass, const struct sfit_setting *setting,
				  enum sfit_fault_kind kind, enum sfit_field field)
{
	sfit_add_fault(pass, (struct sfit_fault){.kind = kind, .field = field, .setting = setting});
	return NULL;
}

const char *sfit_expand(struct sfit_pass *pass, const struct sfit_setting *setting)
{
	const bool is_message = setting->kind >= SFIT_REJECT;
	const char *at = setting->text, *start, *rest;
	sfit_auto_text text = {0};
	enum sfit_field field;

	if (!setting->has_placeholders)
		return setting->text;
	for (; sfit_spend(pass->decision, is_message ? 1500 : 500) &&
	       (start = (is_message ? sfit_find_message_placeholder
				    : sfit_find_placeholder)(at, &field, &rest));
	     at = rest) {
		if (!is_message && field == SFIT_USER && !sfit_job_has(&pass->job, field))
			return fail_to_expand(pass, setting, SFIT_FAULT_NO_USER, field);
		const char *value = part_of(pass, value_text(pass, field, is_message),
					    sfit_placeholder_glob(start, rest));

		if (value ? !*value && setting->kind == SFIT_ADD : !is_message)
			return NULL;
		if (setting->kind == SFIT_ADD && !has_only_names(value))
			return fail_to_expand(pass, setting, SFIT_FAULT_NO_NAME, field);
		sfit_text_add_bytes(&text, at, start - at);
		if (value)
			(is_message ? sfit_add_users_text : sfit_text_add)(&text, value);
		sfit_spend(pass->decision, is_message ? 0 : (int64_t)text.length);
	}
	sfit_text_add(&text, at);
	return sfit_pool_take(pass->pool, &text);
}
