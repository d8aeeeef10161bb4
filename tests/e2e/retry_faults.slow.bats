#!/usr/bin/env bats
# Jobs that have to run again, SFIT_RETRY_JOBS of them, while daemons and relays are killed at random.
# Each job notes its own runs, since accounting may lose some.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in requeue.bash
load ../harness/helpers
load policy
load requeue

total=${SFIT_RETRY_JOBS:-$((${SFIT_EMULATED:-0} ? 20 : 60))}

write_script() {
	cat >"$1" <<-'END'
		#!/bin/sh
		exec 9>>"runs/${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID"
		flock -n 9 || echo twice >&9
		echo "$SLURM_MEM_PER_NODE" >&9
		"$@" && echo done >&9
	END
}

all_launches_arrived() {
	[[ $(squeue -h -t R -o %r) != *Prolog* ]]
}

save_state() {
	touch "$TMPDIR/now"
	submit --hold --wrap true -J save-state >/dev/null
	wait_until 30 test "$SFIT_CLUSTER/state/job_state" -nt "$TMPDIR/now"
}

# With or without sfit, a launch that dies with slurmd drains the node, and a killed controller starts
# the jobs of its last seconds twice. So no job starts just then, while the others go on ending.
kill_daemon() {
	scontrol update PartitionName=main State=DOWN
	[[ $1 != slurmctld ]] || save_state
	wait_until 30 all_launches_arrived
	sleep 0.5
	clusterctl kill "$1"
	sleep "$((RANDOM % 2)).$((RANDOM % 10))"
	clusterctl start "$1"
	wait_until 60 scontrol update PartitionName=main State=UP
	scancel --name=save-state
}

# While slurmctld is stopped, those of batch steps pile up. Other clusters' are outside our namespace.
kill_relays() {
	local pid
	kill -STOP "$(clusterctl pid slurmctld)"
	sleep 1.5
	for pid in $(pgrep -f 'sfit-relay requeue '); do
		kill -KILL "$pid" && echo "relay killed" >>faults
	done
	kill -CONT "$(clusterctl pid slurmctld)"
}

setup_file() {
	local faults=("kill_daemon "{slurmctld,n1,n2,slurmdbd} kill_relays)
	local fault share=$((total / 5))
	RANDOM=${SFIT_SEED:-1}
	allow_quick_requeues
	((${SFIT_EMULATED:-0})) || clusterctl set BatchStartTimeout=5 SlurmdTimeout=20
	clusterctl set AuthInfo=cred_expire=5 UnkillableStepTimeout=200
	clusterctl restart slurmctld n1 n2
	use_policy <<<'{version: 1, partitions: {"*": {retry: 1}}}'
	cd "$SFIT_CLUSTER/home/alice" || return
	install -d -o alice runs
	write_script job.sh

	for ((i = 0; i < share * 2; i++)); do
		job plain -a 1-2 -c 6 --mem=40 job.sh workload sleep $((RANDOM % 3)).$((RANDOM % 10)) hold 60
		((i % 4)) || job steps -a 1-2 -N 2 -c 3 --mem=40 job.sh srun workload sleep 0.5 hold 60
	done >/dev/null
	while ((SECONDS < 600)) && squeue -h -t PD -o %r | grep -qv held; do
		fault=${faults[RANDOM % ${#faults[@]}]}
		echo "$fault" >>faults
		$fault
		sleep 2
	done
	wait_until 120 queue_is_empty || true
}

setup() {
	cd "$SFIT_CLUSTER/home/alice" || return
}

@test "no job is left held or waiting, and no node drained" {
	echo "# faults: $(sort faults | uniq -c | xargs -d '\n')" >&3
	equal "$(squeue -h -o '%i %t %r')" ""
	no_node_drained
}

@test "each job completed, never ran twice at once, and ran at most twice at one size" {
	local runs
	runs=$(for file in runs/*; do xargs <"$file"; done)
	sort <<<"$runs" | uniq -c | sed 's/^/# /' >&3
	equal "$(wc -l <<<"$runs")" "$total"
	equal "$(grep -vxE '(40 ){1,2}(80 (done )?)?80 done' <<<"$runs")" ""
}
