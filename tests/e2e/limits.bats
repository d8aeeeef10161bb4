#!/usr/bin/env bats
# Jobs under a policy: what they get, what they see, and that nothing bypasses a limit.
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy

# Prints the job's ID. The job writes down what it was given, and what its steps see.
probe() {
	submit -o "$SFIT_CLUSTER/tmp/%j" "$@" "$SFIT_CLUSTER/tmp/probe" 2>/dev/null
}

setup_file() {
	local last=$((${SFIT_EMULATED:-0} ? 3 : 8)) name
	cat >"$SFIT_CLUSTER/tmp/probe" <<-'END'
		#!/bin/bash
		show='env | grep -E "^(OMP_|SLURM_(NTASKS|NPROCS|NNODES|CPUS_|TRES_PER|MEM_PER|GPUS|JOB_CPUS|TASKS_PER|THREADS))" | sort | xargs'
		sh -c "$show"
		srun sh -c "$show" | sort
		echo "srun exited with ${PIPESTATUS[0]}"
	END
	sed -i -e "s/n\[1-2\] Port=\[17001-17002\]/n[1-$last] Port=[17001-1700$last] Features=any/" \
		-e '/^PartitionName/d' "$SLURM_CONF"
	for name in main a64fx tasks cpus gpus small nogpu frozen wide even odd pair; do
		echo "PartitionName=$name Nodes=n[1-$last]"
	done | sed '1s/$/ Default=YES/' >>"$SLURM_CONF"
	write_policy <<-'END'
		version: 1
		partitions:
		  a64fx:
		    set: {exclusive: true}
		    default: {time: 30, ntasks-per-node: 48, mem: 28000}
		    max: {nodes: 8, ntasks-per-node: 48, mem: 28000}
		  tasks:
		    default: {ntasks-per-node: 2, mem: 300}
		  cpus:
		    default: {cpus-per-task: 3, mem-per-cpu: 100}
		    clamp: {cpus-per-task: 3}
		    env: {OMP_NUM_THREADS: "${cpus-per-task}"}
		  gpus:
		    default: {gpus-per-node: 2, mem-per-gpu: 200}
		  small:
		    default: {time: 10, mem: 1G}
		    max: {time: 1h, nodes: 2, ntasks: 8, cpus: 16, mem: 4G, gpus: 2, array-size: 5}
		  even:
		    max: {mem: 3200, gpus-per-node: 2}
		  odd:
		    max: {gpus-per-node: 3}
		  pair:
		    max: {gpus-per-node: 3, nodes: 2}
		  nogpu:
		    max: {gpus: 0}
		  wide:
		    min: {nodes: 3}
		  frozen:
		    freeze: [job-name]
		rules:
		  - {name: urgent, when: {qos: urgent}, max: {time: 5}}
		  - {name: course, when: {account: course}, max: {mem: 500}}
	END
	sacctmgr -i <<-'END' >/dev/null
		add qos urgent
		add account lab,course
		add user alice account=lab,course defaultaccount=lab qos=normal,urgent
	END
	clusterctl stop n1 n2
	clusterctl restart slurmctld
	for name in $(seq -f n%g "$last"); do mkdir -p "$SFIT_CLUSTER/spool/$name"; done
	# shellcheck disable=SC2046 # several nodes
	clusterctl start $(seq -f n%g "$last")
}

output_of() {
	wait_until 60 job_is "$1" COMPLETED && cat "$SFIT_CLUSTER/tmp/$1"
}

@test "-n 96 takes two 48-CPU nodes while more are free" {
	equal "$(sinfo -h -p a64fx -t idle -o %D)" "$((${SFIT_EMULATED:-0} ? 3 : 8))"
	job=$(submit -p a64fx -n 96 --wrap true)
	wait_until 60 job_is "$job" COMPLETED
	equal "$(job_field "$job" NumNodes) $(job_field "$job" NumCPUs)" "2 96"
}

