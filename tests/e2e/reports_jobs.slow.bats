#!/usr/bin/env bats
# Reports on jobs that really ran, and the same jobs run again as advised.
# shellcheck disable=SC2154,SC2030,SC2031 # variables that run, start and again set

bats_require_minimum_version 1.5.0
load ../harness/helpers
load ../harness/cgroups
load history

# Seconds. On cgroup v2 an idle node has the CPU time of its slurmstepd, which emulation makes long.
burnt=$((SFIT_EMULATED ? 10 : 1))

# start NAME SBATCH-OPTIONS COMMAND: the job's ID goes into the variable of that name.
start() {
	local script=$SFIT_CLUSTER/home/alice/$1.sh
	printf '#!/bin/sh\n#SBATCH --job-name=%s %s\n%s\n' "$1" "$2" "$3" >"$script"
	export "$1=$(submit "$script")"
}

# again NAME: the same script with the advised lines pasted below its own, as NAME_again. That
# run adds to the kind, so the page is kept as it was, in the file NAME.
again() {
	local script=$SFIT_CLUSTER/home/alice/$1.sh
	sfit "${!1}" >"$BATS_FILE_TMPDIR/$1"
	grep '^#SBATCH' "$BATS_FILE_TMPDIR/$1" | sed '2r /dev/stdin' "$script" >"$script.again"
	export "$1_again=$(submit "$script.again")"
}

await_records() {
	local job
	for job; do record_of "$job" >/dev/null; done
}

runs_in_accounting() {
	[[ $(sacct -j "$1" -X -n -P -o State) == RUNNING ]]
}

has_records() {
	(($(sacct -j "$1" -D -X -n -P -o AdminComment | grep -c '^sfit1 ') == $2))
}

setup_file() {
	local stream=$((SFIT_EMULATED ? 300 : 1100))

	# Slurm looks at time limits only every 30 s, so this one goes first.
	start overdue '--time=10 --mem=1G' 'sleep 600'
	start serial '--cpus-per-task=8 --mem-per-cpu=500' 'workload hold 100 spin 2'
	wait_until 120 job_is "$overdue" RUNNING
	scontrol update job "$overdue" EndTime=now+1
	await_records "$serial"

	start spiky '--mem=2000 --time=60' 'workload spike 200'
	start streaming '--mem=1000 --time=60' "workload hold 100 write stream $stream delete stream"
	start uneven '--nodes=2 --mem=4430 --time=60' \
		'srun workload on n1 hold 144 on n2 hold 443 on all sleep 0.5'
	start starved '--mem=100 --time=60' 'exec workload hold 150'
	start sharing '--mem=2G' 'workload shm 100 share 100 fork 4 touch meet'
	start rereading '--mem=200' 'workload write reread 260 read reread read reread delete reread'
	start lopsided '--nodes=2' "workload burn $burnt.5"
	# shellcheck disable=SC2016 # for the job's shell
	start array '--array=1-5 --mem=1G' 'workload hold $((SLURM_ARRAY_TASK_ID == 3 ? 200 : 40))'
	start requeued '--requeue' 'test -e once || { touch once; sleep 600; }'
	start held '--hold --array=3-9' true
	odd=$(submit --job-name=$'=cmd|a,\e[2J\né' --wrap true)
	het=$(submit --mem=300 : --mem=700 --wrap true)
	export odd het

	wait_until 120 test -e "$SFIT_CLUSTER/home/alice/once"
	wait_until 120 runs_in_accounting "$requeued"
	# As another user, who is never shown its figures so far.
	as-user bob sfit "$requeued" >"$BATS_FILE_TMPDIR/running"
	sfit seff "$requeued" >"$BATS_FILE_TMPDIR/running.seff"
	scontrol requeue "$requeued"
	wait_until 120 job_is "$requeued" PENDING
	hurry_requeued "$requeued"

	await_records "$spiky" "$streaming" "$uneven" "$starved"
	for name in spiky streaming uneven starved serial; do again $name; done
	await_records "$spiky_again" "$streaming_again" "$uneven_again" "$starved_again" \
		"$serial_again" "$sharing" "$rereading" "$lopsided" "$het+1" "$odd" "$overdue"
	wait_until 120 has_records "$array" 5
	wait_until 120 has_records "$requeued" 2

	start whole '--exclusive' true
	await_records "$whole"
}

