// SPDX-License-Identifier: GPL-2.0-or-later
// Reads and writes whole files. A function that fails returns false with errno set.
// `directory` is a descriptor or AT_FDCWD, as for openat().
#pragma once

#include "common/util/text.h"

#include <fcntl.h>
#include <sys/stat.h>

// Appends the rest of the file to `content`. EFBIG if that is more than `limit` bytes.
bool sfit_file_read_fd(int fd, size_t limit, struct sfit_text *content);
bool sfit_file_read(int directory, const char *path, size_t limit, struct sfit_text *content);

bool sfit_file_write_fd(int fd, const void *bytes, size_t length);

// Writes PATH.new and renames it, so that a reader finds the old or the new content, even after a
// crash. The file is on disk when this returns. Only one writer may call this at a time.
bool sfit_file_replace(int directory, const char *path, mode_t mode, const void *bytes,
		       size_t length);

// Whether a file was neither replaced nor written between two calls of stat().
bool sfit_is_same_file(const struct stat *a, const struct stat *b);

// The process whose lock on the file is in the way of `lock`, or 0.
pid_t sfit_lock_holder(int directory, const char *path, struct flock lock);

// Closes `fd`, unless it is -1.
void sfit_close(int fd);

// The type for a local descriptor, or -1, that is closed at the end of its block. Keeps errno.
#define sfit_auto_fd __attribute__((cleanup(sfit_close_at))) const int
void sfit_close_at(const int *fd);
