#!/usr/bin/env bats
# GPU use with drivers that are old or broken, and on nodes that are set up otherwise.

load ../harness/helpers
load ../harness/gpus

setup_file() {
	make_nvidia_gpus
	echo 'optional spank_sfit.so interval=0.5' >/etc/slurm/plugstack.conf
	restart_confined n1
	clusterctl restart n2
}

setup() {
	stop=$SFIT_CLUSTER/home/alice/stop.$BATS_TEST_NUMBER
	waits=(--wrap "workload hold 100 await $stop")
	use_nvml /usr/libexec/sfit/test-nvml.so
	rm -f /run/nvml/n?/mode
}

teardown() {
	touch "$stop"
	wait_until 60 queue_is_empty
	no_node_drained
	no_reader_is_left
}

doctor_says() {
	[[ $(sfit doctor -v | squeezed) == *"$1"* ]]
}

# is_unharmed JOB REASON: ends the job once doctor gives the reason.
is_unharmed() {
	local record
	wait_until 60 doctor_says "job $1: $2" || fail "$(sfit doctor)" || return
	touch "$stop"
	record=$(record_of "$1")
	rm "$stop"
	wait_until 30 job_is "$1" COMPLETED && between "$(word "$record" need)" 100 120 && lacks "$record" gpu=
}

# measure NODE SBATCH-OPTION...: prints the ID of a job that has ended, after eight seconds of readings.
measure() {
	local job
	job=$(start -w "$@" "${waits[@]}") && wait_until 60 has_read "$1" "$job" 8 && touch "$stop" &&
		record_of "$job" >/dev/null && rm "$stop" && echo "$job"
}

# regres GRES-IN-SLURM.CONF < GRES.CONF
regres() {
	cat >/etc/slurm/gres.conf
	sed -i "s/ Gres=.*/ Gres=$1/" "$SLURM_CONF"
	clusterctl stop n1 n2 slurmctld
	# From 25.05, a state that has the cluster's name must have its nodes too.
	rm -f "$SFIT_CLUSTER"/state/{node_state*,clustername}
	clusterctl start slurmctld n2
	restart_confined n1
}

