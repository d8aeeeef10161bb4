#!/usr/bin/env bats
# Jobs that are killed for memory run again with more. All are submitted at once, and each test
# looks at its own.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in requeue.bash
bats_require_minimum_version 1.5.0
load ../harness/helpers
load ../harness/delivery
load policy
load requeue
load lending

set_up_limits() {
	sacctmgr -i add account lab && sacctmgr -i add user alice,bob account=lab &&
	sacctmgr -i add qos per_job MaxTRESPerJob=mem=55 &&
		sacctmgr -i add qos per_user MaxTRESPerUser=mem=56 &&
		sacctmgr -i add qos of_partition MaxTRESPerNode=mem=57 &&
		sacctmgr -i add qos charged MaxTRESPerJob=billing=51 &&
		sacctmgr -i add qos budget GrpTRESMins=mem=600 &&
		sacctmgr -i add account group GrpTRES=mem=58 &&
		sacctmgr -i add account team parent=group &&
		sacctmgr -i add user alice account=team &&
		sacctmgr -i modify user alice,bob set qos+=per_job,per_user,charged,budget &&
		sacctmgr -i modify user bob set AdminLevel=Operator
}

setup_file() {
	allow_quick_requeues
	set_up_limits >/dev/null
	# An emulated machine cannot start 40 jobs at once within Slurm's time-outs.
	((!${SFIT_EMULATED:-0})) || sacctmgr -i modify account root set GrpJobs=8 >/dev/null
	clusterctl set AccountingStorageEnforce=limits,qos,safe DefMemPerCPU=40 PriorityType=priority/multifactor \
		DependencyParameters=kill_invalid_depend
	cat >>"$SLURM_CONF" <<-END
		NodeName=n3 Port=17003 CPUs=4 RealMemory=54
		PartitionName=tiny Nodes=n3
		PartitionName=policed Nodes=n[1-2]
		PartitionName=frozen Nodes=n[1-2]
		PartitionName=per_node Nodes=n[1-2] MaxMemPerNode=53
		PartitionName=per_cpu Nodes=n[1-2] MaxMemPerCPU=52
		PartitionName=with_qos Nodes=n[1-2] QOS=of_partition
		PartitionName=charged Nodes=n[1-2] TRESBillingWeights=Mem=1M
	END
	clusterctl restart slurmctld n1 n2
	clusterctl start n3
	use_policy <<-END
		version: 1
		partitions:
		  "*": {retry: 2}
		  policed: {max: {mem: 59M}}
		  frozen: {freeze: [memory]}
	END

	mkdir -m 1777 "$out"
	echo stale | as-user alice tee "$out/plain.4294967294" >/dev/null
	local plain partition qos
	plain=$(SLURM_RESTART_COUNT=3 job plain --mem=40 --wrap 'echo "has $SLURM_MEM_PER_NODE$SFIT_PLAN"; workload hold 120')
	job after_ok -d "afterok:$plain" --wrap true
	job after_failure -d "afternotok:$plain" --wrap true
	{
		job waited --wait --mem=40 --wrap 'workload hold 60'
		echo $? >"$out/waited.status"
	} >/dev/null 3>&- &
	job swallowed --mem=40 --wrap 'workload hold 60; true'
	job step --mem=40 --wrap 'srun workload hold 60'
	job by_default --wrap 'workload hold 60'
	job per_cpu -c 2 --mem-per-cpu=20 --wrap 'srun -c 2 workload hold 60'
	job per_gpu --gpus=2 --mem-per-gpu=20 --wrap 'srun workload hold 60'
	job typed_gpu --gres=gpu:a100:2 --mem-per-gpu=20 --wrap 'srun workload hold 60'
	job bare --export=NONE --mem=40 --wrap "$(command -v workload) hold 60"
	job both_nodes -p main -N 2 --mem=40 --wrap 'srun workload hold 60'
	job far_node -p main -N 2 --mem=40 --wrap 'srun workload on n2 hold 60'
	job array -a 1-3 --mem=40 --wrap 'workload hold $((SLURM_ARRAY_TASK_ID == 1 ? 1 : 60))'
	job hopeless --sfit-retry=1 --mem=40 --wrap 'workload hold 200'
	job unwilling --sfit-retry=0 --mem=40 --wrap 'workload hold 60'
	job no_requeue --sfit-retry=1 --no-requeue --mem=40 --wrap 'workload hold 60'
	job failing --mem=40 --wrap 'exit 3'
	job cancelled --mem=40 --wrap 'scancel $SLURM_JOB_ID; sleep 60'
	job signalled --mem=40 --wrap 'scancel -f -s KILL $SLURM_JOB_ID; sleep 60'
	job appending --open-mode=append --mem=40 --wrap 'echo "has $SLURM_MEM_PER_NODE"; workload hold 60'
	local trace='echo "$SLURM_MEM_PER_NODE $1" >>'$out/'$SLURM_JOB_NAME.trace'
	job goes_on --mem=40 --wrap "note() { $trace; }; trap 'note trap' TERM EXIT; workload hold 60; note next"
	job step_goes_on --mem=40 --wrap "note() { $trace; }; srun workload hold 60; note next"
	job other_group --mem=40 --wrap "timeout 600 sh -c 'workload hold 60; echo \$SLURM_MEM_PER_NODE >>$out/other_group.trace'"
	job hangs --mem=40 --wrap 'workload hold 60 || sleep 600'
	job hangs_far -p main -N 2 --mem=40 --wrap 'srun sh -c "workload on n2 hold 60 || sleep 600"'
	SFIT_PLAN='sfit-plan1 option=0 asked=9000 retries=5 may_be_cut=1' \
		job forged_plan --sfit-retry=0 --mem=40 --wrap 'workload hold 60'

	local greedy=(--mem=40 --sfit-retry=5 --wrap 'workload hold 200')
	for partition in tiny policed frozen per_node per_cpu with_qos; do
		job "in_$partition" -p $partition "${greedy[@]}"
	done
	for qos in per_job per_user; do job "under_$qos" -q $qos "${greedy[@]}"; done
	job under_billing -p charged -q charged "${greedy[@]}"
	job under_budget -q budget -t 10 --mem=40 --wrap 'workload sleep 2 hold 200'
	job under_parent -A team "${greedy[@]}"
	owner=bob job operator -q per_job "${greedy[@]}"
	drain_queue
}

