#!/usr/bin/env bats
# Two controllers share one journal.

load ../harness/helpers
load ../harness/delivery

@test "a standby controller publishes what the primary left, and takes reports itself" {
	local before after
	# Both listen on one port, so each needs an address of its own.
	sed -i 's/ standby//; $a 127.0.0.2 standby' /etc/hosts
	sed -i '/^SlurmctldHost=/a SlurmctldHost=standby' "$SLURM_CONF"
	clusterctl set CommunicationParameters=NoCtldInAddrAny SlurmctldTimeout=3 MessageTimeout=5
	clusterctl restart slurmctld n1 n2
	wait_until 30 publisher_pid
	rm "$SFIT_CLUSTER/state/slurmctld.pid" # Or the standby ends the process that it names.
	clusterctl start standby

	kill -STOP "$(publisher_pid)"
	before=$(run_job)
	wait_until 30 outboxes_are_empty
	equal "$(admin_comment "$before")" ""
	clusterctl stop slurmctld
	kill -KILL "$(publisher_pid)"
	wait_until 60 log_has standby "Running as primary controller"
	record_of "$before"

	after=$(run_job)
	wait_until 30 outboxes_are_empty
	# With or without sfit, the standby of Slurm 26.05 holds its messages to slurmdbd back.
	clusterctl stop standby
	clusterctl start slurmctld
	record_of "$after"
	wait_until 30 journal_is_empty
	equal "$(writes_to "$before") $(writes_to "$after")" "1 1"
	no_node_drained
}
