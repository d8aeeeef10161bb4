// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/report/notes.h"

#define NOTABLE_SCRATCH_MIB 1024
#define NOTABLE_MIB 100
#define NOTABLE_SECONDS 60
#define NOTABLE_RATIO 1.5
#define BARELY_BUSY 0.1

void sfit_notes_put(struct sfit_notes *notes, const char *code, const char *text)
{
	if (notes->count < SFIT_MAX_NOTES)
		notes->note[notes->count++] = (struct sfit_note){code, text};
}

static bool notably_more(double more, double less)
{
	return more >= less * NOTABLE_RATIO && more - less >= NOTABLE_MIB;
}

static void note_kill(struct sfit_notes *notes, const struct sfit_run *run)
{
	const char *also = "";

	if (run->all_memory)
		also = " It had all of the node's memory: use larger nodes, or spread the data "
		       "over more.";
	else if (sfit_run_was_measured(run) && sfit_run_mem_share(run) < 0.5)
		also = " The job as a whole was seen far below its limit, so also check the memory "
		       "options of its srun lines.";
	sfit_notes_add(notes, "out-of-memory",
		       "%s for lack of memory. It needs more than the limit; how much more cannot "
		       "be measured.%s",
		       run->outcome == SFIT_OUT_OF_MEMORY ? "The job was killed"
							  : "A process of the job was killed",
		       also);
}

void sfit_note_eviction(struct sfit_notes *notes, const char *subject, const struct sfit_run *run)
{
	if (sfit_run_was_evicted(run))
		sfit_notes_add(
			notes, "evicted",
			"%s was evicted after %s: its node ran short of memory while it needed "
			"%s, and sfit had lowered its reservation to %s. It was within its limit "
			"of %s, so it was requeued with all of that reserved.",
			subject, sfit_say_seconds(run->elapsed).text, sfit_say_mib(run->need).text,
			sfit_say_mib(sfit_run_mem_reserved(run)).text,
			sfit_say_mib(run->limit).text);
}

void sfit_note_loan(struct sfit_notes *notes, const struct sfit_run *run)
{
	const double reserved = sfit_run_mem_reserved(run);

	if (run->was_lowered)
		sfit_notes_add(
			notes, "lowered",
			"sfit lowered the job's reservation to --%s=%s, since earlier runs needed "
			"less. Its limit stayed at the %s that it asked for.",
			sfit_mem_option_name(run->mem_option),
			sfit_say_mib(run->recorded.given).text,
			sfit_say_mib(run->recorded.asked).text);
	if (run->need > reserved)
		sfit_notes_add(notes, "borrowed",
			       "The job borrowed %s: it needed that much more than the %s that was "
			       "reserved on its node.",
			       sfit_say_mib(run->need - reserved).text,
			       sfit_say_mib(reserved).text);
}

static void note_ending(struct sfit_notes *notes, const struct sfit_run *run)
{
	if (sfit_run_lacked_memory(run))
		note_kill(notes, run);
	sfit_note_eviction(notes, "The job", run);
	if (sfit_run_had_node_oom(run))
		sfit_notes_add(
			notes, "node-out-of-memory",
			"A process of the job was killed because its node, or a cgroup above the "
			"job, ran out of memory. The job had not reached its own limit, so a "
			"larger request would not help. Run it again, and tell the admins.");
	if (sfit_run_thrashed(run))
		sfit_notes_add(notes, "thrashed",
			       "The job's data did not fit in its memory, so it kept reading the "
			       "same pages again. %s",
			       run->outcome == SFIT_TIMED_OUT
				       ? "That is the likely reason that it ran out of time."
				       : "With more memory it should run faster.");
	else if (run->failed_at_warning)
		sfit_notes_add(
			notes, "timed-out",
			"The job failed when --signal warned it of its time limit, so it ran "
			"out of time. How much more it needs cannot be measured.");
	else if (run->outcome == SFIT_TIMED_OUT)
		sfit_notes_add(notes, "timed-out",
			       "The job was stopped at its time limit. It needs more than that; "
			       "how much more cannot be measured.");
	else if (run->outcome == SFIT_CUT_SHORT && !sfit_run_lacked_memory(run) &&
		 !sfit_run_met_full_node(run))
		sfit_notes_add(notes, "unfinished",
			       "A full run may need more than this one used, "
			       "so it is no ground for a cut.");
}

