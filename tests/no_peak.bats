#!/usr/bin/env bats
# Advice on cgroup v2 without memory.peak, as EL8 has it. It needs a kernel from before Linux 5.19.
# shellcheck disable=SC2154 # set by setup_file

load harness/helpers

setup_file() {
	cd "$SFIT_CLUSTER/home/alice" || return
	seq 4000000 | rev >lines
	export steady sorting churning
	steady=$(submit -J steady --mem=2000 --wrap 'workload hold 300 sleep 8')
	sorting=$(submit -J sorting --mem=2000 --wrap 'sort --parallel=1 lines >/dev/null')
	churning=$(submit -J churning --mem=2000 \
		--wrap 'workload hold 20 sleep 5 spike 400 spike 400 spike 400 sleep 3')
	wait_until 600 queue_is_empty
}

advised_memory() {
	sfit "$1" | sed -n 's/^#SBATCH --mem=//p'
}

completes_with() {
	as-user alice sbatch --wait --mem="$1" --wrap "$2"
}

@test "a job that holds its memory is advised to ask for less, and completes with that" {
	record=$(record_of "$steady")
	lacks "$record" " peak="
	equal "$(word "$record" accuracy)" estimate
	between "$(advised_memory "$steady")" 310 700
	completes_with "$(advised_memory "$steady")" 'workload hold 300 sleep 8'
}

@test "so is a real program" {
	between "$(advised_memory "$sorting")" 200 700
	completes_with "$(advised_memory "$sorting")" 'sort --parallel=1 lines >/dev/null'
}

@test "a job whose spikes can hide between samples is not advised to ask for too little" {
	advised=$(advised_memory "$churning")
	[[ -z $advised ]] || between "$advised" 430 2000
}
