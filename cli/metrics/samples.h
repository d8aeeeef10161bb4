// SPDX-License-Identifier: GPL-2.0-or-later
// The table of metrics, and their samples in Prometheus' text format. sfit(1) lists them.
#pragma once

#include "common/util/text.h"

// X(name, type, help)
// clang-format off
#define SFIT_METRICS(X) \
	X(metrics_timestamp_seconds, gauge, "When these metrics were gathered.") \
	X(up, gauge, "1 if this part works. \"sfit doctor\" says why not.") \
	X(rule_matches_total, counter, "Requests that a block or rule matched, since the policy was loaded.") \
	X(rule_verdicts_total, counter, "Of those, the ones that it refused, changed or warned, or would have.") \
	X(backlog_reports, gauge, "Reports that wait in the controller's journal.") \
	X(backlog_age_seconds, gauge, "How long the oldest of them has waited.") \
	X(nodes, gauge, "Nodes by what their agent reports.") \
	X(node_fault, gauge, "1 for each node that is silent, not_recording or not_lending.") \
	X(lent_memory_bytes, gauge, "Memory that running jobs asked for, and sizing: auto has not reserved.") \
	X(last_record_timestamp_seconds, gauge, "When the latest job with a record ended; 0 if none was found.") \
	X(recent_jobs, gauge, "Attempts that ended in the last hour.") \
	X(recent_unrecorded_jobs, gauge, "Of those, the ones whose record is overdue.") \
	X(recent_lowered_jobs, gauge, "Of those, the ones whose reservation was lowered.") \
	X(recent_evicted_jobs, gauge, "Of those, the ones that were evicted.") \
	X(recent_cpu_seconds, gauge, "CPU time that they requested and used.") \
	X(recent_memory_byte_seconds, gauge, "Memory over time that they requested, reserved and used.") \
	X(recent_gpu_seconds, gauge, "GPU time that they requested and used, where it was measured.")
// clang-format on

#define SFIT_METRIC_ID(name, ...) SFIT_METRIC_##name,
enum sfit_metric { SFIT_METRICS(SFIT_METRIC_ID) SFIT_METRIC_COUNT };

// Adds to a sample, which starts at 0. `labels` has each label's name and then its value, and NULL.
void sfit_sample_add(enum sfit_metric metric, double amount, const char *const *labels);

// SFIT_SAMPLE(up, 1, "part", "plugin"), or without labels SFIT_SAMPLE(backlog_reports, 7, NULL).
#define SFIT_SAMPLE(name, amount, ...)                                                             \
	sfit_sample_add(SFIT_METRIC_##name, (double)(amount), (const char *[]){__VA_ARGS__, NULL})

// Removes the samples of this metric and all later ones.
void sfit_samples_drop_from(enum sfit_metric first);

// Leaves out the metrics that have no sample.
void sfit_samples_format(struct sfit_text *text);
