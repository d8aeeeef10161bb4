// SPDX-License-Identifier: GPL-2.0-or-later
// The scratch walker cannot use libc's walks. fts(3) holds all entries of a directory in memory,
// and nftw(3) uses paths, which the job could redirect during the walk.
#include "common/measure/scratch.h"

#include "common/util/file.h"
#include "common/util/clock.h"

#include <dirent.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>

bool sfit_scratch_path(const char *pattern, const struct sfit_scratch_names *names,
		       struct sfit_text *path)
{
	if (pattern[0] != '/' || !strstr(pattern, "%j"))
		return false;
	for (const char *at = pattern; *at; at++) {
		if (*at != '%')
			sfit_text_add_bytes(path, at, 1);
		else if (*++at == 'j' || *at == 'U')
			sfit_text_printf(path, "%u", *at == 'j' ? names->job_id : names->uid);
		else if (*at == 'u' || *at == 'n')
			sfit_text_add(path, *at == 'u' ? names->user : names->node);
		else
			return false;
	}
	return true;
}

struct tree {
	dev_t device;
	int64_t deadline;
	double bytes;
	bool *is_floor;
	struct sfit_text *why;
};

// A file with N hard links counts 1/N for each link, so no list of files seen is needed.
static double bytes_of(const struct stat *status)
{
	const bool is_shared = !S_ISDIR(status->st_mode) && status->st_nlink > 1;

	return 512.0 * (double)status->st_blocks / (is_shared ? (double)status->st_nlink : 1);
}

// Whether this errno means that files went uncounted, and not just that the job removed or replaced
// an entry during the walk.
static bool hides_files(int error)
{
	return error != ENOENT && error != ESTALE && error != ENOTDIR && error != ELOOP;
}

static bool add_contents(struct tree *tree, int parent, const char *name, unsigned depth)
{
	const int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	DIR *directory = fd < 0 ? NULL : fdopendir(fd);
	const int error = errno;
	struct stat status;
	bool ok = depth <= SFIT_SCRATCH_MAX_DEPTH ||
		  sfit_fail(tree->why, "it is over %d directories deep", SFIT_SCRATCH_MAX_DEPTH);

	if (!directory && hides_files(error)) {
		*tree->is_floor = true;
		if (!depth)
			ok = sfit_fail(tree->why, "its owner cannot read it: %s", strerror(error));
	}
	while (ok && directory) {
		errno = 0;

		const struct dirent *entry = readdir(directory);

		if (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0))
			continue;
		if (!entry || fstatat(fd, entry->d_name, &status,
				      AT_SYMLINK_NOFOLLOW | AT_NO_AUTOMOUNT) != 0) {
			*tree->is_floor |= errno && hides_files(errno);
			if (!entry)
				break;
			continue;
		}
		if (S_ISDIR(status.st_mode) && status.st_dev != tree->device)
			continue;
		tree->bytes += bytes_of(&status);
		if (!sfit_clock_until(tree->deadline))
			ok = sfit_fail(tree->why, "it takes too long to read");
		else if (S_ISDIR(status.st_mode))
			ok = add_contents(tree, fd, entry->d_name, depth + 1);
	}
	if (directory)
		closedir(directory);
	else
		sfit_close(fd);
	return ok;
}

double sfit_scratch_size(int directory, double seconds, bool *is_floor, struct sfit_text *why)
{
	struct stat status;

	if (fstat(directory, &status) != 0) {
		sfit_fail(why, "%m");
		return NAN;
	}

	struct tree tree = {status.st_dev, sfit_clock_ms() + (int64_t)(seconds * 1000),
			    bytes_of(&status), is_floor, why};
	return add_contents(&tree, directory, ".", 0) ? tree.bytes : NAN;
}
