#!/usr/bin/env bats
# A job's figures while it runs, and its curves. The jobs are shared, since nodes send only once a round.
# shellcheck disable=SC2154 # set in delivery.bash

load ../harness/helpers
load ../harness/delivery

# figure USER JOB FIELD
figure() {
	as-user "$1" sfit "$2" --json | jq -r ".jobs[0].$3"
}

# needs JOB LOW HIGH: as its owner sees it, with every node counted.
needs() {
	as-user alice sfit "$1" --json | jq -e --argjson low "$2" --argjson high "$3" \
		'.jobs[0] as $job | $job.source == "live" and (.nodes | length) == $job.nodes and
			$job.need >= $low and $job.need <= $high' >/dev/null
}

has_note() {
	sfit "$1" --json | jq -e --arg code "$2" 'any(.notes[]; .code == $code)' >/dev/null
}

setup_file() {
	local leak
	stop=$SFIT_CLUSTER/home/alice/stop
	leak=$(printf 'hold 10 sleep 0.8 %.0s' {1..60})
	one=$(submit -w n1 --mem=200 -t 10 --wrap "workload hold 180 burn 1 await $stop")
	two=$(submit -N 2 --mem=1000 -t 10 --wrap "srun workload on n1 hold 100 on n2 hold 300 on all await $stop")
	spike=$(submit -w n2 --mem=1000 -t 10 --wrap "workload hold 40 sleep 9 spike 400 sleep 26")
	leaky=$(submit -w n2 --mem=400 -t 10 --wrap "workload $leak")
	export stop one two spike leaky
}

teardown() {
	no_node_drained
}

@test "a running job's need appears within a minute, on one node and on two" {
	wait_until 60 needs "$one" 180 200
	wait_until 60 needs "$two" 300 330
	wait_until 60 eval "between \$(figure alice $one cputime) 0.5 3 2>/dev/null"
	between "$(figure alice "$one" age)" 0 60
	between "$(figure alice "$one" cpu)" 0.1 60
	between "$(as-user alice sfit "$two" --json | jq '.nodes[0].need')" 100 130
}

@test "the page and the table say how old the figures are, and warn near the limit" {
	contains "$(as-user alice sfit "$one")" "is near its memory limit" "need 18" "so far, as of"
	lacks "$(as-user alice sfit "$two")" "near its"
	contains "$(as-user alice sfit -s R)" " AGE" "near the memory limit: $one"
	lacks "$(as-user alice sfit -s R -n)" "near the"
}

@test "another user gets nothing, until made an operator" {
	equal "$(figure bob "$one" source)/$(figure bob "$one" need)" slurm/null
	lacks "$(as-user bob sfit -a -s R -o source)" live
	sacctmgr -i add account staff
	sacctmgr -i add user bob account=staff adminlevel=operator
	wait_until 30 eval "[[ \$(figure bob $one source) == live ]]"
}

@test "the figures come back after a restart of slurmctld, and a new agent keeps its send slot" {
	local turn
	turn=$(<"$(spool_of n1)/turn")
	clusterctl restart slurmctld n1
	wait_until 60 needs "$one" 180 200
	wait_until 60 needs "$two" 300 330
	equal "$(<"$(spool_of n1)/turn")" "$turn"
	refute log_has slurmctld "sfit: refused"
}

@test "they added no step, and give way to the record" {
	touch "$stop"
	contains "$(record_of "$two")" " curves="
	equal "$(sacct -j "$one" -n -P -o JobID | xargs)" "$one $one.batch $one.extern"
	equal "$(figure alice "$two" source)/$(figure alice "$two" age)" sfit/null
}

@test "a spike shows in one or two steps of the curve, and is called brief" {
	record_of "$spike"
	run sfit "$spike" --json
	between "$(jq '[.curves.need[] | select(. > 400)] | length' <<<"$output")" 1 4
	between "$(jq '.curves.need | sort | .[length / 2 | floor]' <<<"$output")" 40 64
	has_note "$spike" brief-peak
	contains "$(LC_ALL=C.UTF-8 sfit "$spike")" "Over the run, in steps of 2s" "▁▁" "█"
	contains "$(LC_ALL=C sfit "$spike")" ".." "#"
}

@test "a job that was killed as it grew is told so" {
	record_of "$leaky"
	has_note "$leaky" out-of-memory
	has_note "$leaky" still-climbing
}
