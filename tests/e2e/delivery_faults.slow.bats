#!/usr/bin/env bats
# SFIT_FAULT_JOBS jobs run while every part of the route fails in turn. Each record is held to
# what its job says that it did.
# shellcheck disable=SC2154 # set in delivery.bash

load ../harness/helpers
load ../harness/delivery

total=${SFIT_FAULT_JOBS:-$((${SFIT_EMULATED:-0} ? 165 : 500))}
script=$top/tests/e2e/faults.job
patience=180
faults=(kill_publisher crash_controller "spoil read-only" "crash slurmdbd" suspend_and_requeue
	"spoil no-blocks" "crash mariadb" kill_agents reconfigure "spoil no-inodes" kill_slurmd)

launched() {
	(($(wc -l <launches) >= $1))
}

describe_cluster() {
	sinfo -N -o '%N %t %E'
	squeue
	ps -o pid,stat,nlwp,wchan:20,etimes,args -C slurmctld,slurmd,slurmstepd,sfit-relay
	tail -n 20 "$SFIT_CLUSTER"/log/{slurmctld,n1,n2}.log /run/cluster/n?.stderr
}

await() {
	wait_until "$patience" "$@" || fail "$(describe_cluster 2>&1)"
}

# Lets ten more tasks begin, or two seconds pass.
linger() {
	wait_until 2 launched $(($(wc -l <launches) + 10)) 2>/dev/null || true
}

crash() {
	clusterctl kill "$1"
	linger
	clusterctl start "$1"
	# slurmdbd may exit when it loses its database.
	[[ $1 != mariadb ]] || clusterctl restart slurmdbd
}

spoil() {
	break_spool n1 "$1"
	linger
	sleep 1
	repair_spool n1
}

# Slurm 25.05.8 crashes in its last save of state, with or without sfit, if an array's waiting tasks
# have changed since they were last listed.
reconfigure() {
	if (($(slurm_release) == 2505)); then
		scontrol update PartitionName=main State=DOWN
		squeue >/dev/null
	fi
	scontrol reconfigure
	# Before 23.11 that sets the next job ID back to the last saved. A new job moves it past those
	# still in use, which would otherwise be given out again once they are purged.
	scancel "$(submit --hold --wrap true)"
	scontrol update PartitionName=main State=UP
}

kill_publisher() {
	await publisher_pid
	kill -KILL "$(publisher_pid)"
}

