#!/usr/bin/env bats
# GPU use, from a stand-in for NVIDIA's library. n1 has ConstrainDevices=yes, and n2 has not.

load ../harness/helpers
load ../harness/gpus
load history

setup_file() {
	make_nvidia_gpus
	echo 'optional spank_sfit.so interval=0.5' >/etc/slurm/plugstack.conf
	restart_confined n1
	clusterctl restart n2

	stop=$SFIT_CLUSTER/home/alice/stop
	first=$(start -w n1 --gres=gpu:2 --sfit-summary --wrap "workload await $stop")
	other=$(start -w n2 --gres=gpu:1 --wrap "workload await $stop")
	# Its step's environment names a GPU of another job.
	liar=$(start -w n2 --gres=gpu:2 --wrap "SLURM_JOB_GPUS=0 CUDA_VISIBLE_DEVICES=0 srun workload await $stop")
	both=$(start -N 2 --gres=gpu:1 --wrap "srun workload await $stop")
	plain=$(start -w n1 --wrap "workload await $stop")
	set_load n1 3 0 0
	idle=$(start -w n1 --gres=gpu:1 --wrap "workload await $stop")
	export stop first other liar both plain idle
}

teardown() {
	no_node_drained
}

is_live() {
	sfit "$1" --json | jq -e '.jobs[0] | .source == "live" and .gpu != null' >/dev/null
}

@test "the nodes are set up as this file says" {
	local probe=(srun --overlap -N 1 -n 1 --jobid "$both" -w)
	refute as-user alice "${probe[@]}" n1 test -r /dev/nvidia0
	as-user alice "${probe[@]}" n2 test -r /dev/nvidia0
}

@test "a running job shows its GPUs' use, and one without GPUs has no reader" {
	wait_until 60 is_live "$first"
	contains "$(as-user alice sfit "$first")" "0.90 busy, 39G of 80G" "1 of 2 GPUs did no work so far"
	contains "$(sfit -a -s R)" "GPU%" "with GPUs that have done no work: $first"
	equal "$(pgrep -cx sfit-gpus)" 6
	refute test -e "$SFIT_CLUSTER/spool/n1/sfit/gpus/$plain"
}

@test "a reader holds no other job's GPU open, and hides none from the node" {
	wait_until 60 has_read n1 "$idle" 1
	equal "$(held_by_readers n1)" $'0 1\n2\n3'
	equal "$(held_by_readers n2)" $'0\n1 2\n3'
	lacks "$(<"/proc/$(clusterctl pid n2)/mountinfo")" nvidia
}

@test "a reader carries on after a restart of slurmd" {
	wait_until 60 has_read n1 "$first" 15
	restart_confined n1
	read -r _ _ _ account _ <"$SFIT_CLUSTER/spool/n1/sfit/gpus/$first.tally"
	wait_until 60 has_read n1 "$first" $(($(cut -d / -f 2 <<<"$account" | cut -d . -f 1) + 3))
}

# The jobs whose GPUs have a curve, as "JOB:SECONDS" with the longest idle first.
idle_for() {
	sfit -a -s R --sort -gpu_idle_for -n -o id,gpu_idle_for --csv | awk -F , '$2 != "" { print $1 ":" $2 }' | xargs
}

@test "one command lists the idle GPUs of the cluster" {
	local seconds
	wait_until 60 eval "[[ \$(idle_for) == $idle:*\ $both:0* ]]"
	seconds=$(sfit "$idle" --json | jq '.jobs[0].gpu_idle_for')
	between "$seconds" 4 "$(sfit "$idle" --json | jq '.jobs[0].elapsed + 1')"
	run sfit -a -s R --sort -gpu_idle_for
	touch "$stop"
	contains "${lines[0]}" IDLE_FOR
	equal "${lines[1]%% *}" "$idle"
	contains "$(squeezed <<<"$output")" "1 running job with idle GPUs: $idle."
}

@test "with ConstrainDevices, a job gets the figures of its own GPUs" {
	equal "$(gpus_of "$first")" "n1:0=90 n1:1=0"
	record=$(record_of "$first")
	contains "$record" " gpu=45.0% gpu_idle=50.0% gpus_measured=2 gpus_unused=1 gpu_held=40000M gpu_total=81920M " \
		" g0.0=90.0%/0%/40000M/81920M/" " g0.1=0.0%/100%/0M/81920M/"
	seconds=$(word "$record" runtime)
	between "$(word "$record" gpu_energy)" $((${seconds%.*} * 3 / 2)) $((${seconds%.*} * 2 + 8))
	lacks "$(record_of "$plain")" gpu
}

