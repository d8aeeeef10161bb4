// SPDX-License-Identifier: GPL-2.0-or-later
// One run of a job: what it asked for beside what it used, and what those figures show.
#pragma once

#include "common/record/record.h"
#include "common/sizing/kind.h"

#define SFIT_WARNING_SLACK 60 // seconds by which Slurm may send the signal of --signal early

enum sfit_outcome {
	SFIT_NOT_STARTED, // pending, or cancelled while it was
	SFIT_RUNNING,
	SFIT_COMPLETED,
	SFIT_TIMED_OUT,
	SFIT_OUT_OF_MEMORY,
	SFIT_CUT_SHORT, // failed, cancelled, requeued, preempted and the like
};

// Where the figures of use come from.
enum sfit_source {
	SFIT_SOURCE_NONE,
	SFIT_SOURCE_SLURM, // polled per task, so too unreliable to advise less from
	SFIT_SOURCE_JS1,
	SFIT_SOURCE_SFIT,
	SFIT_SOURCE_LIVE, // its nodes, while it runs
};

enum sfit_mem_option {
	SFIT_OPTION_MEM,
	SFIT_OPTION_MEM_PER_CPU,
	SFIT_OPTION_MEM_PER_GPU,
};

const char *sfit_mem_option_name(enum sfit_mem_option option); // without the dashes

// Memory is in MiB and time in seconds. An unknown double is NAN, an unknown count 0.
struct sfit_run {
	enum sfit_outcome outcome;
	bool was_stopped;	// cut short by a person, by preemption or by its node
	bool failed_at_warning; // it exited on the signal of --signal, which counts as a time-out
	enum sfit_source source;

	unsigned nodes;
	unsigned cpus;
	unsigned cpus_asked;
	unsigned cores;
	unsigned gpus;
	bool is_interactive;	 // started by srun or salloc
	bool is_shell;		 // or a worker: its length says nothing of the next one
	bool is_worker, is_dask; // see struct sfit_kind
	bool single_task;	 // its steps show one task at a time, on its first node
	bool whole_nodes;	 // it was given whole nodes, whatever else it asked for
	bool all_memory;	 // --mem=0
	enum sfit_mem_option mem_option;
	double mem_asked;     // the value of mem_option that its limit came from
	double mem_allocated; // by Slurm, on all nodes together
	bool was_lowered;  // `sizing: auto` lowered that reservation, and left the limit as it was
	double time_limit; // INFINITY if there was none
	unsigned warning_lead; // how long before that limit --signal may stop the job

	double elapsed;
	double cputime;
	double cpu_share; // of the allocated CPU time
	double need;	  // on the node that came nearest its limit
	double limit;	  // of that node
	double most_need; // on any one node
	unsigned oom_kills;
	unsigned silent_nodes;
	unsigned idle_nodes;
	bool need_is_floor;	   // the true need may be higher
	unsigned gpus_only_opened; // as far as their use shows
	double gpu_idle_for;	   // at the end of its curves

	// Only with SFIT_SOURCE_LIVE.
	double age;		 // of the figures
	double seconds_to_limit; // if its memory goes on climbing

	// As the record has them, so with shares in percent. All unknown without a record.
	struct {
		SFIT_FIGURE_MEMBERS;
	} recorded;
};

// A run of which nothing is known yet.
struct sfit_run sfit_run_unknown(void);

// Fills in what the job's kind and its --signal say about the run.
void sfit_run_take_kind(struct sfit_run *run, const struct sfit_kind *kind,
			const char *submit_line);

// Fills in what the run used. Its outcome and its request must be there already.
void sfit_run_take_record(struct sfit_run *run, const struct sfit_record *record);

// In seconds: how far into the run GPU use is known, and for how long the GPUs had been idle by
// then. NAN if they were not measured at the end.
double sfit_gpus_known_until(const struct sfit_curves *curves);
double sfit_gpu_idle_seconds(const struct sfit_curves *curves);

// Each is NAN where a figure is unknown or there is nothing to divide by.
double sfit_run_cpus_busy(const struct sfit_run *run);
double sfit_run_mem_share(const struct sfit_run *run);
double sfit_run_time_share(const struct sfit_run *run);

// As cpu_share, but a busy core counts in full however many of its threads were busy.
double sfit_run_core_share(const struct sfit_run *run);

