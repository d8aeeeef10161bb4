// SPDX-License-Identifier: GPL-2.0-or-later
// Reads NVIDIA's GPUs through NVML. A function missing from an old library counts as a failed call.
#include "common/util/file.h"
#include "common/measure/gpu_files.h"
#include "relay/log.h"
#include "relay/node/gpu/driver.h"
#include "relay/node/gpu/nvml.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mount.h>

#define MIG_MINORS "/proc/driver/nvidia-caps/mig-minors"
#define MIG_MINORS_MAX_LENGTH (4 << 20)
#define MOST_MINORS 256
#define MOST_SAMPLES 512 // an H100 keeps 71 samples, of 0.2 s each

#define MEMBER(name, ...) unsigned (*name)(__VA_ARGS__);
static struct {
	SFIT_NVML_FUNCTIONS(MEMBER)
	__typeof__(nvmlErrorString) *ErrorString;
} nvml;

// The last call that failed.
static struct {
	const char *name;
	unsigned error;
} failure;

static bool succeeded(const char *name, unsigned error)
{
	if (error) {
		failure.name = name;
		failure.error = error;
	}
	return !error;
}

#define CALL(name, ...)                                                                            \
	succeeded(#name, nvml.name ? nvml.name(__VA_ARGS__) : SFIT_NVML_ERROR_FUNCTION_NOT_FOUND)

static bool explain_failure(struct sfit_text *why)
{
	const char *words = nvml.ErrorString ? nvml.ErrorString(failure.error) : NULL;

	if (failure.error == SFIT_NVML_ERROR_FUNCTION_NOT_FOUND)
		return sfit_fail(why, SFIT_NVML_LIBRARY " lacks nvml%s", failure.name);
	return sfit_fail(why, "nvml%s fails: %s (%u)", failure.name, words ? words : "error",
			 failure.error);
}

static bool load_library(struct sfit_text *why)
{
	void *library = dlopen(SFIT_NVML_LIBRARY, RTLD_LAZY);

	if (!library)
		return sfit_fail(why, "%s", dlerror());
#define FIND(name, ...) nvml.name = dlsym(library, "nvml" #name);
	SFIT_NVML_FUNCTIONS(FIND)
	FIND(ErrorString, )
	return true;
}

static bool permits(const struct sfit_text *permitted, const char *stem, unsigned long minor)
{
	char path[64];

	snprintf(path, sizeof(path), "%s%lu", stem, minor);
	return sfit_devices_have(permitted, (struct sfit_span){path, strlen(path)});
}

// Whether the job may open this compute instance. MIG_MINORS gives the number of its device file,
// in lines such as "gpu0/gi1/ci0/access 13".
static bool permits_instance(const struct sfit_text *permitted, unsigned minor,
			     struct sfit_nvml_device *instance)
{
	sfit_auto_text minors = {0};
	unsigned gpu_instance, compute_instance;
	char key[64];
	const char *line;

	if (!CALL(DeviceGetGpuInstanceId, instance, &gpu_instance) ||
	    !CALL(DeviceGetComputeInstanceId, instance, &compute_instance))
		return false;
	snprintf(key, sizeof(key), "gpu%u/gi%u/ci%u/access ", minor, gpu_instance,
		 compute_instance);
	sfit_file_read(AT_FDCWD, MIG_MINORS, MIG_MINORS_MAX_LENGTH, &minors);
	line = strstr(sfit_text_str(&minors), key);
	return line && permits(permitted, SFIT_MIG_DEVICE, strtoul(line + strlen(key), NULL, 10));
}

static void list(struct sfit_survey *survey, struct sfit_device device)
{
	if (survey->count < SFIT_MOST_GPUS)
		survey->device[survey->count++] = device;
	else
		survey->has_gaps = true;
}

// Whether the GPU instance is split into several compute instances. NVML counts memory and use for
// the whole GPU instance, so these would include other jobs' work.
static bool has_sibling(struct sfit_nvml_device *gpu, unsigned most, unsigned gpu_instance)
{
	unsigned count = 0, id;

	for (unsigned i = 0; i < most && i < SFIT_MOST_GPUS; i++) {
		struct sfit_nvml_device *instance;

		count += CALL(DeviceGetMigDeviceHandleByIndex, gpu, i, &instance) &&
			 CALL(DeviceGetGpuInstanceId, instance, &id) && id == gpu_instance;
	}
	return count > 1;
}

static void list_instances(struct sfit_survey *survey, const struct sfit_text *permitted,
			   struct sfit_nvml_device *gpu, struct sfit_device whole)
{
	unsigned most = 0, id;

	survey->has_gaps |= !CALL(DeviceGetMaxMigDeviceCount, gpu, &most);
	for (unsigned i = 0; i < most && i < SFIT_MOST_GPUS; i++) {
		struct sfit_nvml_device *instance;
		struct sfit_device device = whole;

		if (!CALL(DeviceGetMigDeviceHandleByIndex, gpu, i, &instance)) {
			survey->has_gaps |= failure.error != SFIT_NVML_ERROR_NOT_FOUND;
			continue;
		}
		device.id.instance = (int16_t)i;
		device.is_permitted = whole.is_permitted &&
				      permits_instance(permitted, whole.id.number, instance);
		device.is_shared = device.is_permitted &&
				   CALL(DeviceGetGpuInstanceId, instance, &id) &&
				   has_sibling(gpu, most, id);
		list(survey, device);
	}
}

static bool find_gpu(unsigned place, struct sfit_nvml_device **gpu, unsigned *minor)
{
	return CALL(DeviceGetHandleByIndex_v2, place, gpu) &&
	       CALL(DeviceGetMinorNumber, *gpu, minor);
}

// By minor number: the GPUs that the survey found, until open_chosen() takes out the job's own.
static bool is_other[MOST_MINORS];

// Slurm may number GPUs by device file, by PCI bus order (as NVML does), or fastest first (as CUDA
// does). The three agree only if the device files are in bus order and all GPUs are one model.
static void list_gpus(struct sfit_survey *survey, const struct sfit_text *permitted, unsigned count)
{
	char first_model[SFIT_NVML_DEVICE_NAME_V2_BUFFER_SIZE] = "", model[sizeof(first_model)];

	survey->is_in_order = true;
	for (unsigned place = 0; place < count; place++) {
		struct sfit_nvml_device *gpu;
		unsigned minor, mode, next_mode;

		if (!find_gpu(place, &gpu, &minor)) {
			survey->has_gaps = true;
			continue;
		}
		if (minor < MOST_MINORS)
			is_other[minor] = true;

		struct sfit_device device = {{(uint16_t)minor, SFIT_WHOLE_GPU},
					     place,
					     permits(permitted, SFIT_NVIDIA_DEVICE, minor),
					     false};
		bool has_mig = CALL(DeviceGetMigMode, gpu, &mode, &next_mode) &&
			       mode == SFIT_NVML_DEVICE_MIG_ENABLE;

		survey->is_in_order &=
			!has_mig && minor == place &&
			CALL(DeviceGetName, gpu, place ? model : first_model, sizeof(model)) &&
			(!place || strncmp(model, first_model, sizeof(model)) == 0);
		if (has_mig)
			list_instances(survey, permitted, gpu, device);
		else
			list(survey, device);
	}
}

// What is kept of a GPU from one reading to the next.
static struct open_gpu {
	struct sfit_nvml_device *whole, *own; // they differ only for a MIG instance
	unsigned long long last_sample;
	double millijoules;

	unsigned gpu_instance;
	struct sfit_nvml_gpm_sample *counters[2]; // the earlier first
	bool has_counters;
} gpus[SFIT_MOST_GPUS];

static bool is_initialised;

static void restart_nvml(void)
{
	if (is_initialised)
		CALL(Shutdown);
	is_initialised = CALL(Init_v2);
}

static bool survey(const struct sfit_text *devices __attribute__((unused)),
		   const struct sfit_text *permitted, struct sfit_survey *survey,
		   struct sfit_text *why)
{
	unsigned count;

	if (!is_initialised && !load_library(why))
		return false;
	restart_nvml();
	if (!is_initialised || !CALL(DeviceGetCount_v2, &count))
		return explain_failure(why);
	list_gpus(survey, permitted, count);
	return survey->count || !survey->has_gaps || explain_failure(why);
}

// Search by minor number, since a GPU's NVML index changes when other GPUs are hidden.
static bool find_minor(unsigned wanted, struct sfit_nvml_device **gpu)
{
	unsigned count = 0, minor = 0;

	if (!CALL(DeviceGetCount_v2, &count))
		return false;
	for (unsigned place = 0; place < count; place++)
		if (find_gpu(place, gpu, &minor) && minor == wanted)
			return true;
	return succeeded("DeviceGetHandleByIndex_v2", SFIT_NVML_ERROR_NOT_FOUND);
}

static bool open_one(const struct sfit_device *device, struct open_gpu *gpu)
{
	*gpu = (struct open_gpu){.millijoules = NAN};
	if (!find_minor(device->id.number, &gpu->whole))
		return false;
	gpu->own = gpu->whole;
	if (device->id.instance == SFIT_WHOLE_GPU)
		return true;
	if (!CALL(GpmSampleAlloc, &gpu->counters[0]) || !CALL(GpmSampleAlloc, &gpu->counters[1]))
		gpu->counters[1] = NULL;
	return CALL(DeviceGetMigDeviceHandleByIndex, gpu->whole, (unsigned)device->id.instance,
		    &gpu->own) &&
	       CALL(DeviceGetGpuInstanceId, gpu->own, &gpu->gpu_instance);
}

static bool open_each(const struct sfit_survey *chosen)
{
	bool ok = is_initialised;

	for (size_t i = 0; ok && i < chosen->count; i++)
		ok = open_one(&chosen->device[i], &gpus[i]);
	return ok;
}

// Blocks a device file with a nodev bind mount. Removing the file would not do: NVML recreates it.
static bool hide(size_t minor)
{
	char path[64];

	snprintf(path, sizeof(path), SFIT_NVIDIA_DEVICE "%zu", minor);
	return mount(path, path, NULL, MS_BIND, NULL) == 0 &&
	       mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | MS_NODEV, NULL) == 0;
}

