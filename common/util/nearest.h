// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stddef.h>

// The name that `text` was probably meant to be, or NULL. A typo counts as nearer than a word that
// contains the name, such as "walltime". Names have at most 32 bytes; NULL names are skipped.
const char *sfit_nearest_name(const char *text, const char *const *names, size_t count);
