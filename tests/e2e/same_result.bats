#!/usr/bin/env bats
# Scripts that a lower limit or a second attempt would harm. Each outgrows its reservation, and must leave
# the same files, end in the same state and run as often as it does without `sizing: auto`.
# tests/tools has the real programs for which some of them stand in.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in requeue.bash
bats_require_minimum_version 1.5.0
load ../harness/helpers
load ../harness/delivery
load policy
load requeue
load lending
load same_result

completed='COMPLETED|0:0'

# write_script CASE: standard input becomes the case's batch script. Its `analyse` needs 100M.
write_script() {
	cat - /dev/fd/3 3<&0 >"$out/$1" <<-END
		#!/bin/bash
		#SBATCH -J $1 --mem=300 -o stdout -e logs/stderr
		analyse() { workload hold 100 && tac "\$@"; }
	END
	as_both "$1" sh -c 'seq 3 >input'
}

# both_submit CASE [SBATCH-OPTION...], with the script on standard input.
both_submit() {
	write_script "$1"
	as_both "$1" sbatch "${@:2}" "$out/$1"
}

# both_follow CASE DEPENDENCY: a job that depends on the case's.
both_follow() {
	local user
	for user in alice bob; do
		in_case $user "$1" sbatch -J follower --mem=50 -o "$2" --kill-on-invalid-dep=yes \
			-d "$2:$(squeue -h -t all -u $user -n "$1" -o %F | sort -n | tail -n 1)" --wrap 'echo ran'
	done
}

submit_time_outs() {
	local user id
	both_submit times_out <<<'echo begun >>trace; exec workload hold 100 write up 0 sleep 900'
	both_follow times_out afternotok
	for user in alice bob; do
		wait_until 60 test -e "$SFIT_CLUSTER/home/$user/times_out/up"
		id=$(squeue -h -u $user -n times_out -o %A)
		scontrol update job "$id" EndTime=now+1
	done
}

submit_scripts() {
	both_submit removes_input <<<'analyse input >result; rm input'
	both_submit moves_input <<-'END'
		work=$(mktemp -d) && trap 'rm -r "$work"' EXIT
		mv input "$work"
		analyse "$work/input" >result
	END
	both_submit sizes_itself <<-'END'
		heap=$((SLURM_MEM_PER_NODE * 8 / 10))
		{ ((heap >= 100)) && analyse input; } >result
		echo "finished with $heap"
	END
	both_submit appends <<<'echo heading; echo row >>table; analyse input'
	both_submit skips_done <<-'END'
		for sample in a b; do
			[ -e $sample.tsv ] && continue
			analyse input >$sample.tsv
		done
	END
	both_submit chains <<<'analyse input; sbatch -Q -J successor --mem=50 -o /dev/null --wrap "echo ran >>successors"'
	both_submit makes_directory <<<'set -e; mkdir results; gzip input; gunzip input.gz; analyse input >results/all'
	both_submit lacks_command <<<'echo begun >>trace; analyse input; no-such-command'
	both_submit kills_group <<<'trap "kill 0" ERR; echo begun >>trace; analyse input; false; echo ended >>trace'
	both_submit samples -a 1-2 -o stdout.%a <<<'analyse input >>"result.$SLURM_ARRAY_TASK_ID"'
	both_follow samples afterok
}