#define CANNOT_HIDE "cannot hide other jobs' GPUs, so they cannot be reset for now: %m"

// Runs as a thread, so that only this thread and NVML's own threads enter the mount namespace.
static void *restart_without_others(void *unused __attribute__((unused)))
{
	// With MS_SLAVE the node's unmounts reach us, but our mounts do not reach the node.
	bool ok = unshare(CLONE_NEWNS) == 0 && mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) == 0;

	for (size_t minor = 0; ok && minor < MOST_MINORS; minor++)
		ok = !is_other[minor] || hide(minor);
	if (ok)
		restart_nvml();
	else
		sfit_log_error(CANNOT_HIDE);
	return NULL;
}

// nvmlInit() opens every GPU that it can, and an open GPU cannot be reset or split with MIG. So
// restart NVML with other jobs' GPUs hidden. NVML_INIT_FLAG_NO_ATTACH would leave it no GPU.
static bool open_chosen(const struct sfit_survey *chosen, struct sfit_text *why)
{
	pthread_t thread;

	for (size_t i = 0; i < chosen->count; i++)
		if (chosen->device[i].id.number < MOST_MINORS)
			is_other[chosen->device[i].id.number] = false;
	if (memchr(is_other, true, sizeof(is_other))) {
		errno = pthread_create(&thread, NULL, restart_without_others, NULL);
		if (errno)
			sfit_log_error(CANNOT_HIDE);
		else
			pthread_join(thread, NULL);
	}
	if (open_each(chosen))
		return true;
	restart_nvml();
	return open_each(chosen) || explain_failure(why);
}

