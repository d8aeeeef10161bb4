// SPDX-License-Identifier: GPL-2.0-or-later
// Comparisons are written so that an unknown figure, being NAN, makes them false.
#include "common/sizing/run.h"

#include "common/sizing/submit_line.h"

#include <string.h>

#define HIGH_MEM_PRESSURE 5 // percent
#define THRASHING_PRESSURE 25
#define THRASHING_REFAULTS 10 // times the limit
#define NEAR_THE_LIMIT 0.8
#define WORTH_A_WARNING 0.9 // of a running job's limit
#define HIGH_CPU_PRESSURE 50
#define NOTABLE_SHARE_OF_LIMIT 0.1 // of refaults and of swap
#define ONE_BUSY_CPU 1.1	   // with room for the shell and helper threads
#define SEVERAL_BUSY_CPUS 1.5
#define SEVERAL_THREADS 1.5
#define ONE_STEADY_CPU 0.9
#define LITTLE_GPU_USE 25  // percent
#define OPENED_GPU_USE 1   // a driver counts the opening of a GPU as work, but as less than this
#define IDLE_GPU 2	   // percent
#define DASK_SPILLS_AT 0.6 // of a process's share of the limit
#define DASK_PAUSES_AT 0.8
#define SHORTEST_JUDGED_RUN 1.0

struct sfit_run sfit_run_unknown(void)
{
	struct sfit_run run = {.mem_asked = NAN, .mem_allocated = NAN, .time_limit = NAN};

	run.elapsed = run.cputime = run.cpu_share = run.need = run.limit = run.most_need = NAN;
	run.gpu_idle_for = run.age = run.seconds_to_limit = NAN;
	sfit_figures_clear(run.recorded.figure);
	return run;
}

void sfit_run_take_kind(struct sfit_run *run, const struct sfit_kind *kind, const char *submit_line)
{
	run->is_shell |= kind->is_session || kind->is_worker;
	run->is_worker = kind->is_worker;
	run->is_dask = kind->is_dask;
	run->warning_lead = sfit_submit_line_warn_time(submit_line);
	run->warning_lead += run->warning_lead ? SFIT_WARNING_SLACK : 0;
}

static unsigned count_of(double figure)
{
	return figure > 0 && figure < UINT32_MAX ? (unsigned)figure : 0;
}

static size_t steps_with(const struct sfit_curves *curves, enum sfit_curve_kind kind)
{
	size_t count = sfit_curves_count(curves);

	while (count && !sfit_known(sfit_curve_at(curves, kind, count - 1)))
		count--;
	return count;
}

// The last step may be too young to have a mean. A running job's means all end with its oldest
// node's report, whereas a GPU curve that ends before the CPUs' means that the GPU reader stopped.
double sfit_gpus_known_until(const struct sfit_curves *curves)
{
	const size_t end = steps_with(curves, SFIT_CURVE_GPU);
	const size_t cpu_end = steps_with(curves, SFIT_CURVE_CPU);

	if (end && end + 1 >= sfit_curves_count(curves))
		return curves->length;
	return end && cpu_end && end + 1 >= cpu_end ? (double)end * sfit_curve_step(curves->length)
						    : NAN;
}

double sfit_gpu_idle_seconds(const struct sfit_curves *curves)
{
	const size_t end = steps_with(curves, SFIT_CURVE_GPU);
	const double until = sfit_gpus_known_until(curves);
	size_t first_idle = end;

	if (!sfit_known(until))
		return NAN;
	while (first_idle && sfit_curve_at(curves, SFIT_CURVE_GPU, first_idle - 1) < IDLE_GPU)
		first_idle--;
	return first_idle == end ? 0 : until - (double)first_idle * sfit_curve_step(curves->length);
}

// A job that release 1.1 cut also has `given` below `asked`, but its limit was its allocation.
static bool kept_its_limit(const struct sfit_run *run, const struct sfit_record *record)
{
	double in_all = record->limit * run->nodes;

	if (run->mem_option == SFIT_OPTION_MEM_PER_CPU && run->nodes > 1 && record->node_count)
		in_all = record->nodes[0].limit / record->nodes[0].cpus * run->cpus;
	// Halfway between the two amounts, to allow for rounding.
	return record->evicted > 0 ||
	       in_all > run->mem_allocated * (1 + record->asked / record->given) / 2;
}

