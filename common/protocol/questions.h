// SPDX-License-Identifier: GPL-2.0-or-later
// For sfit_controller_ask().
#pragma once

#define SFIT_QUESTION_SIZE 64
#define SFIT_ASK_RUNNING ""
