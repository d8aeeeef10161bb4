// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/request/count.h"

#include "common/util/hash.h"
#include "common/policy/job/hosts.h"

#include <stdlib.h>
#include <string.h>

#define MOST INT32_MAX
#define COMPARED_HOSTS_MAX 8192

static bool skip(const char **at, char expected)
{
	if (**at != expected)
		return false;
	++*at;
	return true;
}

static bool read_number(const char **at, long long *number)
{
	const char *start = *at;
	char *end;

	*number = strtoll(start, &end, 10);
	*at = end;
	return end != start && *number >= 0 && *number < INT64_MAX;
}

// FIRST[-LAST], and how many numbers that is.
static bool read_range(const char **at, long long *size)
{
	long long first, last;

	if (!read_number(at, &first))
		return false;
	last = first;
	if (skip(at, '-') && !read_number(at, &last))
		return false;
	*size = last - first + 1;
	return *size > 0 && *size <= MOST;
}

bool sfit_count_array_tasks(const char *indexes, uint32_t *count)
{
	const char *at = indexes;
	long long total = 0;

	while (*(at += strspn(at, ","))) {
		long long size, step = 1;

		skip(&at, '[');
		if (!read_range(&at, &size))
			return false;
		skip(&at, ']');
		if (skip(&at, ':') && (!read_number(&at, &step) || !step))
			return false;
		skip(&at, ']');
		if (*at == '%')
			at = strchrnul(at, ',');
		total += (size - 1) / step + 1;
		if ((*at && *at != ',') || total > MOST)
			return false;
	}
	*count = (uint32_t)total;
	return total > 0;
}

int64_t sfit_array_throttle(const char *indexes)
{
	const char *percent = memchr(indexes, '%', strnlen(indexes, SFIT_COUNTED_BYTES_MAX));
	long long throttle;

	if (percent)
		percent++;
	return percent && read_number(&percent, &throttle) && throttle <= MOST ? throttle : 0;
}

// What follows "[" in a host name, up to and including "]".
static bool read_bracket(const char **at, long long *size)
{
	*size = 0;
	do {
		long long part;

		if (!read_range(at, &part) || (*size += part) > MOST)
			return false;
	} while (skip(at, ','));
	return skip(at, ']');
}

bool sfit_count_hosts(const char *hostlist, uint32_t *count)
{
	static const char separators[] = ", \t\n";
	const char *at = hostlist;
	long long total = 0;

	while (*(at += strspn(at, separators))) {
		long long hosts = 1, size;

		while (*at && !strchr(separators, *at))
			if (*at++ == '[' && (!read_bracket(&at, &size) || (hosts *= size) > MOST))
				return false;
		if ((total += hosts) > MOST)
			return false;
	}
	*count = (uint32_t)total;
	return true;
}

struct seen_host {
	uint64_t hash; // 0 in a free slot
	uint32_t mentions;
};

struct seen_hosts {
	struct seen_host *hosts;
	size_t slots;
	uint32_t count, most_mentions;
	int64_t work_left;
};

static bool see_host(const char *host, size_t length, void *context)
{
	struct seen_hosts *seen = context;
	uint64_t hash = sfit_hash(host, length) | 1;
	size_t slot = (hash ^ hash >> 32) % seen->slots;

	for (; seen->hosts[slot].hash && seen->hosts[slot].hash != hash; seen->work_left--)
		slot = (slot + 1) % seen->slots;
	seen->count += !seen->hosts[slot].hash;
	seen->hosts[slot].hash = hash;
	if (++seen->hosts[slot].mentions > seen->most_mentions)
		seen->most_mentions++;
	return (seen->work_left -= (int64_t)length) > 0;
}

// False if the list, which has `count` hosts, is too long for that.
static bool see_hosts(const char *hostlist, uint32_t count, struct seen_hosts *seen)
{
	if (count > COMPARED_HOSTS_MAX)
		return false;
	*seen = (struct seen_hosts){.slots = 2 * (size_t)count + 1, .work_left = 200000};
	seen->hosts = calloc(seen->slots, sizeof(*seen->hosts));
	bool has_seen_all = seen->hosts && sfit_each_host(hostlist, see_host, seen);

	free(seen->hosts);
	return has_seen_all;
}

bool sfit_count_distinct_hosts(const char *hostlist, uint32_t *count)
{
	struct seen_hosts seen;

	if (!sfit_count_hosts(hostlist, count))
		return false;
	if (*count > 1 && strpbrk(hostlist, ", \t\n") && see_hosts(hostlist, *count, &seen))
		*count = seen.count;
	return true;
}

uint32_t sfit_most_mentions(const char *hostlist)
{
	struct seen_hosts seen;
	uint32_t count;

	if (!sfit_count_hosts(hostlist, &count) || !see_hosts(hostlist, count, &seen))
		return 0;
	return seen.most_mentions;
}
