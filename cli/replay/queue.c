// SPDX-License-Identifier: GPL-2.0-or-later
// Partitions that share no nodes do not affect each other, so each group of partitions is simulated
// by itself. Times are milliseconds.
#include "cli/replay/queue.h"

#include "cli/output/memory.h"
#include "cli/output/progress.h"
#include "cli/replay/events.h"
#include "common/sizing/victim.h"
#include "common/util/units.h"

#include <stdlib.h>
#include <string.h>

#define QUEUE_DEPTH 100	     // as Slurm's default_queue_depth
#define REQUEUE_DELAY 120000 // for which Slurm holds back a requeued job

// A job that the scheduler looks at. The counts follow each change on a node, so that no job's end
// calls for a search of all nodes.
struct candidate {
	struct sfit_logged_job *job;
	struct sfit_node_amounts share;
	int32_t nodes_lacking; // the job can start once this is 0 or less
	int32_t nodes_lacking_but_for_memory;
};

// The waiting jobs of one partition.
struct line {
	const struct sfit_replay_partition *partition;
	struct sfit_logged_job **next, **end; // those that are not yet candidates
	struct candidate *candidates;	      // the oldest first
	size_t count, capacity;
};

struct sfit_node_share {
	struct attempt *attempt;
	struct sfit_replay_node *node;
	LIST_ENTRY(sfit_node_share) link;
};

struct attempt {
	struct sfit_logged_job *job;
	struct sfit_node_amounts share;
	int64_t start, counted_at_start;
	bool was_evicted;
	struct sfit_node_share on[];
};

struct simulation {
	struct sfit_replay_queue *queue;
	enum sfit_replay_pass pass;
	struct line *lines;   // one for each partition
	struct line **active; // those of the group
	size_t active_count;
	struct sfit_events events;
	struct sfit_borrower *jobs_on_node; // that the guard is checking
	size_t jobs_on_node_capacity;
	double *waits; // of all jobs, for sorting
	size_t finished;

	int64_t now, last_end;
	int64_t counted; // the group's time so far; with a full queue, only while jobs wait
	int64_t waiting, memory_bound; // of that time
	double work;		       // CPUs times counted time, of the attempts that finished
};

static int64_t arrival_of(const struct simulation *sim, const struct sfit_logged_job *job)
{
	return sim->queue->is_full ? 0 : job->eligible * INT64_C(1000);
}

// The jobs of the log are in the order of their submission.
static bool is_older(const struct sfit_logged_job *a, const struct sfit_logged_job *b)
{
	return a->eligible != b->eligible ? a->eligible < b->eligible : a < b;
}

static struct sfit_node_amounts share_of(const struct sfit_logged_job *job, bool is_lowered)
{
	return (struct sfit_node_amounts){sfit_divide_up(job->run.cpus, job->run.nodes),
					  sfit_divide_up(job->gpus, job->run.nodes),
					  is_lowered ? job->mib_reserved : job->mib_asked};
}

// A job without a figure is taken to need all that is reserved for it. No job exceeds its limit.
static int64_t need_of(const struct attempt *attempt)
{
	const struct sfit_logged_job *job = attempt->job;

	if (job->run.flags & SFIT_PAST_LACKED_MEM)
		return job->mib_asked;
	return sfit_has_figure(job) ? sfit_smaller(sfit_whole(job->used), job->mib_asked)
				    : attempt->share.mib;
}

static struct candidate *add_candidate(struct simulation *sim, struct line *line,
				       struct sfit_logged_job *job)
{
	struct candidate new = {job, share_of(job, sim->pass == SFIT_SIZED && !job->is_evicted),
				job->run.nodes, job->run.nodes};
	struct candidate *at =
		sfit_with_room(line->candidates, line->count, &line->capacity, sizeof(new));

	for (size_t i = 0; i < line->partition->node_count; i++) {
		new.nodes_lacking -= sfit_fits_node(new.share, line->partition->nodes[i]->free);
		new.nodes_lacking_but_for_memory -=
			sfit_fits_but_for_memory(new.share, line->partition->nodes[i]->free);
	}
	line->candidates = at;
	for (at += line->count++; at > line->candidates && is_older(job, at[-1].job); at--)
		*at = at[-1];
	*at = new;
	return at;
}

