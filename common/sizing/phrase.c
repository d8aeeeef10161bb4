// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/phrase.h"

#include "common/util/text.h"
#include "common/util/units.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>

SFIT_PRINTF(1, 2) static struct sfit_phrase say(const char *format, ...)
{
	struct sfit_phrase phrase;
	va_list args;

	va_start(args, format);
	vsnprintf(phrase.text, sizeof(phrase.text), format, args);
	va_end(args);
	return phrase;
}

struct sfit_phrase sfit_say_mib(double mib)
{
	const char *unit = "MGTP";

	if (isnan(mib))
		return say("-");
	while (mib >= 1024 && unit[1]) {
		mib /= 1024;
		unit++;
	}
	return *unit == 'M' || mib >= 10 ? say("%.0f%c", mib, *unit) : say("%.2g%c", mib, *unit);
}

static struct sfit_phrase two_units(double large, char large_unit, double small, char small_unit)
{
	if (small < 1)
		return say("%.0f%c", floor(large), large_unit);
	return say("%.0f%c%02.0f%c", floor(large), large_unit, floor(small), small_unit);
}

struct sfit_phrase sfit_say_seconds(double seconds)
{
	if (!isfinite(seconds))
		return say("%s", isnan(seconds) ? "-" : "unlimited");
	if (seconds < 10)
		return say("%.2gs", round(seconds * 10) / 10);

	seconds = round(seconds);
	if (seconds < 60)
		return say("%.0fs", seconds);
	if (seconds < 3600)
		return two_units(seconds / 60, 'm', fmod(seconds, 60), 's');
	if (seconds < 86400)
		return two_units(seconds / 3600, 'h', fmod(seconds / 60, 60), 'm');
	return two_units(seconds / 86400, 'd', fmod(seconds / 3600, 24), 'h');
}

struct sfit_phrase sfit_say_share(double share)
{
	if (isnan(share))
		return say("-");
	return share > 0 && share < 0.01 ? say("<1%%") : say("%.0f%%", share * 100);
}

struct sfit_phrase sfit_say_number(double number)
{
	if (isnan(number))
		return say("-");
	return say("%.*f", number < 1 ? 2 : number < 100 ? 1 : 0, number);
}

struct sfit_phrase sfit_say_count(size_t count, const char *noun)
{
	return say("%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *sfit_mem_option_name(enum sfit_mem_option option)
{
	static const char *const names[] = {
		[SFIT_OPTION_MEM] = "mem",
		[SFIT_OPTION_MEM_PER_CPU] = "mem-per-cpu",
		[SFIT_OPTION_MEM_PER_GPU] = "mem-per-gpu",
	};

	return names[option];
}

struct sfit_advised_options sfit_say_options(const struct sfit_advice *advice)
{
	struct sfit_advised_options options = {0};
	struct sfit_phrase *next = options.option;
	uint64_t mib = advice->mem.amount;

	if (advice->cpus.amount && advice->drops_nodes)
		*next++ = say("--nodes=1");
	if (advice->cpus.amount) {
		*next++ = say("--ntasks=1");
		*next++ = say("--cpus-per-task=%" PRIu64, advice->cpus.amount);
	}
	if (mib)
		*next++ = say("--%s=%s", sfit_mem_option_name(advice->mem_option),
			      sfit_format_size((int64_t)mib).text);
	if (advice->time.amount)
		*next++ = say("--time=%s", sfit_format_time((int64_t)advice->time.amount).text);
	if (advice->tmp.amount)
		*next++ = say("--tmp=%s", sfit_format_size((int64_t)advice->tmp.amount).text);
	options.count = next - options.option;
	return options;
}
