#!/usr/bin/env bats
# `sfit replay` of real jobs, from accounting and from what sacct prints of them.
# shellcheck disable=SC2154 # set in policy.bash
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy

limits=$TMPDIR/limits.yaml

# job NAME SBATCH-OPTION...
job() {
	submit -J "$1" -o /dev/null --mem=100 -t 10 "${@:2}"
}

# Each takes two nodes. The first has DefMemPerCPU.
spread_jobs() {
	submit -J per-cpu -o /dev/null -n 50 --wrap 'workload hold 50'
	submit -J per-node -o /dev/null -n 50 --mem=10000 --wrap 'workload hold 50'
}

requests=(
	'-t 61' '-t 60' '--mem=1100' '-N 2 --mem=1000' '-N 2 -n 6' '--gres=gpu:2' '--array=1-3' '--comment=x -J slow'
)

setup_file() {
	local request id
	cat >"$limits" <<-'END'
		version: 1
		partitions:
		  "*": {sizing: auto, max: {time: 1h, mem: 1000M, cpus: 4, gpus: 1, array-size: 2}}
		rules:
		  - {name: slow, when: {job-name: slow}, set: {nice: 5}}
	END
	job 'a|b' --mem=1000 --wrap $'workload hold 50 |\ncat' >/dev/null
	for request in "${requests[@]}"; do
		# shellcheck disable=SC2086 # several words
		job wrap $request --wrap true
	done >"$TMPDIR/ids"
	scontrol create PartitionName=closed Nodes=n1 State=DOWN
	job waiting -p closed --array=1-3 --wrap true >/dev/null
	for id in 1 $(spread_jobs); do wait_until 60 has_record "$id"; done
	scancel -n waiting
	spread_jobs >/dev/null
	job 'a|b' --mem=1000 --wrap $'workload hold 50 |\ncat' >"$TMPDIR/second"
	wait_until 60 queue_is_empty
	wait_until 60 all_are_recorded
}

all_are_recorded() {
	[[ $(sacct -a -X -n -P -o AdminComment | grep -c ^sfit1) == 16 ]]
}

# decisions OPTION...
decisions() {
	sfit replay --config "$limits" --list --json "$@" | jq -c '[.jobs, .skipped, .decisions]'
}

@test "replay refuses and changes what the plugin does under the same policy" {
	local i ids live replayed
	mapfile -t ids <"$TMPDIR/ids"
	replayed=$(decisions)
	use_policy <"$limits"
	for i in "${!requests[@]}"; do
		# shellcheck disable=SC2086 # several words
		if ! live=$(job wrap ${requests[i]} --hold --wrap true 2>/dev/null); then
			live=refused
		elif (($(job_field "$live" Nice))); then
			live=changed
		else
			live=accepted
		fi
		equal "${requests[i]}: $(jq -r --arg id "${ids[i]}" \
			'[.[2][] | select(.job | split("_")[0] == $id)][0].verdict // "accepted"' <<<"$replayed")" \
			"${requests[i]}: $live"
	done
	scancel -u alice
	rm "$config"
	equal "$(jq -c '[.[2][].verdict] | unique' <<<"$replayed")" '["accepted","changed","refused"]'
}

@test "a dump gives what accounting gives, however sacct printed it, and needs no cluster" {
	local command wanted options ended=(-s CD)
	command=$(sfit replay --help | tail -n 1)
	wanted=$(decisions "${ended[@]}")
	contains "$wanted" '[16,0,' "\"job\":\"$(<"$TMPDIR/second")\"" '"asked":1000'
	for options in '' -X -p --noconvert --units=G '--delimiter=;'; do
		# shellcheck disable=SC2086 # several words
		$command $options >"$TMPDIR/dump"
		equal "$options $(SLURM_CONF=/nonexistent decisions "${ended[@]}" --from "$TMPDIR/dump")" "$options $wanted"
	done
	equal "$(sacct -aDP -o ALL | decisions "${ended[@]}" --from -)" "$wanted"
	equal "$($command | sed 's/$/\r/' | gzip | decisions "${ended[@]}" --from -)" "$wanted"
}

@test "a missing column is named, and Slurm's figures are labelled" {
	local columns=JobID,User,JobName,State,Submit,Start,End,Timelimit,NNodes,NCPUS
	sacct -aP -o $columns >"$TMPDIR/dump"
	run -2 sfit replay --config "$limits" --from "$TMPDIR/dump"
	contains "$output" 'lacks the column ReqMem'
	sacct -aP -o $columns,ReqMem,MaxRSS >"$TMPDIR/dump"
	echo 'cut off' >>"$TMPDIR/dump"
	run -0 sfit replay --config "$limits" --from "$TMPDIR/dump"
	contains "$output" 'Skipped 1 row: too few fields' 'MaxRSS stands in' 'lacks the column ReqTRES' \
		'is over the limit of 01:00:00'
	run -1 sfit replay --from "$TMPDIR/dump" -u carol
	contains "$output" 'the dump has no such jobs'
}

@test "jobs that gave no -N, and an array that never ran, are replayed as they asked" {
	local limits=$TMPDIR/wide.yaml names=(--name 'per-cpu,per-node,waiting') wanted command
	cat >"$limits" <<-'END'
		version: 1
		partitions:
		  "*": {sizing: auto, max: {mem: 30G, array-size: 2}}
	END
	wanted=$(decisions "${names[@]}")
	equal "$(jq -c '[.[0], (.[2][] | .option // .verdict)]' <<<"$wanted")" '[5,"refused","mem-per-cpu"]'
	command=$(sfit replay --help | tail -n 1)
	equal "$($command | decisions "${names[@]}" --from -)" "$wanted"
}
