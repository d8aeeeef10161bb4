// SPDX-License-Identifier: GPL-2.0-or-later
// --mail-type, as Slurm's MAIL_* bits and as the word that a policy sees.
#pragma once

#include "common/policy/job/pool.h"

#include <stdint.h>

#define SFIT_MAIL_TYPE_COUNT 11
extern const char *const sfit_mail_type_names[SFIT_MAIL_TYPE_COUNT];

// Reads a comma list as sbatch does: it takes ALL and NONE, and skips unknown names. Returns
// INFINITE16 if no name is known.
uint16_t sfit_mail_type_bits(const char *list);

// "BEGIN,END", always in the same order, or "" for no mail.
const char *sfit_mail_type_word(uint16_t bits, struct sfit_pool *pool);
