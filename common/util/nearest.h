// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stddef.h>

// The name that `text` was probably meant to be, or NULL. A slip of the fingers is nearer than
// another word for the thing, such as "walltime". Names have at most 32 bytes, and NULL ones are
// skipped.
const char *sfit_nearest_name(const char *text, const char *const *names, size_t count);
