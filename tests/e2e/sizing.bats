#!/usr/bin/env bats
# The history on the controller, and what sbatch says from it.
bats_require_minimum_version 1.5.0
load ../harness/helpers
load history
load policy

script=$TMPDIR/align.sh

setup_file() {
	printf '#!/bin/sh\n#SBATCH -o /dev/null\nworkload hold 300\n' >"$script"
	for _ in 1 2 3; do submit --mem=8G "$script"; done
	killed=$(submit -J greedy_1 --mem=100 "$script")
	file=$(scontrol show config | awk '$1 == "StateSaveLocation" { print $3 }')/sfit/history
	export killed file
	wait_until 60 history_knows 4
}

# ask SBATCH-OPTION...: submits the script, held. Standard output is the job's ID and no more.
ask() {
	run -0 --separate-stderr as-user "${owner:-alice}" sbatch --parsable --hold "$@" "$script"
	[[ $output =~ ^[0-9]+$ ]] || fail "sbatch printed: $output"
	# shellcheck disable=SC2154 # set by run
	said=$stderr
}

is_told_nothing() {
	ask "$@"
	equal "$said" ""
}

both_are_told() {
	ask --mem=8G
	local told='^sbatch: your last 3 "align.sh" jobs needed at most 3[0-9]{2}M; --mem=[34][0-9]{2}M would do, not 8G \(sfit --kind align.sh\)$'
	[[ $said =~ $told ]] || fail "sbatch said: $said" || return
	ask -J greedy_2 --mem=100
	equal "$said" "sbatch: job $killed, like this one, ran out of memory at 100M; this asks for 100M again"
}

@test "without the setting sbatch says nothing, and a wrong option is refused" {
	use_policy <<<'version: 1'
	is_told_nothing --mem=8G
	is_told_nothing -J greedy_2 --mem=100
	accepted sfit try --sfit-sizing=advise "$script"
	refused "--sfit-sizing is off, advise or auto" sbatch --sfit-sizing=advice "$script"
}

@test "under the policy of sfit init, only the owner is told, and once" {
	sfit init | use_policy
	owner=bob is_told_nothing --mem=8G
	owner=bob is_told_nothing -J greedy_2 --mem=100
	[[ $(sbatch --parsable --hold --uid=alice --mem=8G "$script" 2>&1) =~ ^[0-9]+$ ]]
	is_told_nothing --sfit-sizing=off --mem=8G
	is_told_nothing -J greedy_2 --mem=400
	both_are_told
	is_told_nothing --mem=8G
	is_told_nothing -J greedy_2 --mem=100
	equal "$(stat -c '%a %U' "$file")" "600 slurm"
	contains "$(sfit doctor -v)" "history has 4 run(s) of 2 kind(s)"
}

@test "the history survives a restart without slurmdbd" {
	clusterctl stop slurmctld slurmdbd
	clusterctl start slurmctld
	wait_until 20 history_knows 4
	both_are_told
	clusterctl start slurmdbd
}

@test "a file that is deleted or damaged is filled again from accounting" {
	for spoil in 'rm' 'truncate -s -9' 'shred -n 1'; do
		clusterctl stop slurmctld
		$spoil "$file"
		clusterctl start slurmctld
		wait_until 60 history_knows 4
		both_are_told
	done
}

@test "jobs from before sfit count, and so do Slurm's defaults" {
	past_jobs 900001 900001 "job_name='slow'" state=6 timelimit=60 "time_end=$(date +%s) - 50 * 86400"
	past_jobs 900002 900002 "job_name='plain'" state=11 "tres_alloc='1=2,2=1000,4=1'"
	past_jobs 900003 900003 "job_name='snakejob.sort.4.sh'" state=11
	rm "$file"
	wait_until 60 history_knows 7
	use_policy <<<'version: 1'
	ask --sfit-sizing=advise -J slow -c 4 -t 60
	equal "$said" "sbatch: job 900001, like this one, ran out of time at 01:00:00; this asks for 01:00:00 again"
	ask --sfit-sizing=advise -J plain -n 2
	equal "$said" "sbatch: job 900002, like this one, ran out of memory at 1000M; this asks for 1000M again"
}

@test "a run that the file missed is found at the next start" {
	past_jobs 800000 800000 "job_name='missed'" state=11 "time_end=$(date +%s) - 60"
	clusterctl restart slurmctld
	wait_until 60 history_knows 8
}

@test "programs that would take a word of the line for the job's ID are told nothing" {
	local name=0f8fad5b-d9cb-469f-a165-70867728950e
	is_told_nothing --sfit-sizing=advise -J $name --comment=rule_sort_wildcards_a --mem=8G
	cp "$script" "$TMPDIR/job${name//-/}.job"
	script=$TMPDIR/job${name//-/}.job is_told_nothing --sfit-sizing=advise -J missed --mem=8G
	ask --sfit-sizing=advise -J missed --mem=8G
	contains "$said" "job 800000, like this one"
	ask --sfit-sizing=advise -J snakejob.sort.5.sh --mem=8G
	contains "$said" "job 900003, like this one, ran out of memory"
}
