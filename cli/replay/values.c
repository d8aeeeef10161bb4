// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/replay/values.h"

#include "client/row.h"
#include "common/policy/request/count.h"
#include "common/util/units.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LARGEST_NUMBER 4e9 // below Slurm's NO_VAL
#define EARLIEST_DATE 1e8  // a smaller number is a spreadsheet's count of days

static bool take_number(const char **at, uint32_t *number)
{
	const char *start = *at;
	uint64_t value = 0;

	while (isdigit((unsigned char)**at) && value < UINT32_MAX)
		value = value * 10 + (uint64_t)(*(*at)++ - '0');
	*number = (uint32_t)value;
	return *at > start && value < NO_VAL;
}

static bool take_one_of(const char **at, const char *characters)
{
	return **at && strchr(characters, **at) && ++*at;
}

// sacct cuts a long list short, and the row then counts as one task.
static uint32_t count_waiting(const char *list)
{
	char indexes[256];
	uint32_t count;

	snprintf(indexes, sizeof(indexes), "%.255s", list);
	indexes[strcspn(indexes, "]")] = '\0';
	return sfit_count_array_tasks(indexes, &count) && count ? count : 1;
}

bool sfit_listed_id_parse(const char *text, struct sfit_listed_id *id)
{
	*id = (struct sfit_listed_id){.index = SFIT_NO_INDEX};
	if (!take_number(&text, &id->id) || !id->id)
		return false;
	if (strncmp(text, "_[", 2) == 0)
		return (id->tasks = count_waiting(text + 2));
	id->tasks = *text == '_';
	id->is_component = *text == '+';
	if (take_one_of(&text, "_+") && !take_number(&text, &id->index))
		return false;
	id->is_step = *text == '.';
	return id->is_step || !*text;
}

// mktime() looks at the zone's file each time, which would take most of a replay's time.
static double start_of_hour(uint32_t year, uint32_t month, uint32_t day, uint32_t hour)
{
	static struct {
		uint32_t hour;
		time_t start;
	} known[4096];
	uint32_t key = ((year * 12 + month) * 31 + day) * 24 + hour;
	size_t slot = key % SFIT_COUNT(known);

	if (known[slot].hour != key) {
		known[slot].hour = key;
		known[slot].start = mktime(&(struct tm){.tm_year = (int)year - 1900,
							.tm_mon = (int)month - 1,
							.tm_mday = (int)day,
							.tm_hour = (int)hour,
							.tm_isdst = -1});
	}
	return (double)known[slot].start;
}

// Also as SLURM_TIME_FORMAT=%s gives it.
static bool parse_date(const char *text, double *time)
{
	uint32_t year, month, day, hour, minute, second = 0;

	if (!take_number(&text, &year))
		return false;
	if (!*text)
		return (*time = year) >= EARLIEST_DATE;
	if (!(take_one_of(&text, "-/") && take_number(&text, &month) && take_one_of(&text, "-/") &&
	      take_number(&text, &day) && take_one_of(&text, "T ") && take_number(&text, &hour) &&
	      take_one_of(&text, ":") && take_number(&text, &minute)) ||
	    (take_one_of(&text, ":") && !take_number(&text, &second)) || *text)
		return false;
	if (year < 1971 || year > 2095 || month - 1 >= 12 || day - 1 >= 31 || hour > 23 ||
	    minute > 59 || second > 60)
		return false;
	*time = start_of_hour(year, month, day, hour) + minute * 60 + second;
	return true;
}

// "CANCELLED by 1000"
static bool parse_state(const char *text, double *number)
{
	size_t length = strcspn(text, " +");
	const struct sfit_state *state;

	for (unsigned i = 0; (state = sfit_state_at(i)); i++) {
		if (strncasecmp(text, state->name, length) == 0 && !state->name[length]) {
			*number = state->number;
			return true;
		}
	}
	*number = JOB_RESIZING;
	return strcasecmp(text, "RESIZING") == 0;
}

