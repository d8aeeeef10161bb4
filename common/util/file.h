// SPDX-License-Identifier: GPL-2.0-or-later
// Whole files in and out. A function that fails returns false with errno set.
// `directory` is a descriptor or AT_FDCWD, as for openat().
#pragma once

#include "common/util/text.h"

#include <sys/stat.h>

// Appends the rest of the file to `content`. EFBIG if that is more than `limit` bytes.
bool sfit_file_read_fd(int fd, size_t limit, struct sfit_text *content);
bool sfit_file_read(int directory, const char *path, size_t limit, struct sfit_text *content);

bool sfit_file_write_fd(int fd, const void *bytes, size_t length);

// Replaces the file by way of PATH.new, so that a reader or a crash finds the old content or the
// new. It is on disk when this returns. One writer at a time.
bool sfit_file_replace(int directory, const char *path, mode_t mode, const void *bytes,
		       size_t length);

// Whether a file has been neither replaced nor written between two looks at it.
bool sfit_is_same_file(const struct stat *a, const struct stat *b);

// Takes -1.
void sfit_close(int fd);