static bool read_samples(struct open_gpu *gpu, struct sfit_gpu_reading *reading)
{
	static struct sfit_nvml_sample samples[MOST_SAMPLES];
	const unsigned long long since = gpu->last_sample;
	unsigned type, count = MOST_SAMPLES, fresh = 0, idle = 0;
	double sum = 0;

	if (!CALL(DeviceGetSamples, gpu->own, SFIT_NVML_GPU_UTILIZATION_SAMPLES, since, &type,
		  &count, samples) ||
	    type != SFIT_NVML_VALUE_TYPE_UNSIGNED_INT)
		return false;
	for (unsigned i = 0; i < count && i < MOST_SAMPLES; i++) {
		if (samples[i].time_stamp <= since)
			continue;
		if (samples[i].time_stamp > gpu->last_sample)
			gpu->last_sample = samples[i].time_stamp;
		fresh++;
		idle += samples[i].value.whole == 0;
		sum += samples[i].value.whole;
	}
	// Discard the first call's samples: they include those of the previous job on this GPU.
	if (!fresh || !since)
		return false;
	reading->use = sum / fresh;
	reading->idle = 100.0 * idle / fresh;
	return true;
}

// A MIG instance's use comes from the GPM counters, which only Hopper and later GPUs have.
static void read_use_of_instance(struct open_gpu *gpu, struct sfit_gpu_reading *reading)
{
	static struct sfit_nvml_gpm_query query;
	const struct sfit_nvml_gpm_metric *use = &query.metrics[0];
	bool had_counters = gpu->has_counters;

	query.version = SFIT_NVML_GPM_METRICS_GET_VERSION;
	query.count = 1;
	query.earlier = gpu->counters[0];
	query.later = gpu->counters[1];
	query.metrics[0] = (struct sfit_nvml_gpm_metric){.id = SFIT_NVML_GPM_METRIC_GRAPHICS_UTIL};
	gpu->has_counters =
		query.later && CALL(GpmMigSampleGet, gpu->whole, gpu->gpu_instance, query.later);
	if (!gpu->has_counters)
		return;
	if (had_counters && CALL(GpmMetricsGet, &query) && !use->status && use->value >= 0)
		sfit_reading_set_use(reading, use->value);
	reading->is_instant = false; // the counters cover the time between readings
	gpu->counters[0] = query.later;
	gpu->counters[1] = query.earlier;
}

