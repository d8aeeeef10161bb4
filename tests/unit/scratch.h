// SPDX-License-Identifier: GPL-2.0-or-later
// A fresh directory for each test: list it with SCRATCH_TEST(), and find the path in `scratch`.
#pragma once

#include "common/util/file.h"
#include "tests/unit/unit.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char scratch[64];

static int make_scratch(void **state __attribute__((unused)))
{
	snprintf(scratch, sizeof(scratch), "/tmp/sfit-test.XXXXXX");
	return mkdtemp(scratch) ? 0 : -1;
}

static int remove_one(const char *path, const struct stat *status __attribute__((unused)),
		      int type __attribute__((unused)), struct FTW *place __attribute__((unused)))
{
	return remove(path);
}

static int remove_scratch(void **state __attribute__((unused)))
{
	return nftw(scratch, remove_one, 8, FTW_DEPTH | FTW_PHYS);
}

static inline void put_file(const char *path, const char *content)
{
	assert_true(sfit_file_replace(AT_FDCWD, path, 0600, content, strlen(content)));
}

#define SCRATCH_TEST(name) cmocka_unit_test_setup_teardown(name, make_scratch, remove_scratch)