// `sign` is 1 as the attempt takes its share of the node, and -1 as it gives that back.
static void change_node(struct simulation *sim, struct sfit_replay_node *node,
			const struct attempt *attempt, int sign)
{
	const struct sfit_node_amounts before = node->free;
	const struct sfit_node_amounts after = {before.cpus - sign * attempt->share.cpus,
						before.gpus - sign * attempt->share.gpus,
						before.mib - sign * attempt->share.mib};

	node->free = after;
	node->mib_needed += sign * need_of(attempt);
	for (size_t i = 0; i < node->partition_count; i++) {
		const struct line *line = &sim->lines[node->partitions[i]->index];

		for (size_t k = 0; k < line->count; k++) {
			struct candidate *one = &line->candidates[k];

			one->nodes_lacking += sfit_fits_node(one->share, before) -
					      sfit_fits_node(one->share, after);
			one->nodes_lacking_but_for_memory +=
				sfit_fits_but_for_memory(one->share, before) -
				sfit_fits_but_for_memory(one->share, after);
		}
	}
}

static double mib_usable(const struct sfit_replay_node *node)
{
	return (double)node->size.mib - sfit_eviction_margin((double)node->size.mib);
}

// The guard has work only on a node whose jobs together can need too much.
static void plan_check(struct simulation *sim, struct sfit_replay_node *node, int64_t time)
{
	if (sim->pass == SFIT_SIZED && (double)node->mib_needed > mib_usable(node) &&
	    time < node->next_check) {
		node->next_check = time;
		sfit_events_add(&sim->events, (struct sfit_event){time, SFIT_GUARD_CHECKS, node});
	}
}

// On the first nodes that have room.
static void start(struct simulation *sim, struct line *line, struct candidate *candidate)
{
	struct sfit_logged_job *job = candidate->job;
	struct attempt *attempt = malloc(sizeof(*attempt) + job->run.nodes * sizeof(*attempt->on));
	struct sfit_replay_node **node = line->partition->nodes;

	sfit_check_memory(attempt);
	sfit_events_add(&sim->events,
			(struct sfit_event){sim->now + job->run.seconds * INT64_C(1000),
					    SFIT_ATTEMPT_ENDS, attempt});
	*attempt = (struct attempt){job, candidate->share, sim->now, sim->counted, false};
	job->wait[sim->pass] = (float)(sim->now - arrival_of(sim, job)) / 1000;
	line->count--;
	memmove(candidate, candidate + 1,
		(size_t)(line->candidates + line->count - candidate) * sizeof(*candidate));
	for (struct sfit_node_share *share = attempt->on; share < attempt->on + job->run.nodes;
	     share++) {
		while (!sfit_fits_node(attempt->share, (*node)->free))
			node++;
		*share = (struct sfit_node_share){.attempt = attempt, .node = *node++};
		LIST_INSERT_HEAD(&share->node->shares, share, link);
		change_node(sim, share->node, attempt, 1);
		plan_check(sim, share->node, sim->now);
	}
}

static void leave_nodes(struct simulation *sim, struct attempt *attempt)
{
	for (size_t i = 0; i < attempt->job->run.nodes; i++) {
		LIST_REMOVE(&attempt->on[i], link);
		change_node(sim, attempt->on[i].node, attempt, -1);
	}
}

static void finish(struct simulation *sim, struct attempt *attempt)
{
	if (!attempt->was_evicted) {
		leave_nodes(sim, attempt);
		sim->work += (double)attempt->job->run.cpus *
			     (double)(sim->counted - attempt->counted_at_start);
		sim->last_end = sfit_larger(sim->last_end, sim->now);
		sfit_progress_set((double)++sim->finished / (double)sim->queue->count /
				  SFIT_PASSES);
	}
	free(attempt);
}

static void evict(struct simulation *sim, struct attempt *attempt)
{
	leave_nodes(sim, attempt);
	attempt->was_evicted = attempt->job->is_evicted = true;
	attempt->job->seconds_lost = (float)(sim->now - attempt->start) / 1000;
	sfit_events_add(&sim->events, (struct sfit_event){sim->now + REQUEUE_DELAY,
							  SFIT_JOB_RETURNS, attempt->job});
}

// The attempt that the guard would evict now. If there is none, this plans the next check.
static struct attempt *find_victim(struct simulation *sim, struct sfit_replay_node *node)
{
	struct sfit_node_share *first = LIST_FIRST(&node->shares);
	double shortfall = -mib_usable(node);
	int64_t next_check = SFIT_NEVER, rise;
	size_t count = 0;