@test "and so it does without, whatever its environment says" {
	equal "$(gpus_of "$other")" "n2:0=90"
	contains "$(gpus_of "$liar")" "n2:1=0 n2:2="
	between "$(sfit "$liar" --json | jq '.gpus[1].use')" 38 42
	between "$(sfit "$liar" --json | jq '.gpus[1].idle')" 47 53
}

@test "a job of two nodes has the GPUs of both, and their mean in its curve" {
	[[ $(gpus_of "$both") =~ ^n1:2=(39|40).*\ n2:3=10$ ]]
	between "$(word "$(record_of "$both")" gpu)" 24 26
	between "$(sfit "$both" --json | jq '.curves.gpu_use | sort | .[length / 2 | floor]')" 22 28
}

@test "the page, the log, the table and top name what was never used" {
	run sfit "$first"
	contains "$(squeezed <<<"$output")" "asked for more GPUs" "2 GPUs 0.90 busy, 39G of 80G" \
		"1 of 2 GPUs did no work at any time: GPU 1. Ask for 1,"
	equal "$(sfit "$first" --json | jq -r .advice.gpus.fit)" too-much
	contains "$(squeezed <"$SFIT_CLUSTER/home/alice/slurm-$first.out")" \
		"GPUs 0.90 2 2 GPUs never used 1 Fullest GPU (MiB) 40000 81920 81920"
	equal "$(sfit "$first" "$plain" -n -o gpus,gpu,gpus_unused | xargs)" "2 45% 1 0 - -"
	contains "$(sfit top)" "UNUSED_GPU_H"
	between "$(sfit top --json | jq '.groups[0].gpu')" 25 40
}

@test "nothing is left behind, and doctor is content" {
	wait_until 60 queue_is_empty
	no_reader_is_left
	equal "$(cd "$SFIT_CLUSTER/spool" && echo n?/sfit/gpus/*)" "n1/sfit/gpus/devices n2/sfit/gpus/devices"
	contains "$(sfit doctor -v | squeezed)" "GPUs are measured for $SFIT_CLUSTER/spool/n1/sfit"
}

@test "a library that hangs or fails costs only the GPU figures" {
	set_load n1 mode hang-starting
	set_load n2 mode no-driver
	job=$(submit -N 2 --gres=gpu:1 --wrap 'srun workload hold 100 sleep 3')
	record=$(record_of "$job")
	contains "$record" " nodes=2/2 "
	between "$(word "$record" need)" 100 120
	lacks "$record" gpu
	wait_until 30 job_is "$job" COMPLETED
	no_reader_is_left
	contains "$(sfit "$job")" "not measured"
	contains "$(sfit doctor | squeezed)" "job $job: nvmlInit_v2 fails: no driver (9)"
}

@test "a job that never touched its two GPUs has not fitted, and leads top" {
	local two_gpus="tres_alloc=concat('1=4,2=8192,4=1,', (select id from tres_table where name = 'gpu'), '=2')"
	local full='sfit1 cpu=99.0% need=7000M limit=8192M cputime=14256.0s runtime=3600.0s cpus=4 nodes=1/1 accuracy=exact'
	past_jobs 901 901 "job_name='idle'" timelimit=70 "$two_gpus" \
		"admin_comment='$full gpu=0.0% gpus_measured=2 gpus_unused=2 g0.0=0.0% g0.1=0.0%'"
	past_jobs 902 902 "job_name='unseen'" timelimit=70 "$two_gpus" time_end=$(($(date +%s) - 60)) \
		"admin_comment='$full'"
	# shellcheck disable=SC2154 # set in history.bash
	past_jobs 903 903 "job_name='cpus'" "admin_comment='$past_record'"
	contains "$(sfit 901 | squeezed)" "asked for more GPUs than needed" "GPU 0, GPU 1. Ask for none"
	contains "$(sfit 902 | squeezed)" "there is no verdict on GPUs"
	equal "$(sfit top --by name --limit 2 --csv -o key,gpu_hours,unused_gpu_hours | xargs)" \
		"key,gpu_hours,unused_gpu_hours idle,2,2 cpus,,"
	contains "$(sfit doctor | squeezed)" "such as job 902's, have no figures for their GPUs"
}
