// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in for NVIDIA's library on the test cluster. Each node has four GPUs of 80 GiB that take
// 3600 W, so a watt-hour each second. What they do is in files, which are read at each call:
//
// - /run/nvml/HOST/N has "USE MIB [IDLE]" of the GPU with minor number N. While it works it is at
//   USE percent, and it is idle in IDLE of every two samples.
// - /run/nvml/HOST/N.I has the same for a MIG instance.
// - /run/nvml/HOST/mode has words that make it misbehave or look otherwise; see has_mode().
#include "relay/node/gpu/nvml.h"

#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

#define GPUS 4
#define DIVIDED_GPU 3 // in the mode "mig"
#define INSTANCES 2
#define MIB (1ULL << 20)
#define RESERVED (500 * MIB)
#define WATTS 3600
#define SAMPLE_MICROSECONDS 100000
#define SAMPLES_KEPT 120

enum {
	UNINITIALIZED = 1,
	INVALID_ARGUMENT,
	NOT_SUPPORTED,
	DRIVER_NOT_LOADED = 9,
	GPU_IS_LOST = 15
};

#define PROTOTYPE(name, ...) unsigned nvml##name(__VA_ARGS__);
SFIT_NVML_FUNCTIONS(PROTOTYPE)

struct sfit_nvml_device {
	unsigned minor;
	int instance; // -1 for a whole GPU
	bool is_open;
};

struct load {
	unsigned use, mib, idle;
};

static struct sfit_nvml_device devices[GPUS][1 + INSTANCES];
static bool is_initialised;

static struct {
	unsigned minor;
	int file;
} attached[GPUS];
static unsigned attached_count;

static void read_line(const char *name, char *line, int size)
{
	char host[64] = "", path[128];
	FILE *file;

	gethostname(host, sizeof(host) - 1);
	snprintf(path, sizeof(path), "/run/nvml/%s/%s", host, name);
	file = fopen(path, "re");
	if (!file || !fgets(line, size, file))
		line[0] = '\0';
	if (file)
		fclose(file);
}

static bool has_mode(const char *word)
{
	char line[128];

	read_line("mode", line, sizeof(line));
	return strstr(line, word);
}

static void hang_in_mode(const char *word)
{
	while (has_mode(word))
		sleep(1);
}

static unsigned load_of(const struct sfit_nvml_device *device, struct load *load)
{
	char name[32], line[64];

	hang_in_mode("hang-reading");
	if (!device->is_open)
		return UNINITIALIZED;
	if (has_mode("lost"))
		return GPU_IS_LOST;
	snprintf(name, sizeof(name), device->instance < 0 ? "%u" : "%u.%d", device->minor,
		 device->instance);
	read_line(name, line, sizeof(line));
	*load = (struct load){0};
	sscanf(line, "%u %u %u", &load->use, &load->mib, &load->idle); // NOLINT(cert-err34-c)
	return SFIT_NVML_SUCCESS;
}

static bool is_divided(const struct sfit_nvml_device *device)
{
	return device->minor == DIVIDED_GPU && has_mode("mig");
}

static unsigned hand_out(unsigned minor, int instance, struct sfit_nvml_device **device)
{
	*device = &devices[minor][1 + instance];
	**device = (struct sfit_nvml_device){minor, instance, true};
	return SFIT_NVML_SUCCESS;
}

const char *nvmlErrorString(unsigned error)
{
	return error == DRIVER_NOT_LOADED ? "no driver" : error == GPU_IS_LOST ? "lost" : "other";
}

// The real library keeps open each GPU that it can open, and does not count the others. O_PATH
// keeps this stand-in from reaching a real driver on the machine.
static void attach(unsigned minor)
{
	struct statvfs mount;
	char path[32];

	snprintf(path, sizeof(path), "/dev/nvidia%u", minor);
	if (statvfs(path, &mount) != 0 || mount.f_flag & ST_NODEV)
		return;
	attached[attached_count].minor = minor;
	attached[attached_count++].file = open(path, O_PATH | O_CLOEXEC);
}

