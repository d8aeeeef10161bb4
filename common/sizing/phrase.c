// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/phrase.h"

#include <math.h>
#include <stdio.h>

struct sfit_phrase sfit_say(const char *format, ...)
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
		return sfit_say("-");
	while (mib >= 1024 && unit[1]) {
		mib /= 1024;
		unit++;
	}
	return *unit == 'M' || mib >= 10 ? sfit_say("%.0f%c", mib, *unit)
					 : sfit_say("%.2g%c", mib, *unit);
}

static struct sfit_phrase two_units(double large, char large_unit, double small, char small_unit)
{
	if (small < 1)
		return sfit_say("%.0f%c", floor(large), large_unit);
	return sfit_say("%.0f%c%02.0f%c", floor(large), large_unit, floor(small), small_unit);
}

struct sfit_phrase sfit_say_seconds(double seconds)
{
	if (!isfinite(seconds))
		return sfit_say("%s", isnan(seconds) ? "-" : "unlimited");
	if (seconds < 10)
		return sfit_say("%.2gs", round(seconds * 10) / 10);

	seconds = round(seconds);
	if (seconds < 60)
		return sfit_say("%.0fs", seconds);
	if (seconds < 3600)
		return two_units(seconds / 60, 'm', fmod(seconds, 60), 's');
	if (seconds < 86400)
		return two_units(seconds / 3600, 'h', fmod(seconds / 60, 60), 'm');
	return two_units(seconds / 86400, 'd', fmod(seconds / 3600, 24), 'h');
}

struct sfit_phrase sfit_say_share(double share)
{
	if (isnan(share))
		return sfit_say("-");
	return share > 0 && share < 0.01 ? sfit_say("<1%%") : sfit_say("%.0f%%", share * 100);
}

struct sfit_phrase sfit_say_number(double number)
{
	if (isnan(number))
		return sfit_say("-");
	return sfit_say("%.*f", number < 1 ? 2 : number < 100 ? 1 : 0, number);
}

struct sfit_phrase sfit_say_count(size_t count, const char *noun)
{
	return sfit_say("%zu %s%s", count, noun, count == 1 ? "" : "s");
}
