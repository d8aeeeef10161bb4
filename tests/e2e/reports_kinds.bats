#!/usr/bin/env bats
# Advice from a kind's runs, and what it would cost. Most of the jobs are written straight into the
# real slurmdbd's database.
# shellcheck disable=SC2154,SC2030,SC2031 # variables that run and history.bash set

bats_require_minimum_version 1.5.0
load ../harness/helpers
load history

# runs FIRST-ID LAST-ID NAME-SQL NEED-SQL [COLUMN=SQL...]: an hour apart, the last ID an hour ago.
runs() {
	past_jobs "$1" "$2" "job_name=$3" "time_end=$now - ($2 + 1 - seq) * 3600" \
		"admin_comment=concat('sfit1 cpu=100.0% need=', $4, 'M limit=8192M',
			' cputime=14400.0s runtime=3600.0s cpus=4 nodes=1/1 accuracy=exact cores=4')" "${@:5}"
}

setup_file() {
	local now
	now=$(date +%s)

	# The first ten of these lie beyond the last 50.
	runs 1001 1060 "concat('align_', seq)" 'if(seq <= 1010, 6000, if(seq = 1020, 1400, 850))'
	runs 1061 1061 "'align_1'" 7000 id_user="$(id -u bob)"
	runs 1070 1071 "'sort'" 4000 "time_end=$now - (1091 - seq) * 86400"
	runs 1072 1072 "'sort'" 4000 state=5
	runs 1101 1130 "'sweep'" 'if(seq in (1107, 1119, 1123), 8192, 7000)' \
		id_array_job=1130 'id_array_task=seq - 1100' timelimit=70 \
		'state=case when seq in (1107, 1119, 1123) then 11 when seq in (1105, 1128) then 6 else 3 end'
	runs 1200 1200 "'odd'" 100 "job_name=concat('x', repeat('é', 199))"
	runs 1201 1201 "'noted'" 100 "derived_es='=for the paper'" "work_dir='/data/a b'" \
		"time_eligible=$now - 7290" "tres_alloc='1=4,2=8192,4=1,5=6'" "account='physics'"
	runs 1300 1300 "'before'" 100 "time_end=$now - 5 * 86400"
	runs 1301 1301 "'after'" 100 id_job=1300
	runs 1401 1403 "concat('snakejob.trim.', seq, '.sh')" 500
	runs 1411 1412 "concat('nf-RNASEQ_COUNT_(liver_', seq, ')')" 500

	scontrol update partition=main TRESBillingWeights=CPU=1,Mem=0.25G,GRES/gpu=3
	step=$(submit -J step --mem=16G --gres=gpu:1 --wrap 'srun --exclusive -n1 true')
	as-user alice salloc -Q -J typing --mem=2G --time=2:00:00 bash <<<true
	shell=$((step + 1))
	export step shell
	record_of "$step" >/dev/null
	record_of "$shell" >/dev/null
}

# json JQ-FILTER ARGUMENT...
json() {
	sfit "${@:2}" --json | jq -r "$1"
}

# rows ARGUMENT...: CSV without its heading, on one line.
rows() {
	sfit "$@" --csv --noheader | paste -s -d ' '
}

@test "a page advises from the owner's last 50 runs of the kind, and says so" {
	contains "$(sfit 1060 | paste -s -d ' ')" 'based on 50 runs of "align", which needed 850M to 1.4G'
	between "$(json .advice.mem.ask 1060)" 1500 2000
	equal "$(json .advice.runs 1060)" 50
	equal "$(json '.advice | [.runs, .mem.fit] | join(" ")' 1061)" '1 fits'
	equal "$(sfit 1060 -n -o advice,advice_runs)" "$(json '.advice.sbatch | join(" ")' 1060)  50"
}

