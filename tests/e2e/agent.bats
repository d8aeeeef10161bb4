#!/usr/bin/env bats
# The node agent sends its node's reports, and comes back whatever happens to it.
# shellcheck disable=SC2154 # set in delivery.bash

load ../harness/helpers
load ../harness/delivery

teardown() {
	[[ ! -e $relay.away ]] || mv "$relay.away" "$relay"
	no_node_drained
}

listens_on() {
	[[ $(ss -Hlxp) == *"pid=$(sender_pid "$1"),"* ]]
}

# has_new_agent NODE PID
has_new_agent() {
	[[ $(agent_pid "$1") =~ ^[0-9]+$ && $(agent_pid "$1") != "$2" ]] && listens_on "$1"
}

epilogs_run_on() {
	grep -cE 'spank.*epilog|epilog.*spank' "$SFIT_CLUSTER/log/$1.log"
}

@test "jobs that end together get their records with no relay of their own" {
	wait_until 30 delivery_is publisher=running
	wait_until 30 listens_on n1
	wait_until 30 listens_on n2
	mv "$relay" "$relay.away"
	submit --array=1-6 -N 2 -o /dev/null --wrap true
	wait_until 60 records_written 6
	equal "$(sql "select count(*) from test_job_table where admin_comment like '% nodes=2/2 %'")" 6
	refute log_has n1 "left this node without a report"
}

@test "a user cannot reach the agent" {
	local sockets=(/run/sfit-*/send)
	[[ -S ${sockets[0]} ]]
	refute as-user alice stat "${sockets[0]}"
}

@test "a job ends while the agent hangs, and its record comes when the agent goes on" {
	local job
	kill -STOP "$(sender_pid n1)"
	job=$(run_job)
	refute outboxes_are_empty
	kill -CONT "$(sender_pid n1)"
	record_of "$job"
}

@test "a killed agent comes back, and so does its sender" {
	local agent
	agent=$(agent_pid n1)
	kill -KILL "$agent" "$(sender_pid n1)"
	record_of "$(run_job)"
	wait_until 30 has_new_agent n1 "$agent"
	log_has n1 "sfit: the node agent has stopped"

	kill -KILL "$(sender_pid n1)"
	record_of "$(run_job)"
	equal "$(sender_pid n1 | wc -l)" 1
}

@test "the agent ends with slurmd, and one comes with the next, also after a reconfigure" {
	clusterctl restart n1
	wait_until 30 listens_on n1
	clusterctl kill n1
	wait_until 30 refute agent_pid n1
	wait_until 30 refute sender_pid n1
	clusterctl start n1
	scontrol reconfigure
	record_of "$(run_job)"
	wait_until 30 has_new_agent n1 0
	wait_until 10 refute pgrep --runstates Z --parent "$(clusterctl pid n1)" sfit-relay
}

@test "an agent that failed to deliver keeps trying" {
	local job
	clusterctl set JobSubmitPlugins=
	clusterctl restart slurmctld
	job=$(submit -w n2 --wrap true)
	wait_until 30 log_has n2 "slurmctld has not loaded job_submit/sfit"
	clusterctl set JobSubmitPlugins=sfit
	clusterctl restart slurmctld
	record_of "$job"
}

@test "an agent that starts on a full or read-only spool delivers, and measures once the spool works" {
	local fault
	wait_until 30 queue_is_empty
	own_file_system n1
	clusterctl restart n1
	for fault in read-only no-blocks; do
		break_spool n1 "$fault"
		clusterctl restart n1
		contains "$(record_of "$(run_job)")" " nodes=0/1"
		repair_spool n1
		contains "$(record_of "$(run_job)")" " nodes=1/1 "
	done
}

@test "slurmd starts a process for the epilog hook only where there is no extern step" {
	clusterctl set SlurmdDebug=debug
	clusterctl restart slurmctld n1
	record_of "$(run_job)"
	equal "$(epilogs_run_on n1)" 0
	clusterctl set PrologFlags=
	clusterctl restart slurmctld n1 n2
	record_of "$(run_job)"
	between "$(epilogs_run_on n1)" 1 100
}

@test "the agent also comes back under a slurmd that became a daemon" {
	local agent
	clusterctl stop n2
	wait_until 30 refute agent_pid n2
	SFIT_DAEMONIZE=1 clusterctl start n2
	agent=$(wait_until 30 agent_pid n2)
	kill -KILL "$agent"
	wait_until 30 has_new_agent n2 "$agent"
}
