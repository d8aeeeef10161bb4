#!/usr/bin/env bats
# When a node that lends runs short, a borrower is stopped whole and runs again at its request.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in requeue.bash
bats_require_minimum_version 1.5.0
load ../harness/helpers
load ../harness/delivery
load policy
load requeue
load lending
load eviction

setup_file() {
	allow_quick_requeues
	use_small_nodes
	learn --mem=600 borrower elder modest no_agent no_guard in_step in_shm no_controller suspended after_lua
}

@test "the borrower with the least work done gives way, and nobody sees it fail" {
	local id
	borrow elder "workload hold 190" -c 1
	sleep 3
	borrow borrower "srun workload hold 200"
	id=$(named borrower)
	equal "$(pool_limit n1)" 800
	job after_ok --mem=50 -d "afterok:$id" --wrap true
	job after_failure --mem=50 -d "afternotok:$id" --kill-on-invalid-dep=yes --wrap true
	# On cgroup v1, a job that grows faster than the guard looks leaves the choice to the kernel.
	# The guard reads memory.stat, which can be 2 s late.
	crowd_out "hold 290 $(printf 'sleep 2.5 hold 30 %.0s' {1..6})"
	ends_well borrower
	went "$(named elder)" "COMPLETED:[1-2]??M"
	went "$(named after_ok)" COMPLETED:50M
	went "$(named after_failure)" CANCELLED
	log_has n1 "sfit: job $id is evicted, as the node is short of memory"
	contains "$(log_of borrower)" "sfit: the job runs again with all of its --mem=600M reserved"
	wait_until 60 has_record "$id"
	contains "$(sacct -j "$id" -D -X -n -P -o AdminComment | head -n 1)" " oom=0 accuracy=lower-bound " " evicted=1"
	lacks "$(admin_comment "$id")" evicted
}

@test "a lowered job within its reservation stays, also on a full node" {
	borrow modest "workload hold 100"
	here full --sfit-sizing=off --mem=$((800 - $(reservation_of "$(named modest)"))) \
		--wrap 'workload hold $((SLURM_MEM_PER_NODE - 12)) sleep 2 write go 0'
	drain_queue
	went "$(named modest)" "COMPLETED:[1-2]??M"
	went "$(named full)" "COMPLETED:???M"
}

@test "the files that an evicted job has in /dev/shm go with it, and its owner's others stay" {
	as-user alice workload write /dev/shm/other 5
	borrow in_shm 'mkdir -p /dev/shm/work && workload write /dev/shm/work/$SLURM_RESTART_COUNT.dat 400'
	crowd_out
	wait_until 60 is_requeued in_shm
	[[ ! -e /dev/shm/work/.dat && -e /dev/shm/other ]]
	ends_well in_shm
	rm -r /dev/shm/work
}

@test "a suspended borrower is evicted too" {
	borrow suspended "workload hold 400"
	scontrol suspend "$(named suspended)"
	crowd_out
	ends_well suspended
}

@test "while slurmd and the agent are dead, the job's own batch step evicts it" {
	borrow no_agent "workload hold 400"
	here full --sfit-sizing=off --mem=500 --wrap 'workload write full.ready 0 await grow hold 470 write full.up 0 await go'
	wait_until 60 test -e full.ready
	clusterctl kill n1
	wait_until 30 refute process_of n1 sfit-guard
	touch grow
	wait_until 60 test -e full.up
	wait_until 60 is_requeued no_agent
	clusterctl start n1
	ends_well no_agent
}

# outlives_hung_guard NAME COMMAND
outlives_hung_guard() {
	local guard
	guard=$(wait_until 30 process_of n1 sfit-guard)
	borrow "$1" "$2"
	kill -STOP "$guard"
	here full --sfit-sizing=off --mem=500 --wrap 'workload hold 470 write full.up 0 await go'
	# On v1 the kernel's OOM event wakes the batch step. On v2 the jobs are slowed down.
	if [[ -e $(pool_of n1)/memory.high ]]; then
		wait_until 60 grep -q '^high [1-9]' "$(pool_of n1)/memory.events.local"
	else
		wait_until 60 is_requeued "$1"
	fi
	kill -CONT "$guard"
	ends_well "$1"
	log_has n1 "sfit: job $(named "$1") is evicted, as the node is short of memory"
}

@test "while the guard hangs, the kernel's limit holds, and the borrower alone is hit" {
	outlives_hung_guard no_guard "workload hold 400"
}

@test "the same, if the memory is a step's" {
	outlives_hung_guard in_step "srun workload hold 400"
}

@test "while slurmctld is away the memory is freed, and the job is requeued when it is back" {
	borrow no_controller "workload hold 400"
	here full --sfit-sizing=off --mem=500 --wrap 'workload write full.ready 0 await grow hold 470 write full.up 0 await go'
	wait_until 60 test -e full.ready
	clusterctl stop slurmctld
	touch grow
	wait_until 60 test -e full.up
	sleep 3
	clusterctl start slurmctld
	ends_well no_controller
}

@test "after a Lua script that bars owners' updates and any of memory, an evicted job still gets its request back" {
	cat >/etc/slurm/job_submit.lua <<-END
		function slurm_job_submit(job, partitions, uid) return slurm.SUCCESS end
		function slurm_job_modify(changes, job, partitions, uid)
			local sets_memory = changes.min_mem_per_node or changes.min_mem_per_cpu
			return uid == 0 and not sets_memory and slurm.SUCCESS or slurm.ERROR
		end
	END
	clusterctl set JobSubmitPlugins=lua,sfit
	clusterctl restart slurmctld n1 n2
	wait_until 60 would_be_lowered after_lua
	borrow after_lua "workload hold 400"
	crowd_out
	ends_well after_lua
}
