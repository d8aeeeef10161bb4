// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/lending/tmpfs.h"

#include "common/measure/cgroup_files.h"
#include "common/util/file.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#define MOST_CGROUPS 512
#define MOST_ENTRIES 200000
#define MOST_DEPTH 16

// An entry of /proc/PID/pagemap; see the kernel's Documentation/admin-guide/mm/pagemap.rst.
#define PAGE_IS_PRESENT (UINT64_C(1) << 63)
#define PAGE_FRAME_MASK ((UINT64_C(1) << 55) - 1)

struct search {
	uid_t owner;
	ino_t cgroups[MOST_CGROUPS]; // the job's
	size_t cgroup_count;
	int page_map, page_cgroups;
	dev_t device;
	unsigned entries;
};

static void note_cgroup(int directory, void *context)
{
	struct search *search = context;
	struct stat status;

	if (search->cgroup_count < MOST_CGROUPS && fstat(directory, &status) == 0)
		search->cgroups[search->cgroup_count++] = status.st_ino;
}

static uint64_t entry_at(int fd, uint64_t index)
{
	uint64_t entry = 0;

	return pread(fd, &entry, sizeof(entry), (off_t)(index * sizeof(entry))) > 0 ? entry : 0;
}

// The inode of the memory cgroup that the file's first page is charged to; 0 if unknown.
// MAP_POPULATE maps the page with no access to it, which would raise SIGBUS if the file shrank.
static ino_t cgroup_of(const struct search *search, int fd)
{
	const size_t size = (size_t)sysconf(_SC_PAGESIZE);
	const off_t first = lseek(fd, 0, SEEK_DATA);
	// fallocate() makes pages that lseek() takes for holes.
	void *page =
		mmap(NULL, size, PROT_READ, MAP_SHARED | MAP_POPULATE, fd, first > 0 ? first : 0);

	if (page == MAP_FAILED)
		return 0;

	const uint64_t entry = entry_at(search->page_map, (uintptr_t)page / size);

	munmap(page, size);
	return entry & PAGE_IS_PRESENT ? entry_at(search->page_cgroups, entry & PAGE_FRAME_MASK)
				       : 0;
}

static bool is_of_the_job(const struct search *search, int fd)
{
	const ino_t cgroup = cgroup_of(search, fd);

	for (size_t i = 0; i < search->cgroup_count; i++)
		if (search->cgroups[i] == cgroup)
			return true;
	return false;
}

// Closes `fd`. Follows no link, and stays on one file system.
static void search_directory(struct search *search, int fd, unsigned depth)
{
	DIR *directory = fdopendir(fd);
	const struct dirent *entry;
	struct stat status;

	while (directory && search->entries++ < MOST_ENTRIES && (entry = readdir(directory))) {
		if ((entry->d_type != DT_REG && entry->d_type != DT_DIR) ||
		    strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;

		const int child =
			openat(fd, entry->d_name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
		const bool is_here =
			child >= 0 && fstat(child, &status) == 0 && status.st_dev == search->device;

		if (is_here && S_ISDIR(status.st_mode) && depth < MOST_DEPTH) {
			search_directory(search, child, depth + 1);
			continue;
		}
		if (is_here && S_ISREG(status.st_mode) && status.st_uid == search->owner &&
		    status.st_blocks && is_of_the_job(search, child))
			unlinkat(fd, entry->d_name, 0);
		sfit_close(child);
	}
	if (directory)
		closedir(directory);
	else
		close(fd);
}

void sfit_remove_tmpfs_files(const struct sfit_watched_job *job, int root)
{
	static const char *const places[] = {"dev/shm", "tmp"};
	struct search search = {.owner = (uid_t)job->owner,
				.page_map = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC),
				.page_cgroups = open("/proc/kpagecgroup", O_RDONLY | O_CLOEXEC)};

	sfit_cgroup_walk(AT_FDCWD, job->cgroup, note_cgroup, &search);
	for (size_t i = 0; i < SFIT_COUNT(places); i++) {
		const int fd = openat(root, places[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		struct statfs file_system;
		struct stat status;

		if (fstatfs(fd, &file_system) == 0 && file_system.f_type == TMPFS_MAGIC &&
		    fstat(fd, &status) == 0) {
			search.device = status.st_dev;
			search_directory(&search, fd, 0);
		} else {
			sfit_close(fd);
		}
	}
	sfit_close(search.page_map);
	sfit_close(search.page_cgroups);
}
