// SPDX-License-Identifier: GPL-2.0-or-later
#include "job_submit/publisher.h"

#include "common/journal/protocol.h"
#include "common/process/clock.h"
#include "job_submit/slurmctld.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define FIRST_PAUSE_MS 500
#define LONGEST_PAUSE_MS 30000
#define HEALTHY_AFTER_MS 10000
#define LINE_LIMIT 1024

static void note_fault(struct sfit_publisher *publisher, struct sfit_text *fault)
{
	int64_t now = sfit_clock_ms();

	if (!publisher->pause || now - publisher->started > HEALTHY_AFTER_MS) {
		publisher->pause = FIRST_PAUSE_MS;
		sfit_text_free(&publisher->last_fault);
	}
	publisher->next_start = now + publisher->pause;
	if (publisher->pause * 2 <= LONGEST_PAUSE_MS)
		publisher->pause *= 2;

	if (strcmp(sfit_text_str(fault), sfit_text_str(&publisher->last_fault)) != 0)
		slurm_error("sfit: %s; reports wait in the journal until it has started again",
			    sfit_text_str(fault));
	sfit_text_free(&publisher->last_fault);
	publisher->last_fault = *fault;
}

static void start(struct sfit_publisher *publisher)
{
	const char *const argv[] = {SFIT_RELAY_PATH, "publish", publisher->state_directory, NULL};
	struct sfit_text why = {0};

	publisher->started = sfit_clock_ms();
	if (!sfit_spawn(argv, publisher->slurm_conf, &publisher->child, &why))
		note_fault(publisher, &why);
}

static void note_exit(struct sfit_publisher *publisher)
{
	struct sfit_text fault = {0};

	sfit_text_add(&fault, "the publisher has stopped");
	if (publisher->last_words.length)
		sfit_text_printf(&fault, " after \"%s\"", sfit_text_str(&publisher->last_words));
	note_fault(publisher, &fault);
	close(publisher->child.socket);
	publisher->child.socket = -1;
	sfit_text_free(&publisher->line);
	sfit_text_free(&publisher->last_words);
}

static const char *after(const char *line, const char *mark)
{
	return strncmp(line, mark, strlen(mark)) == 0 ? line + strlen(mark) : NULL;
}

// Lines without a mark are libslurm's, which repeats itself at every retry.
static void log_line(struct sfit_publisher *publisher, const char *line)
{
	const char *text;

	sfit_text_truncate(&publisher->last_words, 0);
	if ((text = after(line, SFIT_LOG_ERROR))) {
		slurm_error("sfit: %s", text);
	} else if ((text = after(line, SFIT_LOG_INFO))) {
		slurm_info("sfit: %s", text);
	} else {
		slurm_debug("sfit: publisher: %s", line);
		sfit_text_add(&publisher->last_words, line);
	}
}

static void listen_to(struct sfit_publisher *publisher)
{
	struct sfit_text *line = &publisher->line;
	char chunk[4096];
	ssize_t got = read(publisher->child.socket, chunk, sizeof(chunk));

	if (got == 0 || (got < 0 && errno != EAGAIN && errno != EINTR))
		note_exit(publisher);
	for (ssize_t i = 0; i < got; i++) {
		if (chunk[i] == '\n') {
			log_line(publisher, sfit_text_str(line));
			sfit_text_free(line);
		} else if (line->length < LINE_LIMIT) {
			sfit_text_add_bytes(line, &chunk[i], 1);
		}
	}
}

void sfit_publisher_tend(struct sfit_publisher *publisher)
{
	sfit_spawn_reap(&publisher->child);
	if (publisher->child.socket >= 0)
		listen_to(publisher);
	else if (!publisher->child.pid && !sfit_clock_until(publisher->next_start))
		start(publisher);
}

void sfit_publisher_wake(struct sfit_publisher *publisher)
{
	if (publisher->child.socket >= 0)
		send(publisher->child.socket, "", 1, MSG_NOSIGNAL);
}

void sfit_publisher_stop(struct sfit_publisher *publisher)
{
	if (publisher->child.socket >= 0)
		close(publisher->child.socket);
	publisher->child.socket = -1;
	sfit_spawn_reap(&publisher->child);
	sfit_text_free(&publisher->line);
	sfit_text_free(&publisher->last_words);
	sfit_text_free(&publisher->last_fault);
}