static void take_sizing(struct sfit_run *run, const struct sfit_record *record)
{
	if (record->given > 0) {
		run->was_lowered = record->given < record->asked && kept_its_limit(run, record);
		run->mem_asked = run->was_lowered ? record->asked : record->given;
	}
	if (!sfit_run_met_full_node(run))
		return;
	run->need_is_floor = true;
	// Slurm says OUT_OF_MEMORY, whichever limit the OOM kill came from.
	if (run->outcome == SFIT_OUT_OF_MEMORY)
		run->outcome = SFIT_CUT_SHORT;
	run->was_stopped |= run->outcome == SFIT_CUT_SHORT;
}

void sfit_run_take_record(struct sfit_run *run, const struct sfit_record *record)
{
	memcpy(run->recorded.figure, record->figure, sizeof(record->figure));
	if (sfit_known(record->runtime))
		run->elapsed = record->runtime;
	run->cores = count_of(record->cores);
	run->cputime = record->cputime;
	run->cpu_share = record->cpu / 100;
	// The record rounds its percentage, which would turn a small load into none.
	if (record->nodes_reported == run->nodes && run->cpus && record->runtime > 0 &&
	    record->cpu == 0)
		run->cpu_share = record->cputime / record->runtime / run->cpus;
	run->need = record->need;
	run->limit = sfit_positive(record->limit);
	run->most_need = fmax(record->need_per_node, record->need);
	run->oom_kills = count_of(record->oom);
	run->idle_nodes = count_of(record->idle);
	run->silent_nodes = count_of(
		(sfit_known(record->nodes_allocated) ? record->nodes_allocated : run->nodes) -
		record->nodes_reported);
	run->need_is_floor = record->accuracy == SFIT_ACCURACY_LOWER_BOUND;
	run->gpu_idle_for = sfit_gpu_idle_seconds(&record->curves);
	run->gpus_only_opened = 0;
	for (size_t i = 0; i < record->gpu_count; i++)
		run->gpus_only_opened +=
			record->gpu_list[i].use > 0 && record->gpu_list[i].use < OPENED_GPU_USE;
	take_sizing(run, record);
}

const char *sfit_mem_option_name(enum sfit_mem_option option)
{
	return (const char *[]){"mem", "mem-per-cpu", "mem-per-gpu"}[option];
}

static double share(double part, double whole)
{
	return whole > 0 && isfinite(whole) ? part / whole : NAN;
}

double sfit_run_cpus_busy(const struct sfit_run *run)
{
	// A running job has gone on since its CPU time was read.
	return share(run->cputime,
		     run->source == SFIT_SOURCE_LIVE ? run->recorded.runtime : run->elapsed);
}

double sfit_run_mem_share(const struct sfit_run *run)
{
	return share(run->need, run->limit);
}

double sfit_run_time_share(const struct sfit_run *run)
{
	return share(run->elapsed, run->time_limit);
}

unsigned sfit_run_threads_per_core(const struct sfit_run *run)
{
	return run->cores && run->cpus > run->cores ? run->cpus / run->cores : 1;
}

double sfit_run_core_share(const struct sfit_run *run)
{
	double of_cores = run->cpu_share * sfit_run_threads_per_core(run);

	return of_cores > 1 ? fmax(1, run->cpu_share) : of_cores;
}

double sfit_run_mem_granted(const struct sfit_run *run)
{
	return run->was_lowered ? run->mem_allocated * run->recorded.asked / run->recorded.given
				: run->mem_allocated;
}

double sfit_run_mem_reserved(const struct sfit_run *run)
{
	return run->was_lowered ? run->limit * run->recorded.given / run->recorded.asked : NAN;
}

static double unused(double allocated, double used_share, double seconds)
{
	return used_share > 1 ? 0 : allocated * (1 - used_share) * seconds / 3600;
}

