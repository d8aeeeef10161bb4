#!/usr/bin/env bats
# 500 jobs, while every part of the route is killed in turn.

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
}

kill_publisher() {
	wait_until 30 publisher_pid
	kill -KILL "$(publisher_pid)"
}

# shellcheck disable=SC2016 # expanded in the jobs
setup_file() {
	local step=0 fault
	copy_reports
	clusterctl restart mariadb # A new database cannot recover from a crash before its first checkpoint.
	# A job whose launch or end was lost with a daemon is then noticed soon.
	clusterctl set BatchStartTimeout=5 SlurmdTimeout=20
	scontrol reconfigure
	submit --array="1-$((total * 4 / 5))%12" --no-requeue -o /dev/null \
		--wrap 'workload hold $((SLURM_ARRAY_TASK_ID % 4 * 8 + 1))'
	submit --array="1-$((total / 5))%3" --no-requeue -o /dev/null -N2 \
		--wrap 'workload hold $((SLURM_ARRAY_TASK_ID % 4 * 8 + 1))'

	for fault in kill_publisher "crash slurmdbd" "crash slurmctld" "crash mariadb" "crash n2" \
		"scontrol reconfigure" kill_publisher; do
		wait_until 120 reported $((++step * total / 10))
		refute queue_is_empty
		$fault
	done
	wait_until 180 nothing_is_due

	# JOB START TASK STATE NODES RECORD, for every run of every job.
	sql "select id_job, time_start, id_array_task, state, nodes_alloc, admin_comment
		from test_job_table where time_start" >"$TMPDIR/rows"
}

@test "nearly every job ran and reported, so the faults met a busy route" {
	between "$(awk '$4 == 3' "$TMPDIR/rows" | wc -l)" $((total * 9 / 10)) $((total * 2))
	between "$(cat "$copies"/n?/* | cut -d' ' -f2 | sort -u | wc -l)" $((total * 19 / 20)) "$total"
	log_has slurmctld "sfit: the publisher has stopped"
	log_has slurmctld "reports wait in the journal"
}

@test "every job whose node reported has a record, with the figures that its nodes reported" {
	# shellcheck disable=SC2016 # awk's
	run awk '
		function word(key, i) {
			for (i = 1; i <= NF; i++)
				if (index($i, key "=") == 1) return substr($i, length(key) + 2)
		}
		/^sfit-report1 / {
			job = word("job")
			reported[job] = 1
			if (word("peak") != "") peaks[job] = peaks[job] " " int((word("peak") + 2^20 - 1) / 2^20) "M "
			if (word("steps") != "") measured[job, word("node")] = 1
			next
		}
		$6 == "sfit1" {
			recorded[$1] = 1
			runs[$1]++
			nodes[$1] = word("nodes")
			allocated[$1] = $5
			if (word("peak") != "" && !index(peaks[$1], " " word("peak") " "))
				print "job", $1, "has peak", word("peak"), "but its nodes reported", peaks[$1]
			if ($4 == 3 && word("peak") + 0 < $3 % 4 * 8 + 1)
				print "job", $1, "has peak", word("peak"), "but held", $3 % 4 * 8 + 1
		}
		END {
			for (job in reported) {
				wanted = measured[job, "n1"] + measured[job, "n2"] "/" allocated[job]
				if (!recorded[job]) print "job", job, "has no record"
				else if (runs[job] == 1 && nodes[job] != wanted)
					print "job", job, "has nodes", nodes[job], "for", wanted
			}
		}' "$copies"/n?/* "$TMPDIR/rows"
	equal "$status $output" "0 "
}

@test "each record is there once, and was written again only to cover a late node" {
	equal "$(sql "select id_job from test_job_table
		where system_comment != '' or admin_comment like '%sfit1%sfit1%'")" ""
	equal "$(sql "select id_job from txn_table join test_job_table
		on name = concat('job_db_inx=', job_db_inx)
		group by job_db_inx, id_job, nodes_alloc having count(*) > nodes_alloc")" ""
}

@test "no node drained, nothing was dropped, and one publisher runs and no zombie" {
	no_node_drained
	refute grep -h 'dropped.*report' "$SFIT_CLUSTER"/log/{slurmctld,n1,n2}.log
	equal "$(pgrep -u slurm -f 'sfit-relay.* publish')" "$(publisher_pid)"
	refute pgrep --runstates Z --parent "$(clusterctl pid slurmctld n1 n2 | paste -sd,)" sfit-relay
}
