#!/usr/bin/env bats
# Generated requests on a cluster with hardware threads, several shapes, typed GPUs and the partition
# settings that enlarge or move a job: without sfit, under an unedited "sfit init", and under limits.
load ../harness/helpers
load policy

count=${SFIT_REQUESTS:-$((${SFIT_EMULATED:-0} ? 70 : 500))}
nodes=(n1 n2 n3 n4 n5 n6 n7)

make_cluster() {
	clusterctl stop n1 n2
	sed -i -E '/^(NodeName|PartitionName)=/d' "$SLURM_CONF"
	cat >>"$SLURM_CONF" <<-'END'
		NodeName=DEFAULT Sockets=2 ThreadsPerCore=2
		NodeName=n[1-3] Port=[17001-17003] CoresPerSocket=6 RealMemory=48000 Features=plain
		NodeName=n[4-5] Port=[17004-17005] CoresPerSocket=8 RealMemory=96000 Gres=gpu:a100:4 Features=fast
		NodeName=n6 Port=17006 CoresPerSocket=8 ThreadsPerCore=1 RealMemory=30000 Gres=gpu:v100:2
		NodeName=n7 Port=17007 CoresPerSocket=6 RealMemory=48000
		PartitionName=main Nodes=n[1-3] Default=YES DefMemPerCPU=1000
		PartitionName=mixed Nodes=n[1-6]
		PartitionName=gpu Nodes=n[4-6] DefMemPerCPU=500 DefMemPerGPU=12000 DefCpuPerGPU=6
		PartitionName=whole Nodes=n[1-2],n4 OverSubscribe=EXCLUSIVE DefMemPerCPU=1000
		PartitionName=capped Nodes=n[1-3] DefMemPerCPU=1000 MaxMemPerCPU=2000
		PartitionName=pernode Nodes=n[1-3] DefMemPerCPU=4000 MaxMemPerNode=30000
		PartitionName=sockets Nodes=n[1-3] DefMemPerNode=2000 SelectTypeParameters=CR_Socket_Memory
		PartitionName=closed Nodes=n[1-3] State=DRAIN Alternate=short
		PartitionName=short Nodes=n[1-3] DefMemPerNode=3000 DefaultTime=20 MaxTime=120 MaxNodes=2
		PartitionName=spread Nodes=n[1-3] DefMemPerCPU=1000
		PartitionName=spreadgpu Nodes=n[4-5] DefMemPerCPU=500
		PartitionName=oddgpu Nodes=n[4-5] DefMemPerCPU=500
		PartitionName=alone Nodes=n[1-2],n4 DefMemPerCPU=1000
		PartitionName=booked Nodes=n7 DefMemPerCPU=1500
	END
	printf 'NodeName=%s Name=gpu Type=%s File=/run/gpus/%s\n' 'n[4-5]' a100 '[0-3]' n6 v100 '[0-1]' \
		>/etc/slurm/gres.conf
	# Only the allocations matter here, so the jobs are made as cheap as can be.
	: >/etc/slurm/plugstack.conf
	clusterctl set JobSubmitPlugins= PrologFlags= TaskPlugin= JobAcctGatherType= MinJobAge=10 \
		ProctrackType=proctrack/pgid AccountingStorageTRES=gres/gpu,gres/gpu:a100
	mkdir -p "${nodes[@]/#/$SFIT_CLUSTER/spool/}"
	clusterctl restart slurmctld
	clusterctl start "${nodes[@]}"
	scontrol create reservation ReservationName=class PartitionName=booked Nodes=n7 Users=alice \
		StartTime=now Duration=infinite >/dev/null
}

# The command of every job. Accounting has only totals, so it saves what each node gave it.
write_job() {
	mkdir -m 777 "$SFIT_CLUSTER/tmp/shown"
	cat >"$SFIT_CLUSTER/tmp/job" <<-END
		#!/bin/sh
		scontrol -d show job \$SLURM_JOB_ID >$SFIT_CLUSTER/tmp/shown/\$SLURM_JOB_NAME
	END
	chmod 755 "$SFIT_CLUSTER/tmp/job"
}

