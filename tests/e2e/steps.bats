#!/usr/bin/env bats
# The figures of single steps, advice for jobs whose steps name amounts, and advice as a job ends.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in requeue.bash
bats_require_minimum_version 1.5.0
shopt -s extglob
load ../harness/helpers
load ../harness/delivery
load policy
load requeue
load lending

# These two steps can only end if they run at the same time.
side_by_side='cd $(mktemp -d); run="srun --exact -n 1 --mem=600 workload hold 20"
	$run write a 0 await b & $run write b 0 await a && wait $! && echo both ran'
in_turn='srun --mem=1000 workload hold 20 && srun --mem=1000 echo both ran'
per_cpu='srun --mem-per-cpu=300 true && echo both ran'

# start NAME SBATCH-OPTION...: id_of then gives the job's ID.
start() {
	local id
	id=$(job "$@") && echo "$id" >"$out/$1.id"
}

id_of() {
	cat "$out/$1.id"
}

setup_file() {
	use_policy <<<'version: 1'
	cd "$SFIT_CLUSTER/home/alice" || return
	start survivor --mem=100 --wrap "workload hold 200; workload await $PWD/stop"
	start sibling --mem=3000 --wrap "workload hold 200 await $PWD/stop"
	start three --mem=1000 --wrap 'workload spike 70; srun -J fetch workload hold 50 sleep 3
		srun -J align workload spike 400; srun -J sort workload hold 150 burn 1 sleep 3'
	start overlap -N 2 -n 4 --mem=1000 --wrap 'cd $(mktemp -d); run="srun --overlap"
		$run -N 1 -n 1 -w n1 workload hold 100 write a 0 await c &
		workload await a; $run -N 1 -n 1 -w n1 workload hold 200 write b 0 await c &
		workload await b; $run -N 2 -n 2 workload on n1 hold 50 on n2 hold 300 on all burn 0.5
		touch c; wait'
	start many --mem=500 --wrap 'for i in $(seq 0 15); do srun workload spike $((i == 2 ? 120 : 1)); done
		srun --mem=50 workload hold 100; srun true'
	start in_turn --mem=4000 --wrap "$in_turn"
	start side_by_side -N 1 -n 2 --mem=4000 --wrap "$side_by_side"
	start per_cpu -N 1 -n 2 --mem-per-cpu=2000 --wrap "$per_cpu"
	start inherits --mem=4000 --wrap 'srun workload hold 20; srun --mem=0 true'
	start whole --mem=2000 -c 4 --wrap 'srun --mem=2000 -c 4 workload burn 1 sleep 3'
	start heavy_1 --mem=4000 --wrap 'workload spike 300'
	for name in three overlap many in_turn side_by_side per_cpu inherits whole heavy_1; do
		wait_until 300 has_record "$(id_of "$name")"
	done
}

teardown() {
	no_node_drained
}

# json JOB JQ-FILTER
json() {
	as-user alice sfit "$1" --json | jq -r "$2"
}

# needs STEP MIB: within 5% or 16 MiB.
needs() {
	local slack=$(($2 / 20 > 16 ? $2 / 20 : 16))
	between "$(json "${1%.*}" ".steps[] | select(.id == \"$1\").need")" $(($2 - slack)) $(($2 + slack))
}

# follows NAME ADVICE SCRIPT SBATCH-OPTION...: the advice is that, and the job does its work with it.
follows() {
	local again
	equal "$(json "$(id_of "$1")" '.advice.sbatch | map(select(startswith("--mem"))) | join(" ")')" "$2"
	again=$(job "$1" "${@:4}" "$2" --wrap "$3")
	record_of "$again"
	equal "$(log_of "$1")" "both ran"
}

@test "each of three steps has its own need and CPU time, and so has the script" {
	local id
	id=$(id_of three)
	equal "$(json "$id" '[.steps[] | "\(.id):\(.name)"] | join(" ")')" "$id.batch:batch $id.0:fetch $id.1:align $id.2:sort"
	needs "$id.batch" 70
	needs "$id.0" 50
	needs "$id.1" 400
	needs "$id.2" 150
	between "$(json "$id" '.steps[3].cputime')" 1 $((${SFIT_EMULATED:-0} ? 9 : 2))
	lacks "$(record_of "$id")" fetch align sort alice
}

@test "steps that overlap are kept apart, and one on two nodes has the larger need" {
	local id
	id=$(id_of overlap)
	needs "$id.0" 100
	needs "$id.1" 200
	needs "$id.2" 300
	equal "$(json "$id.2" '.steps[0] | "\(.cpus >= 2) \(.cputime >= 1) \(.need_is_floor)"')" "true true false"
	between "$(json "$id" '.jobs[0].need')" 340 420
}

@test "the page lists the steps, and marks them under the curves" {
	run -0 sfit "$(id_of three)"
	grep -E '^Time +\|0 ' <<<"$output"
	grep -E '^Step 0 +=+ +fetch$' <<<"$output"
	grep -E '^[0-9]+\.1 +align .* 4[01][0-9]M' <<<"$output"
}

@test "one step can be named, and a job without srun has no list" {
	local id
	id=$(id_of three)
	run -0 sfit "$id.1"
	contains "$output" "$id.1" align "sfit $id"
	lacks "$output" fetch
	equal "$(json "$id.1" '[.steps[].id] | join(" ")')" "$id.1"
	equal "$(as-user alice sfit --kind three --json | jq -r '.steps[2].name')" align
	run -1 sfit "$id.7"
	id=$(id_of heavy_1)
	equal "$(json "$id" '.steps | tojson')" "[]"
	contains "$(sfit "$id.batch" 2>&1)" "this is the whole job" "need 30"
}

