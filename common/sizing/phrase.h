// SPDX-License-Identifier: GPL-2.0-or-later
// Figures as people read them. Results come by value, to be used in place:
// printf("%s", sfit_say_mib(need).text).
#pragma once

#include "common/util/text.h"

struct sfit_phrase {
	char text[48];
};

struct sfit_phrase sfit_say(const char *format, ...) SFIT_PRINTF(1, 2);

// Rounded for reading; "-" if unknown.
struct sfit_phrase sfit_say_mib(double mib);	     // 443M, 1.5G, 24G
struct sfit_phrase sfit_say_seconds(double seconds); // 2.4s, 5m27s, 3h05m, 2d04h, unlimited
struct sfit_phrase sfit_say_share(double share);     // 63%, <1%
struct sfit_phrase sfit_say_number(double number);   // 0.25, 3.9, 1520

// "1 node", "2 nodes".
struct sfit_phrase sfit_say_count(size_t count, const char *noun);
