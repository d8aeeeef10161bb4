#!/usr/bin/env bats
# Jobs that careless advice would harm. tests/bench/advice does the same with real programs.
# shellcheck disable=SC2154,SC2030,SC2031 # variables that run and start set

bats_require_minimum_version 1.5.0
load ../harness/helpers

# start VARIABLE NAME SBATCH-OPTIONS COMMAND: the options go into the script, where accounting does
# not see them.
start() {
	local script=$SFIT_CLUSTER/home/alice/$1.sh
	printf '#!/bin/sh\n#SBATCH --job-name=%s --time=5 %s\n%s\n' "${@:2}" >"$script"
	export "$1=$(submit "$script")"
}

setup_file() {
	local job
	cd "$SFIT_CLUSTER/home/alice" || return
	workload write warm.dat 100 write cold.dat 100 evict cold.dat write big.dat 60 evict big.dat

	start warm warm --mem=2G 'workload map warm.dat sleep 3'
	start cold cold --mem=2G 'workload map cold.dat sleep 3'
	start cramped cramped --mem=40 "workload$(printf ' read big.dat%.0s' {1..20})"
	start heavy sample_1 --mem=2G 'workload spike 140'
	start light sample_2 --mem=2G 'workload spike 85'
	start serial serial '-c 4' 'workload burn 1 sleep 3'
	start slots slots '-N 1 -n 4' 'workload burn 1 sleep 3'
	# Four processes on one CPU, as on a node that is busy.
	start crowded crowded '-c 4' 'taskset -c 0 workload fork 4 burn 0.3 meet sleep 3'
	start killed grown_1 --mem=150 'exec workload hold 160'
	for job in "$warm" "$cold" "$cramped" "$heavy" "$light" "$serial" "$slots" "$crowded" "$killed"; do
		record_of "$job" >/dev/null
	done
	start grown grown_2 --mem=220 'exec workload hold 160'
	record_of "$grown" >/dev/null
}

# advice JQ-FILTER SFIT-ARGUMENT...
advice() {
	sfit "${@:2}" --json | jq -r ".advice | $1"
}

notes() {
	sfit "$1" --json | jq -r '[.notes[].code] | join(" ")'
}

@test "a cut leaves room for a mapped file, whether or not it was cached already" {
	between "$(advice .mem.ask "$warm")" 110 150
	between "$(advice .mem.ask "$cold")" 110 150
	contains "$(notes "$warm")" mapped-files
}

@test "a job that reads the same pages over and over is advised more memory" {
	contains "$(notes "$cramped")" thrashed
	equal "$(advice '.sbatch | join(" ")' "$cramped")" --mem=80M
}

@test "the advice for a light run covers a heavier one of its kind" {
	between "$(advice .mem.ask "$light")" 200 300
	equal "$(advice .runs "$light")" 2
}

@test "one task with one thread is advised one CPU" {
	contains "$(advice '.sbatch | join(" ")' "$serial")" --cpus-per-task=1
}

@test "a job keeps its tasks, even if one thread did the work" {
	equal "$(word "$(record_of "$slots")" tasks)" 4
	between "$(word "$(record_of "$slots")" threads)" 1 1.4
	lacks "$(sfit "$slots")" --ntasks --cpus-per-task
}

@test "processes that had to share a CPU are not serial" {
	between "$(word "$(record_of "$crowded")" threads)" 3 5
	lacks "$(sfit "$crowded")" serial --ntasks --cpus-per-task
}

@test "runs with different requests get one amount that serves them all" {
	run -0 as-user alice sfit --kind grown --summary
	contains "$output" 'One request for the 2 runs' '#SBATCH --mem='
}

@test "after a kill and a run that completed, the advice names what that one needed" {
	between "$(advice .mem.ask "$killed")" 176 200
	between "$(advice .mem.ask "$grown")" 176 200
	lacks "$(advice .verdict "$grown")" 'ran out'
}
