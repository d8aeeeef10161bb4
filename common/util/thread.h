// SPDX-License-Identifier: GPL-2.0-or-later
// Threads inside a Slurm daemon.
#pragma once

#include <pthread.h>

// Starts `run` with every signal blocked, since the daemon handles signals in its own threads.
// `attributes` may be NULL. Returns 0 or an errno value.
int sfit_thread_start(pthread_t *thread, const char *name, const pthread_attr_t *attributes,
		      void *(*run)(void *), void *argument);

// A condition whose deadlines are on CLOCK_MONOTONIC.
void sfit_condition_init(pthread_cond_t *condition);