unsigned nvmlInit_v2(void)
{
	hang_in_mode("hang-starting");
	if (has_mode("crash"))
		raise(SIGSEGV);
	is_initialised = !has_mode("no-driver");
	for (unsigned i = 0; is_initialised && i < GPUS && attached_count < GPUS; i++)
		attach(has_mode("reversed") ? GPUS - 1 - i : i);
	return is_initialised ? SFIT_NVML_SUCCESS : DRIVER_NOT_LOADED;
}

unsigned nvmlShutdown(void)
{
	while (attached_count)
		close(attached[--attached_count].file);
	memset(devices, 0, sizeof(devices));
	is_initialised = false;
	return SFIT_NVML_SUCCESS;
}

unsigned nvmlDeviceGetCount_v2(unsigned *count)
{
	*count = attached_count;
	return is_initialised ? SFIT_NVML_SUCCESS : UNINITIALIZED;
}

unsigned nvmlDeviceGetHandleByIndex_v2(unsigned index, struct sfit_nvml_device **device)
{
	if (!is_initialised || index >= attached_count)
		return is_initialised ? INVALID_ARGUMENT : UNINITIALIZED;
	return hand_out(attached[index].minor, -1, device);
}

unsigned nvmlDeviceGetMinorNumber(struct sfit_nvml_device *device, unsigned *minor)
{
	*minor = device->minor;
	return SFIT_NVML_SUCCESS;
}

unsigned nvmlDeviceGetName(struct sfit_nvml_device *device, char *name, unsigned size)
{
	snprintf(name, size, "Model %u", has_mode("mixed") ? device->minor : 0);
	return SFIT_NVML_SUCCESS;
}

unsigned nvmlDeviceGetMemoryInfo(struct sfit_nvml_device *device, struct sfit_nvml_memory *memory)
{
	struct load load = {0};
	const unsigned error = load_of(device, &load);

	memory->total = (device->instance < 0 ? 81920 : 10240) * MIB;
	memory->used = load.mib * MIB + RESERVED;
	memory->free = memory->total - memory->used;
	return error;
}

unsigned nvmlDeviceGetUtilizationRates(struct sfit_nvml_device *device,
				       struct sfit_nvml_utilization *rates)
{
	struct load load = {0};
	const unsigned error = load_of(device, &load);

	*rates = (struct sfit_nvml_utilization){.gpu = load.use, .memory = 1};
	return is_divided(device) ? NOT_SUPPORTED : error;
}

unsigned nvmlDeviceGetPowerUsage(struct sfit_nvml_device *device, unsigned *milliwatts)
{
	*milliwatts = WATTS * 1000;
	return load_of(device, &(struct load){0});
}

#ifndef OLD_DRIVER

struct sfit_nvml_gpm_sample {
	unsigned long long time;
	unsigned use;
};

static unsigned long long microseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return now.tv_sec * 1000000ULL + now.tv_nsec / 1000;
}

unsigned nvmlDeviceGetMemoryInfo_v2(struct sfit_nvml_device *device,
				    struct sfit_nvml_memory_v2 *memory)
{
	struct sfit_nvml_memory older;
	const unsigned error = nvmlDeviceGetMemoryInfo(device, &older);

	if (memory->version != SFIT_NVML_MEMORY_V2)
		return INVALID_ARGUMENT;
	*memory = (struct sfit_nvml_memory_v2){SFIT_NVML_MEMORY_V2, older.total, RESERVED,
					       older.free, older.used - RESERVED};
	return error;
}

// Samples from before the first call are at 100%, as if of the GPU's last job.
unsigned nvmlDeviceGetSamples(struct sfit_nvml_device *device, unsigned kind,
			      unsigned long long since, unsigned *type, unsigned *count,
			      struct sfit_nvml_sample *samples)
{
	static unsigned long long first;
	const unsigned long long last = microseconds() / SAMPLE_MICROSECONDS;
	const unsigned room = *count;
	struct load load;
	const unsigned error = load_of(device, &load);

