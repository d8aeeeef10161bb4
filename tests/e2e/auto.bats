#!/usr/bin/env bats
# `sizing: auto`. One small run of each kind makes its history, and each test looks at the second.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in resize.bash
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy
load resize

kinds=(steady per_cpu by_default grown picky broken greedy cancelled unwilling no_requeue
	with_srun limited beyond_qos tried tasks stopped shot deadline)

# The job's memory in "sfit try", in MiB, or "null" if it would not be cut.
tried() {
	as-user "${owner:-alice}" sfit try --json "$@" --wrap true | jq .sizing.cut.given
}

setup_file() {
	allow_quick_requeues
	sacctmgr -i add account lab && sacctmgr -i add user alice,bob account=lab
	sacctmgr -i add qos small MaxTRESPerJob=mem=300
	sacctmgr -i modify user alice set qos+=small
	clusterctl set AccountingStorageEnforce=limits,qos DefMemPerCPU=400 \
		PreemptType=preempt/partition_prio PreemptMode=CANCEL
	echo 'PartitionName=low Nodes=n1 PriorityTier=0 GraceTime=60' >>"$SLURM_CONF"
	clusterctl restart slurmctld n1 n2
	use_policy <<-END
		version: 1
		partitions:
		  "*": {sizing: auto}
		rules:
		  - when: {job-name: limited}
		    min: {mem: 250M}
	END
	for kind in "${kinds[@]}"; do job "$kind" --mem=400 --wrap 'workload hold 20'; done
	job preempted -p low --mem=400 --wrap 'workload hold 20'
	wait_until 90 history_knows $((${#kinds[@]} + 1))
	tried -J steady --mem=400 >"$out/cut"

	job steady --mem=400 --wrap 'workload hold 20'
	job per_cpu --mem-per-cpu=400 --wrap 'srun workload hold 20'
	job by_default --wrap 'workload hold 20'
	job after -d "afterok:$(job grown --mem=400 --wrap 'echo began; workload hold 300')" --wrap true
	SLURM_MEM_PER_CPU=9 job picky --mem=400 --wrap '[ $SLURM_MEM_PER_NODE = 400 ]'
	job broken --mem=400 --wrap 'exit 3'
	job greedy --mem=400 --sfit-retry=1 --wrap 'workload hold 450'
	job cancelled --mem=400 --wrap 'scancel $SLURM_JOB_ID; sleep 60'
	job stopped --mem=400 --wrap 'srun sh -c "scancel -s TERM $SLURM_JOB_ID; sleep 60"'
	job shot --mem=400 --wrap 'scancel --batch $SLURM_JOB_ID; sleep 60'
	job deadline --mem=400 -t 5 --deadline=now+1hour --wrap true
	job unwilling --mem=400 --sfit-sizing=off --wrap true
	job no_requeue --mem=400 --no-requeue --wrap true
	job with_srun --mem=400 --wrap 'srun --mem=400 true'
	job limited --mem=400 --wrap true
	job beyond_qos --mem=400 -q small --hold --wrap true
	job tasks -a 1-3%1 --mem=400 --wrap 'workload hold 300'
	drain_queue
}

setup() {
	cut=$(<"$out/cut")
}

@test "an oversized job is cut as sfit try said, its owner is told, and the record has both" {
	between "$cut" 100 200
	went "$(named steady)" "COMPLETED:${cut}M"
	contains "$(said steady)" "sbatch: --mem lowered from 400M to ${cut}M, since your last \"steady\" job needed " \
		"if this one fails, it runs again with 400M"
	contains "$(record_of "$(named steady)")" " asked=400M given=${cut}M"
	log_has slurmctld "job of user alice is given --mem=${cut}M in place of 400M"
	equal "$(log_of steady)" ""
}

@test "so is one with --mem-per-cpu, or with Slurm's default" {
	for name in per_cpu by_default; do
		contains "$(said $name)" "--mem-per-cpu lowered from 400M to "
		between "$(word "$(record_of "$(named $name)")" limit)" 100 200
	done
}

@test "a cut job that is killed runs again as it asked, and its dependant waits for that" {
	[[ $(said grown) =~ to\ ([0-9]+M) ]]
	went "$(named grown)" "REQUEUED:${BASH_REMATCH[1]} COMPLETED:400M"
	went "$(named after)" COMPLETED:400M
	contains "$(log_of grown)" "sfit: the job had --mem=${BASH_REMATCH[1]} in place of 400M, and ran out of memory" \
		"sfit: the job runs again with the --mem=400M that it asked for"
	equal "$(log_of grown | grep -c began)" 2
}

@test "so does one that fails with no kill, but only once" {
	went "$(named picky)" "REQUEUED:1??M COMPLETED:400M"
	went "$(named broken)" "REQUEUED:1??M FAILED:400M"
}

@test "the run at its own request is not one of a job's retries" {
	went "$(named greedy)" "REQUEUED:1??M REQUEUED:400M COMPLETED:800M"
}

@test "a cut job that is cancelled stays so" {
	went "$(named cancelled)" "CANCELLED:1??M"
	for name in stopped shot; do
		contains "$(said $name)" lowered
		equal "$(job_field "$(named $name)" Restarts)" 0
	done
}

@test "after a cut that went wrong, the kind is left alone" {
	wait_until 60 has_record "$(named picky)"
	wait_until 60 has_record "$(named grown)"
	is_left_alone() { [[ $(tried -J "$1" --mem=400) == null ]]; }
	wait_until 30 is_left_alone picky
	wait_until 30 is_left_alone grown
}

@test "a job is not cut if it could not go back, or its owner says no, or below the policy's minimum" {
	for name in unwilling no_requeue with_srun deadline; do went "$(named $name)" COMPLETED:400M; done
	equal "$(job_field "$(named beyond_qos)" MinMemoryNode)" 400M
	went "$(named limited)" "COMPLETED:2[5-9]?M"
}

@test "sfit try tells only the owner, and changes nothing" {
	contains "$(as-user alice sfit try -J tried --mem=400 --sfit-retry=2 --wrap true)" \
		"--mem lowered from 400M to " "runs again with twice as much, up to 2 times"
	equal "$(owner=bob tried -J tried --mem=400)" null
	equal "$(tried -J tried --mem=400 --sfit-sizing=off)" null
}

@test "when a cut task fails, those that wait get what they asked for" {
	went "$(named tasks)_1" "REQUEUED:1??M COMPLETED:400M"
	went "$(named tasks)_3" COMPLETED:400M
}

@test "an array of a new kind learns from its first tasks" {
	# The second task waits until the first is history.
	job learner -a 1-4%1 --mem=400 --wrap \
		"workload hold 20; [ \$SLURM_ARRAY_TASK_ID = 1 ] || workload await $out/go"
	contains "$(said learner)" "later tasks get less memory if the first ones need less"
	knows_learner() { [[ $(tried -J learner --mem=400) != null ]]; }
	wait_until 60 knows_learner
	touch "$out/go"
	drain_queue
	went "$(named learner)_2" COMPLETED:400M
	went "$(named learner)_4" "COMPLETED:1??M"
	contains "$(record_of "$(named learner)_4")" " asked=400M given=1"
}

@test "a cut job that ends in the grace time of a preemption is left to Slurm" {
	job preempted -p low -w n1 --mem=400 --wrap "srun workload write $out/began 0 sleep 90 || exit 1"
	contains "$(said preempted)" lowered
	wait_until 60 test -e "$out/began"
	job urgent -w n1 --exclusive --wrap true
	drain_queue
	equal "$(job_field "$(named preempted)" Restarts)" 0
}

@test "no node was drained, and nothing was logged as a fault" {
	no_node_drained
	refute grep -h 'error: sfit' "$SFIT_CLUSTER"/log/{slurmctld,n1,n2}.log
}