double sfit_run_unused_cpu_hours(const struct sfit_run *run)
{
	return unused(run->cpus, sfit_run_core_share(run), run->elapsed);
}

double sfit_run_unused_gib_hours(const struct sfit_run *run)
{
	return unused(sfit_run_mem_granted(run) / 1024, sfit_run_mem_share(run), run->elapsed);
}

double sfit_run_unused_gpu_hours(const struct sfit_run *run)
{
	return unused(run->recorded.gpus_measured, run->recorded.gpu / 100, run->elapsed);
}

bool sfit_run_measured_all_gpus(const struct sfit_run *run)
{
	return run->gpus && run->recorded.gpus_measured >= run->gpus;
}

bool sfit_run_left_gpus_unused(const struct sfit_run *run)
{
	return run->recorded.gpus_unused > 0;
}

bool sfit_run_hardly_used_gpus(const struct sfit_run *run)
{
	const double measured = run->recorded.gpus_measured;

	return run->gpus_only_opened ||
	       share(run->recorded.gpu * measured, measured - run->recorded.gpus_unused) <
		       LITTLE_GPU_USE;
}

bool sfit_run_ended(const struct sfit_run *run)
{
	return run->outcome != SFIT_NOT_STARTED && run->outcome != SFIT_RUNNING;
}

bool sfit_run_was_measured(const struct sfit_run *run)
{
	return run->source == SFIT_SOURCE_SFIT || run->source == SFIT_SOURCE_JS1;
}

bool sfit_run_lacked_memory(const struct sfit_run *run)
{
	return run->outcome == SFIT_OUT_OF_MEMORY || run->oom_kills > 0;
}

bool sfit_run_was_lowered(const struct sfit_run *run)
{
	return run->was_lowered;
}

bool sfit_run_was_evicted(const struct sfit_run *run)
{
	return run->recorded.evicted > 0;
}

bool sfit_run_had_node_oom(const struct sfit_run *run)
{
	return run->recorded.node_oom > 0 && !run->oom_kills && !sfit_run_was_evicted(run);
}

bool sfit_run_met_full_node(const struct sfit_run *run)
{
	return sfit_run_was_evicted(run) || sfit_run_had_node_oom(run);
}

bool sfit_run_was_cut(const struct sfit_run *run)
{
	return run->recorded.given < run->recorded.asked && !run->was_lowered;
}

bool sfit_run_was_raised(const struct sfit_run *run)
{
	return run->recorded.given > run->recorded.asked;
}

double sfit_run_share_asked(const struct sfit_run *run)
{
	double asked = share(run->recorded.asked, run->recorded.given);

	return asked > 0 && !run->was_lowered ? asked : 1;
}

double sfit_run_mem_uncut(const struct sfit_run *run)
{
	return fmax(run->mem_asked, run->recorded.asked);
}

bool sfit_run_failed(const struct sfit_run *run)
{
	return sfit_run_ended(run) && run->outcome != SFIT_COMPLETED && !run->was_stopped;
}

bool sfit_run_nears_memory_limit(const struct sfit_run *run)
{
	return run->source == SFIT_SOURCE_LIVE && sfit_run_mem_share(run) >= WORTH_A_WARNING;
}

bool sfit_run_nears_time_limit(const struct sfit_run *run)
{
	return run->outcome == SFIT_RUNNING && sfit_run_time_share(run) >= WORTH_A_WARNING;
}

bool sfit_run_used_its_cache(const struct sfit_run *run)
{
	// The first read of a file that another job evicted is also a refault, and stalls the
	// reader.
	if (share(run->recorded.peak, run->limit) < NEAR_THE_LIMIT && run->recorded.refault > 0 &&
	    run->recorded.refault <= run->recorded.peak)
		return false;
	return run->recorded.mem_pressure >= HIGH_MEM_PRESSURE ||
	       share(run->recorded.refault, run->limit) >= NOTABLE_SHARE_OF_LIMIT;
}

bool sfit_run_swapped(const struct sfit_run *run)
{
	return share(run->recorded.swap, run->limit) >= NOTABLE_SHARE_OF_LIMIT;
}