@test "a library that is missing, lacks a symbol or crashes harms nothing, and doctor says which" {
	# shellcheck disable=SC2154 # set in gpus.bash
	rm "$nvml"
	is_unharmed "$(start -w n1 --gres=gpu:1 "${waits[@]}")" "libnvidia-ml.so.1: cannot open"
	use_nvml /usr/lib/*/libz.so.1
	is_unharmed "$(start -w n1 --gres=gpu:1 "${waits[@]}")" "libnvidia-ml.so.1 lacks nvmlInit_v2"
	use_nvml /usr/libexec/sfit/test-nvml.so
	set_load n1 mode crash
	is_unharmed "$(start -w n1 --gres=gpu:1 "${waits[@]}")" "the driver's library crashed"
}

@test "a driver that hangs or loses its GPU in mid-run leaves no figure for part of the run" {
	job=$(start -w n1 --gres=gpu:1 "${waits[@]}")
	wait_until 60 has_read n1 "$job" 2
	set_load n1 mode hang-reading
	is_unharmed "$job" "the driver does not answer"
	set_load n1 mode lost
	is_unharmed "$(start -w n1 --gres=gpu:1 "${waits[@]}")" "nvmlDeviceGetUtilizationRates fails: lost"
}

@test "a reader that may not hide other jobs' GPUs measures its own, and says that it holds them" {
	local job relay=/usr/libexec/sfit/sfit-relay
	mv "$relay" "$TMPDIR"
	printf '#!/bin/sh\nexec setpriv --bounding-set -sys_admin %s "$@"\n' "$TMPDIR/sfit-relay" >"$relay"
	chmod 755 "$relay"
	restart_confined n1
	job=$(start -w n1 --gres=gpu:1 "${waits[@]}")
	wait_until 60 log_has n1 "cannot hide other jobs' GPUs"
	mv "$TMPDIR/sfit-relay" "$relay"
	contains "$(grep 'cannot hide' "$SFIT_CLUSTER/log/n1.log")" "Operation not permitted"
	wait_until 60 has_read n1 "$job" 4
	equal "$(held_by_readers n1)" "0 1 2 3"
	touch "$stop"
	equal "$(gpus_of "$job")" n1:0=90
	restart_confined n1
}

@test "an old driver gives use, memory and energy, and the warning ends" {
	use_nvml /usr/libexec/sfit/test-nvml-old.so
	record=$(record_of "$(measure n1 --gres=gpu:1)")
	contains "$record" " g0.0=90.0%/0%/40500M/81920M/"
	between "$(word "$record" gpu_energy)" 8 30
	refute doctor_says "were not measured"
}

@test "where the driver's order is not that of the files, only a confined job is measured" {
	set_load n1 mode reversed
	set_load n2 mode reversed
	equal "$(gpus_of "$(measure n1 --gres=gpu:1)")" "n1:0=90"
	is_unharmed "$(start -w n2 --gres=gpu:1 "${waits[@]}")" "Slurm gave it 1 of the GPUs but lets it open 4"
	doctor_says "set ConstrainDevices=yes"
	set_load n2 mode mixed
	is_unharmed "$(start -w n2 --gres=gpu:1 "${waits[@]}")" "Slurm gave it 1"
	contains "$(gpus_of "$(measure n2 --gres=gpu:4)")" "n2:0=90 n2:1=0 n2:2=" " n2:3=10"
}

@test "an allocation that runs no step is measured, and a job without GPUs is not" {
	plain=$(start -w n2 "${waits[@]}")
	job=$(as-user alice salloc --no-shell -w n2 --gres=gpu:1 2>&1 | sed -n 's/.*Granted job allocation //p')
	wait_until 90 has_read n2 "$job" 1
	wait_until 60 test -e "$SFIT_CLUSTER/spool/n2/sfit/gpus/$plain"
	wait_until 30 eval "((\$(pgrep -cx sfit-gpus) == 1))"
	scancel "$job"
	touch "$stop"
	lacks "$(record_of "$plain")" gpu
}

@test "work after the last regular reading is seen, in the record and in the job's log" {
	echo 'optional spank_sfit.so interval=60' >/etc/slurm/plugstack.conf
	restart_confined n1
	job=$(start -w n1 --gres=gpu:1 --sfit-summary "${waits[@]}")
	step=$(as-user alice salloc --no-shell -w n1 --gres=gpu:1 2>&1 | sed -n 's/.*Granted job allocation //p')
	set_load n1 1 50 0
	as-user alice srun --jobid "$step" sleep 10
	touch "$stop"
	scancel "$step"
	equal "$(gpus_of "$job") $(gpus_of "$step")" "n1:0=90 n1:1=50"
	contains "$(squeezed <"$SFIT_CLUSTER/home/alice/slurm-$job.out")" "GPUs 0.90 1 1"
	set_load n1 1 0 0
	echo 'optional spank_sfit.so interval=0.5' >/etc/slurm/plugstack.conf
	restart_confined n1
}

@test "JS1 has each GPU, and is read back" {
	echo '{version: 1, record: {format: js1}}' >/etc/slurm/sfit.yaml
	clusterctl restart slurmctld
	job=$(start -w n1 --gres=gpu:2 "${waits[@]}")
	wait_until 60 has_read n1 "$job" 8
	touch "$stop"
	wait_until 60 eval "[[ \$(admin_comment $job) == JS1:* ]]"
	echo 'version: 1' >/etc/slurm/sfit.yaml
	clusterctl restart slurmctld
	admin_comment "$job" | cut -c 5- | base64 -d | gunzip | jq -e '.nodes.n1 |
		.gpu_utilization == {"0": 90, "1": 0} and .gpu_used_memory == {"0": 41943040000, "1": 0} and
		.gpu_total_memory["1"] == 85899345920'
	contains "$(sfit "$job" | squeezed)" "1 of 2 GPUs did no work at any time: GPU 1."
}

@test "without PrologFlags=Contain, steps that have a GPU each add up to the job's" {
	clusterctl set PrologFlags=
	regres gpu:a100:4 <<<'Name=gpu Type=a100 File=/dev/nvidia[0-3]'
	job=$(as-user alice salloc --no-shell -w n1 -n 2 --gres=gpu:2 2>&1 | sed -n 's/.*Granted job allocation //p')
	for _ in 1 2; do
		as-user alice srun --jobid "$job" -n 1 --exact --gres=gpu:1 workload await "$stop" 3>&- &
	done
	wait_until 60 has_read n1 "$job" 15
	scancel "$job"
	equal "$(gpus_of "$job" | xargs -n 1 | sort | xargs)" "n1:0=90 n1:1=0"
	clusterctl set PrologFlags=Contain
}

@test "a GPU that gres.conf leaves out is not taken for the job's" {
	regres gpu:a100:3 <<<'Name=gpu Type=a100 File=/dev/nvidia[1-3]'
	is_unharmed "$(start -w n1 --gres=gpu:1 "${waits[@]}")" "Slurm gave it 1 of the GPUs but lets it open 2"
	is_unharmed "$(start -w n2 --gres=gpu:1 "${waits[@]}")" "Slurm gave it 1 of the GPUs but lets it open 4"
}

@test "a job of shards gets no figures, which would be other jobs' too" {
	clusterctl set GresTypes=gpu,shard
	regres gpu:a100:4,shard:8 <<<$'Name=gpu Type=a100 File=/dev/nvidia[0-3]\nName=shard Count=8'
	is_unharmed "$(start -w n1 --gres=shard:1 "${waits[@]}")" "it has shards or MPS"
	clusterctl set GresTypes=gpu
}

@test "a MIG instance has its own memory, and its use where the GPU counts that" {
	mkdir /dev/nvidia-caps
	for cap in 11 12 21 22; do mknod "/dev/nvidia-caps/nvidia-cap$cap" c 240 "$cap"; done
	mount -t tmpfs tmpfs /proc/driver
	mkdir /proc/driver/nvidia-caps
	printf 'gpu3/%s\n' 'gi5/access 11' 'gi5/ci0/access 12' 'gi6/access 21' 'gi6/ci0/access 22' \
		'gi5/ci1/access 22' >/proc/driver/nvidia-caps/mig-minors
	regres gpu:a100:3,gpu:slice:2 <<'END'
Name=gpu Type=a100 File=/dev/nvidia[0-2]
Name=gpu Type=slice MultipleFiles=/dev/nvidia3,/dev/nvidia-caps/nvidia-cap11,/dev/nvidia-caps/nvidia-cap12
Name=gpu Type=slice MultipleFiles=/dev/nvidia3,/dev/nvidia-caps/nvidia-cap21,/dev/nvidia-caps/nvidia-cap22
END
	set_load n1 mode mig
	set_load n1 3.0 70 7000
	set_load n1 3.1 20 2000
	one=$(start -w n1 --gres=gpu:slice:1 "${waits[@]}")
	two=$(measure n1 --gres=gpu:slice:1)
	touch "$stop"
	equal "$(printf '%s\n' "$(gpus_of "$one")" "$(gpus_of "$two")" | sort | xargs)" "n1:3:0=70 n1:3:1=20"
	rm "$stop"

	set_load n1 mode mig ampere
	job=$(measure n1 --gres=gpu:slice:2)
	contains "$(record_of "$job")" " g0.3:0=-/-/7000M/10240M/-"
	lacks "$(record_of "$job")" " gpu="
	contains "$(sfit "$job")" "6.8G of 10G"

	set_load n1 mode mig split
	is_unharmed "$(start -w n1 --gres=gpu:slice:1 "${waits[@]}")" "it has part of a MIG GPU instance"
}

@test "AMD's cards are read from sysfs, and one that has powered down is idle" {
	rm -r /dev/nvidia*
	mkdir /dev/dri
	mount -t tmpfs tmpfs /sys/class
	for card in 128 129 130; do
		mknod "/dev/dri/renderD$card" c 226 "$card"
		device=/sys/class/drm/renderD$card/device
		mkdir -p "$device"/{hwmon/hwmon7,power}
		echo $((card - 100)) >"$device/gpu_busy_percent"
		echo $((card << 20)) >"$device/mem_info_vram_used"
		echo $((64 << 30)) >"$device/mem_info_vram_total"
		echo 3600000000 >"$device/hwmon/hwmon7/power1_average"
		echo active >"$device/power/runtime_status"
	done
	echo 0x740c >/sys/class/drm/renderD129/device/device
	echo suspended >/sys/class/drm/renderD130/device/power/runtime_status
	regres gpu:mi210:3 <<<'Name=gpu Type=mi210 File=/dev/dri/renderD[128-130]'
	one=$(start -w n1 --gres=gpu:1 "${waits[@]}")
	two=$(measure n1 --gres=gpu:2)
	touch "$stop"
	equal "$(gpus_of "$one") $(gpus_of "$two")" "n1:0=28 n1:1=29 n1:2=0"
	contains "$(record_of "$one")" " g0.0=28.0%/0%/128M/65536M/"
	between "$(word "$(record_of "$one")" gpu_energy)" 8 40
	# The die of an MI250 reports the power of both dies, or none.
	equal "$(word "$(record_of "$two")" gpu_energy)" ""
}

@test "doctor notices a node without GPUs" {
	umount /sys/class
	mount -t tmpfs tmpfs /sys/class
	clusterctl restart n1
	doctor_says "No GPUs are measured for $SFIT_CLUSTER/spool/n1/sfit"
}