static void note_sizing(struct sfit_notes *notes, const struct sfit_run *run)
{
	const char *option = sfit_mem_option_name(run->mem_option);
	const struct sfit_phrase asked = sfit_say_mib(run->recorded.asked);
	const struct sfit_phrase given = sfit_say_mib(run->recorded.given);

	sfit_note_loan(notes, run);
	if (sfit_run_was_cut(run))
		sfit_notes_add(notes, "cut",
			       "sfit lowered --%s from %s to %s, since earlier runs needed less.",
			       option, asked.text, given.text);
	else if (sfit_run_was_raised(run))
		sfit_notes_add(notes, "raised",
			       "sfit raised --%s from %s to %s, after a kill for lack of memory.",
			       option, asked.text, given.text);
	else if (run->recorded.given == run->recorded.asked)
		sfit_notes_add(notes, "restored",
			       "The job ran again with the --%s of %s that it asked for.", option,
			       asked.text);
}

static void note_memory(struct sfit_notes *notes, const struct sfit_run *run)
{
	if (sfit_run_lacked_memory(run) || sfit_run_thrashed(run) || sfit_run_met_full_node(run))
		return;
	if (sfit_run_used_its_cache(run))
		sfit_notes_add(
			notes, "cache-in-use",
			"The job waited for memory, or read files again that no longer fitted in "
			"its cache. The cache is in use, so less memory would slow it down.");
	else if (notably_more(run->most_need + run->recorded.mapped, run->most_need))
		sfit_notes_add(
			notes, "mapped-files",
			"Beside its need of %s the job had %s of files mapped. It would slow "
			"down without room for them, so no cut goes into that.",
			sfit_say_mib(run->most_need).text, sfit_say_mib(run->recorded.mapped).text);
	else if (notably_more(run->recorded.peak, run->most_need))
		sfit_notes_add(notes, "file-cache",
			       "The peak of %s includes file cache, which grows to fill any limit "
			       "and is given back on demand. The program itself needed %s.",
			       sfit_say_mib(run->recorded.peak).text,
			       sfit_say_mib(run->most_need).text);
	if (sfit_run_swapped(run))
		sfit_notes_add(notes, "swapped",
			       "%s was swapped out, so the job may need more memory than shown.",
			       sfit_say_mib(run->recorded.swap).text);
	if (run->need_is_floor && !run->silent_nodes)
		sfit_notes_add(notes, "lower-bound",
			       "A short spike in memory could have been missed on this system, so "
			       "the need is a lower bound and no cut is advised.");
}

static void note_nodes(struct sfit_notes *notes, const struct sfit_run *run,
		       const struct sfit_named_nodes *nodes)
{
	if (run->silent_nodes)
		sfit_notes_add(notes, "silent-nodes",
			       "%u of %u nodes did not report. The figures cover the others only.",
			       run->silent_nodes, run->nodes);
	if (run->idle_nodes && nodes->idle)
		sfit_notes_add(notes, "idle-nodes",
			       "%u of %u nodes did next to no work: %s. A program reaches other "
			       "nodes only through srun or MPI; otherwise ask for fewer nodes.",
			       run->idle_nodes, run->nodes, nodes->idle);
	if (nodes->fullest && nodes->emptiest && notably_more(nodes->most_need, nodes->least_need))
		sfit_notes_add(notes, "uneven-memory",
			       "Memory was uneven: %s needed %s and %s only %s. The request has to "
			       "cover the fullest node.",
			       nodes->fullest, sfit_say_mib(nodes->most_need).text, nodes->emptiest,
			       sfit_say_mib(nodes->least_need).text);
}

// A job with one CPU cannot ask for fewer, so it gets this note only if it ran for some time.
static bool mostly_waited(const struct sfit_run *run)
{
	return sfit_run_cpus_busy(run) < BARELY_BUSY && !run->silent_nodes &&
	       (sfit_run_kept_to_one_cpu(run) || run->elapsed >= NOTABLE_SECONDS);
}

