// SPDX-License-Identifier: GPL-2.0-or-later
// Reads the tres_per_* strings of a request, in the spellings of every supported release.
#pragma once

#include "common/util/span.h"

#include <stdint.h>

// Slurm refuses longer strings, but only after the plugin has seen them.
#define SFIT_TRES_MAX_LENGTH 1024

// Each item is compared with all that follow it.
#define SFIT_TRES_MAX_ITEMS 24

enum sfit_tres_kind {
	SFIT_TRES_GPU,	   // gres:gpu:2, gres/gpu:a100=2
	SFIT_TRES_GRES,	   // any other GRES
	SFIT_TRES_CPU,	   // cpu:4, cpu=4
	SFIT_TRES_LICENSE, // license/matlab:1
};

struct sfit_tres_item {
	enum sfit_tres_kind kind;
	struct sfit_span text; // the whole item
	struct sfit_span name; // "gpu"
	struct sfit_span type; // "a100", or empty
	uint64_t count;
};

// Whether each item is one that Slurm can only read as sfit does. NULL and "" are valid.
bool sfit_tres_valid(const char *list);

// Reads the item at *cursor, which may be NULL, and moves on. False at the end or at a bad item.
bool sfit_tres_next(const char **cursor, struct sfit_tres_item *item);

// As sfit_tres_next(), but skips what Slurm drops: counts of 0, and items that a later one repeats.
bool sfit_tres_next_effective(const char **cursor, struct sfit_tres_item *item);

// Whether `list` asks for a non-zero count of the same name and type as `item`.
bool sfit_tres_has(const char *list, const struct sfit_tres_item *item);

// The sum, and the largest, of the effective counts of one kind. The sum saturates.
uint64_t sfit_tres_total(const char *list, enum sfit_tres_kind kind);
uint64_t sfit_tres_largest(const char *list, enum sfit_tres_kind kind);
