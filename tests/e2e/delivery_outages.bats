#!/usr/bin/env bats
# Whatever part of the route is missing, a report waits, the log says why, and no node drains.
# shellcheck disable=SC2154 # set in delivery.bash

load ../harness/helpers
load ../harness/delivery

teardown() {
	no_node_drained
}

@test "with the controller's disk full the report stays on its node, until there is room" {
	local job
	mount -t tmpfs -o size=20m,mode=700,uid=slurm tmpfs "$journal"
	kill "$(pgrep -u slurm -f 'sfit-relay.* publish')" # Its lock is under the mount.
	head -c 10M /dev/zero >"$journal/ballast"
	job=$(run_job)
	log_has n1 "stays in the spool and will be sent again: slurmctld's journal is full"
	refute outboxes_are_empty
	delivery_is journal=failing

	rm "$journal/ballast"
	record_of "$job"
	wait_until 30 outboxes_are_empty
	equal "$(log_count slurmctld "No space left on device; reports wait on their nodes")" 1
	log_has slurmctld "sfit: the journal takes reports again"
}

@test "with slurmdbd down reports wait in the journal, and a torn tail costs only its own" {
	local first second files
	wait_until 30 journal_is_empty
	clusterctl stop slurmdbd
	first=$(run_job)
	second=$(run_job)
	outboxes_are_empty
	wait_until 30 delivery_is backlog=2
	wait_until 30 log_has slurmctld "sfit: cannot reach slurmdbd at localhost:6819"

	clusterctl stop slurmctld
	files=("$journal"/*.due)
	{ cat "${files[0]}" && tail -n 1 "${files[1]}" | head -c 70; } >"$TMPDIR/torn"
	rm "${files[@]}"
	install -o slurm "$TMPDIR/torn" "$journal/$EPOCHSECONDS-2-0.due"
	clusterctl start slurmdbd slurmctld

	record_of "$first"
	wait_until 30 journal_is_empty
	equal "$(admin_comment "$second")" ""
	log_has slurmctld "is damaged: lost 1 of its 2 reports"
}

@test "the spool drops, and names, what is too old or damaged, and keeps what is newer" {
	local box=$TMPDIR/outbox
	mkdir "$box"
	touch -d '8 days ago' "$box/7.1"
	echo 'sfit-report1 job=8 node=n1 beg' >"$box/8.1"
	run "$relay" deliver "$box"
	contains "$output" "dropped the report 7.1: the spool holds at most" "dropped the report 8.1: "
	equal "$(ls "$box")" ""

	echo 'sfit-report2 job=9' >"$box/9.1"
	run "$relay" deliver "$box"
	contains "$output" "stays in the spool" "may be older than on this node"
	log_has slurmctld "it is of a later version; upgrade sfit here"
	rm "$box/9.1"
}

@test "the spool holds 10,000 reports, and drops the oldest" {
	local box=$TMPDIR/crowded
	mkdir "$box"
	touch -d '1 hour ago' "$box/1.1"
	(cd "$box" && seq -f '%g.1.new' 2 10001 | xargs touch)
	run "$relay" deliver "$box"
	contains "$output" "dropped the report 1.1: the spool holds at most 10000 reports"
	equal "$(find "$box" -type f | wc -l)" 10000
}

@test "with 200,000 reports due the journal takes no more, until they are gone" {
	local job crowd=$journal/$EPOCHSECONDS-200000-0.due
	# The count is in the name, and the publisher leaves a later version's file alone.
	echo sfit-journal2 >"$crowd"
	wait_until 30 delivery_is backlog=200000
	job=$(run_job)
	log_has slurmctld "is full; reports wait on their nodes"
	delivery_is journal=full
	refute outboxes_are_empty

	rm "$crowd"
	record_of "$job"
}

@test "a publisher that cannot start is logged once, and tried again" {
	mv "$relay" "$relay.away"
	kill "$(publisher_pid)"
	wait_until 30 log_has slurmctld "sfit: cannot start $relay: No such file or directory"
	"$relay.away" status | grep publisher=stopped
	mv "$relay.away" "$relay"
	wait_until 30 delivery_is publisher=running
	equal "$(log_count slurmctld "sfit: cannot start")" 1
}

@test "a report that no plugin took, and whose agent died, is sent when slurmd starts" {
	local job
	clusterctl set JobSubmitPlugins=
	clusterctl restart slurmctld
	job=$(run_job)
	log_has n1 "slurmctld has not loaded job_submit/sfit"
	equal "$(pgrep -u slurm -x sfit-relay)" ""
	clusterctl kill n1

	clusterctl set JobSubmitPlugins=sfit
	clusterctl restart slurmctld
	refute outboxes_are_empty
	clusterctl start n1
	record_of "$job"
}

@test "with no slurmdbd the log says so once, and nothing piles up" {
	wait_until 30 journal_is_empty
	clusterctl set AccountingStorageType= AccountingStorageHost= AccountingStorageTRES=
	clusterctl restart slurmctld n1 n2
	run_job
	run_job
	equal "$(log_count slurmctld "sfit: there is no slurmdbd to write to")" 1
	delivery_is journal=off
	outboxes_are_empty
	journal_is_empty
}