// The job's memory limit on all nodes together: its allocation, unless that was lowered.
double sfit_run_mem_granted(const struct sfit_run *run);

// The MiB that a lowered job had reserved on the node that `need` is of.
double sfit_run_mem_reserved(const struct sfit_run *run);

// What the job could have used, and did not. Memory is taken to be needed, on every node and
// throughout, as much as on the fullest node at its worst moment, so the waste is never overstated.
double sfit_run_unused_cpu_hours(const struct sfit_run *run);
double sfit_run_unused_gib_hours(const struct sfit_run *run);
double sfit_run_unused_gpu_hours(const struct sfit_run *run); // of those that were measured

// The MiB that the run shows a node must have: its need, and the files that it had mapped. NAN
// unless it completed and was measured reliably, since less is advised only from such a run. For a
// Dask worker it is the limit under which Dask would have let it use that much.
double sfit_run_required_mib(const struct sfit_run *run);

// The least time limit under which the run would have got as far as it did.
double sfit_run_required_seconds(const struct sfit_run *run);

// The share of its memory that its steps named with srun's own options; NAN if they named none.
// With less, Slurm would not start those steps.
static inline double sfit_run_share_named(const struct sfit_run *run)
{
	return run->recorded.step_mem / sfit_positive(run->limit);
}

unsigned sfit_run_threads_per_core(const struct sfit_run *run);

bool sfit_run_ended(const struct sfit_run *run);
bool sfit_run_was_measured(const struct sfit_run *run);	 // it has a record
bool sfit_run_lacked_memory(const struct sfit_run *run); // an OOM kill at its own limit
bool sfit_run_used_its_cache(const struct sfit_run *run);
bool sfit_run_swapped(const struct sfit_run *run);
bool sfit_run_lacked_cpus(const struct sfit_run *run);

bool sfit_run_was_lowered(const struct sfit_run *run);

// It used more than its lowered reservation when its node ran short, so sfit requeued it.
bool sfit_run_was_evicted(const struct sfit_run *run);

// It was not evicted, and its only OOM kills came from its node or from a parent cgroup.
bool sfit_run_had_node_oom(const struct sfit_run *run);

// Either of those two. Its need is then a lower bound, and its request is not to blame.
bool sfit_run_met_full_node(const struct sfit_run *run);

// Release 1.1 gave the run a lower memory limit than its owner asked for.
bool sfit_run_was_cut(const struct sfit_run *run);

// `retry` gave the run more memory than its owner asked for.
bool sfit_run_was_raised(const struct sfit_run *run);

// The memory that its owner asked for, divided by the run's limit: 1 unless sfit changed the limit.
double sfit_run_share_asked(const struct sfit_run *run);

// The value of its memory option before release 1.1 cut it.
double sfit_run_mem_uncut(const struct sfit_run *run);

// It ended without completing, and nothing from outside had stopped it.
bool sfit_run_failed(const struct sfit_run *run);

// Of a run that is still going.
bool sfit_run_nears_memory_limit(const struct sfit_run *run);
bool sfit_run_nears_time_limit(const struct sfit_run *run);

// It read the same pages over and over for lack of memory. That may be why it timed out.
bool sfit_run_thrashed(const struct sfit_run *run);

// Of a run that has ended: it completed, or ran out of something.
bool sfit_run_is_evidence(const struct sfit_run *run);

// Its figures, or the way it ended, hint at more memory than was measured.
bool sfit_run_may_need_more(const struct sfit_run *run);

bool sfit_run_measured_all_gpus(const struct sfit_run *run); // and it had some
bool sfit_run_left_gpus_unused(const struct sfit_run *run);  // some never worked
bool sfit_run_hardly_used_gpus(const struct sfit_run *run);  // those that did work, or one of them

// It had several cores, and never kept more than one busy.
bool sfit_run_kept_to_one_cpu(const struct sfit_run *run);

bool sfit_run_had_one_thread(const struct sfit_run *run); // that did the work

// It had several cores, and one thread did the work.
bool sfit_run_looks_serial(const struct sfit_run *run);

// It left more than half of its cores idle, and could have asked for fewer.
bool sfit_run_wasted_cpus(const struct sfit_run *run);
