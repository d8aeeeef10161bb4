// SPDX-License-Identifier: GPL-2.0-or-later
// NVIDIA's GPUs, through NVML. A function that the library lacks fails like one that the GPU lacks.
#include "common/util/file.h"
#include "common/measure/monitored.h"
#include "relay/log.h"
#include "relay/node/gpu/driver.h"
#include "relay/node/gpu/hiding.h"
#include "relay/node/gpu/nvml.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define MIG_MINORS "/proc/driver/nvidia-caps/mig-minors"
#define MIG_MINORS_MAX_LENGTH (4 << 20)
#define MOST_MINORS 256
#define MOST_SAMPLES 512 // an H100 keeps 71, of 0.2 s each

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

static bool say_failure(struct sfit_text *why)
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

struct permissions {
	const struct sfit_text *permitted;
	struct sfit_text mig_minors; // after a newline, lines such as "gpu0/gi1/ci0/access 13"
};

static bool permits(const struct permissions *permissions, const char *stem, unsigned long minor)
{
	char path[64];

	snprintf(path, sizeof(path), "%s%lu", stem, minor);
	return sfit_devices_have(permissions->permitted, (struct sfit_span){path, strlen(path)});
}

// Slurm confines a job to the files of the GPU, of the GPU instance and of the compute instance.
static bool permits_instance(struct permissions *permissions, unsigned minor,
			     struct sfit_nvml_device *instance)
{
	struct sfit_text *minors = &permissions->mig_minors;
	unsigned gpu_instance, compute_instance;
	char text[64];
	const char *line;

	if (!minors->length) {
		sfit_text_add(minors, "\n");
		sfit_file_read(AT_FDCWD, MIG_MINORS, MIG_MINORS_MAX_LENGTH, minors);
	}
	if (!CALL(DeviceGetGpuInstanceId, instance, &gpu_instance) ||
	    !CALL(DeviceGetComputeInstanceId, instance, &compute_instance))
		return false;
	snprintf(text, sizeof(text), "\ngpu%u/gi%u/ci%u/access ", minor, gpu_instance,
		 compute_instance);
	line = strstr(sfit_text_str(minors), text);
	return line &&
	       permits(permissions, SFIT_MIG_DEVICE, strtoul(line + strlen(text), NULL, 10));
}

static void list(struct sfit_survey *survey, struct sfit_device device)
{
	if (survey->count < SFIT_MOST_GPUS)
		survey->device[survey->count++] = device;
	else
		survey->has_gaps = true;
}

// Memory and use are counted by GPU instance, which may be split into several compute instances.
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

static void list_instances(struct sfit_survey *survey, struct permissions *permissions,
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
		device.is_permitted &= permits_instance(permissions, whole.id.number, instance);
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

static bool is_surveyed[MOST_MINORS];

// Slurm numbers GPUs by their device files or by the bus, as NVML does, and CUDA puts the fastest
// first. These agree only if the files are in the order of the bus, and the GPUs are of one model.
static void list_gpus(struct sfit_survey *survey, struct permissions *permissions, unsigned count)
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
			is_surveyed[minor] = true;

		struct sfit_device device = {{(uint16_t)minor, SFIT_WHOLE_GPU},
					     place,
					     permits(permissions, SFIT_NVIDIA_DEVICE, minor),
					     false};
		bool is_divided = CALL(DeviceGetMigMode, gpu, &mode, &next_mode) &&
				  mode == SFIT_NVML_DEVICE_MIG_ENABLE;

		survey->is_in_order &=
			!is_divided && minor == place &&
			CALL(DeviceGetName, gpu, place ? model : first_model, sizeof(model)) &&
			(!place || strncmp(model, first_model, sizeof(model)) == 0);
		if (is_divided)
			list_instances(survey, permissions, gpu, device);
		else
			list(survey, device);
	}
}

// What is kept of a GPU from one reading to the next.
static struct open_gpu {
	struct sfit_nvml_device *whole, *own; // the same, but for a MIG instance
	unsigned long long last_sample;
	double millijoules;

	unsigned gpu_instance;
	struct sfit_nvml_gpm_sample *counters[2]; // the earlier first
	bool has_counters;
} gpus[SFIT_MOST_GPUS];

static bool is_initialised;

static void start_anew(void)
{
	if (is_initialised)
		CALL(Shutdown);
	is_initialised = CALL(Init_v2);
}

static bool survey(const struct sfit_text *devices __attribute__((unused)),
		   const struct sfit_text *permitted, struct sfit_survey *survey,
		   struct sfit_text *why)
{
	struct permissions permissions = {permitted, {0}};
	unsigned count;

	if (!is_initialised && !load_library(why))
		return false;
	start_anew();
	if (!is_initialised || !CALL(DeviceGetCount_v2, &count))
		return say_failure(why);
	list_gpus(survey, &permissions, count);
	sfit_text_free(&permissions.mig_minors);
	return survey->count || !survey->has_gaps || say_failure(why);
}

// A GPU's place changes when others are hidden.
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
	for (size_t i = 0; i < chosen->count; i++)
		if (!open_one(&chosen->device[i], &gpus[i]))
			return false;
	return true;
}

static void list_others(const struct sfit_survey *chosen, struct sfit_text *paths)
{
	for (size_t i = 0; i < SFIT_COUNT(is_surveyed); i++) {
		bool is_other = is_surveyed[i];

		for (size_t j = 0; j < chosen->count; j++)
			is_other &= chosen->device[j].id.number != i;
		if (is_other)
			sfit_text_printf(paths, SFIT_NVIDIA_DEVICE "%zu\n", i);
	}
}

// The library holds each GPU that it can open when it starts, and one that is held cannot be reset
// or divided. So it starts anew without other jobs' GPUs. NVML_INIT_FLAG_NO_ATTACH would leave it
// with none at all.
static bool open_chosen(const struct sfit_survey *chosen, struct sfit_text *why)
{
	struct sfit_text others = {0};

	list_others(chosen, &others);
	if (others.length && !sfit_run_without_devices(&others, start_anew))
		sfit_log_error("cannot hide other jobs' GPUs, so they cannot be reset for now: %m");
	sfit_text_free(&others);
	if (is_initialised && open_each(chosen))
		return true;
	start_anew();
	return (is_initialised && open_each(chosen)) || say_failure(why);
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
	// The first call also brings the samples of the GPU's last job.
	if (!fresh || !since)
		return false;
	reading->use = sum / fresh;
	reading->idle = 100.0 * idle / fresh;
	return true;
}

static void read_use(struct open_gpu *gpu, struct sfit_gpu_reading *reading)
{
	struct sfit_nvml_utilization now;

	if (!read_samples(gpu, reading) && CALL(DeviceGetUtilizationRates, gpu->own, &now))
		sfit_reading_set_use(reading, now.gpu);
}

// Only Hopper and later have these counters.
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

// GPUs before Volta have no counter.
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

	read_memory(gpu, &reading);
	if (gpu->own != gpu->whole) {
		if (!sfit_known(reading.held))
			say_failure(why);
		read_use_of_instance(gpu, &reading);
		return reading;
	}
	read_use(gpu, &reading);
	if (!sfit_known(reading.use))
		say_failure(why);
	reading.energy = read_energy(gpu, seconds);
	return reading;
}

const struct sfit_driver sfit_nvidia_driver = {survey, open_chosen, read_one};
