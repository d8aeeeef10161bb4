// SPDX-License-Identifier: GPL-2.0-or-later
// The files of one policy: sfit.yaml, and the parts and lists that it names. They come from disk,
// or from a bundle: one text that holds them all, for the saved policy and for login nodes.
//
// The bundle of a policy in one file is that file. Any other is SFIT_BUNDLE_HEADER, and for each
// lookup a line "%find PATTERN", and for each file found a line "%file LENGTH NAME", the file's
// bytes and a newline. The last line is "%end".
#pragma once

#include "common/policy/job/pool.h"

#include <sys/stat.h>

#define SFIT_CONFIG_MAX_BYTES ((size_t)4 << 20)	 // of each file
#define SFIT_BUNDLE_MAX_BYTES ((size_t)16 << 20) // of all together
#define SFIT_FILES_MAX 1000
#define SFIT_BUNDLE_HEADER "%sfit-bundle 1\n"

// Names and patterns are absolute, or relative to the directory of sfit.yaml. Its own are "".
struct sfit_file {
	const char *name, *bytes;
	size_t length;
};

// What one name or glob has led to.
struct sfit_lookup {
	struct sfit_lookup *next;
	const char *pattern;
	struct sfit_file *files; // sorted by name
	size_t count;

	// After a failure, which leaves no files.
	const char *culprit; // the file or directory
	const char *problem;
	int error; // an errno, or 0 if the problem is another
};

// Why a file or directory must not be used, or NULL. `access` is what it is needed for: R_OK for a
// file, X_OK for a directory on the way to one, and both for the directory of a glob.
typedef const char *sfit_objection_fn(const char *path, const struct stat *status, int access);

// slurmctld's objections.
sfit_objection_fn sfit_why_unsafe;

// Start from {0}, with `path` and the two options after it if the files are on disk.
struct sfit_files {
	const char *path;	      // of sfit.yaml; borrowed
	sfit_objection_fn *objection; // may be NULL
	bool may_block;		      // sfit.yaml may be a pipe

	struct sfit_lookup *lookups; // in the order of their first use
	size_t count, bytes;
	bool is_private; // not everyone may read all of them
	struct sfit_pool pool;
};

// Reads the files that match, unless that has been done. NULL if memory ran out.
const struct sfit_lookup *sfit_files_find(struct sfit_files *files, const char *pattern);

// Makes the same lookups again, and returns whether any has another result.
bool sfit_files_changed(const struct sfit_files *files);

void sfit_files_bundle(const struct sfit_files *files, struct sfit_text *bundle);

// The files borrow from the bundle. False if it is damaged, or memory ran out.
bool sfit_files_unbundle(struct sfit_files *files, const char *bundle, size_t length);

// Adds `name`, which is absolute or relative to the directory of the file `beside`.
void sfit_add_path_beside(struct sfit_text *path, const char *beside, const char *name);

void sfit_files_free(struct sfit_files *files);
#define sfit_auto_files __attribute__((cleanup(sfit_files_free))) struct sfit_files
