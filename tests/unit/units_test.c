// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/text.h"
#include "common/util/units.h"
#include "tests/unit/unit.h"

#include <string.h>

typedef const char *parser(const char *text, int64_t *value);

static void expect(parser *parse, const char *text, int64_t wanted)
{
	int64_t value = -12345;
	const char *fault = parse(text, &value);

	if (fault || value != wanted)
		fail_msg("\"%s\" gave %lld (%s)", text, (long long)value,
			 fault ? fault : "no fault");
}

static void expect_fault(parser *parse, const char *text, const char *wanted)
{
	int64_t value;
	const char *fault = parse(text, &value);

	if (!fault || !strstr(fault, wanted))
		fail_msg("\"%s\" gave: %s", text, fault ? fault : "no fault");
}

TEST(times_take_every_form_of_sbatch)
{
	expect(sfit_parse_time, "90", 90);
	expect(sfit_parse_time, "90:30", 91);
	expect(sfit_parse_time, "24:00:00", 1440);
	expect(sfit_parse_time, "2-0", 2880);
	expect(sfit_parse_time, "1-2:03", 1563);
	expect(sfit_parse_time, "1-00:00:01", 1441);
	expect(sfit_parse_time, "0", 0);
	expect(sfit_parse_time, "UNLIMITED", SFIT_UNLIMITED);
	expect(sfit_parse_time, "infinite", SFIT_UNLIMITED);
	expect(sfit_parse_time, "-1", SFIT_UNLIMITED);
}

TEST(times_take_units)
{
	expect(sfit_parse_time, "90m", 90);
	expect(sfit_parse_time, " 4 H ", 240);
	expect(sfit_parse_time, "1.5h", 90);
	expect(sfit_parse_time, "7 days", 10080);
	expect(sfit_parse_time, "1d12h30min", 2190);
	expect(sfit_parse_time, "2w", 20160);
	expect(sfit_parse_time, "61s", 2);
}

TEST(bad_times_say_why)
{
	static const char *const junk[] = {"h",	 "4x",	 "1:2:3:4", "1-",
					   "1:", "1h30", "30m1h",   "1.5:00"};

	for (size_t i = 0; i < SFIT_COUNT(junk); i++)
		expect_fault(sfit_parse_time, junk[i], "is not a time");
	expect_fault(sfit_parse_time, "", "is empty");
	expect_fault(sfit_parse_time, "-5", "is negative");
	expect_fault(sfit_parse_time, "1,5h", "has a comma");
	expect_fault(sfit_parse_time, "99999999999999999999", "too large");
	expect_fault(sfit_parse_time, "999999999999999-0", "too large");
}

TEST(sizes_are_powers_of_1024_however_spelled)
{
	static const char *const same[] = {"4096",  "4096M", "4096mb",	 "4G",	    "4g",
					   "4 GiB", "4Gb",   "4194304K", "4.000 G", ".00390625T"};

	for (size_t i = 0; i < SFIT_COUNT(same); i++)
		expect(sfit_parse_size, same[i], 4096);
	expect(sfit_parse_size, "1.5T", 1572864);
	expect(sfit_parse_size, ".5G", 512);
	expect(sfit_parse_size, "1K", 1);
	expect(sfit_parse_size, "1.0000001G", 1025);
	expect(sfit_parse_size, "0.0009765625T", 1024);
	expect(sfit_parse_size, "0", 0);
}

TEST(bad_sizes_say_why)
{
	static const char *const junk[] = {"G", "4X", "4GG", "4 G B", "1e3", "4B", "."};

	for (size_t i = 0; i < SFIT_COUNT(junk); i++)
		expect_fault(sfit_parse_size, junk[i], "is not a size");
	expect_fault(sfit_parse_size, "1,5G", "has a comma");
	expect_fault(sfit_parse_size, "-4G", "is negative");
	expect_fault(sfit_parse_size, "99999999P", "too large");
}

TEST(integers)
{
	expect(sfit_parse_integer, " 048 ", 48);
	expect(sfit_parse_integer, "-100", -100);
	expect(sfit_parse_integer, "+8.0", 8);
	expect_fault(sfit_parse_integer, "8.5", "not a whole number");
	expect_fault(sfit_parse_integer, "1,000", "has a comma");
	expect_fault(sfit_parse_integer, "9223372036854775808", "too large");
}

TEST(formats_are_exact)
{
	assert_string_equal(sfit_format_time(90).text, "01:30:00");
	assert_string_equal(sfit_format_time(2865).text, "1-23:45:00");
	assert_string_equal(sfit_format_time(SFIT_UNLIMITED).text, "UNLIMITED");
	assert_string_equal(sfit_format_duration(2865).text, "1d23h45m");
	assert_string_equal(sfit_format_duration(240).text, "4h");
	assert_string_equal(sfit_format_duration(0).text, "0m");
	assert_string_equal(sfit_format_size(28000).text, "28000M");
	assert_string_equal(sfit_format_size(49152).text, "48G");
	assert_string_equal(sfit_format_size(INT64_C(1) << 30).text, "1024T");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_take_every_form_of_sbatch),
		cmocka_unit_test(times_take_units),
		cmocka_unit_test(bad_times_say_why),
		cmocka_unit_test(sizes_are_powers_of_1024_however_spelled),
		cmocka_unit_test(bad_sizes_say_why),
		cmocka_unit_test(integers),
		cmocka_unit_test(formats_are_exact),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