@test "a default or a clamp behaves in the job and its steps as if it had been typed" {
	pairs=(
		"$(probe -p tasks -N 2) $(probe -N 2 --ntasks-per-node=2 --mem=300)"
		"$(probe -p cpus) $(OMP_NUM_THREADS=3 probe -c 3 --mem-per-cpu=100)"
		"$(probe -p cpus -n 2 -c 9) $(OMP_NUM_THREADS=3 probe -n 2 -c 3 --mem-per-cpu=100)"
		"$(probe -p gpus) $(probe --gpus-per-node=2 --mem-per-gpu=200)"
	)
	for pair in "${pairs[@]}"; do
		typed=$(output_of "${pair#* }")
		contains "$typed" SLURM_MEM_PER "srun exited with 0"
		equal "$(output_of "${pair% *}")" "$typed"
		for key in NumCPUs NumTasks CPUs/Task MinCPUsNode TresPerNode TresPerTask; do
			equal "$(job_field "${pair% *}" "$key")" "$(job_field "${pair#* }" "$key")"
		done
	done
}

@test "a job that could overfill a node is spread evenly, and runs the tasks that it asked for" {
	# shellcheck disable=SC2016 # expanded in the job
	script='scontrol -d show job $SLURM_JOB_ID | grep -o " Mem=.*"; srun echo task | wc -l; srun -n 2 echo few | wc -l'
	for case in "-N 2 -n 60:3000:60" "-n 61:3100:61" "-N 2 -n 4 --gpus=4:200:4"; do
		IFS=: read -r options mem tasks <<<"$case"
		# shellcheck disable=SC2086 # several options
		job=$(submit -o "$SFIT_CLUSTER/tmp/%j" -p even $options --mem-per-cpu=100 --wrap "$script")
		run -0 output_of "$job"
		equal "$(grep -o 'Mem=[0-9]*' <<<"$output" | sort | tail -n 1) ${lines[*]: -2}" "Mem=$mem $tasks 2"
		lacks "$output" srun:
	done
	contains "$output" "gpu:a100:2("
	run -0 as-user alice srun -p even -N 2 -n 60 --mem-per-cpu=100 printenv SLURMD_NODENAME
	contains "$output" "srun: the job gets --ntasks-per-node=30, so that no node is over a limit"
	equal "$(grep '^n[0-9]' <<<"$output" | sort | uniq -c | awk '{ print $1 }' | xargs)" "30 30"
	job=$(held -p even -N 2 -n 4 --mem-per-cpu=100)
	barred "$job" Memory NumTasks=60
}

@test "the script of a spread job has a SLURM_TASKS_PER_NODE from which mpirun takes the right count" {
	local options
	for options in "-p even -n 61:31,30" "-p odd -N 2 -n 5 --gpus-per-task=1:3,2"; do
		# shellcheck disable=SC2016,SC2086 # expanded in the job; several options
		job=$(submit -o "$SFIT_CLUSTER/tmp/%j" ${options%:*} --mem-per-cpu=100 \
			--wrap 'echo "$SLURM_TASKS_PER_NODE${SFIT_SPREAD+ marked}"')
		equal "$(output_of "$job" | sed 's/(x1)//g')" "${options#*:}"
	done
}

@test "nobody can change the counts from which a waiting job's spread was made" {
	local change
	# shellcheck disable=SC2016 # expanded in the job
	job=$(submit --hold -o "$SFIT_CLUSTER/tmp/%j" -p even -n 61 --mem-per-cpu=100 \
		--wrap 'echo $SLURM_NTASKS $SLURM_TASKS_PER_NODE')
	for change in NumNodes=3-3 NumNodes=2-3 NumTasks=4 TasksPerNode=32 TresPerJob=gres/gpu:2; do
		barred "$job" distribution "$change"
		run -1 scontrol update job "$job" "$change"
		contains "$output" distribution
	done
	accepted scontrol update job "$job" NumNodes=2-2 Comment=kept MinMemoryCPU=90
	accepted scontrol release "$job"
	equal "$(output_of "$job" | sed 's/(x1)//g')" "61 31,30"
	accepted scontrol update job "$(SFIT_SPREAD=9 held -p main -N 1)" NumNodes=2-2
}

@test "other updates leave a spread job its tasks, also in an array and while the job runs" {
	job=$(held -p even -n 61 --mem-per-cpu=100 -a 1-3)
	scontrol update job "${job}_2" Comment=alone
	scontrol update job "$job" Comment=all
	equal "$(squeue -h -r -j "$job" -O NumTasks,Comment | xargs)" "61 all 61 all 61 all"
	job=$(held -p main -N 2 -n 3 --ntasks-per-node=2 -a 1-2)
	scontrol update job "${job}_2" NumTasks=4
	scontrol update job "$job" Comment=all
	equal "$(squeue -h -r -j "$job" -O NumTasks | sort | xargs)" "3 4"
	job=$(as-user alice salloc --no-shell -p even -n 61 --mem-per-cpu=100 -t 5 2>&1 | sed -n 's/.*Granted job allocation //p')
	tasks=$(job_field "$job" NumTasks) # 22.05 shows the room of a running job
	scontrol update job "$job" TimeLimit=9
	equal "$(job_field "$job" NumTasks) $(job_field "$job" TimeLimit)" "$tasks 00:09:00"
	scancel "$job"
}

@test "GPUs that do not divide by the nodes are rounded up, if one node could get too many" {
	# shellcheck disable=SC2016 # expanded in the job
	run -0 as-user alice sbatch --parsable -o "$SFIT_CLUSTER/tmp/%j" -p odd -N 2 --gpus=5 --mem=100 \
		--wrap 'scontrol -d show job $SLURM_JOB_ID | grep -o "gpu:a100:[0-9](IDX" | sort -u; srun true && echo ran'
	contains "$output" --gpus=5 --gpus=6 --gpus-per-node=3
	equal "$(output_of "${lines[-1]}" | xargs)" "gpu:a100:3(IDX ran"
}

# steps_of COMMAND OPTION...: the most that a node gave the job, then what two of its steps got.
steps_of() {
	local out=$SFIT_CLUSTER/tmp/steps.out
	case $1 in
	sbatch) output_of "$(submit -o "$SFIT_CLUSTER/tmp/%j" "${@:2}" "$SFIT_CLUSTER/tmp/steps" 2>/dev/null)" ;;
	salloc) as-user alice timeout 60 salloc -Q "${@:2}" "$SFIT_CLUSTER/tmp/steps" 2>&1 ;;
	esac >"$out"
	grep -v '^salloc:' "$out"
}

