// SPDX-License-Identifier: GPL-2.0-or-later
// Values as sacct prints them.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum sfit_value_type {
	SFIT_VALUE_JOB_ID,
	SFIT_VALUE_DATE,    // Unix time, from local time
	SFIT_VALUE_STATE,   // Slurm's number
	SFIT_VALUE_COUNT,   // 4, 1.50K
	SFIT_VALUE_REQUEST, // MiB, from 8G, 4000Mc or 2Gn
	SFIT_VALUE_BYTES,   // MiB, from 1234K
	SFIT_VALUE_LIMIT,   // minutes, or INFINITY
	SFIT_VALUE_SECONDS, // 1-02:03:04
	SFIT_VALUE_WORD,
	// Users choose these two texts. sacct does not escape the delimiter in them.
	SFIT_VALUE_TEXT,
	SFIT_VALUE_LINES,
};

// False if the text is no such value. `number` is NAN for one that sacct shows as unknown.
bool sfit_value_parse(enum sfit_value_type type, const char *text, double *number);

// Of "cpu=4,mem=8G,gres/gpu=1". Memory is in MiB. NAN if the list has no amount of that name.
double sfit_named_tres(const char *list, const char *name, enum sfit_value_type type);
