// SPDX-License-Identifier: GPL-2.0-or-later
// cmocka, after the headers that it needs but does not include.
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

// cmocka 2 deprecates macros whose successors 1.1 lacks.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
#include <cmocka.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