@test "a page names the other runs that explain its advice" {
	local now
	now=$(date +%s)
	runs 2601 2603 "'lookup'" 100 id_user=70001
	sql "update test_job_table set admin_comment = concat(admin_comment, ' peak=8192M refault=200000M')
		where id_job = 2601; update test_job_table set admin_comment = null where id_job = 2602"
	contains "$(json '.advice.verdict, .notes[].text' 2603)" 'Runs of this kind ran out of memory' \
		'1 other run kept reading the same pages for lack of memory: 2601.' \
		'based on 3 runs' '1 of them counts only for time'
	contains "$(json '.notes[].text' 1130_2)" '3 other runs ran out of memory: 1130_23, 1130_19, 1130_7.'
	contains "$(json '.advice.verdict, .notes[].text' 1072)" 'Runs of this kind asked for more' \
		'no ground for a cut' 'based on 2 runs'
}

@test "a rare kind's runs are found behind a thousand other jobs" {
	local now
	now=$(date +%s)
	runs 3001 3003 "'rare'" 3000 "time_end=$now - 60 - (3003 - seq) * 10 * 86400" id_user=70000
	runs 3101 4100 "'common'" 100 "time_end=$now - (seq - 3100) * 90" id_user=70000
	equal "$(json .advice.runs 3003)" 3
}

@test "--margin sets the room above the largest need" {
	between "$(json .advice.mem.ask 1060 --margin 0)" 1400 1540
	between "$(json .advice.mem.ask 1060 --margin=100%)" 2800 3100
	run -2 sfit 1060 --margin 0.25
	contains "$output" '--margin: give a percentage, such as 25'
}

@test "--kinds has a row for each kind of the last month, the largest saving first" {
	local columns=kind,runs,kills,timeouts,limit,need,advice_runs
	equal "$(rows --kinds -u alice --kind 'align,s[ow]*' -o $columns)" \
		'sort,3,0,0,8192,4000,2 sweep,30,3,2,8192,8192,30 align,60,0,0,8192,6000,60'
	equal "$(json '[.kinds[] | .user, .runs] | join(" ")' --kinds --kind align)" 'alice 60 bob 1'
	equal "$(json '.kinds[0] | .saved_gib_hours == (8192 - .ask_mem) / 1024 * 3' \
		--kinds --kind sort --margin 28)" true
	run -0 as-user alice sfit --kinds
	contains "$output" KIND BASIS ' --mem=' ' --time=' 'the advice saves'
	run -1 sfit --kinds --kind nothing
	contains "$output" 'no such jobs'
}

@test "--as prints the advice of one workflow manager's kinds" {
	local mib
	mib=$(rows --kinds --kind trim -o ask_mem)
	run -0 as-user alice sfit --as snakemake
	contains "$output" "trim:mem_mb=$mib "
	lacks "$output" align COUNT
	run -0 as-user alice sfit --kinds --as nextflow
	contains "$output" COUNT 'memory = '
	lacks "$output" trim
	run -1 as-user bob sfit --as nextflow
	contains "$output" 'none of the jobs is'
}

@test "--kind and globs select jobs" {
	equal "$(rows --kind sort -o id)" '1070 1071 1072'
	equal "$(rows --name 'align_105[89],no*' -o id)" '1058 1059 1201'
	contains "$(sfit -u alice --kind align --summary)" 'One request for the 60 runs'
}

@test "the tasks that ran out of memory or time get a line each to run again" {
	equal "$(json '.advice.reruns[].sbatch | join(" ")' 1130)" \
		$'--array=7,19,23 --mem=16G\n--array=5,28 --time=02:30:00'
	contains "$(sfit 1130)" $'\nsbatch --array=7,19,23 --mem=16G\n' $'\nsbatch --array=5,28 --time='
}

@test "a killed task's need is marked, and left out of the histogram" {
	equal "$(sfit '1130_[6-7]' -n -o id,need)" $'1130_6  6.8G\n1130_7   8G+'
	equal "$(json '.summary | [.need.most, .need.left_out, .elapsed.left_out] | join(" ")' 1130)" '7000 3 5'
}