	for (struct sfit_node_share *share = first; share; share = LIST_NEXT(share, link)) {
		const struct attempt *attempt = share->attempt;
		const struct sfit_logged_job *job = attempt->job;
		const int64_t elapsed = sim->now - attempt->start;
		const double held = (double)need_of(attempt) *
				    sfit_share_held(&job->curve, &job->run, elapsed, &rise);
		struct sfit_borrower *jobs = sfit_with_room(
			sim->jobs_on_node, count, &sim->jobs_on_node_capacity, sizeof(*jobs));

		// A job at its own request never borrows, so it is never chosen.
		jobs[count++] = (struct sfit_borrower){held, (double)attempt->share.mib,
						       job->run.cpus * (double)elapsed / 1000};
		sim->jobs_on_node = jobs;
		shortfall += held;
		next_check = sfit_smaller(next_check, sfit_plus(attempt->start, rise));
	}

	size_t victim =
		shortfall > 0 ? sfit_choose_victim(sim->jobs_on_node, count, shortfall) : count;

	for (struct sfit_node_share *share = first; share; share = LIST_NEXT(share, link))
		if (!victim--)
			return share->attempt;
	plan_check(sim, node, next_check);
	return NULL;
}

static void guard(struct simulation *sim, struct sfit_replay_node *node)
{
	// An earlier check has taken the place of this one.
	if (node->next_check != sim->now)
		return;
	node->next_check = SFIT_NEVER;
	for (struct attempt *victim; (victim = find_victim(sim, node));)
		evict(sim, victim);
}

static void handle(struct simulation *sim, struct sfit_event event)
{
	if (event.type == SFIT_ATTEMPT_ENDS) {
		finish(sim, event.subject);
	} else if (event.type == SFIT_GUARD_CHECKS) {
		guard(sim, event.subject);
	} else {
		struct sfit_logged_job *job = event.subject;

		add_candidate(sim, &sim->lines[job->partition->index], job);
	}
}

// When the line's next job becomes a candidate, unless a job has to start first.
static int64_t next_arrival(const struct simulation *sim, const struct line *line)
{
	return line->next < line->end && line->count < QUEUE_DEPTH ? arrival_of(sim, *line->next)
								   : SFIT_NEVER;
}

static struct candidate *first_that_fits(struct simulation *sim, struct line *line)
{
	for (size_t i = 0; i < line->count; i++)
		if (line->candidates[i].nodes_lacking <= 0)
			return &line->candidates[i];
	while (next_arrival(sim, line) <= sim->now) {
		struct candidate *new = add_candidate(sim, line, *line->next++);

		if (new->nodes_lacking <= 0)
			return new;
	}
	return NULL;
}

static bool start_oldest_that_fits(struct simulation *sim)
{
	struct candidate *oldest = NULL;

	for (size_t i = 0; i < sim->active_count; i++) {
		struct candidate *first = first_that_fits(sim, sim->active[i]);

		if (first && (!oldest || is_older(first->job, oldest->job)))
			oldest = first;
	}
	if (oldest)
		start(sim, &sim->lines[oldest->job->partition->index], oldest);
	return oldest;
}

// Goes on to the next event or arrival. False if there is none.
static bool let_time_pass(struct simulation *sim)
{
	int64_t next = sim->events.count ? sim->events.heap[0].time : SFIT_NEVER;
	bool any_waits = false, any_waits_for_memory = false;

	for (size_t i = 0; i < sim->active_count; i++) {
		const struct line *line = sim->active[i];

		next = sfit_smaller(next, next_arrival(sim, line));
		any_waits |= line->count > 0;
		for (size_t k = 0; k < line->count && !any_waits_for_memory; k++)
			any_waits_for_memory =
				line->candidates[k].nodes_lacking_but_for_memory <= 0;
	}
	if (next == SFIT_NEVER)
		return false;
	sim->counted += any_waits || !sim->queue->is_full ? next - sim->now : 0;
	sim->waiting += any_waits ? next - sim->now : 0;
	sim->memory_bound += any_waits_for_memory ? next - sim->now : 0;
	sim->now = next;
	return true;
}

// Returns the CPUs of the group's nodes.
static int64_t simulate_group(struct simulation *sim, size_t group)
{
	const struct sfit_replay_nodes *all = &sim->queue->nodes;
	int64_t cpus = 0;

	sim->now = sim->counted = sim->waiting = sim->memory_bound = 0;
	sim->active_count = 0;
	for (size_t i = 0; i < all->partition_count; i++)
		if (all->partitions[i]->group == group)
			sim->active[sim->active_count++] = &sim->lines[i];
	for (size_t i = 0; i < all->node_count; i++) {
		struct sfit_replay_node *node = all->nodes[i];

		if (node->partitions[0]->group == group) {
			node->free = node->size;
			node->next_check = SFIT_NEVER;
			cpus += node->size.cpus;
		}
	}
	while (let_time_pass(sim)) {
		while (sim->events.count && sim->events.heap[0].time == sim->now)
			handle(sim, sfit_events_take(&sim->events));
		while (start_oldest_that_fits(sim))
			;
	}
	return cpus;
}