# field JOB JQ-FILTER
field() {
	sfit "$1" --json | jq -r "$2"
}

notes() {
	field "$1" '[.notes[].code] | join(" ")'
}

# fits_closely JOB TRUE-NEED
fits_closely() {
	local state limit
	IFS=, read -r state limit < <(sfit "$1" --csv -o state,limit | tail -n 1)
	equal "$state" COMPLETED
	between "$limit" "$2" $(($2 * 135 / 100))
}

@test "a spiky job completes with the advised lines, in at most 1.35 times its need" {
	run -0 sfit "$spiky"
	contains "$output" "Job    $spiky (spiky)" 'asked for more memory and time than needed' \
		$'\n#SBATCH --time=00:05:00'
	fits_closely "$spiky_again" 200
	contains "$(sfit "$spiky_again")" 'nothing is worth changing'
}

@test "a job that streams files is shown need and peak, and is advised from need" {
	between "$(field "$streaming" '.jobs[0].peak')" 350 1000
	run -0 sfit "$streaming"
	[[ $output =~ need\ 1[01][0-9]M,\ peak\ [0-9]{3,4}M ]]
	contains "$output" 'includes file cache'
	fits_closely "$streaming_again" 100
}

@test "an uneven job is shown its imbalance, and is advised from the fuller node" {
	run -0 sfit "$uneven"
	contains "$output" $'\nn1 ' $'\nn2 ' 'Memory was uneven: n2 needed 4'
	equal "$(field "$uneven" '[.nodes[] | .name, .need > 400] | join(" ")')" 'n1 false n2 true'
	fits_closely "$uneven_again" 443
}

@test "/dev/shm and memory that processes share count as need, once" {
	between "$(field "$sharing" '.jobs[0].need')" 200 220
}

@test "a job that was killed for memory is advised more, and then completes" {
	run -0 cat "$BATS_FILE_TMPDIR/starved"
	contains "$output" 'ran out of memory' 'needs more than the limit' '#SBATCH --mem=200M'
	lacks "$output" '--time'
	equal "$(field "$starved_again" '.jobs[0].state')" COMPLETED
}

@test "a job that timed out is advised more time, and no less memory" {
	run -0 sfit "$overdue"
	contains "$output" TIMEOUT 'ran out of time'
	lacks "$output" '--mem'
	equal "$(field "$overdue" '.advice.time.ask > .jobs[0].time_limit')" true
}

@test "one busy CPU of eight looks serial, and the memory follows to the one CPU" {
	run -0 cat "$BATS_FILE_TMPDIR/serial"
	contains "$output" 'looks serial' '#SBATCH --cpus-per-task=1' '#SBATCH --mem-per-cpu=1'
	equal "$(field "$serial_again" '.jobs[0].cpus')" 1
	fits_closely "$serial_again" 100
}

@test "no cut is advised while the cache is in use" {
	contains "$(notes "$rereading")" cache-in-use
	lacks "$(sfit "$rereading")" '--mem'
}

@test "an idle node is named, where its CPU time is known" {
	# From 25.05 the extern step has no process, and so no cpuacct cgroup.
	if (($(cgroup_version) == 1 && $(slurm_release) >= 2505)); then
		equal "$(field "$lopsided" '.nodes[1].cputime')" null
		lacks "$(sfit "$lopsided")" 'next to no work' --nodes
		return
	fi
	contains "$(sfit "$lopsided")" '1 of 2 nodes did next to no work: n2.' '#SBATCH --nodes=1'
}

@test "a whole-node job gets amounts and no scolding" {
	run -0 sfit "$whole"
	contains "$output" '48 CPUs' 'whole nodes'
	lacks "$output" 'more CPUs' 'more memory' serial '--mem' '--cpus'
}