# While reports are on their way: the whole agent of one node, and the sender of the other.
kill_agents() {
	local nodes
	for nodes in "n1 n2" "n2 n1" "n1 n2"; do
		kill -KILL "$(await agent_pid "${nodes% *}")" "$(await sender_pid "${nodes#* }")"
		linger
	done
}

all_worked() {
	local job
	for job; do compgen -G "$job.*.worked" >/dev/null || return; done
}

# start_victims COUNT SBATCH-OPTION...: jobs that run until release_victims, in the array `victims`.
start_victims() {
	local i
	rm -f release
	victims=()
	for ((i = 0; i < $1; i++)); do
		victims+=("$(submit -o /dev/null -p spare "${@:2}" "$script" release)")
	done
	await all_worked "${victims[@]}"
}

release_victims() {
	touch release
}

is_gone() {
	[[ -z $(squeue -h -t "$1" -p "$2") ]]
}

# A controller that is killed forgets the jobs that it started in its last seconds, gives their IDs
# out again, and drains their nodes, with or without sfit. So no job starts until its state is on
# disk, and then several end at once as it dies.
crash_controller() {
	start_victims 8 --no-requeue
	scontrol update PartitionName=main State=DOWN
	await is_gone R,CG main
	touch "$TMPDIR/started"
	submit --hold --wrap true -J save-state
	await test "$SFIT_CLUSTER/state/job_state" -nt "$TMPDIR/started"
	release_victims
	sleep 0.2
	crash slurmctld
	# It believes that jobs which ended just before are running, and would notice only in minutes.
	scancel --partition=spare
	scancel --name=save-state
	scontrol update PartitionName=main State=UP
}

suspend_and_requeue() {
	local job
	start_victims 4 --requeue -w n1
	scontrol suspend "$(IFS=, && echo "${victims[*]:1}")"
	sleep 4
	scancel "${victims[1]}"
	scontrol resume "${victims[2]}"
	# Held, so that neither starts again before it has been given its node.
	for job in "${victims[0]}" "${victims[3]}"; do scontrol requeuehold "$job"; done
	release_victims
	for job in "${victims[0]}" "${victims[3]}"; do
		await job_is "$job" PENDING
		! slurmd_forgets_late || scontrol update job "$job" ReqNodeList=n2
		hurry_requeued "$job"
		scontrol release "$job"
	done
	await is_gone PD,R spare
}

# Prints those of the lines' jobs that still run, and fails if there is none.
still_running() {
	squeue -h -t R -o %i | grep -xF "$1"
}

# Some jobs are being cancelled at that moment, and others end while it is down.
kill_slurmd() {
	local running
	start_victims 6 --no-requeue -w n2
	scancel "${victims[@]:3}"
	sleep 0.5
	clusterctl kill n2
	release_victims
	linger
	running=$(squeue -h -t R -w n2 -o %i)
	clusterctl start n2
	# Slurm would notice only in minutes that a job's launch was lost.
	wait_until 20 refute still_running "$running" &>/dev/null ||
		still_running "$running" | xargs -r scancel
}

records_are_right() {
	sql "select id_job, time_submit, time_start, time_end, nodes_alloc, time_suspended, admin_comment
		from test_job_table where time_start and nodes_alloc order by job_db_inx" >rows
	find . -name '*.worked' -printf '%f\n' >worked
	awk -v slack=$((${SFIT_EMULATED:-0} ? 20 : 1)) -v extra=20 -f "$top/tests/e2e/faults.awk" \
		launches worked rows >findings && [[ ! -s findings ]]
}

has_settled() {
	is_gone PD,R,S main,spare && outboxes_are_empty &&
		[[ $(sdiag) == *"DBD Agent queue size: 0"* ]] && records_are_right
}

setup_file() {
	local fault round before rounds=$(((total + 2499) / 2500))
	local batch=$((total / rounds / ${#faults[@]}))
	local pairs=$(((batch + 4) / 5)) at_once=$((${SFIT_EMULATED:-0} ? 2 : 12))
	own_file_system n1
	# A job whose launch or end was lost with a daemon is then noticed soon.
	((${SFIT_EMULATED:-0})) || clusterctl set BatchStartTimeout=5 SlurmdTimeout=20 AuthInfo=cred_expire=5
	# A step that cannot reach slurmctld within MessageTimeout sleeps for a minute, and Slurm drains
	# the node if that outlasts UnkillableStepTimeout. An emulated controller is slow to start.
	((!${SFIT_EMULATED:-0})) || clusterctl set MessageTimeout=40
	clusterctl set MinJobAge=10 UnkillableStepTimeout=200
	echo 'PartitionName=spare Nodes=n[1-2] PriorityJobFactor=9 PriorityTier=9' >>"$SLURM_CONF"
	# A new database cannot recover from a crash before its first checkpoint.
	clusterctl restart mariadb slurmdbd slurmctld n1 n2
	cd "$SFIT_CLUSTER/home/alice" || return
	install -o alice /dev/null launches
	install "$script" job && script=$PWD/job

	for ((round = 0; round < rounds; round++)); do
		for fault in "${faults[@]}"; do
			before=$(wc -l <launches)
			submit --array="1-$pairs%$(((at_once + 2) / 3))" --no-requeue -o /dev/null -N2 --wrap "srun $script" >/dev/null
			submit --array="1-$((batch - pairs))%$at_once" --no-requeue -o /dev/null "$script" >/dev/null
			await launched $((before + batch / 3))
			echo "# $SECONDS s, $(wc -l <launches) launches: $fault" >&3
			$fault
			await is_gone PD main
		done
	done
	wait_until "$patience" has_settled || records_are_right || true
}

setup() {
	cd "$SFIT_CLUSTER/home/alice" || return
}

@test "every job that ran has a record, and no figure in one is wrong" {
	echo "# $(wc -l <rows) rows: $(grep -c ^wrong: findings) wrong, $(grep -c ^missing: findings)" \
		"missing; $(grep -c =exact rows) exact, $(grep -c =lower-bound rows) lower bounds," \
		"$(grep -c ' nodes=0/' rows) without figures" >&3
	equal "$(head -n 20 findings)" ""
	outboxes_are_empty
}

@test "most records are exact, and the faults met a busy route" {
	between "$(grep -c ' cputime=.* accuracy=exact' rows)" $((total * 3 / 5)) $((total * 2))
	log_has slurmctld "sfit: the publisher has stopped"
	log_has n1 "cannot measure a step"
	log_has n2 "sfit: the node agent has stopped"
}

@test "each record is there once, and was written again only to cover a late node" {
	equal "$(sql "select id_job from test_job_table
		where system_comment != '' or admin_comment like '%sfit1%sfit1%'")" ""
	equal "$(sql "select id_job from txn_table join test_job_table
		on name = concat('job_db_inx=', job_db_inx)
		group by job_db_inx, id_job, nodes_alloc having count(*) > nodes_alloc + 1")" ""
}

@test "each node has its agent, and one publisher runs and no zombie" {
	wait_until 30 agent_pid n1
	wait_until 30 agent_pid n2
	equal "$(pgrep -u slurm -f 'sfit-relay.* publish')" "$(publisher_pid)"
	refute pgrep --runstates Z --parent "$(clusterctl pid slurmctld n1 n2 | paste -sd,)" sfit-relay
}

@test "no node drained" {
	no_node_drained
}