@test "a job whose tasks have GPUs, or lie in planes, is spread and its steps get what they would without" {
	local options command spread
	cat >"$SFIT_CLUSTER/tmp/steps" <<-'END'
		#!/bin/bash
		shown=$(scontrol -d show job "$SLURM_JOB_ID")
		for amount in ' Mem=' 'gpu:a100:'; do
			grep CPU_IDs <<<"$shown" | grep -oP "$amount\K\d+" | sort -n | tail -n 1
		done | xargs
		task='echo $SLURM_NTASKS tasks with $(echo $CUDA_VISIBLE_DEVICES | tr , " " | wc -w) GPUs'
		srun sh -c "$task" 2>&1 | sort | uniq -c
		[[ -n $SLURM_GPUS$SLURM_NTASKS_PER_GPU ]] || srun -n 2 sh -c "$task" 2>&1 | sort | uniq -c
	END
	chmod 755 "$SFIT_CLUSTER/tmp/steps"
	while IFS=: read -r partition options fullest; do
		for command in sbatch salloc; do
			# shellcheck disable=SC2086 # several options
			spread=$(steps_of $command -p "$partition" $options --mem-per-cpu=400 </dev/null)
			equal "$command $options: ${spread%%$'\n'*}" "$command $options: $fullest"
			contains "$spread" "tasks with"
			lacks "$spread" srun:
			# shellcheck disable=SC2086 # several options
			equal "$command $options: ${spread#*$'\n'}" \
				"$command $options: $(steps_of $command $options --mem-per-cpu=400 </dev/null | sed 1d)"
		done
	done <<-'END'
		odd:-N 2 -n 5 --gpus-per-task=1:1200 3
		odd:-N 2 -n 5 --gpus-per-task=1 -c 2 -m plane=4:2400 3
		odd:-N 2 -n 5 --gpus=5 --gpus-per-task=1:1200 3
		pair:--gpus=5 --gpus-per-task=1:1200 3
		odd:-N 2 -n 18 --ntasks-per-gpu=3:3600 3
		even:-N 2 -n 14 -m plane=4 -w n[1-2]:2800
	END
}