static bool threads_waited(const struct sfit_run *run)
{
	return run->recorded.threads >= fmax(NOTABLE_RATIO, 2 * sfit_run_cpus_busy(run));
}

static void note_cpus(struct sfit_notes *notes, const struct sfit_run *run)
{
	double busy = sfit_run_cpus_busy(run);

	if (run->whole_nodes)
		sfit_notes_add(notes, "whole-nodes",
			       "The job had whole nodes to itself, so the CPU and memory figures "
			       "are for information.");
	else if (mostly_waited(run))
		sfit_notes_add(notes, "mostly-waiting",
			       "The job hardly used its %s: it spent most of its time waiting.",
			       sfit_say_count(run->cpus, "CPU").text);
	else if (sfit_run_looks_serial(run))
		sfit_notes_add(
			notes, "serial",
			"The program looks serial: it kept no more than one of its %u CPUs busy. "
			"More CPUs help only if it is told to run several threads or tasks.",
			run->cpus);
	else if (sfit_run_wasted_cpus(run) && threads_waited(run))
		sfit_notes_add(
			notes, "waiting-threads",
			"About %.0f threads or processes shared the work, but on average only "
			"%s CPUs were busy. They waited for files, for each other, or for "
			"CPUs that something else was using.",
			run->recorded.threads, sfit_say_number(busy).text);
	else if (sfit_run_wasted_cpus(run) && !run->idle_nodes)
		sfit_notes_add(notes, "low-cpu",
			       "On average %s of %u CPUs were busy. With fewer the job may start "
			       "sooner and run almost as fast.",
			       sfit_say_number(busy).text, run->cpus);
	else if (sfit_run_threads_per_core(run) > 1 && sfit_run_core_share(run) >= 0.5 &&
		 run->cpu_share < 0.75)
		sfit_notes_add(notes, "hardware-threads",
			       "Slurm counts each core as %u CPUs, so one thread per core is full "
			       "use. The job had %s.",
			       sfit_run_threads_per_core(run),
			       sfit_say_count(run->cores, "core").text);

	if (sfit_run_lacked_cpus(run))
		sfit_notes_add(notes, "too-many-threads",
			       "The job ran more threads than it had CPUs: some were waiting for "
			       "one %s of the time. Start fewer threads, or ask for more CPUs.",
			       sfit_say_share(run->recorded.cpu_pressure / 100).text);
}

static void note_unused_gpus(struct sfit_notes *notes, const struct sfit_run *run,
			     const struct sfit_named_nodes *nodes)
{
	const double unused = run->recorded.gpus_unused, had = fmax(run->gpus, unused);
	struct sfit_text text = {0};

	if (had == 1)
		sfit_text_add(&text, "The GPU");
	else
		sfit_text_printf(&text, "%.0f of %.0f GPUs", unused, had);
	sfit_text_add(&text,
		      sfit_run_ended(run) ? " did no work at any time" : " did no work so far");
	if (nodes->unused_gpus && had > 1)
		sfit_text_printf(&text, ": %s", nodes->unused_gpus);
	if (nodes->held_by_unused > SFIT_EMPTY_GPU_MIB)
		sfit_text_printf(&text,
				 ". But up to %s was in use there, so check the program before you "
				 "ask for fewer.",
				 sfit_say_mib(nodes->held_by_unused).text);
	else if (run->outcome != SFIT_COMPLETED)
		sfit_text_add(&text, ".");
	else if (unused == had)
		sfit_text_add(&text, ". Ask for none, or check that the program was built for GPUs "
				     "and finds them.");
	else
		sfit_text_printf(&text,
				 ". Ask for %.0f%s, or tell the program to use them all: most use "
				 "only the first.",
				 had - unused, run->nodes > 1 ? " in all" : "");
	sfit_notes_put(notes, "unused-gpus", sfit_keep(&text));
}

static void note_opened_gpus(struct sfit_notes *notes, const struct sfit_run *run)
{
	if (run->gpus_only_opened >= run->gpus)
		sfit_notes_add(
			notes, "low-gpu",
			"GPU use was under 1%%. Just opening a GPU can show as that much, so "
			"check that the program computes there.");
	else
		sfit_notes_add(
			notes, "low-gpu",
			"Use was under 1%% on %u of %u GPUs. Just opening a GPU can show as "
			"that much, and some programs open them all but compute on the first.",
			run->gpus_only_opened, run->gpus);
}

