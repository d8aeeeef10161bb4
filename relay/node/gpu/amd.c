// SPDX-License-Identifier: GPL-2.0-or-later
// AMD's GPUs, from the files of the kernel's amdgpu driver.
#include "common/util/file.h"
#include "common/measure/monitored.h"
#include "relay/node/gpu/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define RENDER_NODE SFIT_AMD_DEVICES "renderD"

enum file { BUSY, STATE, HELD, TOTAL, MEAN_POWER, POWER, FILE_COUNT };

// Sizes are bytes, and power is microwatts. A card has one or both of the last two.
static const char *const patterns[FILE_COUNT] = {
	[BUSY] = "gpu_busy_percent",
	[STATE] = "power/runtime_status",
	[HELD] = "mem_info_vram_used",
	[TOTAL] = "mem_info_vram_total",
	[MEAN_POWER] = "hwmon/*/power1_average",
	[POWER] = "hwmon/*/power1_input",
};

static int files[SFIT_MOST_GPUS][FILE_COUNT];
static size_t open_count;

// ROCm has an order of its own, so Slurm's numbers are never taken for these.
static bool survey(const struct sfit_text *devices, const struct sfit_text *permitted,
		   struct sfit_survey *survey, struct sfit_text *why __attribute__((unused)))
{
	struct sfit_span rest = {devices->data, devices->length};

	for (; rest.length && survey->count < SFIT_MOST_GPUS; survey->count++) {
		const struct sfit_span path = sfit_span_cut(&rest, '\n');
		const size_t stem = path.length < strlen(RENDER_NODE) ? 0 : strlen(RENDER_NODE);

		survey->device[survey->count] =
			(struct sfit_device){{(uint16_t)survey->count, SFIT_WHOLE_GPU},
					     (unsigned)strtoul(path.start + stem, NULL, 10),
					     sfit_devices_have(permitted, path),
					     false};
	}
	survey->has_gaps = rest.length > 0;
	return true;
}

static int open_file(unsigned place, enum file file)
{
	char pattern[PATH_MAX];
	glob_t found = {0};
	int fd;

	snprintf(pattern, sizeof(pattern), SFIT_AMD_CARDS "renderD%u/device/%s", place,
		 patterns[file]);
	glob(pattern, 0, NULL, &found);
	fd = found.gl_pathc ? open(found.gl_pathv[0], O_RDONLY | O_CLOEXEC) : -1;
	globfree(&found);
	return fd;
}

static bool open_chosen(const struct sfit_survey *chosen,
			struct sfit_text *why __attribute__((unused)))
{
	for (size_t i = 0; i < open_count; i++)
		for (enum file file = 0; file < FILE_COUNT; file++)
			sfit_close(files[i][file]);
	open_count = chosen->count;
	for (size_t i = 0; i < open_count; i++)
		for (enum file file = 0; file < FILE_COUNT; file++)
			files[i][file] = open_file(chosen->device[i].place, file);
	return true;
}

static double number_in(int fd)
{
	char text[32] = "";

	errno = ENODATA;
	if (fd < 0 || pread(fd, text, sizeof(text) - 1, 0) < 1 || *text < '0' || *text > '9')
		return NAN;
	return (double)strtoull(text, NULL, 10);
}

// Reading a card that has powered down would wake it, or fail.
static bool is_asleep(int state)
{
	static const char asleep[] = "suspended";
	char text[sizeof(asleep)] = "";

	return state >= 0 && pread(state, text, strlen(asleep), 0) > 0 && strcmp(text, asleep) == 0;
}

static struct sfit_gpu_reading read_one(size_t which, double seconds, struct sfit_text *why)
{
	struct sfit_gpu_reading reading = SFIT_NO_GPU_READING;
	const int *fds = files[which];

	if (is_asleep(fds[STATE])) {
		sfit_reading_set_use(&reading, 0);
		return reading;
	}
	sfit_reading_set_use(&reading, number_in(fds[BUSY]));
	if (!sfit_known(reading.use))
		sfit_fail(why, "cannot read %s: %m", patterns[BUSY]);
	reading.held = number_in(fds[HELD]);
	reading.total = number_in(fds[TOTAL]);
	reading.energy = number_in(fds[fds[MEAN_POWER] >= 0 ? MEAN_POWER : POWER]) * seconds / 1e6;
	return reading;
}

const struct sfit_driver sfit_amd_driver = {survey, open_chosen, read_one};
