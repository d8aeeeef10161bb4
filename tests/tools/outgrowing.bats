#!/usr/bin/env bats
# Real tools run with a small input, and then with one that needs more than sfit reserves. The result must
# be that without `sizing: auto`.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in tools.bash
bats_require_minimum_version 1.5.0
load ../harness/helpers
load ../e2e/policy
load ../e2e/same_result
load tools

# start_job USER CASE MEMORY COMMAND [SBATCH-OPTION...]
start_job() {
	start "$1" "$2" sbatch --wait -Q -J "$2" --mem="$3" -o result -e logs/%j --wrap "$4" "${@:5}"
}

# Each of these takes the user, and the MiB that the input needs.
java_sized() {
	start_job "$1" java_sized 1000 "java -Xmx\$((SLURM_MEM_PER_NODE * 8 / 10))m -cp $jobs Fill $2; echo finished"
}

# Its heap is a quarter of the limit, so it takes several runs until the reservation is less than that.
java_default() {
	local runs=()
	(($2 > 1)) || runs=(--array=1-3)
	start_job "$1" java_default 2400 "java -cp $jobs Fill $2" "${runs[@]}"
}

# It has nowhere to write temporary files, so it fails if `ulimit -m` makes it take a small buffer.
sorting() {
	start_job "$1" sorting 1000 "LC_ALL=C sort -T /nowhere $jobs/lines.$2 | cksum"
}

pool() {
	start_job "$1" pool 1000 "python $jobs/compute.py pool $2" -c 2
}

dask() {
	start "$1" dask python "$jobs/compute.py" dask "$2"
}

submitit() {
	start "$1" submitit python "$jobs/compute.py" submitit "$2"
}

snakemake_cluster() {
	start_snakemake "$1" snakemake_cluster cluster samples=abc mem=1000 "load=hold $2"
}

snakemake_slurm() {
	start_snakemake "$1" snakemake_slurm slurm samples=a mem=1000 "load=hold $2"
}

# outgrows CASE: both run it with the large input.
outgrows() {
	"$1" alice 400
	"$1" bob 400
	succeeds bob "$1"
	succeeds alice "$1"
}

setup_file() {
	local name names=(java_sized java_default sorting pool dask submitit snakemake_cluster snakemake_slurm)
	use_tools
	# On cgroup v1 a JVM reads no limit unless this hierarchy is there too, which Slurm does not need.
	if [[ -d /sys/fs/cgroup/memory && ! -e /sys/fs/cgroup/cpu ]]; then
		mount --mkdir -t cgroup -o cpu cgroup /sys/fs/cgroup/cpu
	fi
	javac "$jobs/Fill.java"
	for mib in 1 400; do seq -f %01023.0f $((mib * 1024)) -1 1 >"$jobs/lines.$mib"; done
	lend_to_alice
	for name in "${names[@]}"; do $name alice 1; done
	for name in "${names[@]}"; do
		succeeds alice "$name"
		rm -r "$SFIT_CLUSTER/home/alice/$name"
	done
	wait_until 60 history_knows 13
	begin_comparing
}

@test "a JVM with -Xmx from SLURM_MEM_PER_NODE" {
	outgrows java_sized
	is_alike java_sized "$completed"
	read -r _ heap finished < <(left java_sized result)
	between "$heap" 750 800
	equal "$finished" finished
}

@test "a JVM that takes the size of its heap from the cgroup" {
	outgrows java_default
	is_alike java_default "$completed"
	read -r _ heap < <(left java_default result)
	between "$heap" 550 600
}

@test "sort" {
	outgrows sorting
	is_alike sorting "$completed"
	equal "$(left sorting result)" "$(tac "$jobs/lines.400" | cksum)"
}

@test "multiprocessing.Pool" {
	outgrows pool
	is_alike pool "$completed"
	equal "$(left pool result | wc -w)" 2
}

@test "dask-jobqueue" {
	outgrows dask
	is_alike dask 'CANCELLED|0:0'
	equal "$(left dask stdout | cut -d ' ' -f 3)" 1000
}

@test "submitit" {
	outgrows submitit
	is_alike submitit "$completed $completed" 2
	equal "$(left submitit stdout | wc -w)" 2
}

@test "Snakemake with --cluster" {
	outgrows snakemake_cluster
	is_alike snakemake_cluster "$completed $completed $completed" 3
	equal "$(left snakemake_cluster table)" "heading a heading b heading c"
}

@test "Snakemake with --slurm" {
	outgrows snakemake_slurm
	is_alike snakemake_slurm "$completed"
	equal "$(left snakemake_slurm table)" "heading a"
}
