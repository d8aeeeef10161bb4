#!/usr/bin/env bats
# A replay of jobs that ran under `sizing: auto` makes the decisions that the cluster made.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in resize.bash
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy
load resize

# Accounting may be a whole round behind slurmctld, which in turn forgets old jobs.
attempt_count() {
	{
		sacct -a -D -X -n -P -o JobID | wc -l
		squeue -h -r -t all -O RestartCnt | awk '{ count += 1 + $1 } END { print count + 0 }'
	} | sort -n | tail -n 1
}

all_are_history() {
	history_knows "$(attempt_count)"
}

# Replay knows times to the second, and takes a run for history from its end.
settle() {
	drain_queue
	wait_until 90 all_are_history
	sleep 1.1
}

# round MIB: each kind once. "spiky" holds that much.
round() {
	job steady --mem=600 --wrap 'workload hold 40'
	job spiky --mem=600 --wrap "workload hold $1"
	job per_cpu -c 2 --mem-per-cpu=300 --wrap 'workload hold 40'
	job floored --mem=600 --wrap 'workload hold 20'
	job snug --mem=120 --wrap 'workload hold 90'
	job no_requeue --mem=600 --no-requeue --wrap true
	job unwilling --mem=600 --sfit-sizing=off --wrap true
	job advised --mem=600 --wrap true
	job picky --mem=600 --wrap '[ $SLURM_MEM_PER_NODE = 600 ]'
	owner=bob job steady -o /dev/null --mem=600 --wrap 'workload hold 100'
	settle
}

setup_file() {
	allow_quick_requeues
	use_policy <<-END
		version: 1
		partitions:
		  "*": {sizing: auto}
		rules:
		  - {when: {job-name: floored}, min: {mem: 400M}}
		  - {when: {job-name: advised}, sizing: advise}
	END
	local mib before
	for mib in 30 30 350 30 30 30; do round $mib; done

	# The first task outlasts the second of its submission, and is history before the next ends.
	before=$(attempt_count)
	job tasks -a 1-4%1 --mem=600 --wrap \
		"workload hold 30 sleep 1; [ \$SLURM_ARRAY_TASK_ID = 1 ] || workload await $out/go"
	wait_until 90 history_knows $((before + 1))
	sleep 2
	touch "$out/go"
	settle
}

# "JOB ASKED GIVEN RUNS" of each job that was cut.
live() {
	sfit -a --json | jq -r '.jobs | group_by(.id)[] | select(.[0].given < .[0].asked) |
		"\(.[0].id) \(.[0].asked) \(.[0].given) \(length)"' | sort
}

replayed() {
	sfit replay --list --json "$@" | jq -r '.decisions[] | "\(.job) \(.asked) \(.given) \(.runs)"' | sort
}

@test "the cluster cut some jobs, ran some again, and left some alone" {
	equal "$(sfit -a --json | jq -r '[.jobs[] | select(.given < .asked) | .name] | unique | join(" ")')" \
		'floored per_cpu picky spiky steady tasks'
	equal "$(sfit -a -s RQ --json | jq -r '[.jobs[].name] | unique | join(" ")')" 'picky spiky'
}

@test "a replay of accounting cuts the same jobs by the same amounts, and runs the same again" {
	diff <(live) <(replayed)
}

@test "so does a replay of a dump" {
	sfit replay --help | tail -n 1 | sh >"$TMPDIR/dump"
	diff <(live) <(replayed --config "$config" --from "$TMPDIR/dump")
}

@test "sfit top counts the same cuts" {
	equal "$(sfit top --by partition -n 1 --noheader --csv -o cut,ran_again)" \
		"$(sfit replay --json | jq -r '"\(.sizing.cut),\(.sizing.retried)"')"
}