void sfit_note_gpus(struct sfit_notes *notes, const struct sfit_run *run,
		    const struct sfit_named_nodes *nodes)
{
	const double measured = fmax(run->recorded.gpus_measured, 0);

	if (sfit_run_left_gpus_unused(run))
		note_unused_gpus(notes, run, nodes);
	else if (run->gpus_only_opened)
		note_opened_gpus(notes, run);
	else if (sfit_run_hardly_used_gpus(run))
		sfit_notes_add(notes, "low-gpu",
			       "GPU use was only %s on average. Often the program waits for its "
			       "data or its CPUs; otherwise a smaller GPU may do.",
			       sfit_say_share(run->recorded.gpu / 100).text);
	if (measured > 0 && measured < run->gpus)
		sfit_notes_add(notes, "unmeasured-gpus",
			       "The use of only %.0f of %u GPUs is known. The figures cover those.",
			       measured, run->gpus);
}

void sfit_note_scratch(struct sfit_notes *notes, const struct sfit_run *run)
{
	const double used = run->recorded.scratch, asked = run->recorded.tmp;

	if (asked > 0 && used > asked)
		sfit_notes_add(notes, "over-tmp",
			       "The job's scratch directory reached %s, and it asked for %s with "
			       "--tmp. Slurm does not enforce that, but may choose a node whose "
			       "disk is too small.",
			       sfit_say_mib(used).text, sfit_say_mib(asked).text);
	else if (asked == 0 && used >= NOTABLE_SCRATCH_MIB)
		sfit_notes_add(notes, "no-tmp",
			       "The job's scratch directory reached %s, and it named no --tmp. If "
			       "the site's nodes differ in their disks, --tmp keeps it off those "
			       "that are too small.",
			       sfit_say_mib(used).text);
}

static void note_worker(struct sfit_notes *notes, const struct sfit_run *run)
{
	if (run->is_dask)
		sfit_notes_add(
			notes, "worker",
			"Dask cancels a worker when it is done, so that counts as completed. "
			"It also holds each process well below its share of the memory, and "
			"advice leaves room for that. Give an amount as memory= to SLURMCluster.");
	else if (run->is_worker)
		sfit_notes_add(
			notes, "worker",
			"parsl cancels a worker when it is done, so that counts as completed. "
			"Give an amount as mem_per_node, or in scheduler_options.");
}

void sfit_note_run(struct sfit_notes *notes, const struct sfit_run *run,
		   const struct sfit_named_nodes *nodes)
{
	note_ending(notes, run);
	note_worker(notes, run);
	note_sizing(notes, run);
	note_nodes(notes, run, nodes);
	sfit_note_gpus(notes, run, nodes);
	note_cpus(notes, run);
	note_memory(notes, run);
	sfit_note_scratch(notes, run);
}

static void note_policy(struct sfit_notes *notes, const struct sfit_change *change,
			const char *resource)
{
	if (!change->held_by_policy)
		return;
	if (change->fit <= SFIT_TOO_MUCH)
		sfit_notes_add(notes, "site-limit", "The site's limits allow no %s in %s.",
			       change->amount ? "deeper cut" : "cut", resource);
	else
		sfit_notes_add(notes, "site-limit",
			       "The site allows no more %s than %s in this partition. \"sfit "
			       "limits\" shows the others.",
			       resource, change->amount ? "advised below" : "the job had");
}

void sfit_note_advice(struct sfit_notes *notes, const struct sfit_advice *advice)
{
	if (advice->failed_with_less)
		sfit_notes_add(
			notes, "failed-with-less",
			"A run ended early with less memory than any that completed. If it "
			"failed, check whether the program sizes itself by its limit, as Java "
			"does without -Xmx.");
	note_policy(notes, &advice->cpus, "CPUs");
	note_policy(notes, &advice->mem, "memory");
	note_policy(notes, &advice->time, "time");
	note_policy(notes, &advice->tmp, "scratch space");
}
