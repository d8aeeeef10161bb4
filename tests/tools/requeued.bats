#!/usr/bin/env bats
# Snakemake does not notice that sfit requeues one of its jobs, after an eviction or for `retry`.
# shellcheck disable=SC2154 # set in tools.bash
bats_require_minimum_version 1.5.0
load ../harness/helpers
load ../harness/delivery
load ../e2e/policy
load ../e2e/requeue
load ../e2e/lending
load ../e2e/same_result
load tools

setup_file() {
	use_tools
	sed -i 's/RealMemory=64000/RealMemory=1200/' "$SLURM_CONF"
	clusterctl restart slurmctld n1 n2
	allow_quick_requeues
	scontrol update nodename=n2 state=drain reason="the jobs must share a node"
	use_policy <<<$'version: 1\nrules: [{when: {user: alice}, sizing: auto}, {when: {user: bob}, retry: 1}]'
	learn --mem=1000 snakejob.evicted_{cluster,slurm}.1.sh
	begin_comparing
}

# Snakemake's --slurm seldom asks sacct, so this notes all that it could have been told.
watch_until_ended() {
	rows_of "$1" "$2" JobID | sort -u | xargs -r sacct -X -n -P -o State -j >>"$BATS_TEST_TMPDIR/states"
	queue_is_hurried_empty
	has_ended "$1" "$2"
}

# comes_through USER CASE ATTEMPTS: the one job that Snakemake submitted ran twice, and left one result.
comes_through() {
	local directory=$SFIT_CLUSTER/home/$1/$2
	wait_until 150 watch_until_ended "$1" "$2"
	succeeds "$1" "$2"
	went "$(rows_of "$1" "$2" JobID | sort -u)" "$3"
	equal "$(xargs <"$directory/table")" "heading a"
	refute grep -i error "$directory/logs/stderr"
	refute grep -vxE 'PENDING|RUNNING|REQUEUED|COMPLETED' "$BATS_TEST_TMPDIR/states"
}

# is_evicted EXECUTOR
is_evicted() {
	local name=evicted_$1 full
	local directory=$SFIT_CLUSTER/home/alice/$name
	start_snakemake alice "$name" "$1" samples=a mem=1000 "load=hold 700 write up 0 await go"
	wait_until 120 test -e "$directory/up"
	full=$(job full --sfit-sizing=off --mem=700 --wrap "workload hold 650 write $directory/go 0")
	comes_through alice "$name" "REQUEUED:???M COMPLETED:1000M"
	went "$full" COMPLETED:700M
}

@test "--cluster, through an eviction" {
	is_evicted cluster
}

@test "--slurm, through an eviction" {
	is_evicted slurm
}

@test "--cluster, through a retry" {
	start_snakemake bob retried_cluster cluster samples=a mem=400 "load=hold 450"
	comes_through bob retried_cluster "REQUEUED:400M COMPLETED:800M"
}

@test "--slurm, through a retry" {
	start_snakemake bob retried_slurm slurm samples=a mem=400 "load=hold 450"
	comes_through bob retried_slurm "REQUEUED:400M COMPLETED:800M"
}

@test "a job of Snakemake 7.21 is not retried, so no partial output becomes a result" {
	start bob old env CI=true snakemake -s "$jobs/Snakefile" --jobs 1 \
		--cluster 'sbatch -o logs/%j --mem={resources.mem_mb}' --config rule=old samples=a mem=400 "load=hold 450"
	wait_until 150 watch_until_ended bob old
	went "$(rows_of bob old JobID | sort -u)" OUT_OF_MEMORY:400M
	equal "$(<"$SFIT_CLUSTER/home/bob/old/status")" 1
	[[ ! -e $SFIT_CLUSTER/home/bob/old/a.tsv ]]
}
