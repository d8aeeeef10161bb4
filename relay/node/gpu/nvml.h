// SPDX-License-Identifier: GPL-2.0-or-later
// The part of NVIDIA's management library that sfit calls. Most nodes lack the library, so it is
// loaded when needed. tests/nvml/check checks these declarations against NVIDIA's own header.
#pragma once

#define SFIT_NVML_LIBRARY "libnvidia-ml.so.1"

enum {
	SFIT_NVML_SUCCESS = 0,
	SFIT_NVML_ERROR_NOT_FOUND = 6,
	SFIT_NVML_ERROR_FUNCTION_NOT_FOUND = 13,
	SFIT_NVML_DEVICE_NAME_V2_BUFFER_SIZE = 96,
	SFIT_NVML_DEVICE_MIG_ENABLE = 1,
	SFIT_NVML_GPU_UTILIZATION_SAMPLES = 1,
	SFIT_NVML_VALUE_TYPE_UNSIGNED_INT = 1,
	SFIT_NVML_GPM_METRICS_GET_VERSION = 1,
	SFIT_NVML_GPM_METRIC_GRAPHICS_UTIL = 1,
};

struct sfit_nvml_device;
struct sfit_nvml_gpm_sample;

struct sfit_nvml_utilization {
	unsigned gpu, memory;
};

struct sfit_nvml_memory {
	unsigned long long total, free, used; // `used` includes what the driver reserves
};

struct sfit_nvml_memory_v2 {
	unsigned version;
	unsigned long long total, reserved, free, used;
};

#define SFIT_NVML_MEMORY_V2 ((unsigned)sizeof(struct sfit_nvml_memory_v2) | 2U << 24)

struct sfit_nvml_sample {
	unsigned long long time_stamp;
	union {
		unsigned whole;
		double widest;
	} value;
};

struct sfit_nvml_gpm_metric {
	unsigned id;
	unsigned status;
	double value;
	char *names[3];
};

// NVIDIA's `metrics` array grows with each release. NVML uses only the first `count` entries.
struct sfit_nvml_gpm_query {
	unsigned version, count;
	struct sfit_nvml_gpm_sample *earlier, *later;
	struct sfit_nvml_gpm_metric metrics[1024];
};

// Each name follows "nvml", and each function returns SFIT_NVML_SUCCESS or an error.
// clang-format off
#define SFIT_NVML_FUNCTIONS(X) \
	X(Init_v2, void) \
	X(Shutdown, void) \
	X(DeviceGetCount_v2, unsigned *) \
	X(DeviceGetHandleByIndex_v2, unsigned, struct sfit_nvml_device **) \
	X(DeviceGetMinorNumber, struct sfit_nvml_device *, unsigned *) \
	X(DeviceGetName, struct sfit_nvml_device *, char *, unsigned) \
	X(DeviceGetMemoryInfo, struct sfit_nvml_device *, struct sfit_nvml_memory *) \
	X(DeviceGetMemoryInfo_v2, struct sfit_nvml_device *, struct sfit_nvml_memory_v2 *) \
	X(DeviceGetUtilizationRates, struct sfit_nvml_device *, struct sfit_nvml_utilization *) \
	X(DeviceGetSamples, struct sfit_nvml_device *, unsigned, unsigned long long, unsigned *, \
	  unsigned *, struct sfit_nvml_sample *) \
	X(DeviceGetTotalEnergyConsumption, struct sfit_nvml_device *, unsigned long long *) \
	X(DeviceGetPowerUsage, struct sfit_nvml_device *, unsigned *) \
	X(DeviceGetMigMode, struct sfit_nvml_device *, unsigned *, unsigned *) \
	X(DeviceGetMaxMigDeviceCount, struct sfit_nvml_device *, unsigned *) \
	X(DeviceGetMigDeviceHandleByIndex, struct sfit_nvml_device *, unsigned, \
	  struct sfit_nvml_device **) \
	X(DeviceGetGpuInstanceId, struct sfit_nvml_device *, unsigned *) \
	X(DeviceGetComputeInstanceId, struct sfit_nvml_device *, unsigned *) \
	X(GpmSampleAlloc, struct sfit_nvml_gpm_sample **) \
	X(GpmMigSampleGet, struct sfit_nvml_device *, unsigned, struct sfit_nvml_gpm_sample *) \
	X(GpmMetricsGet, struct sfit_nvml_gpm_query *)
// clang-format on

const char *nvmlErrorString(unsigned error);
