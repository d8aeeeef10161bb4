// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/policy/cluster/hardware.h"

#include "common/policy/job/pattern.h"

#include <inttypes.h>
#include <string.h>

int64_t sfit_shape_gpus(const struct sfit_shape *shape, const char *types)
{
	int64_t count = 0;

	if (!types)
		return shape->gpus;
	for (size_t i = 0; i < shape->gpu_type_count; i++) {
		const char *type = shape->gpu_types[i].type;

		if (!type || sfit_list_has(types, type, strlen(type)))
			count += shape->gpu_types[i].count;
	}
	return count;
}

struct sfit_shape sfit_hardware_extent(const struct sfit_hardware *hardware, const char *types)
{
	struct sfit_shape extent = {0};

	for (size_t i = 0; i < hardware->count; i++) {
		const struct sfit_shape *shape = &hardware->shapes[i];

		extent.count += shape->count;
		extent.cpus = sfit_larger(extent.cpus, shape->cpus);
		extent.mem = sfit_larger(extent.mem, shape->mem);
		extent.gpus = sfit_larger(extent.gpus, sfit_shape_gpus(shape, types));
	}
	return extent;
}

static bool has_type(const struct sfit_hardware *hardware, const char *name, size_t length)
{
	for (size_t i = 0; i < hardware->count; i++) {
		for (size_t k = 0; k < hardware->shapes[i].gpu_type_count; k++) {
			const char *type = hardware->shapes[i].gpu_types[k].type;

			if (!type || sfit_list_has(type, name, length))
				return true;
		}
	}
	return false;
}

bool sfit_hardware_has_types(const struct sfit_hardware *hardware, const char *types)
{
	const char *name;
	size_t length;

	while (types && (name = sfit_next_item(&types, &length)))
		if (!has_type(hardware, name, length))
			return false;
	return true;
}

int64_t sfit_fit_effort(const struct sfit_hardware *hardware, const struct sfit_job *job)
{
	const char *types = sfit_job_word(job, SFIT_GPU_TYPE);

	return (int64_t)(hardware->count * (100 + 10 * (types ? strlen(types) : 0)));
}

// The job's totals, which Slurm may spread unevenly over the job's nodes.
static const enum sfit_field totals[] = {SFIT_NTASKS, SFIT_GPUS, SFIT_CPUS};

// Makes `part` a job of one node with the least that any node of the job gets.
static void least_part(const struct sfit_job *job, struct sfit_job *part)
{
	*part = *job;
	for (size_t i = 0; i < SFIT_COUNT(totals); i++)
		if (sfit_job_amount(job, totals[i], 0))
			sfit_job_set(part, totals[i], 1);
	if (sfit_job_has(job, SFIT_NTASKS))
		sfit_job_unset(part, SFIT_NTASKS_PER_NODE); // then only an upper bound
}

static int64_t usable_cpus(const struct sfit_shape *shape, const struct sfit_job *job)
{
	int64_t threads = sfit_job_amount(job, SFIT_THREADS_PER_CORE, shape->threads);

	return threads < shape->threads ? shape->cpus / shape->threads * threads : shape->cpus;
}

static bool holds(const struct sfit_shape *shape, const struct sfit_job *part)
{
	struct sfit_layout layout;

	sfit_lay_out(part, 1, &layout);
	return layout.node.cpus <= usable_cpus(shape, part) &&
	       (sfit_wants_all_memory(part) || layout.node.mem <= shape->mem) &&
	       (!layout.node.gpus ||
		layout.node.gpus <= sfit_shape_gpus(shape, sfit_job_word(part, SFIT_GPU_TYPE)));
}

// Slurm reads a constraint from left to right. Counts or brackets may select nodes of any shape.
bool sfit_shape_may_meet(const struct sfit_shape *shape, const char *constraint)
{
	bool is_met = true;

	if (!constraint || !shape->features ||
	    strnlen(constraint, SFIT_FEATURES_BYTES_MAX) == SFIT_FEATURES_BYTES_MAX ||
	    strpbrk(constraint, "*[(! "))
		return true;
	for (char joint = '&'; *constraint; constraint += *constraint != '\0') {
		size_t length = strcspn(constraint, "&,|");
		bool has = !length || sfit_list_has(shape->features, constraint, length);

		is_met = joint == '|' ? is_met || has : is_met && has;
		constraint += length;
		joint = *constraint;
	}
	return is_met;
}

bool sfit_shape_serves(const struct sfit_shape *shape, const struct sfit_job *job)
{
	struct sfit_job part;

	least_part(job, &part);
	return holds(shape, &part);
}

// The most tasks, GPUs or CPUs, from 1 to `most`, that fit on one node. `part` must fit.
static int64_t room(const struct sfit_shape *shape, struct sfit_job *part, enum sfit_field total,
		    int64_t most)
{
	int64_t fits = 1;

	for (int64_t guess = most; fits < most; guess = most - (most - fits) / 2) {
		sfit_job_set(part, total, guess);
		if (holds(shape, part))
			fits = guess;
		else
			most = guess - 1;
	}
	sfit_job_set(part, total, 1);
	return fits;
}

static int64_t most_on_a_node(const struct sfit_job *job, const struct sfit_shape *shape,
			      enum sfit_field total)
{
	int64_t most = job->value[total].amount;

	if (total == SFIT_GPUS)
		return sfit_smaller(most, shape->gpus);
	if (total == SFIT_NTASKS)
		most = sfit_smaller(most, sfit_job_amount(job, SFIT_NTASKS_PER_NODE, most));
	if (total == SFIT_NTASKS && sfit_asked(job, SFIT_OVERCOMMIT))
		return most;
	return sfit_smaller(most, shape->cpus);
}