// Returns the first arrival.
static int64_t line_up(struct simulation *sim)
{
	const struct sfit_replay_queue *queue = sim->queue;
	struct sfit_logged_job **job = queue->jobs;
	int64_t first = SFIT_NEVER;

	for (size_t i = 0; i < queue->nodes.partition_count; i++) {
		struct line *line = &sim->lines[i];

		line->partition = queue->nodes.partitions[i];
		line->next = job;
		while (job < queue->jobs + queue->count && (*job)->partition == line->partition)
			job++;
		line->end = job;
		first = sfit_smaller(first, next_arrival(sim, line));
	}
	return first;
}

static struct sfit_waits real_waits(const struct simulation *sim)
{
	for (size_t i = 0; i < sim->queue->count; i++) {
		const struct sfit_logged_job *job = sim->queue->jobs[i];

		sim->waits[i] = (float)sfit_larger(
			(int64_t)job->run.end - job->run.seconds - job->eligible, 0);
	}
	return sfit_waits_of(sim->waits, sim->queue->count);
}

static int compare_places_in_line(const void *left, const void *right)
{
	const struct sfit_logged_job *a = *(void *const *)left, *b = *(void *const *)right;

	if (a->partition != b->partition)
		return a->partition->index < b->partition->index ? -1 : 1;
	return is_older(b, a) - is_older(a, b);
}

static void simulate_pass(struct simulation *sim)
{
	struct sfit_replay_queue *queue = sim->queue;
	struct sfit_queue_result *result = &queue->result[sim->pass];
	const int64_t first_arrival = line_up(sim);
	double cpu_time = 0, waiting = 0, memory_bound = 0;

	sim->work = 0;
	sim->last_end = queue->cpus = 0;
	for (size_t group = 0; group < queue->nodes.partition_count; group++) {
		const int64_t cpus = simulate_group(sim, group);

		queue->cpus += cpus;
		cpu_time += (double)cpus * (double)sim->counted;
		waiting += (double)cpus * (double)sim->waiting;
		memory_bound += (double)cpus * (double)sim->memory_bound;
	}
	if (!queue->is_full)
		cpu_time = (double)queue->cpus * (double)(sim->last_end - first_arrival);
	result->cpu_busy = cpu_time > 0 ? sim->work / cpu_time : NAN;
	result->waiting = cpu_time > 0 ? waiting / cpu_time : 0;
	result->memory_bound = cpu_time > 0 ? memory_bound / cpu_time : 0;
	result->duration = (double)(sim->last_end - first_arrival) / 1000;
	for (size_t i = 0; i < queue->count; i++) {
		const struct sfit_logged_job *job = queue->jobs[i];

		sim->waits[i] = job->wait[sim->pass];
		result->requeued += job->is_evicted;
		result->core_hours_lost += job->run.cpus * (double)job->seconds_lost / 3600;
	}
	result->waits = sfit_waits_of(sim->waits, queue->count);
}

void sfit_queue_simulate(struct sfit_replay_queue *queue)
{
	struct sfit_pool *pool = &queue->nodes.pool;
	const size_t partitions = queue->nodes.partition_count;
	struct simulation sim = {.queue = queue,
				 .lines = sfit_pool_array(pool, partitions, sizeof(*sim.lines)),
				 .active = sfit_pool_array(pool, partitions, sizeof(void *)),
				 .waits = sfit_pool_array(pool, queue->count, sizeof(*sim.waits))};

	sfit_check_memory(!pool->failed);
	if (!queue->count)
		return;
	qsort(queue->jobs, queue->count, sizeof(void *), compare_places_in_line);
	queue->real_waits = real_waits(&sim);
	for (sim.pass = 0; sim.pass < SFIT_PASSES; sim.pass++)
		simulate_pass(&sim);
	for (size_t i = 0; i < partitions; i++)
		free(sim.lines[i].candidates);
	free(sim.events.heap);
	free(sim.jobs_on_node);
}

void sfit_queue_admit(struct sfit_replay_queue *queue, struct sfit_logged_job *job,
		      const char *partition)
{
	if (!job->has_ended)
		return;

	const struct sfit_replay_partition *found = sfit_partition_named(&queue->nodes, partition);

	if (sfit_partition_can_run(found, share_of(job, false), job->run.nodes)) {
		job->partition = found;
		SFIT_APPEND(&queue->nodes.pool, queue->jobs, queue->count, job);
	} else {
		queue->left_out++;
	}
}
