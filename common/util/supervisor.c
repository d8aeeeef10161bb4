// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/util/supervisor.h"

#include "common/util/file.h"
#include "common/util/clock.h"

#include <slurm/spank.h> // declares slurm_error() and the other log functions
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define FIRST_PAUSE_MS 500
#define LONGEST_PAUSE_MS 30000
#define HEALTHY_AFTER_MS 10000
#define BUSY_MS 10
#define QUIET_MS 1000
#define LINE_LIMIT 1024

static void note_fault(struct sfit_supervisor *supervisor, struct sfit_text *fault)
{
	int64_t now = sfit_clock_ms();

	if (now - supervisor->started > HEALTHY_AFTER_MS) {
		supervisor->failures = 0;
		sfit_text_free(&supervisor->last_fault);
	}
	supervisor->next_start =
		now + sfit_backoff(FIRST_PAUSE_MS, LONGEST_PAUSE_MS, supervisor->failures++);

	if (strcmp(sfit_text_str(fault), sfit_text_str(&supervisor->last_fault)) != 0)
		slurm_error("sfit: %s; %s until it has started again", sfit_text_str(fault),
			    supervisor->consequence);
	sfit_text_free(&supervisor->last_fault);
	supervisor->last_fault = *fault;
}

static void start(struct sfit_supervisor *supervisor, const char *const argv[],
		  const char *slurm_conf)
{
	struct sfit_text why = {0};

	supervisor->started = sfit_clock_ms();
	if (!sfit_spawn(argv, *slurm_conf ? slurm_conf : NULL, &supervisor->child, &why))
		note_fault(supervisor, &why);
}

static void note_exit(struct sfit_supervisor *supervisor)
{
	struct sfit_text fault = {0};

	sfit_text_printf(&fault, "%s has stopped", supervisor->title);
	if (supervisor->last_words.length)
		sfit_text_printf(&fault, " after \"%s\"", sfit_text_str(&supervisor->last_words));
	note_fault(supervisor, &fault);
	close(supervisor->child.socket);
	supervisor->child.socket = -1;
	sfit_text_free(&supervisor->line);
	sfit_text_free(&supervisor->last_words);
}

// Lines without a prefix are libslurm's, which repeats itself at every retry.
static void log_line(struct sfit_supervisor *supervisor, const char *line)
{
	const char *text;

	sfit_text_truncate(&supervisor->last_words, 0);
	if ((text = sfit_after(line, SFIT_LOG_ERROR))) {
		slurm_error("sfit: %s", text);
	} else if ((text = sfit_after(line, SFIT_LOG_INFO))) {
		slurm_info("sfit: %s", text);
	} else {
		slurm_debug("sfit: %s: %s", supervisor->command, line);
		sfit_text_add(&supervisor->last_words, line);
	}
}

// True if the relay had written something.
static bool read_output(struct sfit_supervisor *supervisor)
{
	struct sfit_text *line = &supervisor->line;
	char chunk[4096];
	ssize_t got = read(supervisor->child.socket, chunk, sizeof(chunk));

	// slurmctld closes every descriptor before it re-executes itself.
	if (got < 0 && errno == EBADF) {
		supervisor->child.socket = -1;
		supervisor->next_start = sfit_clock_ms() + LONGEST_PAUSE_MS;
	} else if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR)) {
		note_exit(supervisor);
	}
	for (ssize_t i = 0; i < got; i++) {
		if (chunk[i] == '\n') {
			log_line(supervisor, sfit_text_str(line));
			sfit_text_free(line);
		} else if (line->length < LINE_LIMIT) {
			sfit_text_add_bytes(line, &chunk[i], 1);
		}
	}
	return got > 0;
}

int64_t sfit_supervisor_tend(struct sfit_supervisor *supervisor, const char *const argv[],
			     const char *slurm_conf)
{
	bool has_output = false;

	sfit_spawn_reap(&supervisor->child);
	if (supervisor->child.socket >= 0)
		has_output = read_output(supervisor);
	else if (!supervisor->child.pid && !sfit_clock_until(supervisor->next_start))
		start(supervisor, argv, slurm_conf);
	supervisor->is_running = supervisor->child.socket >= 0;
	return sfit_clock_ms() + (has_output || supervisor->child.pid ? BUSY_MS : QUIET_MS);
}

void sfit_supervisor_wake(struct sfit_supervisor *supervisor)
{
	if (supervisor->child.socket >= 0)
		send(supervisor->child.socket, "", 1, MSG_NOSIGNAL);
}

void sfit_supervisor_stop(struct sfit_supervisor *supervisor)
{
	sfit_close(supervisor->child.socket);
	supervisor->child.socket = -1;
	supervisor->next_start = supervisor->failures = 0;
	sfit_spawn_reap(&supervisor->child);
	sfit_text_free(&supervisor->line);
	sfit_text_free(&supervisor->last_words);
	sfit_text_free(&supervisor->last_fault);
}
