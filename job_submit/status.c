// SPDX-License-Identifier: GPL-2.0-or-later
// What the policy side tells a probe.
#include "common/policy/model.h"
#include "common/protocol/questions.h"
#include "job_submit/enforce.h"
#include "job_submit/cache/history.h"
#include "job_submit/cache/policy.h"
#include "job_submit/cache/cluster.h"

#include <stdlib.h>
#include <string.h>

// Anyone may ask, and slurmctld holds its locks meanwhile.
#define PART_BYTES 16384

static void add_policy(const struct sfit_loaded *loaded, size_t from, struct sfit_text *out)
{
	if (from >= loaded->content.length || loaded->content.failed)
		return;
	size_t left = loaded->content.length - from;

	sfit_answer_add_part(out, left > PART_BYTES ? from + PART_BYTES : 0,
			     loaded->content.data + from, left > PART_BYTES ? PART_BYTES : left);
}

static void add_counts(struct sfit_loaded *loaded, size_t from, struct sfit_text *out)
{
	const struct sfit_policy *policy = loaded->policy;
	struct sfit_text lines = {0};

	for (; from < sfit_section_count(policy) && lines.length < PART_BYTES; from++) {
		const struct sfit_section *section = sfit_policy_section(policy, from);
		struct sfit_counts *counts = &loaded->counts[from];

		sfit_text_printf(&lines, "%lu\t", atomic_load(&counts->matched));
		for (size_t i = 0; i < SFIT_EFFECT_COUNT; i++)
			sfit_text_printf(&lines, "%lu\t", atomic_load(&counts->effects[i]));
		sfit_text_printf(&lines, "%s\t%.200s\n",
				 sfit_mode_names[sfit_larger(section->mode, policy->mode)],
				 section->origin);
	}
	sfit_answer_add_part(out, from < sfit_section_count(policy) ? from : 0, lines.data,
			     lines.length);
	sfit_text_free(&lines);
}

static bool asks(const char *question, const char *word, size_t *from)
{
	if (!question || strnlen(question, SFIT_QUESTION_SIZE) == SFIT_QUESTION_SIZE ||
	    strncmp(question, word, strlen(word)) != 0)
		return false;
	*from = strtoul(question + strlen(word), NULL, 10);
	return true;
}

void sfit_enforce_status(const char *question, struct sfit_text *out)
{
	static const char *const files[] = {
		[SFIT_FILE_MISSING] = "missing",
		[SFIT_FILE_OK] = "ok",
		[SFIT_FILE_UNREADABLE] = "rejected cause=unreadable",
		[SFIT_FILE_UNSAFE] = "rejected cause=unsafe",
		[SFIT_FILE_MISTAKEN] = "rejected cause=mistakes",
	};
	static const char *const snapshots[] = {
		[SFIT_SNAPSHOT_MISSING] = "missing",
		[SFIT_SNAPSHOT_FRESH] = "ok",
		[SFIT_SNAPSHOT_STALE] = "stale",
		[SFIT_SNAPSHOT_DAMAGED] = "damaged",
	};
	enum sfit_snapshot_state snapshot;
	enum sfit_file_state file;
	struct sfit_loaded *loaded = sfit_policy_hold(&file);
	size_t from;

	sfit_snapshot_release(sfit_snapshot_hold(&snapshot));
	sfit_text_printf(out, "policy=%s file=%s cluster=%s", loaded ? loaded->digest.text : "none",
			 files[file], snapshots[snapshot]);
	if (loaded)
		sfit_text_printf(out, " mode=%s since=%lld", sfit_mode_names[loaded->policy->mode],
				 (long long)loaded->since);
	sfit_history_status(out);
	if (loaded && asks(question, SFIT_ASK_POLICY, &from))
		add_policy(loaded, from, out);
	else if (loaded && asks(question, SFIT_ASK_COUNTS, &from))
		add_counts(loaded, from, out);
	sfit_policy_release(loaded);
}
