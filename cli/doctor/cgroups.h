// SPDX-License-Identifier: GPL-2.0-or-later
#pragma once

#include <stdbool.h>

bool sfit_nodes_have_cgroup_v2(void);
