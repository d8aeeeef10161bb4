#!/usr/bin/env bats
# Lending under the Slurm settings that change where and when the plugin's hooks run.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in requeue.bash
load ../harness/helpers
load ../harness/delivery
load policy
load requeue
load lending
load eviction

setup_file() {
	use_small_nodes
	learn --mem=600 contained managed
	make_limits_script
}

is_alone_and_waits() {
	[[ $(squeue -h -o '%i %t') == "$1 PD" ]]
}

# lends_under NAME SETTING...: a job has its limit, is evicted with its files in /dev/shm, and runs again.
lends_under() {
	clusterctl set "${@:2}"
	clusterctl restart slurmctld n1 n2
	wait_until 90 would_be_lowered "$1"
	borrow "$1" "{ $out/limits; srun --mem=300 $out/limits; } >>limits
		srun workload write /dev/shm/\$SLURM_JOB_ID 400"
	between "$(reservation_of "$(named "$1")")" 8 200
	contains "$(<limits)" "ulimit=614400/614400 SLURM_MEM_PER_NODE=600" "ulimit=307200/"
	equal "$(cut -d ' ' -f 1 limits | xargs)" "600 600"
	crowd_out
	wait_until 10 pool_holds_under n1 600
	# These settings need the prolog, so the next attempt must start on a quiet node.
	touch go
	wait_until 60 is_alone_and_waits "$(named "$1")"
	hurry_requeued "$(named "$1")"
	ends_well "$1"
	rm -f /dev/shm/*
}

@test "jobs in a mount namespace of their own, with hooks contained where Slurm can" {
	local settings=(JobContainerType=job_container/tmpfs)
	(($(slurm_release) < 2511)) || settings=(NamespaceType=namespace/tmpfs)
	(($(slurm_release) < 2405)) || settings+=("SlurmdParameters=config_overrides,contain_spank")
	printf 'AutoBasePath=true\nNodeName=%s BasePath=%s\n' n1 "$SFIT_CLUSTER/ns1" n2 \
		"$SFIT_CLUSTER/ns2" >/etc/slurm/job_container.conf
	allow_job_containers
	lends_under contained "${settings[@]}"
}

@test "steps that the extern step manages, where Slurm can" {
	local settings=(JobContainerType= NamespaceType= SlurmdParameters=config_overrides)
	(($(slurm_release) < 2405)) || settings+=(SlurmctldParameters=enable_stepmgr)
	lends_under managed "${settings[@]}"
}
