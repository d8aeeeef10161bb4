// SPDX-License-Identifier: GPL-2.0-or-later
// Values as sacct prints them.
#include "cli/accounting/jobid.h"
#include "cli/replay/rows.h"
#include "client/row.h"
#include "common/util/units.h"

#include <stdlib.h>

#define LARGEST_NUMBER 4e9 // below Slurm's NO_VAL
#define EARLIEST_DATE 1e8  // a smaller number is a spreadsheet's count of days

// mktime() checks the time zone's file at each call, which would take most of a replay's time.
static double start_of_hour(struct tm date)
{
	static struct {
		int hour;
		time_t start;
	} cache[4096];
	const int hour =
		((date.tm_year * 12 + date.tm_mon) * 31 + date.tm_mday) * 24 + date.tm_hour;
	const size_t slot = (size_t)hour % SFIT_COUNT(cache);

	if (cache[slot].hour != hour) {
		date.tm_min = date.tm_sec = 0;
		date.tm_isdst = -1;
		cache[slot].hour = hour;
		cache[slot].start = mktime(&date);
	}
	return (double)cache[slot].start;
}

static bool parse_date(const char *text, double *time)
{
	static const char *const formats[] = {"%Y-%m-%dT%H:%M", "%Y-%m-%d %H:%M", "%Y/%m/%dT%H:%M",
					      "%Y/%m/%d %H:%M"};
	struct tm date = {0};
	const char *end = NULL;

	// As SLURM_TIME_FORMAT=%s prints it.
	if (!text[strspn(text, "0123456789")])
		return (*time = strtod(text, NULL)) >= EARLIEST_DATE && *time < NO_VAL;
	for (size_t i = 0; !end && i < SFIT_COUNT(formats); i++)
		end = strptime(text, formats[i], &date);
	if (end && *end)
		end = strptime(end, ":%S", &date);
	if (!end || *end || date.tm_year < 1971 - 1900 || date.tm_year > 2095 - 1900)
		return false;
	*time = start_of_hour(date) + date.tm_min * 60 + date.tm_sec;
	return true;
}

// "CANCELLED by 1000"
static bool parse_state(const char *text, double *number)
{
	size_t length = strcspn(text, " +");

	for (const struct sfit_state *state = sfit_states; state->name; state++) {
		if (strncasecmp(text, state->name, length) == 0 && !state->name[length]) {
			*number = state->number;
			return true;
		}
	}
	*number = JOB_RESIZING;
	return strcasecmp(text, "RESIZING") == 0;
}

// K, M and so on are powers of 1024. `bare` is the unit of a number that has none of them. The
// number may end with one of `suffixes`.
static bool parse_scaled(const char *text, double bare, const char *suffixes, double *number)
{
	static const char units[] = "KMGTP";
	char *end;

	*number = strtod(text, &end);

	const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;

	*number *= unit ? (double)(UINT64_C(1024) << 10 * (unit - units)) : bare;
	end += unit != NULL;
	end += *end && strchr(suffixes, *end);
	return isdigit((unsigned char)*text) && !*end;
}

static bool parse_size(const char *text, double bare, const char *suffixes, double *mib)
{
	return parse_scaled(text, bare, suffixes, mib) && (*mib /= SFIT_MIB) < LARGEST_NUMBER;
}

// Slurm 21.08 prints "0?" for a job whose memory it has lost. A request is whole MiB, so a fraction
// is from --units=G, which makes 0.98G of 1000M.
static bool parse_request(const char *text, double *mib)
{
	if (strcmp(text, "0?") == 0)
		return true;
	if (!parse_size(text, SFIT_MIB, "cnCN", mib))
		return false;
	// --units=T makes 0.00T of a few GiB, which is not --mem=0.
	if (*mib == 0 && strchr(text, '.'))
		*mib = NAN;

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

// [DAYS-][[HOURS:]MINUTES:]SECONDS
static bool parse_seconds(const char *text, double *seconds)
{
	double days = 0, clock = 0;

	for (char *end; isdigit((unsigned char)*text); text = end + 1) {
		const double part = (double)strtoull(text, &end, 10);

		if (*end == '-' && !days && !clock)
			days = part;
		else if (*end && *end != ':')
			return false;
		else
			clock = clock * 60 + part;
		if (!*end)
			return (*seconds = days * 86400 + clock) < LARGEST_NUMBER;
	}
	return false;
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
	*number = NAN;
	if (type == SFIT_VALUE_JOB_ID)
		return sfit_jobid_read(text, &(struct sfit_jobid){0});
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
		return parse_scaled(text, 1, "", number) && *number < NO_VAL;
	}
}

bool sfit_span_parse(enum sfit_value_type type, struct sfit_span text, double *number)
{
	char copy[256];

	return sfit_span_copy(text, copy, sizeof(copy)) && sfit_value_parse(type, copy, number);
}
