// SPDX-License-Identifier: GPL-2.0-or-later
// AMD's GPUs, from the files of the kernel's amdgpu driver.
#include "common/util/file.h"
#include "common/measure/gpu_files.h"
#include "relay/node/gpu/driver.h"

#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

#define RENDER_NODE SFIT_AMD_DEVICES "renderD"
#define LONGEST_FILE 4096
#define PCI_MI250X 0x7408
#define PCI_MI250 0x740c // also some MI250X

static struct sfit_survey cards; // those that the job has

// ROCm numbers GPUs in its own order, so `is_in_order` stays false.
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

static bool open_chosen(const struct sfit_survey *chosen,
			struct sfit_text *why __attribute__((unused)))
{
	cards = *chosen;
	return true;
}

// Reads the first of the card's sysfs files that matches `name`. Gives "" and errno on failure.
static const char *read_file(size_t which, const char *name)
{
	static struct sfit_text content;
	char pattern[PATH_MAX];
	glob_t found = {0};

	snprintf(pattern, sizeof(pattern), SFIT_AMD_CARDS "renderD%u/device/%s",
		 cards.device[which].place, name);
	glob(pattern, GLOB_BRACE, NULL, &found);
	sfit_text_truncate(&content, 0);
	errno = ENODATA;
	if (found.gl_pathc)
		sfit_file_read(AT_FDCWD, found.gl_pathv[0], LONGEST_FILE, &content);
	globfree(&found);
	return sfit_text_str(&content);
}

static double read_number(size_t which, const char *name)
{
	const char *text = read_file(which, name);

	return *text >= '0' && *text <= '9' ? (double)strtoull(text, NULL, 10) : NAN;
}

// Each of the two dies of an MI250X or an MI250 is a GPU. The first reports the power of both, and
// the second none.
static bool has_own_power(size_t which)
{
	const unsigned long pci_device = strtoul(read_file(which, "device"), NULL, 16);

	return pci_device != PCI_MI250X && pci_device != PCI_MI250;
}

static struct sfit_gpu_reading read_one(size_t which, double seconds, struct sfit_text *why)
{
	struct sfit_gpu_reading reading = SFIT_NO_GPU_READING;

	// Reading the other files of a suspended card would wake it, or fail.
	if (strstr(read_file(which, "power/runtime_status"), "suspended")) {
		sfit_reading_set_use(&reading, 0);
		return reading;
	}
	sfit_reading_set_use(&reading, read_number(which, "gpu_busy_percent"));
	if (!sfit_known(reading.use))
		sfit_fail(why, "cannot read gpu_busy_percent: %m");
	reading.held = read_number(which, "mem_info_vram_used");
	reading.total = read_number(which, "mem_info_vram_total");
	// A card has one or both of these files, in microwatts.
	if (has_own_power(which))
		reading.energy =
			read_number(which, "hwmon/*/power1_{average,input}") * seconds / 1e6;
	return reading;
}

const struct sfit_driver sfit_amd_driver = {survey, open_chosen, read_one};
