#!/usr/bin/env bats
# Where Slurm allocates more than a request seems to ask for, limits go by what it allocates.

load ../harness/helpers
load policy

setup() {
	cd "$SFIT_CLUSTER/home/alice" || return
}

allocation_of() {
	sacct -j "$1" -X -n -P -o AllocTRES
}

has_allocation() {
	[[ -n $(allocation_of "$1") ]]
}

# allocated TRES SBATCH-OPTION...: how much of it the job got.
allocated() {
	local job
	job=$(submit "${@:2}" --wrap true) && wait_until 60 has_allocation "$job" &&
		allocation_of "$job" | tr , '\n' | sed -n "s|^$1=||p"
}

@test "--gpus-per-socket gets the GPUs that were counted, on however many sockets" {
	local options=(-N 1 -n 4 --sockets-per-node=1 --gpus-per-socket=1)
	use_policy <<<'version: 1'
	between "$(allocated gres/gpu "${options[@]}")" 2 4
	use_policy <<<'partitions: {main: {max: {gpus: 1}}}'
	equal "$(allocated gres/gpu "${options[@]}")" 1
	accepted srun --immediate=30 "${options[@]}" true
}

@test "--ntasks-per-node counts on every node, even with fewer --ntasks" {
	local options=(-N 2 -n 3 --ntasks-per-node=3)
	use_policy <<<'partitions: {main: {max: {cpus: 6}}}'
	between "$(allocated cpu "${options[@]}")" 3 6
	use_policy <<<'partitions: {main: {max: {cpus: 5}}}'
	refused "on 2 nodes is 6 CPUs, over the limit of 5" sbatch "${options[@]}" --wrap true
}

@test "nodes that are named are not clamped away" {
	use_policy <<<'partitions: {main: {clamp: {nodes: 1}}}'
	equal "$(allocated node -N 2)" 1
	refused "--nodes=2 is over the limit of 1" sbatch -w 'n[1-2]' --wrap true
}
