// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/filter.h"
