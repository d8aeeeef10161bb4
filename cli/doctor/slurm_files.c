// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/doctor/slurm_files.h"

#include "client/compat.h"
#include "common/util/file.h"
#include "common/measure/spool.h"

#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <spawn.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MAX_PLUGIN_BYTES = 64 << 20, MAX_REPLY_BYTES = 65536 };

// Copies item `index` of the table at `offset`. False if that lies outside the file.
static bool read_item(const struct sfit_text *file, uint64_t offset, uint64_t index, void *item,
		      size_t size)
{
	if (offset > file->length || index >= (file->length - offset) / size)
		return false;
	memcpy(item, file->data + offset + index * size, size);
	return true;
}

#define READ(offset, index, item) read_item(file, offset, index, &(item), sizeof(item))

static uint32_t version_in(const struct sfit_text *file)
{
	static const char wanted[] = "plugin_version";
	ElfW(Ehdr) header;
	ElfW(Shdr) symbols = {0}, names, home;
	ElfW(Sym) symbol;
	char name[sizeof(wanted)];
	uint32_t version;

	if (!READ(0, 0, header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
		return 0;
	for (unsigned i = 0; symbols.sh_type != SHT_DYNSYM; i++) {
		if (i == header.e_shnum || !READ(header.e_shoff, i, symbols))
			return 0;
	}
	if (!READ(header.e_shoff, symbols.sh_link, names))
		return 0;
	for (size_t i = 0; i < symbols.sh_size / sizeof(symbol); i++) {
		if (!READ(symbols.sh_offset, i, symbol))
			return 0;
		if (READ(names.sh_offset + symbol.st_name, 0, name) &&
		    memcmp(name, wanted, sizeof(wanted)) == 0 &&
		    READ(header.e_shoff, symbol.st_shndx, home) &&
		    READ(home.sh_offset + symbol.st_value - home.sh_addr, 0, version))
			return version;
	}
	return 0;
}

uint32_t sfit_plugin_version(const char *path)
{
	sfit_auto_text file = {0};

	return sfit_file_read(AT_FDCWD, path, MAX_PLUGIN_BYTES, &file) ? version_in(&file) : 0;
}

glob_t sfit_find_spools(void)
{
	sfit_auto_text pattern = {0};
	glob_t spools = {0};

	sfit_spool_path(slurm_conf.slurmd_spooldir, "*", "*", &pattern);
	glob(sfit_text_str(&pattern), 0, NULL, &spools);
	return spools;
}

bool sfit_output_of(const char *const *argv, struct sfit_text *output)
{
	posix_spawn_file_actions_t actions;
	int ends[2];
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC) != 0)
		return false;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	int error = posix_spawnp(&pid, argv[0], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);
	if (!error)
		sfit_file_read_fd(ends[0], MAX_REPLY_BYTES, output);
	close(ends[0]);
	if (!error)
		waitpid(pid, NULL, 0);
	errno = error;
	return !error;
}