	if (error || kind != SFIT_NVML_GPU_UTILIZATION_SAMPLES || is_divided(device))
		return error ? error : NOT_SUPPORTED;
	first = first ? first : last;
	*type = SFIT_NVML_VALUE_TYPE_UNSIGNED_INT;
	*count = 0;
	for (unsigned long long tick = last - SAMPLES_KEPT; tick <= last && *count < room; tick++) {
		const unsigned use = tick < first ? 100 : tick % 2 < load.idle ? 0 : load.use;

		if (tick * SAMPLE_MICROSECONDS > since)
			samples[(*count)++] = (struct sfit_nvml_sample){tick * SAMPLE_MICROSECONDS,
									{.whole = use}};
	}
	return *count ? SFIT_NVML_SUCCESS : SFIT_NVML_ERROR_NOT_FOUND;
}

unsigned nvmlDeviceGetTotalEnergyConsumption(struct sfit_nvml_device *device,
					     unsigned long long *millijoules)
{
	*millijoules = microseconds() / 1000 * WATTS;
	return load_of(device, &(struct load){0});
}

unsigned nvmlDeviceGetMigMode(struct sfit_nvml_device *device, unsigned *mode, unsigned *next)
{
	*mode = *next = is_divided(device);
	return SFIT_NVML_SUCCESS;
}

// The last index has no instance.
unsigned nvmlDeviceGetMaxMigDeviceCount(struct sfit_nvml_device *device, unsigned *count)
{
	*count = is_divided(device) ? INSTANCES + 1 : 0;
	return SFIT_NVML_SUCCESS;
}

unsigned nvmlDeviceGetMigDeviceHandleByIndex(struct sfit_nvml_device *device, unsigned index,
					     struct sfit_nvml_device **instance)
{
	if (!is_divided(device) || index >= INSTANCES)
		return SFIT_NVML_ERROR_NOT_FOUND;
	return hand_out(device->minor, (int)index, instance);
}

// Instance 0 has the ID 5, and instance 1 the ID 6. In the mode "split" they are the halves of 5.
unsigned nvmlDeviceGetGpuInstanceId(struct sfit_nvml_device *device, unsigned *id)
{
	*id = has_mode("split") ? 5 : 5 + (unsigned)device->instance;
	return device->instance < 0 ? NOT_SUPPORTED : SFIT_NVML_SUCCESS;
}

unsigned nvmlDeviceGetComputeInstanceId(struct sfit_nvml_device *device, unsigned *id)
{
	*id = has_mode("split") ? (unsigned)device->instance : 0;
	return device->instance < 0 ? NOT_SUPPORTED : SFIT_NVML_SUCCESS;
}

unsigned nvmlGpmSampleAlloc(struct sfit_nvml_gpm_sample **sample)
{
	static struct sfit_nvml_gpm_sample pool[32];
	static size_t taken;

	*sample = &pool[taken++ % 32];
	return SFIT_NVML_SUCCESS;
}

unsigned nvmlGpmMigSampleGet(struct sfit_nvml_device *device, unsigned id,
			     struct sfit_nvml_gpm_sample *sample)
{
	struct load load = {0};
	const unsigned error =
		load_of(&(struct sfit_nvml_device){device->minor, (int)id - 5, true}, &load);

	*sample = (struct sfit_nvml_gpm_sample){microseconds(), load.use};
	return device->instance >= 0 || has_mode("ampere") ? NOT_SUPPORTED : error;
}

unsigned nvmlGpmMetricsGet(struct sfit_nvml_gpm_query *query)
{
	if (query->version != SFIT_NVML_GPM_METRICS_GET_VERSION || query->count != 1 ||
	    query->metrics[0].id != SFIT_NVML_GPM_METRIC_GRAPHICS_UTIL ||
	    query->earlier->time >= query->later->time)
		return INVALID_ARGUMENT;
	query->metrics[0].status = SFIT_NVML_SUCCESS;
	query->metrics[0].value = query->later->use;
	return SFIT_NVML_SUCCESS;
}

#endif
