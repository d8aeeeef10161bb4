#!/usr/bin/env bats
# What the nodes' agents tell the controller about themselves. No job runs here.
# shellcheck disable=SC2154 # set in delivery.bash

load ../harness/helpers
load ../harness/delivery

doctor_says() {
	[[ $(sfit doctor) == *"$1"* ]]
}

# say_for NODE STATUS: sends an update in that node's name.
say_for() {
	local call=$BATS_TEST_TMPDIR
	printf 0 >"$call/array_inx"
	printf 'sfit-live1 %s\nsfit-turn1 at=0 round=0\nsfit-node1 %s\t\n' "$1" "$2" >"$call/admin_comment"
	contains "$("$BATS_FILE_TMPDIR/call" "$call" 2>&1)" "sfit-turn1 at="
}

setup_file() {
	local prefix=${slurm_prefix:-/usr}
	gcc -o "$BATS_FILE_TMPDIR/call" "$top/tests/data/release-call.c" \
		-I"$prefix/include" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lslurm
}

@test "idle nodes are heard from as soon as they start, and anyone can count them" {
	wait_until 15 delivery_is nodes=2
	contains "$(as-user alice sfit doctor -v)" "hears from the agents of 2 node(s)" \
		"skipped: Silent nodes whose slurmd started before slurmctld, which has been up for less than 200 s"
}

@test "a restarted slurmctld hears from an idle node in about a minute" {
	stop_sender n2
	clusterctl restart slurmctld
	wait_until 75 delivery_is nodes=1
	refute doctor_says "not been heard from"
}

@test "a node whose agent is silent is named, unless it is drained" {
	SECONDS=0
	until doctor_says "1 node(s) are up, but sfit's agent there has not been heard from: n2"; do
		((SECONDS < 230))
		sleep 5
	done
	delivery_is nodes=1
	contains "$(sfit metrics)" 'sfit_node_fault{node="n2",fault="silent"} 1'
	scontrol update nodename=n2 state=drain reason=test
	refute doctor_says "not been heard from"
	scontrol update nodename=n2 state=resume
}

@test "nodes that cannot record, or that run another version, are named as a host list" {
	say_for n2 "version=0.9.0 records=1"
	say_for n3 "version=0.9.0"
	run sfit doctor
	contains "$output" "problem: 1 node(s) cannot record jobs: n3" "2 node(s) run another sfit" ": n[2-3]"
	lacks "$output" "not been heard from"
	equal "$status" 1
}

@test "with PrivateData=nodes, only operators get the list" {
	clusterctl set PrivateData=nodes
	clusterctl restart slurmctld
	contains "$(as-user alice sfit doctor -v)" "The controller does not list its nodes."
	contains "$(sfit doctor -v)" "hears from the agents of"
}