@test "a requeued job shows each attempt" {
	contains "$(sfit "$requeued")" 'attempt 2' 'Each attempt:' REQUEUED
	equal "$(field "$requeued" '[.jobs[] | .state, .record] | join(" ")')" 'REQUEUED ok COMPLETED ok'
}

@test "a component, a task and an output file each name one job" {
	equal "$(field "$het+1" '[.jobs[] | .id, .limit] | join(" ")')" "$het+1 700"
	equal "$(field "$het" '[.jobs[].id] | join(" ")')" "$het+0 $het+1"
	contains "$(sfit "${array}_5")" "Job    ${array}_5 (array)"
	run -0 as-user alice sh -c "sfit -o id slurm-${array}_[24].out slurm-$spiky.out"
	equal "$output" "$(printf '%s\n' JOBID "$spiky" "${array}_2" "${array}_4")"
}

@test "an array gets its outlier and one request, and a task without a record is left out" {
	sql "update test_job_table set admin_comment = null
		where id_array_job = $array and id_array_task = 1"
	run -0 sfit "$array"
	contains "$output" "Outliers: ${array}_3 (2" '; 1 task left out' "lack of a record: ${array}_1."
	between "$(field "$array" .advice.mem.ask)" 330 400
	between "$(field "$array" .summary.need.least)" 40 56
}

@test "running and pending jobs are reported from Slurm's figures, with no zero made up" {
	contains "$(<"$BATS_FILE_TMPDIR/running")" RUNNING 'still running' "Slurm's own figures"
	lacks "$(<"$BATS_FILE_TMPDIR/running")" '#SBATCH' '0%' busy
	contains "$(sfit "$held")" "${held}_[3-9]" PENDING 'waiting to start'
}

@test "a job without a record is not recorded yet, and later is shown by Slurm's figures" {
	sql "update test_job_table set admin_comment = null, time_end = unix_timestamp()
		where id_job = $lopsided"
	contains "$(sfit "$lopsided")" 'Not recorded yet' "Slurm's own"
	sql "update test_job_table set time_start = time_start - 3600, time_end = time_end - 3600
		where id_job = $lopsided"
	run -0 sfit "$lopsided"
	contains "$output" 'before sfit' "Slurm's own" '~'
	lacks "$output" '--mem' '--cpus'
	between "$(field "$lopsided" '.jobs[0] | select(.source == "slurm").cputime')" "$burnt.4" $((burnt + 2))
}

@test "seff has the record's memory, also through a link, and seff's exit codes" {
	ln -s "$(command -v sfit)" "$BATS_TEST_TMPDIR/seff"
	run -0 "$BATS_TEST_TMPDIR/seff" "$spiky"
	equal "${#lines[@]}" 10
	equal "${lines[2]}" 'User/Group: alice/alice'
	between "${lines[8]#Memory Utilized: }" 200 216
	contains "$(sfit seff "$array")" "Job ID: $array"$'\n'"Array Job ID: ${array}_5"
	contains "$(<"$BATS_FILE_TMPDIR/running.seff")" $'State: RUNNING\n' 'WARNING: Efficiency'
	run -3 sfit seff "$held"
	equal "$output" "Badly formatted array jobid $held with task_id = -2"
}

@test "a job's name stays text in a terminal, a spreadsheet, JSON and a query" {
	export LC_ALL=C.UTF-8
	contains "$(sfit "$odd")" '(=cmd|a,\x1b[2J\x0aé)'
	contains "$(LC_ALL=C sfit "$odd")" '\xc3\xa9)'
	lacks "$(sfit -a)$(sfit top --by name)" $'\e'
	equal "$(sfit "$odd" --csv -o name | tail -n 1)" "\"'=cmd|a,\\x1b[2J\\x0a\\xc3\\xa9\""
	equal "$(field "$odd" '.jobs[0].name')" $'=cmd|a,\e[2J\né'
	run -1 sfit --name "x' or '1'='1"
	contains "$output" 'no such jobs'
}