@test "srun launches its tasks in a job whose GPUs are rounded up, or whose hosts are listed" {
	run -0 as-user alice timeout 60 srun -p odd -N 2 -n 5 --gpus-per-task=1 printenv SLURMD_NODENAME
	equal "$(grep '^n[0-9]' <<<"$output" | sort | uniq -c | awk '{ print $1 }' | sort | xargs)" "2 3"
	run -0 as-user alice timeout 60 srun -p odd -N 2 --gpus=5 printenv SLURMD_NODENAME
	equal "$(grep -c '^n[0-9]' <<<"$output")" 2
	run -0 as-user alice timeout 60 srun -p odd -N 2 -n 18 --ntasks-per-gpu=3 printenv SLURMD_NODENAME
	equal "$(grep '^n[0-9]' <<<"$output" | sort | uniq -c | awk '{ print $1 }' | xargs)" "9 9"
	hosts=n1,n1,n1,n1,n2,n2,n2,n2,n2,n2,n2,n2
	run -0 as-user alice timeout 60 srun -p even --mem-per-cpu=400 -m arbitrary -w $hosts printenv SLURMD_NODENAME
	equal "$(grep '^n[0-9]' <<<"$output" | sort | paste -sd ,)" $hosts
	refused "submit the job with 4 GPUs" sbatch -p odd -N 2 -n 10 --ntasks-per-gpu=2 --wrap true
}

@test "a memory variable left by an outer job does not kill srun" {
	job=$(SLURM_MEM_PER_CPU=77 probe -p tasks)
	contains "$(output_of "$job")" SLURM_MEM_PER_NODE=300 "srun exited with 0"
}

@test "srun and salloc get the defaults and are held to the limits" {
	# shellcheck disable=SC2016 # expanded in the job
	show='squeue -h -j "$SLURM_JOB_ID" -o "%m %l"'
	equal "$(as-user alice srun -Q -p small sh -c "$show")" "1G 10:00"
	equal "$(as-user alice salloc -Q -p small sh -c "$show")" "1G 10:00"
	refused "srun: error: --nodes=3 is over the limit of 2" srun -p small -N 3 true
	refused "salloc: error: --mem=5G" salloc -p small --mem=5G true
	refused "--cpus-per-task=3" srun -p cpus -c 9 true
}

@test "arrays and each component of a heterogeneous job are held to the limits" {
	refused "over the limit of 5" sbatch -p small -a 1-12:2 --wrap true
	refused "1: --nodes=3" sbatch -p small : -p small -N 3 --wrap true
	job=$(held -p tasks : -p small)
	equal "$(squeue -h -j "$job" -o "%P:%m" | sort | xargs)" "small:1G tasks:300M"
}

raw() {
	refused "$1" jobdesc submit partition=small "${@:2}"
}

@test "a raw request gets no further than sbatch's" {
	raw "over the limit of 16" min_cpus=17
	raw "over the limit of 16" pn_min_cpus=17
	raw "over the limit of 16" tres_per_task=cpu:17
	raw "over the limit of 2" req_nodes='n[1-3]'
	raw "over the limit of 2" num_tasks=3 ntasks_per_tres=1
	raw "over the limit of 2" tres_per_node=gres:gpu:3,gres:gpu:0
	raw "over the limit of 01:00:00" time_limit=0
	accepted jobdesc submit partition=small
}

