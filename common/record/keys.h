// SPDX-License-Identifier: GPL-2.0-or-later
// The keys and units of sfit1, for its writer and its reader.
#pragma once

#include "common/record/line.h"

// clang-format off
#define SFIT_PERCENT {"%", 1}
#define SFIT_MEBIBYTES {"M", 0}
#define SFIT_SECONDS {"s", 1}
#define SFIT_WHOLE {"", 0}
// clang-format on

// Written before "nodes=", and after it.
extern const struct sfit_key sfit_record_headline[];
extern const struct sfit_key sfit_record_details[];

// The parts of a value such as "443M/612M/700M/646.2s/2", in order.
extern const struct sfit_key sfit_record_node_parts[];
extern const struct sfit_key sfit_record_need_spread_parts[];
extern const struct sfit_key sfit_record_cpu_spread_parts[];
