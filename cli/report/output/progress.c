// SPDX-License-Identifier: GPL-2.0-or-later
// A thread draws the line, because libslurm blocks for as long as a query takes.
#include "cli/report/output/progress.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

static pthread_t drawer;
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
			width = fprintf(stderr, "Reading from slurmdbd: %d%% after %d s\r", percent,
					++seconds);
	}
	if (width > 0)
		fprintf(stderr, "%*s\r", width, "");
	return unused;
}

void sfit_progress_start(void)
{
	percent = 0;
	drawing = isatty(STDERR_FILENO) && sem_init(&finished, 0, 0) == 0 &&
		  pthread_create(&drawer, NULL, draw, NULL) == 0;
}

void sfit_progress_set(double share)
{
	percent = (int)(share * 100);
}

void sfit_progress_stop(void)
{
	if (!drawing)
		return;
	sem_post(&finished);
	pthread_join(drawer, NULL);
	drawing = false;
}
