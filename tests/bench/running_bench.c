// SPDX-License-Identifier: GPL-2.0-or-later
// Stands in for the agents of 10,000 nodes, before a real slurmctld.
//
//	running_bench JOBS SECONDS
//
// Each node sends an update on JOBS jobs at once, and then keeps to its slots for SECONDS.
#include "client/controller.h"
#include "client/session.h"
#include "common/measure/live.h"
#include "common/util/clock.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>

#define NODES 10000
#define RUN_SECONDS (36 * 4096 - 2) // fills every step of the curves

static struct node {
	unsigned number;
	struct sfit_send_slot slot;
	int64_t next; // Unix time, in ms
} nodes[NODES];

static struct sfit_tally tally;
static unsigned jobs_per_node;

// A long job with GPUs, scratch space and much memory, whose report is as long as they come.
static void make_tally(void)
{
	sfit_tally_init(&tally, (struct sfit_moment){sfit_moment_now().unix_time - RUN_SECONDS, 0});
	tally.steps = tally.open_steps = 1;
	tally.owner = 1001;
	tally.cpus = tally.cores = 12;
	tally.limit = 200e9;
	tally.gpu = tally.gpu_now = 87;
	tally.gpus_measured = 4;
	tally.gpus_unused = 0;
	tally.gpu_held = tally.gpu_total = 80e9;
	tally.scratch = tally.tmp = 500e9;

	struct sfit_sample sample = tally.last;
	sample.memory_inode = sample.cpu_inode = 1;
	sample.cache = sample.oom = 0;
	for (int second = 0; second <= RUN_SECONDS; second += 2) {
		sample.held = sample.peak = 100e9 + 1e5 * second;
		sample.cputime = 11.5 * second;
		sfit_tally_add_sample(&tally, &sample, tally.sampled = second, false);
	}
}

static int64_t unix_ms(void)
{
	return (int64_t)(sfit_moment_now().unix_time * 1000);
}

static void send_update(struct node *node)
{
	const struct sfit_moment now = {sfit_moment_now().unix_time, tally.sampled};
	struct sfit_update_heading heading = {.slot = node->slot,
					      .status = {PACKAGE_VERSION, {.records = true}, 4096}};
	struct sfit_text update = {0}, answer = {0};
	char *name = heading.node;

	snprintf(name, sizeof(heading.node), "nid%05u", node->number);
	sfit_update_heading_format(&heading, &update);
	for (unsigned i = 0; i < jobs_per_node; i++)
		sfit_live_add(&update, name, 10000000 + i * NODES + node->number, &tally, now);
	sfit_controller_call(SFIT_CALL_update, sfit_text_str(&update), &answer);
	if (!sfit_send_slot_parse((struct sfit_span){sfit_text_str(&answer), answer.length},
				  &node->slot))
		errx(1, "%s got no slot", name);
	sfit_text_free(&update);
	sfit_text_free(&answer);
}

static int by_next(const void *left, const void *right)
{
	const struct node *a = left, *b = right;

	return (a->next > b->next) - (a->next < b->next);
}

static void keep_slots(int seconds)
{
	const int64_t start = unix_ms();
	size_t most = 0, calls = 0;

	for (size_t i = 0; i < NODES; i++)
		nodes[i].next = sfit_send_slot_next(nodes[i].slot, start);
	qsort(nodes, NODES, sizeof(*nodes), by_next);
	for (size_t first = 0, last = 0; last < NODES; last++) {
		while (nodes[last].next - nodes[first].next >= 1000)
			first++;
		if (last - first + 1 > most)
			most = last - first + 1;
	}
	printf("  A round takes %d s, and its fullest second has %zu slots. Target: 20.\n",
	       (int)(nodes[0].slot.round / 1000), most);
	for (; calls < NODES && nodes[calls].next < nodes[0].next + seconds * 1000L; calls++) {
		sfit_clock_pause((int64_t)fmax((double)(nodes[calls].next - unix_ms()), 0));
		send_update(&nodes[calls]);
	}
	printf("  In %d s of slots: %.1f calls a second.\n", seconds, (double)calls / seconds);
}

static void ask(const char *title, const char *question)
{
	const int64_t start = sfit_clock_ms();
	struct sfit_text answer = {0};
	size_t jobs = 0;

	if (sfit_controller_call(SFIT_CALL_running, question, &answer) != SFIT_ANSWER_STORED)
		errx(1, "no answer to \"%s\"", question);
	for (size_t i = 0; i < answer.length; i++)
		jobs += answer.data[i] == '\n';
	printf("  Asking for %s: %zu in %d ms.\n", title, jobs, (int)(sfit_clock_ms() - start));
	sfit_text_free(&answer);
}

int main(int count, char **arguments)
{
	if (count != 3 || !sfit_client_init(NULL))
		errx(2, "usage, in a cluster: running_bench JOBS SECONDS");
	jobs_per_node = (unsigned)strtoul(arguments[1], NULL, 10);
	make_tally();
	for (unsigned i = 0; i < NODES; i++) {
		nodes[i].number = i;
		send_update(&nodes[i]);
	}
	keep_slots((int)strtol(arguments[2], NULL, 10));
	ask("one job", "10000007 10000007 1001");
	ask("all jobs", "0 4294967295 4294967295");
	return 0;
}
