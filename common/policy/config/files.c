// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/config/files.h"

#include "common/util/file.h"
#include "common/util/span.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <unistd.h>

#define WILDCARDS "*?["
#define FIND "%find "
#define END "%end\n"
#define FILE_WORD "%file "
#define BUNDLE_LINE_BYTES 32 // at most, besides the name

void sfit_add_path_beside(struct sfit_text *path, const char *beside, const char *name)
{
	if (*name != '/')
		sfit_text_add_bytes(path, beside, basename(beside) - beside);
	sfit_text_add(path, name);
}

const char *sfit_why_unsafe(const char *path __attribute__((unused)), const struct stat *status,
			    int access)
{
	// In a sticky directory, such as /tmp, others can add files but cannot replace one.
	if (status->st_mode & S_IWOTH && !(access == X_OK && status->st_mode & S_ISVTX))
		return "it is writable by others; chmod o-w it";
	return NULL;
}

// Always returns false. Without a `problem`, errno is the cause.
static bool fail(struct sfit_files *files, struct sfit_lookup *lookup, const char *name,
		 const char *problem)
{
	lookup->error = problem ? 0 : errno;
	lookup->problem = problem ? problem : sfit_pool_printf(&files->pool, "%m");
	lookup->culprit = sfit_pool_copy(&files->pool, name, strlen(name));
	lookup->count = 0;
	return false;
}

static const char *path_of(const struct sfit_files *files, const char *name, struct sfit_text *path)
{
	sfit_add_path_beside(path, files->path, *name ? name : basename(files->path));
	return sfit_text_str(path);
}

static const char *judge(struct sfit_files *files, const char *path, const struct stat *status,
			 int access)
{
	// R_OK and X_OK are the bits of S_IROTH and S_IXOTH.
	files->is_private |= (status->st_mode & access) != (mode_t)access;
	return files->objection ? files->objection(path, status, access) : NULL;
}

// Counts a file or a lookup against the limits.
static const char *why_no_room(struct sfit_files *files, const char *name, size_t length)
{
	files->bytes += BUNDLE_LINE_BYTES + strlen(name) + length;
	for (; *name; name++)
		if ((unsigned char)*name < ' ')
			return "its name has a control character";
	if (files->count > SFIT_FILES_MAX)
		return "the policy has more than 1000 files";
	return files->bytes > SFIT_BUNDLE_MAX_BYTES ? "the policy's files are over 16 MiB in all"
						    : NULL;
}

static bool read_file(struct sfit_files *files, struct sfit_lookup *lookup, const char *name)
{
	const bool may_block = files->may_block && !*name;
	sfit_auto_text path = {0}, content = {0};
	sfit_auto_fd fd = open(path_of(files, name, &path),
			       O_RDONLY | O_CLOEXEC | (may_block ? 0 : O_NONBLOCK));
	const char *problem = NULL;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) != 0)
		return fail(files, lookup, name, NULL);
	if (S_ISREG(status.st_mode))
		problem = judge(files, path.data, &status, R_OK);
	else if (!may_block)
		problem = "it is not a regular file";
	if (problem)
		return fail(files, lookup, name, problem);
	if (!sfit_file_read_fd(fd, SFIT_CONFIG_MAX_BYTES, &content))
		return fail(files, lookup, name, errno == EFBIG ? "it is larger than 4 MiB" : NULL);
	files->count++;
	if ((problem = why_no_room(files, name, content.length)))
		return fail(files, lookup, name, problem);

	struct sfit_file file = {.name = name, .length = content.length};

	file.bytes = sfit_pool_take(&files->pool, &content);
	SFIT_APPEND(&files->pool, lookup->files, lookup->count, file);
	return !files->pool.failed;
}

static bool check_directory(struct sfit_files *files, struct sfit_lookup *lookup, const char *name,
			    int access)
{
	sfit_auto_text path = {0};
	struct stat status;

	if (stat(path_of(files, name, &path), &status) != 0)
		return fail(files, lookup, name, NULL);

	const char *problem = judge(files, path.data, &status, access);

	return !problem || fail(files, lookup, name, problem);
}

