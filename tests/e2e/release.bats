#!/usr/bin/env bats
# What release 1.0 stored must open whole, and what it printed must still be printed.
# tests/data/release-1.0 is that release's own output: never regenerate it.
# shellcheck disable=SC2154 # set in delivery.bash

load ../harness/helpers
load ../harness/delivery
load history

samples=$top/tests/data/release-1.0

# ran JOB START END NODES CPUS-PER-NODE MIB-PER-NODE [RECORD-FILE]
ran() {
	local count tres comment=null
	count=$(scontrol show hostnames "$4" | wc -l)
	tres="'1=$((count * $5)),2=$((count * $6)),4=$count'"
	[[ -z ${7:-} ]] || comment="'$(<"$samples/$7")'"
	past_jobs "$1" "$1" "time_start=$2" "time_end=$3" "nodelist='$4'" "nodes_alloc=$count" \
		"cpus_req=$((count * $5))" "mem_req=$6" "tres_req=$tres" "tres_alloc=$tres" \
		"admin_comment=$comment"
}

# The cluster is upgraded with reports at every stage of their way.
setup_file() {
	local state=$SFIT_CLUSTER/state/sfit
	ran 1 1798278617 1798278620 n1 1 500 one-node.record
	ran 2 1798278617 1798278620 'n[1-2]' 1 500 two-nodes.record
	ran 3 1798278623 1798278624 'n[1-2]' 1 500
	ran 4 1798278629 1798278630 n1 1 500
	ran 5 1798278632 1798278637 n1 1 500
	ran 100 1798196400 1798200000 'c[001-100]' 4 8192 many-nodes.record
	ran 101 1798196400 1798200000 'c[001-002]' 4 8192 js1.record

	clusterctl stop n1 n2 slurmctld
	clusterctl set FirstJobId=1000
	echo 'not a policy' >/etc/slurm/sfit.yaml
	install -o slurm -m 600 "$samples"/{policy.yaml,owners} "$state"
	install -o slurm -m 600 "$samples"/journal/* "$journal"
	cp "$samples"/outbox/* "$(outbox_of n1)"
	# As after a reboot, whichever boot this is.
	sed 's/ boot=[0-9]*/ boot=1/' "$samples/running/5" >"$SFIT_CLUSTER/spool/n1/sfit/running/5"
	touch -d @1798278637 "$SFIT_CLUSTER/spool/n1/sfit/running/5"
	clusterctl start slurmctld n1 n2
}

# keeps RECORD SAMPLE-FILE: each of the sample's words is there, if with further parts.
keeps() {
	local word words
	read -ra words <"$samples/$2"
	for word in "${words[@]}"; do
		[[ " $1 " == *" $word"[\ /]* ]] || fail "no \"$word\" in: $1" || return
	done
}

@test "its journal becomes the record that it made of it" {
	keeps "$(record_of 3)" journal.record
}

@test "its node's outbox becomes the record that it made of it" {
	keeps "$(record_of 4)" outbox.record
}

@test "its tally of a running job becomes a record" {
	contains "$(record_of 5)" " need=103M peak=103M limit=500M " " accuracy=lower-bound "
}

@test "its saved policy is in force, for the members of a group" {
	run as-user alice sbatch -H -t 3:00:00 --wrap true
	contains "$output" "rule lab"
	as-user bob sbatch -H -t 3:00:00 --wrap true
}

@test "its saved owners are read" {
	clusterctl stop slurmctld
	sed 's/^64102:alice:alice:/70000:carol:staff:/' "$samples/owners" \
		>"$SFIT_CLUSTER/state/sfit/owners"
	clusterctl start slurmctld
	run setpriv --reuid 70000 --regid 70000 --clear-groups jobdesc submit time_limit=180
	contains "$output" "rule lab"
}

# Advice may get better, so of that only the keys are held.
@test "its JSON is still there, value for value" {
	for job in 1 2 100 101; do
		equal "$(sfit "$job" --json | jq -c --slurpfile old "$samples/$job.json" '
			. as $new | $old[0] | [paths(type != "object" and type != "array") as $path |
				select(if $path[0] == "notes" or $path[0:2] == ["advice", "sbatch"] then false
					else ($new | getpath($path[:-1]) | has($path[-1]) | not) or
						($path[0] != "advice" and getpath($path) != ($new | getpath($path)))
					end) | $path]')" "[]"
	done
}

@test "its CSV is still there, with new columns last" {
	columns=$(head -n 1 "$samples/jobs.csv" | tr , '\n' | wc -l)
	equal "$(sfit 1 2 100 101 --csv | cut -d , -f "1-$columns")" "$(<"$samples/jobs.csv")"
}

@test "its seff output is unchanged" {
	equal "$(for job in 1 2 100 101; do sfit seff "$job"; done)" "$(<"$samples/seff.txt")"
}