# Each gets the whole cluster, so that Slurm's choice is the same every time.
allocate_each() {
	local number=0 options patience said
	while read -r options; do
		number=$((number + 1))
		# A job that its first partition holds back starts in the next at the scheduler's next cycle.
		[[ $options =~ ^-p\ [a-z]+, ]] && patience='=6' || patience=
		# shellcheck disable=SC2086 # several options
		if said=$(salloc -Q "--immediate$patience" -J "$1$number" $options "$SFIT_CLUSTER/tmp/job" 2>&1); then
			while [[ -n $(squeue -h -o %i) ]]; do ((SECONDS < 1000)) || return; done
			said=accepted
		fi
		echo "${said//$'\n'/ }"
	done | sed -E 's/allocation [0-9]+/allocation/'
}

# These meet a cluster that is partly in use, where Slurm spreads a job less evenly.
submit_each() {
	local number=0 options said
	while read -r options; do
		number=$((number + 1))
		# shellcheck disable=SC2086 # several options
		said=$(sbatch -Q -o /dev/null -J "$1$number" $options "$SFIT_CLUSTER/tmp/job" 2>&1) &&
			said=accepted
		echo "${said//$'\n'/ }"
	done
}

# Some jobs can never start, and would hold up those behind them.
only_stuck_jobs_are_left() {
	local stuck
	stuck=$(squeue -h -o '%i %t %r')
	if grep -qv ' PD ' <<<"$stuck" || [[ $stuck != "${last_seen-}" ]]; then
		last_seen=$stuck
		quiet_since=$SECONDS
	elif ((SECONDS - quiet_since > 5)); then
		# A job with several partitions may show the last one's reason, "Nodes required for job are ...".
		# Only the oldest is sure to be stuck: it also holds up other partitions on its nodes.
		sort -n <<<"$stuck" | awk '($3 == "Resources" || $3 == "Nodes") && !n++ { print $1 }' |
			xargs -r scancel 2>/dev/null
	fi
	# Slurm 23.11 holds a job when it fails to pick its cores, as with --hint=nomultithread on a busy node.
	! grep -qvE '^$| PD (Partition|MaxMem|BadConstraints|Reservation|ReqNodeNotAvail|JobHeldAdmin)' <<<"$stuck"
}

all_nodes_are_idle() {
	equal "$(sinfo -h -o %t | sort -u | xargs)" "idle resv" 2>/dev/null
}

# accounted NAME: each job of the phase that was accepted has ended in accounting.
accounted() {
	[[ -z $(comm -23 <(grep -nx accepted "$1.said" | sed "s/:.*//; s/^/$1/" | sort) \
		<(sacct -a -X -n -P -S now-1hours -o JobName,State | awk -F '|' '!/PENDING|RUNNING/ { print $1 }' | sort)) ]]
}

# phase NAME FUNCTION: leaves in the file NAME each request's allocation, or else what it was told.
phase() {
	wait_until 60 all_nodes_are_idle
	as-user alice bash -c "$(declare -f "$2"); $2 $1" <requests >"$1.said"
	wait_until 300 only_stuck_jobs_are_left || { squeue >&3 && false; }
	scancel -u alice
	wait_until 60 queue_is_empty
	wait_until 60 accounted "$1"
	sacct -a -X -n -P --noconvert -S now-1hours -o JobName,Partition,TimelimitRaw,NodeList,AllocTRES |
		awk -F '|' -v name="$1" -v shown="$SFIT_CLUSTER/tmp/shown/" '
			NR == FNR { if (/cpu=/) ran[$1] = substr($0, length($1) + 2); next }
			!((name FNR) in ran) { print; next }
			{
				printf "%s|", ran[name FNR]
				while ((getline line <(shown name FNR)) > 0)
					if (sub(/.* CPU_IDs=/, "", line)) printf "%s;", line
				close(shown name FNR)
				print ""
			}' - "$1.said" >"$1"
}

