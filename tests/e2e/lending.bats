#!/usr/bin/env bats
# A job whose reservation is lowered has the limit that it asked for, and nobody gets a higher one.
# Each script runs twice, with `sizing: auto` and without, and the two must print the same.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in requeue.bash
bats_require_minimum_version 1.5.0
load ../harness/helpers
load ../harness/delivery
load policy
load requeue
load lending

# twice NAME SBATCH-OPTION...: the second job's log is that of "NAME_plain".
twice() {
	job "$1" --sfit-sizing=auto "${@:2}"
	job "$1_plain" --sfit-sizing=off "${@:2}"
}

# is_alike NAME [STATE]: the job was lowered, ran once, and printed what its plain twin did.
is_alike() {
	local lowered
	lowered=$(named "$1")
	went "$lowered" "${2:-COMPLETED}:*M"
	lacks "$(attempts "$lowered")" " "
	went "$(named "$1_plain")" "${2:-COMPLETED}:*M"
	between "$(reservation_of "$lowered")" 8 $(($(reservation_of "$(named "$1_plain")") / 2))
	equal "$(log_of "$1" | grep -vE 'error|Killed')" "$(log_of "$1_plain" | grep -vE 'error|Killed')"
}

setup_file() {
	use_policy <<<'version: 1'
	learn '-n 2 -N 1 --mem=600' borrows own_limit amounts too_much together while_borrowing bare \
		per_cpu tasks forger nested
	make_limits_script
	local one=(-n 2 -N 1 --mem=600) limits=$out/limits
	twice borrows "${one[@]}" --wrap "$limits; workload hold 250 && srun -n 1 workload hold 250 && srun -n 1 $limits"
	twice own_limit "${one[@]}" --wrap 'workload hold 700; echo "status $?"'
	twice amounts "${one[@]}" --wrap "for option in --mem=600 --mem=333 --mem=7 --mem=0 --mem-per-cpu=101; do
		srun -n 1 \$option $limits; done; srun -n 1 --mem=180 workload hold 250 || echo killed"
	twice too_much "${one[@]}" --wrap 'srun -n 1 --mem=601 true || echo refused'
	twice together "${one[@]}" --wrap 'cd $(mktemp -d); run="srun --exact -n 1 --mem=300 workload hold 200"
		$run write a 0 await b & $run write b 0 await a && wait $! && echo both ran'
	twice while_borrowing "${one[@]}" --wrap 'cd $(mktemp -d); workload hold 250 write held 0 await go &
		workload await held; srun -n 1 workload hold 150 && echo step ran; touch go; wait $! && echo holder lived'
	twice bare "${one[@]}" --export=NONE --wrap "$(command -v srun) -n 1 --mem=222 $limits"
	twice per_cpu -n 2 -N 1 --mem-per-cpu=300 --wrap "$limits; srun -n 1 --exact $limits; srun -n 1 --mem=500 $limits"
	twice tasks "${one[@]}" -a 1-2 --wrap "$limits; workload hold 250"
	job forger --sfit-sizing=auto "${one[@]}" --wrap "SFIT_LOAN=\$SLURM_JOB_ID:9000:10 srun -n 1 --mem=9000 $limits
		SFIT_PLAN='sfit-plan1 option=0 asked=9000 reserved=600' srun -n 1 --mem=0 --export=ALL,SLURM_SFIT_STEP_MEM=9000:1 $limits"
	drain_queue
}

@test "a job and its steps have, and see, the limit that was asked for" {
	is_alike borrows
	contains "$(log_of borrows)" "600 600 " "ulimit=614400/614400 SLURM_MEM_PER_NODE=600"
	contains "$(record_of "$(named borrows)")" " limit=600M " " oom=0 " " asked=600M given="
}

@test "a job is killed at that limit, and is not run again" {
	is_alike own_limit OUT_OF_MEMORY
	contains "$(record_of "$(named own_limit)")" " oom=1 "
	lacks "$(record_of "$(named own_limit)")" evicted node_oom
}

@test "a step with an amount of its own gets just that, and no more than the job has" {
	is_alike amounts
	contains "$(log_of amounts)" "ulimit=$((333 * 1024))/" killed
	is_alike too_much
	contains "$(log_of too_much)" refused
	is_alike bare
}

@test "steps that fit into the request together run together, also while the job borrows" {
	is_alike together
	contains "$(log_of together)" "both ran"
	is_alike while_borrowing
	contains "$(log_of while_borrowing)" "step ran" "holder lived"
}

@test "--mem-per-cpu, and the tasks of an array" {
	is_alike per_cpu
	contains "$(log_of per_cpu)" SLURM_MEM_PER_CPU=300
	for task in 1 2; do
		went "$(named tasks)_$task" "COMPLETED:[1-2]??M"
		equal "$(log_of tasks $task)" "$(log_of tasks_plain $task)"
	done
}

@test "no variable gives a step more than its job asked for" {
	between "$(reservation_of "$(named forger)")" 8 300
	equal "$(log_of forger | grep -c "ulimit=614400/")" 2
	lacks "$(log_of forger)" "9000 "
}

@test "an ssh session in the extern step has the job's limit, and a job of a lowered job its own" {
	job nested --sfit-sizing=auto -w n1 -n 2 -N 1 --mem=600 \
		--wrap "sbatch -o $out/child --mem=100 -n 1 --wrap $out/limits; touch $out/up; workload await $out/go"
	wait_until 60 test -s "$out/child"
	if [[ $(scontrol show config) =~ PrologFlags[^$'\n']*Contain ]]; then
		equal "$(cat "$(pool_of n1)"/{uid_*/job_*/step_extern/memory.limit_in_bytes,*/step_extern/user/memory.max} \
			2>/dev/null | sort -n | tail -n 1)" $((600 << 20))
	fi
	touch "$out/go"
	contains "$(<"$out/child")" "100 100 " "ulimit=102400/"
	drain_queue
}

@test "no limit is left on a node, none was drained, and nothing was logged as a fault" {
	for node in n1 n2; do wait_until 30 pool_limit_is $node none; done
	equal "$(find /run/sfit-*/jobs -mindepth 1)" ""
	no_node_drained
	equal "$(faults_logged 'error: sfit|sfit: .*cannot')" ""
}

@test "without the job_submit plugin, a forged plan gives no limit above the reservation" {
	clusterctl set JobSubmitPlugins=
	clusterctl restart slurmctld
	SFIT_PLAN='sfit-plan1 option=0 asked=600 may_be_cut=1' job old --mem=100 --wrap "$out/limits"
	SFIT_PLAN='sfit-plan1 option=0 asked=600 reserved=100' job new --mem=100 --open-mode=append --wrap "$out/limits"
	drain_queue
	went "$(named old)" COMPLETED:100M
	contains "$(log_of old)" "ulimit=102400/"
	# A real plan would look the same, so that job is put back to the amount before its script starts.
	went "$(named new)" "REQUEUED:100M COMPLETED:600M"
	equal "$(log_of new | grep -c ulimit=)" 1
}