// Pressure alone also comes from writing a large file, and cgroup v1 has only the refaults. A job
// that stayed below its limit would not be helped by a higher one.
bool sfit_run_thrashed(const struct sfit_run *run)
{
	double refaults = share(run->recorded.refault, run->limit);

	if (share(run->recorded.peak, run->limit) < NEAR_THE_LIMIT || sfit_run_met_full_node(run))
		return false;
	if (run->recorded.mem_pressure >= THRASHING_PRESSURE)
		return refaults >= 1 || sfit_run_swapped(run);
	return refaults >= THRASHING_REFAULTS && !(run->recorded.mem_pressure < HIGH_MEM_PRESSURE);
}

bool sfit_run_is_evidence(const struct sfit_run *run)
{
	return run->outcome != SFIT_CUT_SHORT || sfit_run_lacked_memory(run) ||
	       sfit_run_thrashed(run);
}

bool sfit_run_may_need_more(const struct sfit_run *run)
{
	return run->need_is_floor || run->silent_nodes || run->outcome == SFIT_TIMED_OUT ||
	       sfit_run_lacked_memory(run) || sfit_run_used_its_cache(run) || sfit_run_swapped(run);
}

double sfit_run_required_mib(const struct sfit_run *run)
{
	if (run->outcome != SFIT_COMPLETED || !sfit_run_was_measured(run) ||
	    sfit_run_may_need_more(run))
		return NAN;

	const double mib = run->most_need + fmax(run->recorded.mapped, 0);
	// Dask splits the limit between up to one process for each CPU, and one may have held it
	// all.
	const double for_dask = mib * fmax(1 / DASK_SPILLS_AT, run->cpus_asked / DASK_PAUSES_AT);

	return run->is_dask ? fmax(mib, fmin(for_dask, run->limit)) : mib;
}

double sfit_run_required_seconds(const struct sfit_run *run)
{
	return run->elapsed + (run->outcome == SFIT_TIMED_OUT ? 0 : run->warning_lead);
}

// Pressure on CPUs that were not kept busy comes from other jobs or from pinning, not from the
// number of threads.
bool sfit_run_lacked_cpus(const struct sfit_run *run)
{
	return run->recorded.cpu_pressure >= HIGH_CPU_PRESSURE && run->cpu_share >= 0.8;
}

static bool could_take_fewer_cpus(const struct sfit_run *run)
{
	// Where the cores are not known, two CPUs may be one core.
	unsigned cores = run->cores ? run->cores : run->cpus / 2;

	return (cores > run->nodes || run->idle_nodes) && !run->whole_nodes && !run->silent_nodes &&
	       run->elapsed >= SHORTEST_JUDGED_RUN;
}

static bool kept_one_cpu_busy_at_most(const struct sfit_run *run)
{
	return run->idle_nodes + 1 == run->nodes && sfit_run_cpus_busy(run) <= ONE_BUSY_CPU &&
	       !(run->recorded.busiest >= SEVERAL_BUSY_CPUS);
}

bool sfit_run_kept_to_one_cpu(const struct sfit_run *run)
{
	return could_take_fewer_cpus(run) && kept_one_cpu_busy_at_most(run);
}

// Threads that wait for a CPU or a disk also keep few CPUs busy. Where they were not counted, as in
// a series of short commands, the load must be that of one that never waits.
bool sfit_run_had_one_thread(const struct sfit_run *run)
{
	if (!kept_one_cpu_busy_at_most(run))
		return false;
	if (sfit_known(run->recorded.threads))
		return run->recorded.threads < SEVERAL_THREADS;
	return sfit_run_cpus_busy(run) >= ONE_STEADY_CPU;
}

bool sfit_run_looks_serial(const struct sfit_run *run)
{
	return could_take_fewer_cpus(run) && sfit_run_had_one_thread(run);
}

bool sfit_run_wasted_cpus(const struct sfit_run *run)
{
	return sfit_run_looks_serial(run) || run->idle_nodes ||
	       (could_take_fewer_cpus(run) && sfit_run_core_share(run) < 0.5);
}
