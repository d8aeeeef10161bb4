// SPDX-License-Identifier: GPL-2.0-or-later
// Arrays that grow to hundreds of MiB, and so by little at a time.
#pragma once

#include <stdlib.h>

// The array, with room for one more than `count`. NULL, with the array as it was, if memory ran
// out.
static inline void *sfit_with_room(void *array, size_t count, size_t *capacity, size_t size)
{
	const size_t larger = count + count / 8 + 1024;

	if (count < *capacity)
		return array;
	if ((array = reallocarray(array, larger, size)))
		*capacity = larger;
	return array;
}
