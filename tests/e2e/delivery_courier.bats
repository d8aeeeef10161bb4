#!/usr/bin/env bats
# A node's courier sends its reports, and nothing depends on it.
# shellcheck disable=SC2154 # set in delivery.bash

load ../harness/helpers
load ../harness/delivery

teardown() {
	[[ ! -e $relay.away ]] || mv "$relay.away" "$relay"
	no_node_drained
}

listens_on() {
	[[ $(ss -Hlxp) == *"pid=$(courier_pid "$1"),"* ]]
}

@test "jobs that end together get their records with no relay of their own" {
	wait_until 30 delivery_is publisher=running
	wait_until 30 listens_on n1
	wait_until 30 listens_on n2
	mv "$relay" "$relay.away"
	submit --array=1-6 -N 2 -o /dev/null --wrap true
	wait_until 60 records_written 6
	equal "$(sql "select count(*) from test_job_table where admin_comment like '% nodes=2/2 %'")" 6
}

@test "a user cannot reach the courier" {
	[[ -S $SFIT_CLUSTER/spool/n1/sfit/courier ]]
	refute as-user alice stat "$SFIT_CLUSTER/spool/n1/sfit/courier"
}

@test "with the courier hung, or dead, the epilog starts a relay" {
	kill -STOP "$(courier_pid n1)"
	record_of "$(run_job)"
	stop_courier n1
	record_of "$(run_job)"
}

@test "the courier ends with slurmd, and one comes with the next, also after a reconfigure" {
	clusterctl restart n1
	wait_until 30 listens_on n1
	clusterctl kill n1
	wait_until 30 refute courier_pid n1
	clusterctl start n1
	scontrol reconfigure
	record_of "$(run_job)"
	wait_until 30 listens_on n1
	equal "$(courier_pid n1 | wc -l)" 1
}

@test "a courier that failed to deliver starts afresh" {
	local job before
	before=$(courier_pid n2)
	clusterctl set JobSubmitPlugins=
	clusterctl restart slurmctld
	job=$(submit -w n2 --wrap true)
	wait_until 30 log_has n2 "slurmctld has not loaded job_submit/sfit"
	clusterctl set JobSubmitPlugins=sfit
	clusterctl restart slurmctld
	record_of "$job"
	wait_until 30 listens_on n2
	refute equal "$(courier_pid n2)" "$before"
}