@test "of many steps the record keeps the largest, and one that was killed" {
	local id
	id=$(id_of many)
	needs "$id.2" 120
	equal "$(json "$id.16" '.steps[0] | "\(.oom) \(.need_is_floor)"')" "1 true"
	contains "$(sfit "$id")" "These are 12 of 19 steps" "OOM kill"
	contains "$(json "$id" '.notes[].text')" "raise srun's option too"
}

@test "advice leaves room for what steps name, in turn or side by side" {
	contains "$(json "$(id_of in_turn)" '.notes[].code')" step-memory
	follows in_turn --mem=1000M "$in_turn"
	follows side_by_side --mem=1200M "$side_by_side" -N 1 -n 2
	follows per_cpu --mem-per-cpu=300M "$per_cpu" -N 1 -n 2
}

@test "an amount that a step inherits is no floor, and neither is srun's own request" {
	between "$(json "$(id_of inherits)" .advice.mem.ask)" 32 100
	as-user alice srun -J direct --mem=2000 true
	record_of "$(named direct)"
	between "$(json "$(named direct)" .advice.mem.ask)" 32 100
}

@test "a step that names all of the job's memory and CPUs leaves only notes" {
	local id
	id=$(id_of whole)
	lacks "$(json "$id" '.advice.sbatch[]')" --mem --cpus-per-task
	contains "$(json "$id" '.notes[].code')" step-memory step-cpus
	# As release 1.1 recorded it.
	sql "update test_job_table set admin_comment = regexp_replace(admin_comment, ' step[_.][^ ]*', '') where id_job = $id"
	lacks "$(json "$id" '.advice.sbatch[]')" --mem
}

@test "sbatch's line has the same floor, also after a run with a lowered reservation" {
	local lowered runs
	runs=$(sacct -a -X -n -s CD,OOM -S now-1day -E now+1 | wc -l)
	wait_until 60 history_knows "$runs"
	lowered=$(job in_turn --sfit-sizing=auto -N 1 --mem=4000 --wrap "${in_turn//1000/1500}")
	equal "$(word "$(record_of "$lowered")" step_mem)" 1500M
	between "$(reservation_of "$lowered")" 64 1400
	wait_until 60 history_knows $((runs + 1))
	scancel "$(job in_turn --sfit-sizing=advise --hold --mem=4000 --wrap "$in_turn")"
	contains "$(said in_turn)" "--mem=1500M would do"
}

@test "the log ends with advice that covers the earlier runs of the kind, as the page does" {
	local id
	id=$(job heavy_2 --sfit-summary --mem=4000 --wrap 'workload spike 30')
	record_of "$id"
	between "$(json "$id" .advice.mem.ask)" 330 600
	contains "$(log_of heavy_2)" "Next time, ask for: --mem=$(json "$id" .advice.mem.ask)M"
}

@test "the log's advice keeps to steps and to the policy, and is no lower where nodes or tasks are unseen" {
	use_policy <<<$'version: 1\npartitions:\n  main: {max: {mem: 4000M}}\n  "*": {min: {mem: 90M}}'
	start in_turn --sfit-summary --mem=4000 --wrap true
	start tiny --sfit-summary --mem=4000 --wrap true
	start killed --sfit-summary --mem=100 --wrap 'exec workload hold 200'
	start wide --sfit-summary -N 2 --mem=4000 --wrap 'srun workload on n2 spike 100'
	start tasks --sfit-summary -a 1 --mem=4000 --wrap true
	for name in in_turn tiny killed wide tasks; do record_of "$(id_of "$name")"; done
	contains "$(log_of in_turn)" "ask for: --mem=1500M"
	grep -E 'ask for: --mem=9[0-9]M' <<<"$(log_of tiny)"
	contains "$(log_of killed)" "ask for: --mem=200M"
	contains "$(log_of wide) $(log_of tasks 1)" "Job $(id_of wide) on" "Job $(id_of tasks) on"
	lacks "$(log_of wide) $(log_of tasks 1)" "ask for"
}

@test "the log's advice is not below what a job like it is using, which has not ended" {
	wait_until 60 eval "[[ \$(json $(id_of sibling) '.jobs[0].source') == live ]]"
	start brief --sfit-summary --mem=3000 --wrap true
	record_of "$(id_of brief)"
	contains "$(log_of brief)" "Job $(id_of brief) on"
	lacks "$(log_of brief)" "ask for"
}

@test "leaving salloc on a terminal prints what the session used" {
	run -3 as-user alice script -qec 'salloc --mem=1000 srun workload spike 130 exit 3' /dev/null
	grep -E '^Memory .* need 1[34][0-9]M' <<<"${output//$'\e['*([0-9;])m/}"
	contains "$output" "Relinquishing"
}

@test "a script's salloc prints that only if it asks, and on standard error" {
	run -0 as-user alice salloc --mem=100 true
	lacks "$output" Memory
	run -0 --separate-stderr as-user alice salloc --sfit-summary --mem=1000 srun workload spike 130
	equal "$output" ""
	contains "$stderr" "need 1" "salloc --mem="
	run -0 as-user alice env SLURM_JOB_ID="$(id_of three)" sbatch --sfit-summary --mem=100 -o /dev/null --wrap true
	lacks "$output" Memory
}

@test "a running job shows the OOM kill that it has had" {
	local id
	id=$(id_of survivor)
	wait_until 60 eval "[[ \$(json $id '.jobs[0] | \"\(.source) \(.oom)\"') == 'live 1' ]]"
	touch "$SFIT_CLUSTER/home/alice/stop"
	equal "$(word "$(record_of "$id")" oom)" 1
}