write_limits() {
	jq -n '{partitions: {
		main: {max: {cpus: 8, mem: 16384, nodes: 2}},
		mixed: {max: {cpus: 24, mem: 48000, gpus: 2}},
		gpu: {max: {cpus: 20, "cpus-per-gpu": 5, "mem-per-gpu": 10000, gpus: 4}},
		whole: {max: {cpus: 48, gpus: 4, mem: 40000}},
		capped: {max: {cpus: 10, "cpus-per-node": 6}},
		pernode: {max: {mem: 20000, "mem-per-cpu": 3000, "cpu-hours": 20}},
		sockets: {max: {cpus: 24, "cpus-per-node": 12}},
		spread: {max: {mem: 8000, "cpus-per-node": 10}},
		spreadgpu: {max: {"gpus-per-node": 2, "cpus-per-node": 8, mem: 10000}},
		oddgpu: {max: {"gpus-per-node": 3, "cpus-per-node": 12, mem: 15000}},
		alone: {set: {exclusive: true}, max: {cpus: 48, mem: 30000}},
		short: {max: {time: 60, cpus: 6}},
		booked: {max: {time: 60, cpus: 4, mem: 8000}}},
		rules: {when: {partition: "gpu", "gpu-type": "a100"}, max: {gpus: 2}}}' >limits.json
	use_policy <limits.json
}

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	awk -v seed="${SFIT_SEED:-1}" -v count="$count" -f "$BATS_TEST_DIRNAME/random.awk" \
		-f "$BATS_TEST_DIRNAME/allocation.awk" >requests
	make_cluster
	write_job
	phase plain allocate_each
	clusterctl set JobSubmitPlugins=sfit
	clusterctl restart slurmctld
	sfit init | use_policy
	phase first allocate_each
	write_limits
	phase limited submit_each
	paste requests plain first limited >trials
}

ask() {
	jq -nrR --slurpfile limits "$BATS_FILE_TMPDIR/limits.json" \
		"$(<"$BATS_TEST_DIRNAME/allocation.jq") $1" "$BATS_FILE_TMPDIR/trials"
}

none() {
	local found
	found=$(ask "$1") && equal "$found" ""
}

@test "many of the requests run, and without sfit many get more than a limit" {
	echo "# $(ask 'tally | tojson'), $(ask '[refused_though_within] | length') refused though within" >&3
	equal "$(ask 'tally.requests')" "$count"
	between "$(ask 'tally | 100 * .ran / .requests')" 40 95
	between "$(ask 'tally | 100 * .were_over / .ran')" 20 80
	between "$(ask 'tally | 100 * .ran_under_limits / .requests')" 20 80
}

@test "without sfit many jobs are over a limit on their fullest node only" {
	between "$(ask 'tally | 100 * .were_over_unevenly / .ran')" 2 50
}

@test "under an unedited sfit init, each job gets what it gets without sfit" {
	none changed_by_init
}

@test "no job that was accepted is allocated more than a limit" {
	none over_a_limit
}

@test "no job is refused whose only possible allocation is within the limits" {
	none 'refused_though_within | select(has_one_allocation) | "\(.request): \(.plain): \(.limited)"'
}

@test "each job runs that is within the limits when it is spread evenly" {
	between "$(ask '100 * ([fit_evenly] | length) / '"$count")" 2 50
	none 'fit_evenly | select([.limited | job] == [])
		| select(has_odd_gpus_with_tasks and (.limited | test("submit the job with [24] GPUs")) | not)
		| "\(.request): \(.limited)"'
}

@test "a job that is spread evenly gets no fewer GPUs than without sfit" {
	none 'fit_evenly | select((.limited | job.gpus) < (.plain | job.gpus)) | "\(.request): \(.limited)"'
}
