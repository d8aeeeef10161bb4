// SPDX-License-Identifier: GPL-2.0-or-later
// The history in slurmctld's memory. A thread follows the file that the publisher keeps.
#pragma once

#include "common/sizing/hint.h"
#include "job_submit/thread/worker.h"

extern struct sfit_worker sfit_history_worker;

// The kind's runs, valid until released. It never waits: while runs are being added, it gives NULL,
// as for a kind that has none.
struct sfit_past_kind *sfit_history_hold(uint32_t uid, const struct sfit_kind *kind);

// Takes NULL.
void sfit_history_release(const struct sfit_past_kind *past);

// Adds the kind's runs to another history, under `key`. False while runs are being added here, or
// if memory ran out.
bool sfit_history_copy(uint32_t uid, const struct sfit_kind *kind, struct sfit_history *copy,
		       struct sfit_kind_key key);

// Adds " kinds=N runs=N".
void sfit_history_status(struct sfit_text *out);