submit_stand_ins() {
	# As multiprocessing.Pool does, it waits for ever for the answer of a worker that was killed.
	both_submit pool <<-'END'
		mkfifo .answers && exec 3<>.answers
		workload hold 50 write .a 0 await .b && echo a >&3 &
		workload hold 50 write .b 0 await .a && echo b >&3 &
		head -n 2 <&3 | sort
	END
	# As Dask's nanny does, it kills a worker that has 95% of `ulimit -m`.
	both_submit nanny <<-'END'
		workload hold 100 write .up 0 await .go &
		workload await .up
		(($(ps -o rss= $!) < $(ulimit -m) * 95 / 100)) || kill $!
		touch .go
		wait $! && echo "the worker lived"
	END
	# As Snakemake does with --cluster, it learns from a file how the job ended, and may submit it again.
	write_script workflow <<<'analyse input >>result && echo finished >.end || echo failed >.end; mv .end .ended'
	local user
	for user in alice bob; do
		in_case $user workflow timeout 900 sh -c 'for try in 1 2; do
			sbatch "$0" && workload await .ended && cat .ended >>verdicts && rm .ended
			grep -q finished verdicts && break
		done; touch done' "$out/workflow" &>/dev/null 3>&- &
	done
	for user in alice bob; do wait_until 120 test -e "$SFIT_CLUSTER/home/$user/workflow/done"; done
}

setup_file() {
	lend_to_alice
	learn --mem=300 times_out removes_input moves_input sizes_itself appends skips_done chains \
		makes_directory lacks_command kills_group samples pool nanny workflow
	begin_comparing
	# First, as slurmctld looks for time-outs only every 30 s.
	submit_time_outs
	submit_scripts
	submit_stand_ins
}

@test "a script that removes or moves its input has its result" {
	for name in removes_input moves_input; do
		is_alike $name "$completed"
		equal "$(left $name result)" "3 2 1"
	done
}

@test "a program that sizes itself by SLURM_MEM_PER_NODE has room, and its next job reserves more" {
	is_alike sizes_itself "$completed"
	equal "$(left sizes_itself result), $(left sizes_itself stdout)" "3 2 1, finished with 240"
	wait_until 30 eval 'in_case alice sizes_itself sfit try "$out/sizes_itself" 2>&1 | grep -F "2 earlier"'
	id=$(in_case alice sizes_itself sbatch --parsable --hold "$out/sizes_itself")
	reserved=$(reservation_of "$id")
	scancel "$id"
	between "$reserved" 100 200
}

@test "no row is doubled, no sample is skipped, and there is one successor" {
	is_alike appends "$completed"
	equal "$(left appends stdout), $(left appends table)" "heading 3 2 1, row"
	is_alike skips_done "$completed"
	equal "$(left skips_done a.tsv), $(left skips_done b.tsv)" "3 2 1, 3 2 1"
	is_alike chains "$completed $completed"
	equal "$(left chains successors)" ran
}

@test "a script that can run only once completes" {
	is_alike makes_directory "$completed"
	equal "$(left makes_directory results/all)" "3 2 1"
}

@test "no worker of a pool or a nanny is killed" {
	is_alike pool "$completed"
	equal "$(left pool stdout)" "a b"
	is_alike nanny "$completed"
	equal "$(left nanny stdout)" "the worker lived"
}

@test "a workflow manager hears of no failure" {
	is_alike workflow "$completed"
	equal "$(left workflow verdicts), $(left workflow result)" "finished, 3 2 1"
}

@test "afterok on an array fires" {
	is_alike samples "$completed $completed $completed" 2
	equal "$(left samples afterok), $(left samples result.1)" "ran, 3 2 1"
}

@test "a script that fails for its own reason fails once" {
	is_alike lacks_command 'FAILED|127:0'
	is_alike kills_group 'FAILED|0:15'
	equal "$(left lacks_command trace), $(left kills_group trace)" "begun, begun"
}

@test "a job that runs out of time does so once" {
	is_alike times_out "$completed TIMEOUT|0:0"
	equal "$(left times_out trace), $(left times_out afternotok)" "begun, ran"
}

@test "the jobs' standard error differs only in IDs and times" {
	errors_of() { (cd "$SFIT_CLUSTER/home/$1" && grep -v "$slurms_cgroup_time_out" ./*/logs/stderr | tr -d 0-9); }
	contains "$(errors_of alice)" "no-such-command: command not found"
	equal "$(errors_of alice)" "$(errors_of bob)"
	no_node_drained
}