@test "a killed job runs again with twice as much, and its log is that of any requeued job" {
	went "$(named plain)" "REQUEUED:40M REQUEUED:80M COMPLETED:160M"
	equal "$(log_of plain)" "sfit: the job runs again with --mem=160M in place of 40M, since it ran out of memory
has 160"
	equal "$(log_of appending | grep ^has | xargs)" "has 40 has 80"
	equal "$(said plain)" ""
	log_has slurmctld "sfit: job $(named plain) is to run again with --mem=160M in place of 80M"
	contains "$(record_of "$(named plain)")" " oom=0 " " asked=40M given=160M"
}

@test "the script is stopped with the process that is killed, and a job that would hang runs again" {
	equal "$(xargs <"$out/goes_on.trace")" "80 next 80 trap"
	equal "$(xargs <"$out/step_goes_on.trace")" "80 next"
	equal "$(xargs <"$out/other_group.trace")" 80
	went "$(named hangs)" "REQUEUED:40M COMPLETED:80M"
	went "$(named hangs_far)" "REQUEUED:80M COMPLETED:160M"
}

@test "dependants and sbatch --wait go by the last attempt" {
	went "$(named after_ok)" COMPLETED:40M
	went "$(named after_failure)" CANCELLED
	wait_until 90 test -s "$out/waited.status"
	equal "$(<"$out/waited.status")" 0
}

@test "steps, each spelling, Slurm's default, and a kill that the script hides" {
	for name in step per_cpu per_gpu typed_gpu by_default bare swallowed; do
		went "$(named $name)" "REQUEUED:40M COMPLETED:80M"
	done
	contains "$(log_of per_cpu)" "with --mem-per-cpu=40M in place of 20M"
	contains "$(log_of per_gpu)" "with --mem-per-gpu=40M in place of 20M"
}

@test "kills on two nodes double the memory once, and so does one on the second node" {
	went "$(named both_nodes)" "REQUEUED:80M COMPLETED:160M"
	went "$(named far_node)" "REQUEUED:80M COMPLETED:160M"
	contains "$(sfit "$(named far_node)")" "COMPLETED, attempt 2"
	# Slurm has overwritten the first attempt's request, which must not be doubled again.
	lacks "$(sfit "$(named far_node)")" --mem=160M
}

@test "each task of an array goes its own way, also the one with the array's ID" {
	went "$(named array)_1" COMPLETED:40M
	went "$(named array)_2" "REQUEUED:40M COMPLETED:80M"
	went "$(named array)_3" "REQUEUED:40M COMPLETED:80M"
}

