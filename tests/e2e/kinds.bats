#!/usr/bin/env bats
# Which jobs are one kind, and that a job which follows its kind's advice does all its work.
# shellcheck disable=SC2154,SC2030,SC2031,SC2016 # set by run and start; the jobs expand their own
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy

home=$SFIT_CLUSTER/home/alice

# script FILE SBATCH-OPTIONS COMMAND
script() {
	mkdir -p "$(dirname "$home/$1")"
	printf '#!/bin/bash\n#SBATCH -o /dev/null %s\n%s\n' "${@:2}" >"$home/$1"
}

# json JQ-FILTER SFIT-ARGUMENT...
json() {
	as-user alice sfit "${@:2}" --json | jq -r "$1"
}

kind_of() {
	json '.jobs[0].kind' "$1"
}

have_records() {
	local comments
	comments=$(admin_comment "$1") && (($(grep -c '^sfit1 ' <<<"$comments") == $2))
}

# ran SBATCH-ARGUMENT...: prints the job's ID once it has its record.
ran() {
	local job
	job=$(submit "$@") && record_of "$job" >/dev/null && echo "$job"
}

# follow JOB SBATCH-ARGUMENT...: submits those with the job's advice, of which there must be some.
follow() {
	local options
	read -ra options < <(json '.advice.sbatch | join(" ")' "$1")
	((${#options[@]})) || fail "no advice: $(sfit "$1")" || return
	as-user alice timeout 200 sbatch --wait -Q "${options[@]}" "${@:2}"
}

# The jobs that take long, or that must be running.
setup_file() {
	cd "$home" || return
	use_policy <<<"partitions: {'*': {sizing: advise}}"
	script .command.run '-J nf-ALIGN_(liver) --signal B:USR2@30 --no-requeue -t 1 --mem=100' \
		'trap "exit 140" USR2; sleep 45 & wait $! && echo done >aligned'
	warned=$(submit .command.run)
	growing=$(submit -J grow_1 --mem=2G --wrap 'workload hold 300 await stop')
	export warned growing
}

setup() {
	cd "$home" || return
}

@test "a label in the script is the kind for sbatch, try, reports and replay, and starts afresh" {
	local job
	script fit.sh '--sfit-kind=fit-v1 --mem=4G' 'workload hold 100'
	job=$(submit --array=1-12 fit.sh)
	wait_until 90 have_records "$job" 12
	wait_until 30 history_knows 12
	equal "$(sacct -j "${job}_1" -X -n -P -o SubmitLine)" 'sbatch --sfit-kind=fit-v1 --parsable --array=1-12 fit.sh'
	equal "$(kind_of "$job")" fit-v1

	# The page and sbatch have one estimate.
	local told
	told="your last 12 \"fit-v1\" jobs needed at most *; --mem=$(json .advice.mem.ask "$job")M would do"
	[[ $(as-user alice sfit try fit.sh 2>&1 | paste -s -d ' ' | tr -s ' ') == *$told* ]]
	lacks "$(as-user alice sbatch --test-only --sfit-kind=fit-v2 fit.sh 2>&1)" 'your last'
	[[ $(as-user alice sbatch --test-only -J other fit.sh 2>&1) == *$told* ]]
	follow "$job" fit.sh

	equal "$(json '[.jobs[0].kind, .advice.runs] | join(" ")' "$(ran --sfit-kind fit-v2 fit.sh)")" 'fit-v2 1'
	sacct -aDP -S now-1hour -o JobID,JobName,State,User,Partition,Submit,Start,SubmitLine,End,WorkDir,Timelimit,ReqTRES,AllocTRES,AdminComment >dump
	equal "$(sfit replay --from dump --kind fit-v1 --json | jq .jobs)" 13
	equal "$(sfit replay --kind fit-v2 --json | jq .jobs)" 1
	refused '--sfit-kind is a name of 1 to 64' sbatch --sfit-kind='a b' fit.sh
	refused 'is not a name of 1 to 64' sfit try --sfit-kind='a b' fit.sh
}

@test "a job does not pass its label on to the jobs that it submits" {
	ran --sfit-kind=driver --wrap 'srun true && sbatch --parsable -J child --wrap true >child' >/dev/null
	record_of "$(<child)" >/dev/null
	equal "$(kind_of "$(<child)")" child
}

@test "run.sh in two projects is two kinds, each with advice that serves it" {
	local small large
	script maps/run.sh --mem=2G 'workload hold 20'
	script genes/run.sh --mem=2G 'workload hold 200'
	small=$(ran maps/run.sh)
	large=$(ran -D genes --mem=1G "$home/genes/run.sh")
	equal "$(json '.kinds | map(.runs) | join(" ")' --kinds --kind run.sh)" '1 1'
	[[ $(kind_of "$small") == 'run.sh in /'*/maps ]]
	between "$(json .advice.mem.ask "$small")" 32 80
	follow "$small" maps/run.sh
	follow "$large" genes/run.sh
	equal "$(kind_of "$(ran --wrap '. /dev/null; export A=b; workload hold 1')")" 'workload hold'
}

@test "slurmctld finds a generic name's runs by the same directory" {
	local killed
	script wide/job.sh --mem=50 'exec workload hold 100'
	script narrow/job.sh --mem=50 true
	killed=$(ran wide/job.sh)
	wait_until 30 eval 'as-user alice sfit try wide/job.sh 2>&1 | grep -F "like this one"'
	lacks "$(as-user alice sbatch --test-only narrow/job.sh 2>&1)" 'like this one'
	contains "$(as-user alice sh -c 'cd narrow && sbatch --test-only "$HOME/wide/job.sh"' 2>&1)" "job $killed, like this one"
}

@test "after a kill at a lower limit, the request stays until a run has shown what it takes" {
	local killed small
	killed=$(ran -J input_1 --mem=87 --wrap 'exec workload hold 250')
	# As release 1.1 recorded a job whose limit it had lowered.
	sql "update test_job_table set admin_comment = concat(admin_comment, ' asked=600M given=87M') where id_job = $killed"
	small=$(ran -J input_2 --mem=600 --wrap 'workload hold 8')
	equal "$(json .advice.mem.ask "$small")" 600
	follow "$small" -J input_3 --wrap 'workload hold 250'
}

@test "one read of a file that another job evicted does not stop advice" {
	local job
	workload write lines 150 evict lines
	submit -J evictor --mem=40 --wrap 'workload read lines write evicted 0 await counted' >/dev/null
	wait_until 60 test -e evicted
	job=$(ran -J count --mem=800 --wrap 'wc -l lines >counted')
	between "$(word "$(record_of "$job")" refault)" 80 160
	lacks "$(sfit "$job")" 'slow it down'
	follow "$job" --wrap 'wc -l lines >recounted'
	cmp counted recounted
}

@test "workers that are cancelled when the work is done get advice on memory" {
	local name job
	for name in dask-worker parsl.htex.block-0.1767225600.25; do
		job=$(submit -J $name --mem=2G -t 4:00:00 --wrap "workload hold 120 write $name 0 await never")
		wait_until 60 test -e $name
		scancel "$job"
		record_of "$job" >/dev/null
		equal "$(json '.advice | [.mem.fit, .time.ask] | join("")' "$job")" too-much
		follow "$job" --wrap 'workload hold 120'
	done
	# Dask spills from 60% of its limit.
	between "$(json '.kinds[0].ask_mem' --kinds --kind dask-worker)" 220 300
}

@test "an array with an outlier gets a request for most tasks, and a line for that one" {
	local job line
	script sweep.sh --mem=2G 'workload hold $((SLURM_ARRAY_TASK_ID == $1 ? 250 : 20)) && touch swept.$SLURM_ARRAY_TASK_ID'
	job=$(submit --array=1-6 sweep.sh 3)
	wait_until 60 have_records "$job" 6
	between "$(json .advice.mem.ask "$job")" 275 450
	equal "$(json '.advice.split | [.most.array, .outliers.array] | join(" ")' "$job")" '1-2,4-6 3'
	between "$(json '.advice.split.most.sbatch[1] | ltrimstr("--mem=")' "$job")" 32 80
	rm swept.*
	while read -ra line; do
		as-user alice "${line[@]}" --wait -Q sweep.sh 3 </dev/null
	done < <(sfit "$job" | grep '^sbatch --array=')
	equal "$(echo swept.*)" "$(echo swept.{1..6})"

	# Now it is known that any task can be the large one.
	job=$(submit --array=1-6 sweep.sh 5)
	wait_until 60 have_records "$job" 6
	equal "$(json .advice.split "$job")" null
}

@test "a report gives the need with mapped files, as sbatch does" {
	workload write index 60
	ran -J lookup --mem=1G --wrap 'workload map index sleep 3' >/dev/null
	between "$(json '.kinds[0] | .with_mapped - .need' --kinds --kind lookup)" 60 75
	contains "$(sfit --kinds --kind lookup)" '+MAPPED is NEED with mapped files'
}

@test "--with-sub-accounts adds the accounts below those named" {
	sacctmgr -Qi add account dept
	sacctmgr -Qi add account group parent=dept
	sacctmgr -Qi add account team parent=group
	sacctmgr -Qi add user alice account=team
	local job
	job=$(ran -A team -J teamwork --wrap true)
	run -1 sfit top -A dept
	equal "$(sfit top -A dept --with-sub-accounts --by account --csv --noheader -o key,jobs)" team,1
	equal "$(json '.jobs[].id' -A dept --with-sub-accounts)" "$job"
	run -2 sfit top --with-sub-accounts
	contains "$output" 'goes with --accounts'
}

@test "advice is not below what a running job of the kind has used" {
	local small
	small=$(submit -J grow_2 --array=1-3 --mem=2G --wrap 'workload hold 20')
	wait_until 60 have_records "$small" 3
	wait_until 90 eval "between \$(json '.jobs[0].need' $growing) 300 350 2>/dev/null"
	equal "$(json '.advice.mem | [.fit, .ask] | join("")' "$small")" fits
	equal "$(json '.kinds[0].ask_mem' --kinds --kind grow)" null
	contains "$(json '.notes[].text' "$small")" "1 running job of this kind also counted"
	wait_until 30 eval 'as-user alice sfit try -J grow --mem=3G --wrap true 2>&1 | grep -F "would do"'
	lacks "$(as-user alice sfit try -J grow --mem=2G --wrap true 2>&1)" 'would do'
	lacks "$(as-user alice sbatch --test-only -J grow --mem=2G --wrap true 2>&1)" 'would do'
	touch stop
	record_of "$growing" >/dev/null
	follow "$small" --wrap 'workload hold 300'
}

@test "a job that exits at the warning signal, as Nextflow's do, is advised more time" {
	record_of "$warned" >/dev/null
	equal "$(sacct -j "$warned" -X -n -P -o State)" FAILED
	equal "$(json .advice.time.fit "$warned")" too-little
	contains "$(as-user alice sfit --as nextflow)" "withName: 'ALIGN'" 'time = { 5.min'
	follow "$warned" .command.run
	equal "$(<aligned)" 'done'
}
