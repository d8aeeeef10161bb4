// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the input as a config, and holds requests with awkward values to any policy that results.
// A form feed starts another file, with its name on the first line.
#include "common/policy/config/config.h"
#include "common/util/span.h"

#include <stdlib.h>

#define REQUESTS 8

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t pick(uint64_t *seed, size_t count)
{
	*seed = *seed * 6364136223846793005U + 1442695040888963407U;
	return (size_t)(*seed >> 33) % count;
}

static void set_some_field(uint64_t *seed, struct sfit_job *job)
{
	static const int64_t amounts[] = {0,  1,    1,	   2,	       2,	  3,	     8,
					  48, 4096, 65533, 4294967293, INT64_MAX, INT64_MIN, -1};
	static const char *const words[] = {"a",	  "b",	  "a,b",      ",",	  "a|b",
					    "(a&b)*2|[c", "gpu",  "a:2,",     "n[1-3,5]", "n[9-1]",
					    "${a",	  "\n%s", "gpu,a,b,a"};
	enum sfit_field field = pick(seed, pick(seed, 2) ? SFIT_FIELD_COUNT : SFIT_TMP);

	if (SFIT_BIT(field) & SFIT_WORD_FIELDS)
		sfit_job_set_word(job, field, words[pick(seed, SFIT_COUNT(words))]);
	else if (pick(seed, 16))
		sfit_job_set(job, field, amounts[pick(seed, SFIT_COUNT(amounts) - 4)]);
	else if (pick(seed, 2))
		sfit_job_set(job, field, sfit_fields[field].largest);
	else
		sfit_job_set(job, field, amounts[pick(seed, SFIT_COUNT(amounts))]);
}

static void check_verdict(const struct sfit_request *request, struct sfit_verdict *verdict)
{
	struct sfit_text line = {0};

	if ((!verdict->accepted && (!verdict->messages || verdict->changed)) ||
	    sfit_job_difference(&request->job, &verdict->job) & ~verdict->changed)
		abort();
	// Slurm must be able to hold whatever is written back.
	for (uint64_t fields = verdict->changed & verdict->job.has & ~SFIT_WORD_FIELDS; fields;) {
		enum sfit_field field = sfit_next_field(&fields);
		int64_t amount = verdict->job.value[field].amount;

		if (amount > sfit_fields[field].largest &&
		    sfit_fields[field].type != SFIT_TYPE_TIME)
			abort();
	}
	sfit_verdict_summarize(verdict, &line);
	sfit_text_free(&line);
	sfit_verdict_free(verdict);
}

static void try_request(const struct sfit_policy *policy, uint64_t *seed)
{
	static const char *const groups[] = {"a"};
	struct sfit_request request = {
		.groups = groups, .group_count = 1, .default_partition = "a"};
	struct sfit_verdict verdict;

	request.groups_known = pick(seed, 4);
	request.wants_trace = pick(seed, 2);
	if (pick(seed, 8))
		sfit_job_set_word(&request.job, SFIT_USER, "a");
	if (!pick(seed, 4))
		sfit_job_set(&request.job, SFIT_INTERACTIVE, 1);
	if (pick(seed, 2))
		sfit_job_set_word(&request.job, SFIT_PARTITION, pick(seed, 2) ? "gpu" : "b,a,gpu");
	for (size_t count = pick(seed, 10); count--;)
		set_some_field(seed, &request.job);
	sfit_decide(policy, &request, &verdict);
	check_verdict(&request, &verdict);

	struct sfit_request updated = request;

	set_some_field(seed, &updated.job);
	sfit_decide_update(policy, &request, &updated, &verdict);
	check_verdict(&updated, &verdict);
}

// Few mutations of a bundle itself would keep its lengths right.
static struct sfit_policy *read_files(struct sfit_span rest, struct sfit_findings *findings)
{
	sfit_auto_text bundle = {0};
	struct sfit_span name = {"", 0};

	if (!memchr(rest.start, '\f', rest.length))
		return sfit_config_read(rest.start, rest.length, findings);
	sfit_text_add(&bundle, SFIT_BUNDLE_HEADER);
	for (; rest.length; name = sfit_span_cut(&rest, '\n')) {
		const struct sfit_span file = sfit_span_cut(&rest, '\f');

		sfit_text_printf(&bundle, "%%find %.*s\n%%file %zu %.*s\n", (int)name.length,
				 name.start, file.length, (int)name.length, name.start);
		sfit_text_add_bytes(&bundle, file.start, file.length);
		sfit_text_add(&bundle, "\n");
	}
	sfit_text_add(&bundle, "%end\n");
	return sfit_config_read(bundle.data, bundle.length, findings);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct sfit_findings findings = {0};
	struct sfit_policy *policy =
		read_files((struct sfit_span){size ? (const char *)data : "", size}, &findings);
	sfit_auto_text lines = {0};
	uint64_t seed = 0;

	if (!policy != (findings.mistakes > 0))
		abort();
	sfit_findings_format(&findings, "etc/sfit.yaml", &lines);
	for (size_t i = 0; i < size; i++)
		seed = seed * 31 + data[i];
	for (int i = 0; policy && i < REQUESTS; i++)
		try_request(policy, &seed);
	sfit_policy_free(policy);
	sfit_findings_free(&findings);
	return 0;
}