@test "the last try fails as it would have, and other failures are not repeated" {
	went "$(named hopeless)" "REQUEUED:40M OUT_OF_MEMORY:80M"
	went "$(named unwilling)" OUT_OF_MEMORY:40M
	went "$(named no_requeue)" OUT_OF_MEMORY:40M
	went "$(named failing)" FAILED:40M
	equal "$(said no_requeue)" \
		"sbatch: --sfit-retry has no effect: the job cannot run again without --requeue"
}

@test "a job that was cancelled or told to stop is not run again" {
	went "$(named cancelled)" CANCELLED:40M
	equal "$(job_field "$(named signalled)" Restarts)" 0
}

@test "memory rises to the limit of the node, the policy, the partition, a QOS or an account" {
	local case
	for case in in_tiny:54 in_policed:59 in_per_node:53 in_per_cpu:52 in_with_qos:57 \
		under_per_job:55 under_per_user:56 under_billing:51 under_parent:58; do
		went "$(named "${case%:*}")" "REQUEUED:40M OUT_OF_MEMORY:${case#*:}M"
		contains "$(log_of "${case%:*}")" "is not run again, as it may have no more than --mem=${case#*:}M"
	done
	# Ten minutes of 60M would do, but the first attempt counts for over a minute of 40M.
	went "$(named under_budget)" "REQUEUED:40M OUT_OF_MEMORY:@(4[1-9]|5?)M"
	went "$(named in_frozen)" OUT_OF_MEMORY:40M
}

@test "an operator's job is not raised, since the update would free it from its QOS" {
	went "$(named operator)" OUT_OF_MEMORY:40M
}

@test "a forged plan or option gains nothing" {
	went "$(named forged_plan)" OUT_OF_MEMORY:40M
	refused "--sfit-retry is a number from 0 to 5" sbatch --sfit-retry=6 --wrap true
	job forged --export=ALL,SPANK__SLURM_SPANK_OPTION_sfit_sfit_retry=99 -q per_job --mem=50 --wrap 'workload hold 200'
	drain_queue
	went "$(named forged)" "REQUEUED:50M OUT_OF_MEMORY:55M"
	run as-user alice /usr/libexec/sfit/sfit-relay requeue "$(named unwilling)" "$(job_field "$(named unwilling)" NodeList)" /sys/fs/cgroup more
	job_is "$(named unwilling)" OUT_OF_MEMORY
}

@test "a kill by a parent cgroup's limit is the node's fault: the job runs again as it was" {
	job crowded -p main -w n1 --mem=4G --wrap "[ -e $out/freed ] || workload write $out/up 0 await $out/grow hold 400"
	wait_until 60 test -e "$out/up"
	limit_pool n1 $((150 << 20))
	touch "$out/grow"
	wait_until 60 job_is "$(named crowded)" PENDING
	limit_pool n1 none
	touch "$out/freed"
	drain_queue
	went "$(named crowded)" "REQUEUED:4096M COMPLETED:4096M"
	wait_until 60 has_record "$(named crowded)"
	contains "$(sacct -j "$(named crowded)" -D -X -n -P -o AdminComment | head -n 1)" " oom=0 " " node_oom="
}

@test "a job without a plan makes no call at an OOM kill" {
	wait_until 30 refute pgrep -f "^$relay requeue " 2>/dev/null
	sdiag --reset
	job planless -p main --sfit-retry=0 --mem=40 --wrap 'workload hold 60'
	wait_until 60 queue_is_empty
	lacks "$(sdiag)" REQUEST_JOB_INFO_SINGLE
}

