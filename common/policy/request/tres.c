// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/request/tres.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static struct sfit_span span(const char *start, const char *end)
{
	return (struct sfit_span){start, (size_t)(end - start)};
}

static bool same(struct sfit_span a, struct sfit_span b)
{
	return a.length == b.length && !memcmp(a.start, b.start, a.length);
}

static bool is_word(struct sfit_span text, const char *word)
{
	return text.length == strlen(word) && !strncasecmp(text.start, word, text.length);
}

static bool skip_prefix(struct sfit_span *text, const char *prefix)
{
	size_t length = strlen(prefix);

	if (text->length < length || memcmp(text->start, prefix, length) != 0)
		return false;
	text->start += length;
	text->length -= length;
	return true;
}

// k and kib are 1024 and kb is 1000, and so on up to p. 0 if the text is not a suffix.
static uint64_t multiplier(struct sfit_span suffix)
{
	static const char letters[] = "kmgtp";

	if (!suffix.length)
		return 1;

	const char *letter = strchr(letters, tolower((unsigned char)*suffix.start));
	struct sfit_span rest = {suffix.start + 1, suffix.length - 1};

	if (!letter || (rest.length && !is_word(rest, "ib") && !is_word(rest, "b")))
		return 0;

	uint64_t base = is_word(rest, "b") ? 1000 : 1024;
	uint64_t result = base;

	for (; letter > letters; letter--)
		result *= base;
	return result;
}

// A leading sign or blank is refused because some releases read "+8" and " 8" as counts.
static bool is_name(struct sfit_span text)
{
	if (!text.length || !(isalnum((unsigned char)*text.start) || *text.start == '_'))
		return false;
	return !memchr(text.start, ':', text.length) && !memchr(text.start, '=', text.length);
}

// NAME[:TYPE][:COUNT], with = allowed before the count. "2" and "1g" are counts; "2080ti" and
// "1g.5gb" are GPU types.
static bool read_name_type_count(struct sfit_span text, struct sfit_tres_item *item)
{
	const char *end = text.start + text.length;
	const char *last = memrchr(text.start, '=', text.length);

	if (!last)
		last = memrchr(text.start, ':', text.length);

	const size_t digits = last ? strspn(last + 1, "0123456789") : 0;
	const uint64_t factor = last ? multiplier(span(last + 1 + digits, end)) : 0;

	item->count = 1;
	if (factor) {
		errno = 0;
		// Some releases read a bare suffix, as in "gpu:k", as a count of 0.
		if (!digits ||
		    __builtin_mul_overflow(strtoull(last + 1, NULL, 10), factor, &item->count) ||
		    errno)
			return false;
		end = last;
	}

	const char *colon = memchr(text.start, ':', (size_t)(end - text.start));

	item->name = span(text.start, colon ? colon : end);
	item->type = span(colon ? colon + 1 : end, end);
	return is_name(item->name) && (!colon || is_name(item->type));
}

static bool read_item(struct sfit_span text, struct sfit_tres_item *item)
{
	item->text = text;
	if (skip_prefix(&text, "gres:") || skip_prefix(&text, "gres/")) {
		if (!read_name_type_count(text, item))
			return false;
		item->kind = is_word(item->name, "gpu") ? SFIT_TRES_GPU : SFIT_TRES_GRES;
		return true;
	}
	// Slurm searches for this word anywhere, so it would find GPUs in "license/gresgpu:8".
	if (memmem(text.start, text.length, "gres", strlen("gres")))
		return false;
	item->kind = skip_prefix(&text, "license/") ? SFIT_TRES_LICENSE : SFIT_TRES_CPU;
	if (!read_name_type_count(text, item) || item->type.length)
		return false;
	return item->kind == SFIT_TRES_LICENSE || is_word(item->name, "cpu");
}

bool sfit_tres_next(const char **cursor, struct sfit_tres_item *item)
{
	if (!*cursor)
		return false;
	for (;;) {
		*cursor += strspn(*cursor, ",");

		struct sfit_span text = span(*cursor, strchrnul(*cursor, ','));

		// Clients put their prefix before the empty items of "--gres=gpu:1," too.
		bool empty = is_word(text, "gres:") || is_word(text, "gres/");

		if (!empty && !read_item(text, item))
			return false;
		*cursor += text.length;
		if (!empty)
			return true;
	}
}

bool sfit_tres_valid(const char *list)
{
	struct sfit_tres_item item;

	if (!list)
		return true;
	if (strnlen(list, SFIT_TRES_MAX_LENGTH + 1) > SFIT_TRES_MAX_LENGTH)
		return false;
	for (int items = 0; sfit_tres_next(&list, &item);)
		if (++items > SFIT_TRES_MAX_ITEMS)
			return false;
	return !*list;
}

bool sfit_tres_has(const char *list, const struct sfit_tres_item *item)
{
	struct sfit_tres_item other;

	while (sfit_tres_next(&list, &other))
		if (other.count && other.kind == item->kind && same(other.name, item->name) &&
		    same(other.type, item->type))
			return true;
	return false;
}

bool sfit_tres_next_effective(const char **cursor, struct sfit_tres_item *item)
{
	while (sfit_tres_next(cursor, item))
		if (item->count && !sfit_tres_has(*cursor, item))
			return true;
	return false;
}

uint64_t sfit_tres_total(const char *list, enum sfit_tres_kind kind)
{
	struct sfit_tres_item item;
	uint64_t total = 0;

	while (sfit_tres_next_effective(&list, &item))
		if (item.kind == kind && __builtin_add_overflow(total, item.count, &total))
			return UINT64_MAX;
	return total;
}

uint64_t sfit_tres_largest(const char *list, enum sfit_tres_kind kind)
{
	struct sfit_tres_item item;
	uint64_t largest = 0;

	while (sfit_tres_next_effective(&list, &item))
		if (item.kind == kind && item.count > largest)
			largest = item.count;
	return largest;
}