static void read_memory(const struct open_gpu *gpu, struct sfit_gpu_reading *reading)
{
	struct sfit_nvml_memory_v2 memory = {.version = SFIT_NVML_MEMORY_V2};
	struct sfit_nvml_memory older;

	if (CALL(DeviceGetMemoryInfo_v2, gpu->own, &memory)) {
		reading->held = (double)memory.used;
		reading->total = (double)memory.total;
	} else if (CALL(DeviceGetMemoryInfo, gpu->own, &older)) {
		reading->held = (double)older.used;
		reading->total = (double)older.total;
	}
}

// Returns joules. GPUs before Volta have no energy counter, so use their current power.
static double read_energy(struct open_gpu *gpu, double seconds)
{
	double before = gpu->millijoules;
	unsigned long long counter;
	unsigned milliwatts;

	gpu->millijoules = NAN;
	if (CALL(DeviceGetTotalEnergyConsumption, gpu->own, &counter)) {
		gpu->millijoules = (double)counter;
		return (gpu->millijoules - before) / 1000;
	}
	return CALL(DeviceGetPowerUsage, gpu->own, &milliwatts) ? milliwatts * seconds / 1000 : NAN;
}

static struct sfit_gpu_reading read_one(size_t which, double seconds, struct sfit_text *why)
{
	struct sfit_gpu_reading reading = SFIT_NO_GPU_READING;
	struct open_gpu *gpu = &gpus[which];
	struct sfit_nvml_utilization now;

	read_memory(gpu, &reading);
	if (gpu->own != gpu->whole) {
		if (!sfit_known(reading.held))
			explain_failure(why);
		read_use_of_instance(gpu, &reading);
		return reading;
	}
	if (!read_samples(gpu, &reading) && CALL(DeviceGetUtilizationRates, gpu->own, &now))
		sfit_reading_set_use(&reading, now.gpu);
	if (!sfit_known(reading.use))
		explain_failure(why);
	reading.energy = read_energy(gpu, seconds);
	return reading;
}

const struct sfit_driver sfit_nvidia_driver = {survey, open_chosen, read_one};
