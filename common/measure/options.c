// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/options.h"

#include "common/measure/scratch.h"
#include "common/util/line.h"

#include <string.h>
#include <strings.h>

static bool take_seconds(const char *value, double least, double most, double *seconds)
{
	struct sfit_span text = {value, strlen(value)};
	double number;

	if (!sfit_number_parse(text, (struct sfit_unit){"", 0}, &number))
		sfit_number_parse(text, (struct sfit_unit){"s", 0}, &number);
	if (!(number >= least && number <= most))
		return false;
	*seconds = number;
	return true;
}

static bool take_yes_or_no(const char *value, bool *flag)
{
	bool yes = strcasecmp(value, "yes") == 0 || strcasecmp(value, "true") == 0;

	if (!yes && strcasecmp(value, "no") != 0 && strcasecmp(value, "false") != 0)
		return false;
	*flag = yes;
	return true;
}

static bool take_pattern(const char *value, const char **pattern)
{
	sfit_auto_text path = {0};

	if (sfit_scratch_path(value, &(struct sfit_scratch_names){.user = "", .node = ""}, &path))
		*pattern = value;
	return *pattern == value;
}

// What follows "KEY=", or NULL if the argument has another key.
static const char *value_of(const char *argument, const char *key)
{
	size_t length = strlen(key);

	if (strncasecmp(argument, key, length) != 0 ||
	    (argument[length] && argument[length] != '='))
		return NULL;
	return argument + length + (argument[length] == '=');
}

// NULL, or what was expected.
static const char *take(const char *argument, struct sfit_spank_options *options)
{
	const char *value;

	if ((value = value_of(argument, "interval")))
		return take_seconds(value, 0.1, 60, &options->interval) ? NULL
									: "0.1 to 60 seconds";
	if ((value = value_of(argument, "wait")))
		return take_seconds(value, 0, 30, &options->wait) ? NULL : "0 to 30 seconds";
	if ((value = value_of(argument, "summary"))) {
		if (!take_yes_or_no(*value ? value : "yes", &options->summary))
			return "yes or no";
		options->session_summary = options->summary;
		return NULL;
	}
	if ((value = value_of(argument, "scratch")))
		return take_pattern(value, &options->scratch)
			       ? NULL
			       : "an absolute path with %j, and perhaps %u, %U or %n";
	if (!(value = value_of(argument, "cgroup_root")))
		return "one of interval=, wait=, summary=, scratch= and cgroup_root=";
	if (value[0] != '/')
		return "an absolute path";
	options->cgroup_root = value;
	return NULL;
}

bool sfit_spank_options_parse(int count, char *const *arguments, struct sfit_spank_options *options,
			      struct sfit_text *why)
{
	bool ok = true;

	*options = (struct sfit_spank_options){
		.interval = 2, .wait = 3, .session_summary = true, .cgroup_root = "/sys/fs/cgroup"};
	for (int i = 0; i < count; i++) {
		const char *expected = take(arguments[i], options);

		if (expected)
			ok = sfit_fail(why, "%s\"%s\": expected %s", ok ? "" : "; ", arguments[i],
				       expected);
	}
	return ok;
}
