// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/job/hosts.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_MAX_BYTES 1024
#define DIGITS_MAX 9
#define BRACKETS_MAX 8
#define SEPARATORS ", \t\n"

struct walk {
	bool (*visit)(const char *host, size_t length, void *context);
	void *context;
	char name[NAME_MAX_BYTES + 1];
};

static bool read_number(const char **at, long *number, size_t *width)
{
	*width = strspn(*at, "0123456789");
	if (*width == 0 || *width > DIGITS_MAX)
		return false;
	*number = strtol(*at, NULL, 10);
	*at += *width;
	return true;
}

// Visits every host of "n[01-03,7]x[1-2]", from `at` to `end`, after the first `length` bytes.
static bool expand(struct walk *walk, size_t length, const char *at, const char *end, int depth)
{
	for (; at < end && *at != '[' && length < NAME_MAX_BYTES; at++)
		walk->name[length++] = *at;
	if (at == end) {
		walk->name[length] = '\0';
		return walk->visit(walk->name, length, walk->context);
	}
	const char *close = memchr(at, ']', end - at);

	if (!close || length + DIGITS_MAX > NAME_MAX_BYTES || depth == BRACKETS_MAX)
		return false;
	while (at++ < close) {
		long first = 0, last;
		size_t width, last_width;
		bool is_good = read_number(&at, &first, &width);

		last = first;
		if (is_good && *at == '-') {
			at++;
			is_good = read_number(&at, &last, &last_width);
		}
		if (!is_good || last < first || (*at != ',' && at != close))
			return false;
		for (; first <= last; first++) {
			int digits = snprintf(walk->name + length, DIGITS_MAX + 1, "%0*ld",
					      (int)width, first);

			if (!expand(walk, length + digits, close + 1, end, depth + 1))
				return false;
		}
	}
	return true;
}

// Commas between brackets separate nothing.
static const char *end_of_item(const char *at)
{
	while (*(at += strcspn(at, SEPARATORS "[")) == '[')
		at += strcspn(at, "]");
	return at;
}

bool sfit_each_host(const char *list, bool (*visit)(const char *host, size_t length, void *context),
		    void *context)
{
	struct walk walk = {visit, context, ""};

	while (*(list += strspn(list, SEPARATORS))) {
		const char *end = end_of_item(list);

		if (!expand(&walk, 0, list, end, 0))
			return false;
		list = end;
	}
	return true;
}

struct host_set {
	const char **names;
	size_t count;
	struct sfit_pool *pool;
	int64_t *effort;
};

static int compare_hosts(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static bool add_host(const char *host, size_t length, void *context)
{
	struct host_set *set = context;

	SFIT_APPEND(set->pool, set->names, set->count, sfit_pool_copy(set->pool, host, length));
	return (*set->effort -= 250 + (int64_t)length) >= 0;
}

static bool has_host(const char *host, size_t length, void *context)
{
	struct host_set *set = context;

	return (*set->effort -= 150 + (int64_t)length) >= 0 &&
	       bsearch(&host, set->names, set->count, sizeof(host), compare_hosts);
}

bool sfit_hosts_include(const char *list, const char *wanted, struct sfit_pool *pool,
			int64_t *effort)
{
	struct host_set set = {.pool = pool, .effort = effort};

	if (!sfit_each_host(list, add_host, &set) || !set.count)
		return false;
	qsort(set.names, set.count, sizeof(*set.names), compare_hosts);
	return sfit_each_host(wanted, has_host, &set);
}