@test "an option that Slurm ignores does not stand in for --exclusive" {
	job=$(held -p a64fx -S 1)
	contains "$(jobdesc list | grep "^{\"id\":$job,")" '"exclusive":true'
}

@test "a malformed or overflowing request is refused and harms nothing" {
	controller=$(clusterctl pid slurmctld)
	raw "is not a request for resources" tres_per_node=xgres:gpu:4
	raw "is not a request for resources" tres_per_node=gres:gpu:+4
	raw "is not a request for resources" tres_per_job=gres:gpu:18446744073709551617
	raw "is not a request for resources" tres_per_task="$(printf 'gres:gpu:1,%.0s' {1..9000})"
	raw "other than GPU" cpus_per_tres=gres:shard:40
	raw "is not a list of nodes" req_nodes='a[1-99999]b[1-99999]'
	raw "is not a list of array indexes" array_inx=$'1\e[2J\nforged'
	raw "partition" partition="$(printf 'p%d,' {1..15000})" min_nodes=3
	raw "--ntasks" num_tasks=0x80000000 cpus_per_task=2
	raw "--nodes" min_nodes=0xffffffff ntasks_per_node=0xfffd
	raw "--mem" pn_min_memory=0xc000000000000000 cpus_per_task=4
	wait_until 5 log_has slurmctld '"1\x1b[2J\x0aforged"'
	equal "$(clusterctl pid slurmctld)" "$controller"
	accepted sbatch --hold --wrap true
}

# barred JOB CODE-TEXT KEY=VALUE...: the update is refused by sfit, and changes nothing.
barred() {
	local before refusals
	before=$(jobdesc list | grep "^{\"id\":$1,")
	refusals=$(log_count "sfit: update of job $1 of user alice refused")
	refused "$2" scontrol update job "$1" "${@:3}" || return
	wait_until 5 log_count_exceeds "sfit: update of job $1 of user alice refused" "$refusals" ||
		fail "${*:3} was refused, but not by sfit" || return
	equal "$(jobdesc list | grep "^{\"id\":$1,")" "$before"
}

@test "an owner cannot pass a limit by updating" {
	job=$(held -p small)
	barred "$job" "time limit" TimeLimit=61
	barred "$job" "time limit" TimeLimit=UNLIMITED
	barred "$job" "Node count" NumNodes=3-3
	barred "$job" "Node count" ReqNodeList='n[1-3]'
	barred "$job" "Node count" NumTasks=3
	job=$(held -p small -N 1)
	barred "$job" "Task count" NumTasks=9
	barred "$job" "CPU count" NumCPUs=17
	barred "$job" "CPU count" CPUsPerTask=17
	barred "$job" "CPU count" MinCPUsNode=17
	barred "$job" "Memory" MinMemoryNode=4097
	barred "$job" "Memory" MinMemoryNode=0
	barred "$job" "Memory" MinMemoryCPU=3000 CPUsPerTask=2
	barred "$job" "gres" Gres=gpu:3
	barred "$job" "gres" TresPerJob=gres/gpu:3
	barred "$job" "time limit" QOS=urgent
	barred "$job" "Memory" Account=course
	barred "$(held -p main -t 61)" "time limit" Partition=small
	barred "$(held -p main -t 61)" "time limit" Partition=main,small
	barred "$(held -p main -n 4 --ntasks-per-gpu=2)" "gres" Partition=nogpu
	barred "$(held -p frozen)" "denied" JobName=other
}

@test "an update that Slurm would apply only in part cannot pass a limit" {
	job=$(held -p main -t 2:00:00 --mem=1G -N 1)
	barred "$job" "time limit" Partition=small NumTasks=0 TimeLimit=10
	accepted scontrol update job "$job" Partition=small TimeLimit=10
}

@test "GPUs cannot be hidden by an update" {
	job=$(held -p main --gres=gpu:2)
	barred "$job" denied Gres=gpu:0
	barred "$job" gres Partition=nogpu
	if (($(slurm_release) >= 2302)); then
		barred "$job" "submit it anew" TresPerNode=
	else
		accepted scontrol update job "$job" TresPerNode=
		accepted scontrol update job "$job" Partition=nogpu
		accepted scontrol release "$job"
		wait_until 60 job_is "$job" COMPLETED
		lacks "$(job_field "$job" TRES)" gpu
	fi
}