// With K, M and so on as powers of 1024. `bare` is the unit of a number without one.
static bool take_scaled(const char **at, double bare, double *number)
{
	static const char units[] = "KMGTP";

	if (!isdigit((unsigned char)**at))
		return false;

	const char *end = *at;
	double divisor = 1;

	for (*number = 0; isdigit((unsigned char)*end); end++)
		*number = *number * 10 + (*end - '0');
	for (end += *end == '.'; isdigit((unsigned char)*end); end++) {
		*number = *number * 10 + (*end - '0');
		divisor *= 10;
	}
	*number /= divisor;

	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;

	*number *= unit ? (double)(UINT64_C(1024) << 10 * (unit - units)) : bare;
	*at = end + (unit != NULL);
	return true;
}

static bool parse_size(const char *text, double bare, const char *suffixes, double *mib)
{
	if (!take_scaled(&text, bare, mib))
		return false;
	*mib /= SFIT_MIB;
	take_one_of(&text, suffixes);
	return !*text && *mib < LARGEST_NUMBER;
}

// Slurm 21.08 prints "0?" for a job whose memory it has lost. A request is whole MiB, so a fraction
// is from --units=G, which makes 0.98G of 1000M.
static bool parse_request(const char *text, double *mib)
{
	if (strcmp(text, "0?") == 0)
		return true;
	if (!parse_size(text, SFIT_MIB, "cnCN", mib))
		return false;

	const double hundreds = 100 * round(*mib / 100);

	if (*mib != floor(*mib) && hundreds > 0 && fabs(*mib - hundreds) <= 0.005 * 1024)
		*mib = hundreds;
	return true;
}

static bool parse_limit(const char *text, double *minutes)
{
	int64_t value;

	if (sfit_parse_time(text, &value))
		return false;
	*minutes = value == SFIT_UNLIMITED ? INFINITY : (double)value;
	return isinf(*minutes) || *minutes < LARGEST_NUMBER / 60;
}

static bool parse_seconds(const char *text, double *seconds)
{
	uint32_t part, days = 0;

	if (strchr(text, '-') && !(take_number(&text, &days) && take_one_of(&text, "-")))
		return false;
	*seconds = 0;
	do {
		if (!take_number(&text, &part))
			return false;
		*seconds = *seconds * 60 + part;
	} while (take_one_of(&text, ":"));
	*seconds += days * 86400.0;
	return !*text && *seconds < LARGEST_NUMBER;
}

static bool means_unknown(const char *text)
{
	static const char *const words[] = {"", "Unknown", "None", "INVALID", "Partition_Limit"};

	for (size_t i = 0; !isdigit((unsigned char)*text) && i < SFIT_COUNT(words); i++)
		if (strcasecmp(text, words[i]) == 0)
			return true;
	return false;
}

bool sfit_value_parse(enum sfit_value_type type, const char *text, double *number)
{
	struct sfit_listed_id id;

	*number = NAN;
	if (type == SFIT_VALUE_JOB_ID)
		return sfit_listed_id_parse(text, &id);
	if (type >= SFIT_VALUE_WORD || means_unknown(text))
		return true;
	switch (type) {
	case SFIT_VALUE_DATE:
		return parse_date(text, number);
	case SFIT_VALUE_STATE:
		return parse_state(text, number);
	case SFIT_VALUE_REQUEST:
		return parse_request(text, number);
	case SFIT_VALUE_BYTES:
		return parse_size(text, 1, "", number);
	case SFIT_VALUE_LIMIT:
		return parse_limit(text, number);
	case SFIT_VALUE_SECONDS:
		return parse_seconds(text, number);
	default:
		return take_scaled(&text, 1, number) && !*text && *number < NO_VAL;
	}
}

double sfit_named_tres(const char *list, const char *name, enum sfit_value_type type)
{
	const size_t length = strlen(name);

	for (const char *at = list; (at = strstr(at, name)); at += length) {
		if (at[length] != '=' || (at > list && at[-1] != ','))
			continue;

		const char *value = at + length + 1;
		char text[32] = "";
		size_t size = strcspn(value, ",");
		double amount;

		return size < sizeof(text) &&
				       sfit_value_parse(type, memcpy(text, value, size), &amount)
			       ? amount
			       : NAN;
	}
	return NAN;
}
