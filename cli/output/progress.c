// SPDX-License-Identifier: GPL-2.0-or-later
// A thread draws the line, because libslurm blocks for as long as a query takes.
#include "cli/output/progress.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_t drawer;
static int terminal; // a copy of standard error, which is redirected while libslurm runs
static bool drawing;
static sem_t finished;
static atomic_int percent;

static void *draw(void *unused)
{
	struct timespec next;
	int seconds = 0;
	int width = 0;

	clock_gettime(CLOCK_REALTIME, &next);
	for (next.tv_sec++; sem_timedwait(&finished, &next) != 0; next.tv_sec++) {
		if (errno == ETIMEDOUT)
			width = dprintf(terminal, "Reading from slurmdbd: %d%% after %d s\r",
					percent, ++seconds);
	}
	if (width > 0)
		dprintf(terminal, "%*s\r", width, "");
	return unused;
}

void sfit_progress_start(void)
{
	percent = 0;
	terminal = isatty(STDERR_FILENO) ? dup(STDERR_FILENO) : -1;
	drawing = terminal >= 0 && sem_init(&finished, 0, 0) == 0 &&
		  pthread_create(&drawer, NULL, draw, NULL) == 0;
}

void sfit_progress_set(double share)
{
	percent = (int)(share * 100);
}

void sfit_progress_stop(void)
{
	if (drawing) {
		sem_post(&finished);
		pthread_join(drawer, NULL);
	}
	if (terminal >= 0)
		close(terminal);
}