@test "a relay is outside the job's cgroups, and one that is late leaves the next attempt alone" {
	local id pid
	# Only the relay of a step on another node than the script can outlive its step.
	id=$(job late -p main -N 2 --mem=40 --wrap "cd $out; if [ -z \$SLURM_RESTART_COUNT ]; then
		srun -N 1 -n 1 -w n2 workload write late.ready 0 await late.grow hold 60
		else touch late.again; fi; workload await late.go")
	wait_until 60 test -e "$out/late.ready"
	clusterctl stop slurmctld
	touch "$out/late.grow"
	has_detached() { pid=$(pgrep -P 1 -f "^$relay requeue $id "); }
	wait_until 30 has_detached
	kill -STOP "$pid"
	lacks "$(<"/proc/$pid/cgroup")" /job_ /step_
	clusterctl start slurmctld
	wait_until 60 refute pgrep -f "^slurmstepd: \[$id\.0" 2>/dev/null
	scontrol requeue "$id"
	wait_until 60 job_is "$id" PENDING
	hurry_requeued "$id"
	wait_until 60 test -e "$out/late.again"
	kill -CONT "$pid"
	wait_until 60 test ! -e "/proc/$pid"
	touch "$out/late.go"
	drain_queue
	went "$id" "REQUEUED:80M COMPLETED:80M"
}

@test "at the highest amount, the log says so also if slurmctld is slow to answer" {
	local id
	id=$(job slow_answer -p per_node --mem=53 --wrap "cd $out; workload write slow.ready 0 await slow.grow hold 200")
	wait_until 60 test -e "$out/slow.ready"
	clusterctl stop slurmctld
	touch "$out/slow.grow"
	wait_until 30 pgrep -P 1 -f "^$relay requeue $id "
	# Longer than a step waits while its job runs on.
	sleep 11
	clusterctl start slurmctld
	drain_queue
	went "$id" OUT_OF_MEMORY:53M
	contains "$(log_of slow_answer)" "is not run again, as it may have no more than --mem=53M"
}

@test "a job whose update Lua would refuse fails once, and its log and doctor say why" {
	cat >/etc/slurm/job_submit.lua <<-END
		function slurm_job_submit(job, partitions, uid) return slurm.SUCCESS end
		function slurm_job_modify(changes, job, partitions, uid)
			return (uid == 0 or job.name ~= "vetoed") and slurm.SUCCESS or slurm.ERROR
		end
	END
	clusterctl set JobSubmitPlugins=sfit,lua
	clusterctl restart slurmctld n1 n2 n3
	wait_until 30 description_is ok
	for name in vetoed allowed; do job $name -p main --mem=40 --wrap 'workload hold 60'; done
	drain_queue
	went "$(named allowed)" "REQUEUED:40M COMPLETED:80M"
	went "$(named vetoed)" OUT_OF_MEMORY:40M
	contains "$(log_of vetoed)" "not run again, as a job_submit plugin refuses it --mem=80M"
	contains "$(sfit doctor)" "another plugin in JobSubmitPlugins=sfit,lua may refuse"
}

@test "a kill in the extern step, as of an ssh session, is not the job's" {
	local id extern
	clusterctl set PrologFlags=Contain
	clusterctl restart slurmctld n1 n2 n3
	id=$(job visited -p main -w n1 --mem=40 --wrap "workload write $out/visited 0 await $out/left")
	wait_until 60 test -e "$out/visited"
	extern=$(compgen -G "$(pool_of n1)/uid_*/job_$id/step_extern" || compgen -G "$(pool_of n1)/*/step_extern/user/task_*")
	run -137 sh -c 'echo $$ >"$0/cgroup.procs" && exec workload hold 200' "$extern"
	touch "$out/left"
	drain_queue
	went "$id" COMPLETED:40M
	contains "$(record_of "$id")" " oom=0 "
}

@test "an attempt whose start Slurm has lost in an update gets its record, and its time" {
	local id
	clusterctl set SchedulerParameters=batch_sched_delay=0,sched_interval=1,bf_interval=1
	clusterctl restart slurmctld
	id=$(job startless -p main -w n1 --mem=40 --wrap "[ -z \$SLURM_RESTART_COUNT ] || exit 0
		trap '' TERM; workload sleep 3 write $out/started 0 await $out/end")
	# Backfill runs only if a job waits for resources.
	job blocked -p main -w n1 --exclusive --wrap true
	wait_until 60 test -e "$out/started"
	scontrol requeue "$id"
	start_is_cleared() { [[ $(job_field "$id" StartTime) == Unknown ]]; }
	wait_until 20 start_is_cleared
	scontrol update job "$id" MinMemoryNode=80
	touch "$out/end"
	drain_queue
	went "$id" "REQUEUED:40M COMPLETED:80M"
	first_is_recorded() { [[ $(sacct -j "$id" -D -X -n -P -o AdminComment) == sfit1* ]]; }
	wait_until 60 first_is_recorded
	between "$(sfit "$id" -o state,elapsed --json | jq '.jobs[0].elapsed')" 3 60
}

@test "no node was drained, and nothing was logged as a fault" {
	no_node_drained
	equal "$(faults_logged 'error: sfit')" ""
}