// Fills the largest nodes first.
static int64_t fewest_nodes(const struct sfit_hardware *hardware, const struct sfit_job *job,
			    struct sfit_job *part, enum sfit_field total)
{
	int64_t rooms[SFIT_SHAPES_MAX], left = job->value[total].amount, nodes = 0;

	rooms[0] = 0;
	for (size_t i = 0; i < hardware->count; i++) {
		const struct sfit_shape *shape = &hardware->shapes[i];

		rooms[i] = holds(shape, part)
				   ? room(shape, part, total, most_on_a_node(job, shape, total))
				   : 0;
	}
	while (left > 0) {
		size_t best = 0;

		for (size_t i = 1; i < hardware->count; i++)
			if (rooms[i] > rooms[best])
				best = i;
		if (!rooms[best])
			return SFIT_UNLIMITED;
		int64_t taken = sfit_smaller(hardware->shapes[best].count,
					     sfit_divide_up(left, rooms[best]));

		nodes += taken;
		left -= taken * rooms[best];
		rooms[best] = 0;
	}
	return nodes;
}

struct sfit_node_counts sfit_hardware_range(const struct sfit_hardware *hardware,
					    const struct sfit_job *job)
{
	struct sfit_node_counts range = {1, 0};
	struct sfit_job part;

	if (!sfit_hardware_has_types(hardware, sfit_job_word(job, SFIT_GPU_TYPE)))
		return range;
	least_part(job, &part);
	for (size_t i = 0; i < hardware->count; i++)
		if (holds(&hardware->shapes[i], &part))
			range.high += hardware->shapes[i].count;
	for (size_t i = 0; i < SFIT_COUNT(totals) && range.high; i++)
		if (sfit_job_amount(job, totals[i], 0) > 1)
			range.low = sfit_larger(range.low,
						fewest_nodes(hardware, job, &part, totals[i]));
	return range;
}

// How many jobs like this one a node of this shape can run at once.
static int64_t slots(const struct sfit_shape *shape, const struct sfit_slurm_settings *slurm,
		     const struct sfit_job *job, int64_t nodes)
{
	struct sfit_node_kind kind = {.slurm = slurm,
				      .cpus = shape->cpus,
				      .mem = shape->mem,
				      .threads = shape->threads,
				      .sockets = shape->sockets};
	struct sfit_layout layout;

	sfit_lay_out_most(job, nodes, &kind, &layout);
	int64_t count = shape->cpus / layout.node.cpus;

	if (layout.node.mem)
		count = sfit_smaller(count, shape->mem / layout.node.mem);
	if (layout.node.gpus)
		count = sfit_smaller(count,
				     sfit_shape_gpus(shape, sfit_job_word(job, SFIT_GPU_TYPE)) /
					     layout.node.gpus);
	return sfit_asked(job, SFIT_EXCLUSIVE) || slurm->unit == SFIT_UNIT_NODE
		       ? sfit_smaller(count, 1)
		       : count;
}

// Whether that many jobs fit at once. Each job needs `nodes` different nodes.
static bool runs_at_once(const struct sfit_hardware *hardware,
			 const struct sfit_slurm_settings *slurm, const struct sfit_job *job,
			 int64_t nodes, int64_t jobs)
{
	int64_t usable = 0;

	for (size_t i = 0; i < hardware->count; i++)
		usable += hardware->shapes[i].count *
			  sfit_smaller(jobs, slots(&hardware->shapes[i], slurm, job, nodes));
	return usable >= sfit_times(jobs, nodes);
}

void sfit_hardware_pack(const struct sfit_hardware *hardware,
			const struct sfit_slurm_settings *slurm, const struct sfit_job *job,
			int64_t nodes, struct sfit_packing *packing)
{
	struct sfit_layout layout;

	packing->cpus = packing->jobs = 0;
	for (size_t i = 0; i < hardware->count; i++)
		packing->cpus += hardware->shapes[i].count * hardware->shapes[i].cpus;
	for (int64_t most = packing->cpus; packing->jobs < most;) {
		int64_t guess = most - (most - packing->jobs) / 2;

		if (runs_at_once(hardware, slurm, job, nodes, guess))
			packing->jobs = guess;
		else
			most = guess - 1;
	}
	// The job was accepted, so one fits even if it does not fit when spread evenly.
	packing->jobs = sfit_larger(packing->jobs, 1);
	sfit_lay_out(job, nodes, &layout);
	packing->idle_cpus =
		sfit_larger(0, packing->cpus - sfit_times(packing->jobs, layout.job.cpus));
}

void sfit_describe_hardware(struct sfit_text *text, const struct sfit_hardware *hardware)
{
	for (size_t i = 0; i < hardware->count; i++) {
		const struct sfit_shape *shape = &hardware->shapes[i];

		sfit_text_printf(text, "%s%" PRId64 " x (%" PRId64 " CPU%s, %s", i ? ", " : "",
				 shape->count, shape->cpus, shape->cpus == 1 ? "" : "s",
				 sfit_format_size(shape->mem).text);
		if (shape->threads > 1)
			sfit_text_printf(text, ", %" PRId64 " threads per core", shape->threads);
		for (size_t k = 0; k < shape->gpu_type_count; k++) {
			const struct sfit_gpus *gpus = &shape->gpu_types[k];

			sfit_text_printf(text, ", %" PRId64 " %s%sGPU%s", gpus->count,
					 gpus->type ? gpus->type : "", gpus->type ? " " : "",
					 gpus->count == 1 ? "" : "s");
		}
		sfit_text_add(text, ")");
	}
}
