// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include "common/util/text.h"

// Runs a program from the PATH, with no shell, and collects its standard output.
// False with errno set if it cannot be run.
bool sfit_output_of(const char *const *argv, struct sfit_text *output);
