// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/file.h"
#include "common/util/text.h"
#include "tests/unit/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

TEST(text_grows_and_is_handed_over)
{
	struct sfit_text text = {0};

	assert_string_equal(sfit_text_str(&text), "");
	for (int i = 0; i < 1000; i++)
		sfit_text_printf(&text, "%03d", i);
	assert_int_equal(text.length, 3000);
	assert_string_equal(text.data + 2994, "998999");
	sfit_text_truncate(&text, 6);

	char *taken = sfit_text_take(&text);
	assert_string_equal(taken, "000001");
	assert_int_equal(text.length, 0);
	free(taken);
}

TEST(text_that_failed_stays_failed)
{
	struct sfit_text text = {0};

	sfit_text_add(&text, "kept");
	sfit_text_add_bytes(&text, "", SIZE_MAX);
	sfit_text_add(&text, "dropped");
	assert_string_equal(sfit_text_str(&text), "kept");
	assert_null(sfit_text_take(&text));
}

TEST(escaping_leaves_no_control_byte)
{
	struct sfit_text text = {0};

	sfit_text_add_escaped(&text, "a b\n\033[2J\x9b~\x7f");
	assert_string_equal(text.data, "a b\\x0a\\x1b[2J\\x9b~\\x7f");
	sfit_text_free(&text);
}

TEST(file_is_replaced_and_read_within_a_limit)
{
	char path[] = "/tmp/sfit-base-XXXXXX";
	struct sfit_text content = {0};

	assert_non_null(mkdtemp(path));
	int directory = open(path, O_RDONLY | O_DIRECTORY);
	assert_true(sfit_file_replace(directory, "file", 0600, "the old one", 11));
	assert_true(sfit_file_replace(directory, "file", 0600, "new", 3));
	assert_true(sfit_file_read(directory, "file", 3, &content));
	assert_string_equal(content.data, "new");
	assert_false(sfit_file_read(directory, "file", 2, &content));
	assert_int_equal(errno, EFBIG);

	sfit_text_free(&content);
	assert_int_equal(unlinkat(directory, "file", 0), 0);
	assert_int_equal(rmdir(path), 0);
	close(directory);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(text_grows_and_is_handed_over),
		cmocka_unit_test(text_that_failed_stays_failed),
		cmocka_unit_test(escaping_leaves_no_control_byte),
		cmocka_unit_test(file_is_replaced_and_read_within_a_limit),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
