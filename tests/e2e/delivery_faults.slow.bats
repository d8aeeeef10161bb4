#!/usr/bin/env bats
# 500 jobs, while every part of the route is killed in turn.
# shellcheck disable=SC2154 # set in delivery.bash

load ../harness/helpers
load ../harness/delivery

total=500

reported() {
	local files=("$copies"/n?/*)
	((${#files[@]} >= $1))
}

# Keeps the daemon down until twenty more reports have been made, or for two seconds.
crash() {
	local files=("$copies"/n?/*)
	clusterctl kill "$1"
	wait_until 2 reported $((${#files[@]} + 20)) 2>/dev/null || true
	clusterctl start "$1"
	# slurmdbd may exit when it loses its database.
	[[ $1 != mariadb ]] || clusterctl restart slurmdbd
}

running_are() {
	[[ $(squeue -h -t R,CG -o %j | sort | uniq -c | xargs) == "$1" ]]
}

# A controller that is killed forgets the jobs that it started in its last seconds, gives their IDs
# out again, and drains their nodes, with or without sfit. So no job starts until its state is on
# disk, and then forty end at once as it dies.
crash_controller() {
	local files
	submit --array=1-40 --no-requeue -o /dev/null -J last -p spare \
		--wrap "workload hold \$((SLURM_ARRAY_TASK_ID % 4 * 8 + 1)) await $TMPDIR/end"
	scontrol update PartitionName=main State=DOWN
	wait_until 60 running_are "40 last"
	touch "$TMPDIR/started"
	submit --hold --wrap true -J save-state
	wait_until 30 test "$SFIT_CLUSTER/state/job_state" -nt "$TMPDIR/started"
	files=("$copies"/n?/*)
	touch "$TMPDIR/end"
	wait_until 30 reported $((${#files[@]} + 5))
	crash slurmctld
	# It believes that jobs which ended just before are running, and would notice only in minutes.
	scancel --name=last
	scancel --name=save-state
	scontrol update PartitionName=main State=UP
}

kill_publisher() {
	wait_until 30 publisher_pid
	kill -KILL "$(publisher_pid)"
}

# Compares every run that accounting knows with the nodes' reports, and lists what is wrong in
# $TMPDIR/wrong.
records_are_right() {
	sql "select id_job, id_array_task, state, nodes_alloc, admin_comment
		from test_job_table where time_start and nodes_alloc" >"$TMPDIR/rows"
	awk '
	function word(key, i) {
		for (i = 1; i <= NF; i++)
			if (index($i, key "=") == 1) return substr($i, length(key) + 2)
	}
	/^missed / { reported[$2] = missed[$2] = 1; next }
	/^sfit-report1 / {
		job = word("job")
		reported[job] = 1
		if (word("peak") != "") peaks[job] = peaks[job] " " int((word("peak") + 2^20 - 1) / 2^20) "M "
		if (word("steps") != "") measured[job, word("node")] = 1
		next
	}
	$5 == "sfit1" {
		nodes[$1] = word("nodes")
		allocated[$1] = $4
		peak = word("peak")
		if (peak != "" && !missed[$1] && !index(peaks[$1], " " peak " "))
			print "job", $1, "has peak", peak, "but its nodes reported", peaks[$1]
		if ($3 == 3 && nodes[$1] == $4 "/" $4 && peak + 0 < $2 % 4 * 8 + 1)
			print "job", $1, "has peak", peak, "but held", $2 % 4 * 8 + 1
	}
	END {
		for (job in reported) {
			wanted = measured[job, "n1"] + measured[job, "n2"] "/" allocated[job]
			if (!nodes[job]) print "job", job, "has no record"
			else if (!missed[job] && nodes[job] != wanted)
				print "job", job, "has nodes", nodes[job], "for", wanted
		}
	}' "$copies"/n?/* "$TMPDIR/rows" >"$TMPDIR/wrong" &&
		[[ ! -s $TMPDIR/wrong ]]
}

has_settled() {
	queue_is_empty && outboxes_are_empty &&
		[[ $(sdiag) == *"DBD Agent queue size: 0"* ]] && records_are_right
}

show_stall() {
	fail "$(sinfo -N -o '%N %t %E' && squeue && tail -n 20 "$SFIT_CLUSTER"/log/{slurmctld,n1}.log)"
}

# shellcheck disable=SC2016 # expanded in the jobs
setup_file() {
	local step=0 fault work='workload hold $((SLURM_ARRAY_TASK_ID % 4 * 8 + 1))'
	copy_reports together
	# A job whose launch was lost with a daemon is then noticed, and run again, soon.
	clusterctl set BatchStartTimeout=5 SlurmdTimeout=20 AuthInfo=cred_expire=5
	echo 'PartitionName=spare Nodes=n[1-2]' >>"$SLURM_CONF"
	# A new database cannot recover from a crash before its first checkpoint.
	clusterctl restart mariadb slurmdbd slurmctld n1 n2
	submit --array="1-$((total / 5))%4" --no-requeue -o /dev/null -N2 --wrap "$work"
	submit --array="1-$((total * 4 / 5))%12" --no-requeue -o /dev/null --wrap "$work"

	for fault in kill_publisher crash_controller "crash n2" "crash slurmdbd" "crash mariadb" \
		"scontrol reconfigure" kill_publisher; do
		wait_until 120 reported $((++step * total / 10)) || show_stall
		refute queue_is_empty
		$fault
	done
	wait_until 180 has_settled || records_are_right || true
}

@test "every job whose node reported has a record, with the figures that its nodes reported" {
	equal "$(head -n 20 "$TMPDIR/wrong")" ""
	outboxes_are_empty
}

@test "nearly all jobs are among those, and the faults met a busy route" {
	between "$(awk '$5 == "sfit1"' "$TMPDIR/rows" | wc -l)" $((total * 19 / 20)) $((total * 2))
	log_has slurmctld "sfit: the publisher has stopped"
	log_has slurmctld "sfit: slurmdbd answers again"
}

@test "each record is there once, and was written again only to cover a late node" {
	equal "$(sql "select id_job from test_job_table
		where system_comment != '' or admin_comment like '%sfit1%sfit1%'")" ""
	equal "$(sql "select id_job from txn_table join test_job_table
		on name = concat('job_db_inx=', job_db_inx)
		group by job_db_inx, id_job, nodes_alloc having count(*) > nodes_alloc")" ""
}

@test "no node drained, and one publisher runs and no zombie" {
	no_node_drained
	equal "$(pgrep -u slurm -f 'sfit-relay.* publish')" "$(publisher_pid)"
	refute pgrep --runstates Z --parent "$(clusterctl pid slurmctld n1 n2 | paste -sd,)" sfit-relay
}
