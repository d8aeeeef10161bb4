#!/usr/bin/env bats
# Measuring on sites that are set up otherwise, and on nodes where something is broken.
# shellcheck disable=SC2154 # set in delivery.bash

load ../harness/helpers
load ../harness/delivery
load ../harness/cgroups

setup_file() {
	# Heterogeneous jobs are started only by the backfill scheduler.
	sed -i '/^SchedulerParameters=/s/$/,bf_interval=1/; /^NodeName=/s/CPUs=48/& ThreadsPerCore=2/' \
		"$SLURM_CONF"
	clusterctl set PrologFlags=
	(($(slurm_release) < 2405)) || clusterctl set SlurmdParameters=config_overrides,contain_spank
	echo 'optional spank_sfit.so summary=yes intervall=1' >/etc/slurm/plugstack.conf
	clusterctl restart slurmctld n1 n2

	lives=$(submit -N 2 --mem=500 --wrap 'srun -N 1 -n 1 -w n2 workload spike 200 burn 1
		srun -N 1 -n 1 -w n2 workload spike 100 burn 1')
	first_only=$(submit -N 2 --mem=500 --wrap 'workload spike 50 burn 1')
	heterogeneous=$(submit --mem=300 : --mem=600 --wrap 'srun workload spike 100 : workload spike 200')
	export lives first_only heterogeneous
}

setup() {
	cd "$SFIT_CLUSTER/home/alice" || return
	spool=$SFIT_CLUSTER/spool/n1/sfit
}

# Prints the ID of a job that has run on n1, and whose output is just what it wrote itself.
run_as_usual() {
	local job
	job=$(as-user alice srun --quiet -w n1 printenv SLURM_JOB_ID 2>&1) &&
		wait_until 30 queue_is_empty && job_is "$job" COMPLETED && no_node_drained && echo "$job"
}

@test "without PrologFlags=Contain, CPU time adds up over steps and memory does not" {
	IFS=/ read -r need _ _ cputime _ <<<"$(word "$(record_of "$lives")" n1)"
	between "$need" 200 216
	between "$cputime" 2 "$((${SFIT_EMULATED:-0} ? 12 : 4))"
}

@test "a node that ran no step is idle, with its share of the allocation" {
	contains "$(record_of "$first_only")" " nodes=2/2 " " idle=1 idle_nodes=1 " " n1=0M/0M/500M/0.0s/2"
}

@test "two hardware threads are one core" {
	contains "$(record_of "$lives")" " cpus=4 " " cores=2 "
}

@test "each component of a heterogeneous job has its own record" {
	wait_until 60 queue_is_empty
	for component in '0 100 300M' '1 200 600M'; do
		read -r offset need limit <<<"$component"
		record=$(record_of "$heterogeneous+$offset")
		between "$(word "$record" need)" "$need" $((need + 26))
		equal "$(word "$record" limit)" "$limit"
	done
}

@test "summary=yes needs no option from the user" {
	contains "$(<"slurm-$first_only.out")" "Job $first_only on node n1" "Memory (MiB)"
}

@test "a mistake in plugstack.conf is named in slurmd's log, and not to users" {
	log_has n1 'sfit: plugstack.conf: "intervall=1": expected one of interval='
	lacks "$(<"slurm-$first_only.out")" intervall
}

@test "with the relay missing, jobs run, the log says why, and the record comes later" {
	mv "$relay" "$relay.away"
	kill -KILL "$(agent_pid n1)"
	job=$(run_as_usual)
	wait_until 30 log_has n1 "sfit: cannot start $relay: No such file or directory; reports wait in the spool"
	mv "$relay.away" "$relay"
	contains "$(record_of "$job")" " nodes=1/1 "
}

@test "with the spool unwritable, jobs run and the log says why" {
	mount --bind -o ro "$spool" "$spool"
	job=$(run_as_usual)
	umount "$spool"
	log_has n1 "job $job: cannot measure a step: cannot write to the spool $spool: Read-only"
	log_has n1 "job $job may lack figures from this node: cannot write to the spool $spool: Read-only"
	contains "$(record_of "$job")" " nodes=0/1"
}

@test "a spool that others could write to is not used" {
	chmod o+w "$spool/running"
	job=$(run_as_usual)
	chmod o-w "$spool/running"
	log_has n1 "job $job gets no record from this node: the spool $spool/running must belong to uid 0"
}

@test "a job that was running when its node went down is reported when slurmd starts" {
	job=$(submit -w n1 --wrap 'workload hold 100 write held 0 sleep 600')
	wait_until 30 grep -qsE 'need.polled=1[0-9]{8} ' "$spool/running/$job"
	sed 's/ boot=[0-9]*/ boot=1/' "$spool/running/$job" >"$TMPDIR/tally"
	mv "$spool/running/$job" "$TMPDIR/live"
	mv "$TMPDIR/tally" "$spool/running/$job"
	clusterctl restart n1
	wait_until 30 log_has n1 "jobs that left this node without a report, and get one now: 1"
	scancel "$job"
	record=$(record_of "$job")
	between "$(word "$record" need)" 95 116
	equal "$(word "$record" accuracy)" lower-bound
}

@test "without jobacct_gather/cgroup, v1 leaves CPU time out and v2 still has it" {
	# slurmd would wait a minute for a step that is ending while the controller is down.
	wait_until 60 queue_is_empty
	clusterctl set JobAcctGatherType=jobacct_gather/linux
	clusterctl restart slurmctld n1 n2
	record=$(record_of "$(submit --wrap 'workload spike 100 burn 0.2')")
	between "$(word "$record" need)" 100 116
	if (($(cgroup_version) == 1)); then
		lacks "$record" " cpu=" cputime=
	else
		between "$(word "$record" cputime)" 0.2 9
		between "$(word "$record" cpu_pressure)" 0 100
	fi
}