static int compare_entries(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

// Not glob(), which sorts by the locale and skips some directories that it cannot read.
static void read_matches(struct sfit_files *files, struct sfit_lookup *lookup)
{
	const char *pattern = lookup->pattern, *glob = basename(pattern);
	const int prefix = (int)(glob - pattern);
	const char *directory = prefix ? sfit_pool_copy(&files->pool, pattern, prefix) : ".";
	sfit_auto_text path = {0};
	struct dirent **entries;

	if (!check_directory(files, lookup, directory, R_OK | X_OK))
		return;

	int count = scandir(path_of(files, directory, &path), &entries, NULL, compare_entries);

	if (count < 0) {
		fail(files, lookup, directory, NULL);
		return;
	}
	for (int i = 0; i < count; i++) {
		if (!lookup->problem && fnmatch(glob, entries[i]->d_name, FNM_PERIOD) == 0)
			read_file(files, lookup,
				  sfit_pool_printf(&files->pool, "%.*s%s", prefix, pattern,
						   entries[i]->d_name));
		free(entries[i]);
	}
	free(entries);
}

static void look_on_disk(struct sfit_files *files, struct sfit_lookup *lookup)
{
	const char *pattern = lookup->pattern, *wildcard = strpbrk(pattern, WILDCARDS);
	const char *problem = why_no_room(files, pattern, 0);

	if (wildcard && wildcard < basename(pattern))
		problem = "only the name of a file can have wildcards, not that of a directory";
	if (problem) {
		fail(files, lookup, pattern, problem);
		return;
	}
	for (const char *slash = pattern; (slash = strchr(slash, '/')); slash++)
		if (!check_directory(files, lookup,
				     sfit_pool_copy(&files->pool, pattern, slash + 1 - pattern),
				     X_OK))
			return;
	if (wildcard)
		read_matches(files, lookup);
	else
		read_file(files, lookup, pattern);
	// A lookup costs time at each poll, even if it finds nothing.
	files->count += !lookup->count;
}

static struct sfit_lookup *new_lookup(struct sfit_files *files, struct sfit_span pattern)
{
	struct sfit_lookup *lookup = sfit_pool_array(&files->pool, 1, sizeof(*lookup));

	if (lookup)
		lookup->pattern = sfit_pool_copy(&files->pool, pattern.start, pattern.length);
	return lookup;
}

const struct sfit_lookup *sfit_files_find(struct sfit_files *files, const char *pattern)
{
	struct sfit_lookup **at = &files->lookups;

	while (*at && strcmp((*at)->pattern, pattern) != 0)
		at = &(*at)->next;
	if (!*at && (*at = new_lookup(files, (struct sfit_span){pattern, strlen(pattern)}))) {
		if (files->path)
			look_on_disk(files, *at);
		else
			fail(files, *at, pattern, "this copy of the policy does not hold it");
	}
	return files->pool.failed ? NULL : *at;
}

static bool is_same_result(const struct sfit_lookup *a, const struct sfit_lookup *b)
{
	if (a->problem || b->problem)
		return a->problem && b->problem && strcmp(a->problem, b->problem) == 0 &&
		       strcmp(a->culprit, b->culprit) == 0;
	for (size_t i = 0; i < a->count && i < b->count; i++)
		if (strcmp(a->files[i].name, b->files[i].name) != 0 ||
		    a->files[i].length != b->files[i].length ||
		    memcmp(a->files[i].bytes, b->files[i].bytes, a->files[i].length) != 0)
			return false;
	return a->count == b->count;
}

// The content is compared, not the times: those miss quick edits, and lag on network file systems.
bool sfit_files_changed(const struct sfit_files *files)
{
	sfit_auto_files now = {.path = files->path, .objection = files->objection};

	for (const struct sfit_lookup *old = files->lookups; old; old = old->next) {
		struct sfit_lookup lookup = {.pattern = old->pattern};

		look_on_disk(&now, &lookup);
		if (now.pool.failed || !is_same_result(old, &lookup))
			return true;
	}
	return !files->lookups || files->pool.failed || now.is_private != files->is_private;
}

void sfit_files_bundle(const struct sfit_files *files, struct sfit_text *bundle)
{
	const struct sfit_lookup *lookup = files->lookups;

	if (lookup && lookup->count && !lookup->next) {
		sfit_text_add_bytes(bundle, lookup->files->bytes, lookup->files->length);
		return;
	}
	sfit_text_add(bundle, SFIT_BUNDLE_HEADER);
	for (; lookup; lookup = lookup->next) {
		sfit_text_printf(bundle, "%s%s\n", FIND, lookup->pattern);
		for (size_t i = 0; i < lookup->count; i++) {
			const struct sfit_file *file = &lookup->files[i];

			sfit_text_printf(bundle, "%s%zu %s\n", FILE_WORD, file->length, file->name);
			sfit_text_add_bytes(bundle, file->bytes, file->length);
			sfit_text_add(bundle, "\n");
		}
	}
	sfit_text_add(bundle, END);
}

static bool skip(struct sfit_span *text, const char *word)
{
	const size_t length = strlen(word);

	if (text->length < length || memcmp(text->start, word, length) != 0)
		return false;
	*text = (struct sfit_span){text->start + length, text->length - length};
	return true;
}

static bool unbundle_file(struct sfit_files *files, struct sfit_lookup *lookup,
			  struct sfit_span *rest)
{
	const struct sfit_span line = sfit_span_cut(rest, '\n');
	char *name;
	const size_t length =
		strtoul(sfit_pool_copy(&files->pool, line.start, line.length), &name, 10);

	if (*name != ' ' || length >= rest->length || length > SFIT_CONFIG_MAX_BYTES)
		return false;
	SFIT_APPEND(&files->pool, lookup->files, lookup->count,
		    (struct sfit_file){name + 1, rest->start, length});
	*rest = (struct sfit_span){rest->start + length, rest->length - length};
	return skip(rest, "\n");
}

bool sfit_files_unbundle(struct sfit_files *files, const char *bundle, size_t length)
{
	struct sfit_span rest = {bundle, length};
	struct sfit_lookup **end = &files->lookups;

	if (!skip(&rest, SFIT_BUNDLE_HEADER)) {
		if ((*end = new_lookup(files, (struct sfit_span){"", 0})))
			SFIT_APPEND(&files->pool, (*end)->files, (*end)->count,
				    (struct sfit_file){"", bundle, length});
		return !files->pool.failed;
	}
	for (; skip(&rest, FIND); end = &(*end)->next) {
		if (!(*end = new_lookup(files, sfit_span_cut(&rest, '\n'))))
			return false;
		while (skip(&rest, FILE_WORD))
			if (!unbundle_file(files, *end, &rest))
				return false;
		files->count += (*end)->count ? (*end)->count : 1;
		if (files->count > SFIT_FILES_MAX + 1)
			return false;
	}
	return sfit_span_is(rest, END) && !files->pool.failed && files->lookups &&
	       !*files->lookups->pattern && files->lookups->count == 1;
}

void sfit_files_free(struct sfit_files *files)
{
	sfit_pool_free(&files->pool);
	*files = (struct sfit_files){0};
}