@test "srun --exclusive in a script does not make a whole-node job" {
	equal "$(json '[.advice.mem.fit, any(.notes[]; .code == "whole-nodes")] | join(" ")' "$step")" \
		'too-much false'
}

@test "a shell gets options for salloc, and keeps its time" {
	run -0 sfit "$shell"
	contains "$output" $'\nsalloc --mem='
	lacks "$output" '#SBATCH' --time
}

@test "the advised request is charged what the page says" {
	local advised before after
	read -r before after advised < <(json '.advice | [.billing[], .sbatch[]] | join(" ")' "$step")
	equal "$before $(rows "$step" -o billing)" '8 8'
	contains "$(sfit "$step")" 'would be charged 50% less'
	# shellcheck disable=SC2086 # several words
	job=$(submit -J other --gres=gpu:1 $advised --wrap true)
	record_of "$job" >/dev/null
	contains "$(sacct -j "$job" -X -n -P -o AllocTRES)" "billing=$after,"
}

@test "tables have the kind, the comment, the directory, the wait and billing hours" {
	equal "$(rows 1201 -o kind,comment,work_dir,wait,billing_hours)" \
		"noted,\"'=for the paper\",/data/a b,90,6"
}

@test "top groups by several keys, and adds up billing hours" {
	equal "$(rows top --by user,kind,qos --kind align --sort user -o user,kind,qos,jobs)" \
		'alice,align,normal,60 bob,align,normal,1'
	equal "$(rows top --by day --kind sort -E now-2days --sort day -o key,jobs)" "$(
		sql 'select time_end from test_job_table where id_job in (1070, 1071) order by 1' |
			sed 's/^/@/' | date -f - +%F,1 | paste -s -d ' '
	)"
	equal "$(rows top -A physics -o key,billing_hours)" alice,6
	contains "$(sfit top --by account,day)" ACCOUNT DAY BILLING_H
}

@test "a step or a file is not silently taken for a job" {
	run -0 --separate-stderr sfit "$step.0"
	contains "$output" "Job    $step (step)"
	contains "$output" "For the whole job, and for advice: sfit $step"
	run -1 sfit "$step.7"
	equal "$output" "sfit: step $step.7 not found in accounting, or not recorded yet"
	run -1 sfit sample_1060.log
	contains "$output" 'cannot tell which job wrote "sample_1060.log"'
	equal "$(rows sweep_1130_2.log -o id)" 1130_2
}

@test "two jobs that had one ID are not attempts of one" {
	run -0 --separate-stderr sfit 1300
	contains "$output" '1300 (after)'
	lacks "$output" attempt
	[[ $stderr =~ -E\ ([^ ]+)\ shows ]]
	contains "$(sfit 1300 -E "${BASH_REMATCH[1]}")" '1300 (before)'
	equal "$(rows --name before,after -o id,name)" '1300,before 1300,after'
}

@test "squeue's and sacct's words are taken, and a slip gets a hint" {
	equal "$(rows '1130_[1-2,9],1061' -o id)" '1061 1130_1 1130_2 1130_9'
	equal "$(as-user bob sfit --me -p main --noheader -o id)" 1061
	equal "$(as-user bob sfit last -n -o id)" 1061
	run -2 sfit docter
	contains "$output" 'did you mean "doctor"?'
}

@test "one long name does not widen a piped table" {
	between "$(LC_ALL=C sfit 1200 1201 | wc -L)" 60 100
	between "$(LC_ALL=C.UTF-8 sfit top --by name | LC_ALL=C.UTF-8 wc -L)" 60 120
}

# within MIB COMMAND...: with that much address space.
within() {
	prlimit --as=$(($1 << 20)) "${@:2}"
}

@test "an answer that does not fit in memory is called so" {
	local mib=16
	past_jobs 2001 2500 "work_dir=repeat('x', 60000)" "job_name='wide'"
	until within $mib sfit 1061 -o id &>/dev/null; do ((mib += 8, mib < 2000)); done
	run -2 within $mib sfit --name wide
	contains "$output" "out of memory for slurmdbd's answer"
}
