// SPDX-License-Identifier: GPL-2.0-or-later
// A thread draws the line, because libslurm blocks for as long as a query takes.
#include "cli/output/progress.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define FULL_BAR "####################"
#define LINE_WIDTH 70

static pthread_t drawer;
static int terminal; // a copy of standard error, which is redirected while libslurm runs
static bool drawing;
static sem_t finished;
static const char *_Atomic stage;
static atomic_int percent; // negative while it is unknown

static void draw_line(int seconds)
{
	const int done = percent, width = (int)strlen(FULL_BAR);
	char line[LINE_WIDTH + 1];

	if (done < 0)
		snprintf(line, sizeof(line), "%s: %d s", stage, seconds);
	else
		snprintf(line, sizeof(line), "%s: [%-*.*s] %d%% after %d s", stage, width,
			 done * width / 100, FULL_BAR, done, seconds);
	dprintf(terminal, "%-*s\r", LINE_WIDTH, line);
}

static void *draw(void *unused)
{
	struct timespec next;
	int seconds = 0;

	clock_gettime(CLOCK_REALTIME, &next);
	for (next.tv_sec++; sem_timedwait(&finished, &next) != 0; next.tv_sec++) {
		if (errno == ETIMEDOUT)
			draw_line(++seconds);
	}
	if (seconds)
		dprintf(terminal, "%*s\r", LINE_WIDTH, "");
	return unused;
}

void sfit_progress_start(void)
{
	sfit_progress_stage("Reading from slurmdbd");
	terminal = isatty(STDERR_FILENO) ? dup(STDERR_FILENO) : -1;
	drawing = terminal >= 0 && sem_init(&finished, 0, 0) == 0 &&
		  pthread_create(&drawer, NULL, draw, NULL) == 0;
}

void sfit_progress_stage(const char *name)
{
	percent = -1;
	stage = name;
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