@test "the type of a job's GPUs can be changed where Slurm drops the old one" {
	job=$(held -p small --gres=gpu:a100:1)
	if (($(slurm_release) >= 2302)); then
		accepted scontrol update job "$job" Gres=gpu:1
	else
		barred "$job" denied Gres=gpu:1
	fi
}

@test "a clamp reaches SLURM_TRES_PER_TASK wherever sbatch exports it" {
	options=(-c 9)
	(($(slurm_release) < 2302)) || options=(--tres-per-task=cpu:9)
	output=$(output_of "$(probe -p cpus "${options[@]}")")
	contains "$output" SLURM_CPUS_PER_TASK=3 "srun exited with 0"
	lacks "$output" cpu:9 cpu=9
}

@test "a node list is held to the limit, however it names its nodes" {
	accepted sbatch -p small -m arbitrary -w n1,n1,n1,n2 --hold --wrap true
	refused "over the limit of 2" sbatch -p small -m arbitrary -w n1,n1,n2,n3 --wrap true
	if (($(slurm_release) >= 2411)); then
		job=$(submit -p small -w 'feature{any}' --wrap true)
		wait_until 60 job_is "$job" COMPLETED
		between "$(job_field "$job" NumNodes)" 1 2
	fi
}

@test "an owner can still hold, rename and shrink, also a job beyond a limit" {
	job=$(held -p main -t 3:00:00 -N 3 --mem=8G)
	scontrol update job "$job" Partition=small
	for change in JobName=other TimeLimit=2:00:00 NumNodes=2-2 MinMemoryNode=6000; do
		accepted scontrol update job "$job" "$change"
	done
	accepted scontrol hold "$job"
	barred "$job" "Memory" MinMemoryNode=7000
	accepted scontrol update job "$(held -p a64fx -N 3)" NumNodes=2
}

@test "a running job can be shrunk, and an interactive one renamed" {
	job=$(as-user alice salloc -p a64fx -N 2 -n 96 --no-shell 2>&1 | sed -n 's/.*allocation //p' | tail -n 1)
	accepted scontrol update job "$job" JobName=other TimeLimit=5
	accepted scontrol update job "$job" NumNodes=1
	equal "$(job_field "$job" NumNodes)" 1
	scancel "$job"
}

@test "a running job can be shrunk twice, also below a minimum" {
	job=$(as-user alice salloc -p wide -N 3 --no-shell 2>&1 | sed -n 's/.*allocation //p' | tail -n 1)
	accepted scontrol update job "$job" NumNodes=2
	accepted scontrol update job "$job" NumNodes=1
	equal "$(job_field "$job" NumNodes)" 1
	scancel "$job"
	barred "$(held -p wide -N 3)" "Node count" NumNodes=2
}

@test "updates of arrays and of heterogeneous jobs are judged too" {
	job=$(held -p small -a 1-4)
	accepted scontrol update job "${job}_2" TimeLimit=20
	refused "time limit" scontrol update job "$job" TimeLimit=61
	refused "time limit" scontrol update job "${job}_3" TimeLimit=61
	equal "$(squeue -h -r -j "$job" -o "%K=%l" | sort | xargs)" "1=10:00 2=20:00 3=10:00 4=10:00"
	job=$(held -p small : -p small)
	refused "time limit" scontrol update job "$job" TimeLimit=61
	refused "time limit" scontrol update job "$job+1" TimeLimit=61
	equal "$(squeue -h -j "$job" -o %l | xargs)" "10:00 10:00"
}

@test "the reason for a refused update reaches the owner wherever Slurm can carry it" {
	reason="over the limit of 01:00:00"
	(($(slurm_release) >= 2302)) || reason="time limit is invalid"
	refused "$reason" scontrol update job "$(held -p small)" TimeLimit=61
}
