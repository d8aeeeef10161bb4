#!/usr/bin/env bats
# The kinds of jobs from real tools. With its kind's advice, each tool gives the same result again.
# shellcheck disable=SC2154 # set in harness/common.bash
bats_require_minimum_version 1.5.0
load ../harness/helpers

project=$SFIT_CLUSTER/home/alice/maps

# Users may not be able to read the checkout.
setup_file() {
	[[ -x $cache/tools/bin/Rscript ]] || fail "the tools are missing: run tests/run tools" || return
	install -d -o alice "$project"
	cp "$top"/tests/tools/jobs/sized.* "$project"
}

setup() {
	cd "$project" || return
}

# sized PROGRAM ARGUMENT...
sized() {
	as-user alice env -C "$project" PATH="$cache/tools/bin:$PATH" timeout 400 "$@"
}

# A short job's row may not be in accounting yet.
all_have_records() {
	queue_is_empty && ! sacct -a -X -n -P -o AdminComment | grep -qv '^sfit1 ' &&
		[[ -z $(comm -23 <(squeue -h -r -t all -o %A | sort) <(sacct -a -X -n -P -o JobIDRaw | sort)) ]]
}

# kinds NAME JQ-FILTER: of each kind of that name.
kinds() {
	wait_until 60 all_have_records
	as-user alice sfit --kinds --kind "$1" --sort kind --json | jq -r "[.kinds[] | $2] | join(\" \")"
}

@test "Dask's workers are cancelled, get advice, and take a label" {
	local result
	result=$(sized python sized.py dask 200 4000)
	[[ $(kinds dask-worker .kind) == 'dask-worker in /'*/maps ]]
	between "$(kinds dask-worker .ask_mem)" 500 2000
	equal "$(sized python sized.py dask 200 "$(kinds dask-worker .ask_mem)" tiles)" "$result"
	equal "$(kinds tiles '.runs, .kills')" '1 0'
	lacks "$(cat slurm-*.out)" 'Pausing worker' 'exceeded'
}

@test "parsl's workers are cancelled, and get advice" {
	local result
	result=$(sized python sized.py parsl 200 4000)
	between "$(kinds parsl.htex.block .ask_mem)" 220 1000
	equal "$(sized python sized.py parsl 200 "$(kinds parsl.htex.block .ask_mem)")" "$result"
	equal "$(kinds parsl.htex.block '.runs, .kills')" '2 0'
}

@test "submitit's folders are kinds of their own" {
	local result large small
	sized python sized.py submitit 1 4000 logs/small/%j
	result=$(sized python sized.py submitit 300 4000 logs/large/%j)
	read -r large small <<<"$(kinds submitit .ask_mem)"
	between "$small" 32 200
	equal "$(sized python sized.py submitit 300 "$large" logs/large/%j)" "$result"
	equal "$(kinds submitit '.runs, .kills')" '2 0 1 0'
	contains "$(sacct -a -X -n -P --name submitit -o SubmitLine)" 'sbatch --signal=12@90 /'
}

@test "batchtools' jobs are one kind, in any registry" {
	local result
	result=$(sized Rscript sized.R 2 4000)
	between "$(kinds batchtools .ask_mem)" 100 1000
	equal "$(sized Rscript sized.R 2 "$(kinds batchtools .ask_mem)")" "$result"
	equal "$(kinds batchtools '.runs, .kills')" '4 0'
}
