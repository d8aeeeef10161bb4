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
	equal "$(jq -c '[.[0], (.[2][] | .option // .verdict)]' <<<"$wanted")" '[7,"refused"]'
	command=$(sfit replay --help | tail -n 1)
	equal "$($command | decisions "${names[@]}" --from -)" "$wanted"
}

# Alice and Bob each have a run that needed 1G, and then ten jobs that ask for 30G.
# Bob's last job needs all of that.
make_queue() {
	local id user need at
	echo 'JobID|User|Account|JobName|State|Submit|Start|End|AllocTRES|MaxRSS'
	for id in {1..22}; do
		user=alice need=1G at=$((1800000000 + (id > 2) * 3600))
		((id % 2)) || user=bob
		((id < 22)) || need=30G
		echo "$id|$user|lab|align|COMPLETED|$at|$at|$((at + 3600))|cpu=1,mem=30G,node=1|$need"
	done
}

# on_nodes CPUS OPTION...: replays that queue on two nodes of 30G.
on_nodes() {
	echo "partitions: {'*': {sizing: auto, hardware: [{count: 2, cpus: $1, mem: 30G}]}}" >"$TMPDIR/nodes.yaml"
	make_queue | sfit replay --config "$TMPDIR/nodes.yaml" --from - "${@:2}"
}

@test "the summary has the gain and who would lose, or says that there is little to gain" {
	run -0 on_nodes 8
	contains "$(tr -s ' ' <<<"$output")" 'Wait, median 4h 1h' 'Requeued 1 ' 'the queue is an estimate'
	contains "${output#*Those who would lose}" $'\nbob '
	lacks "${output#*Those who would lose}" alice
	lacks "$output" 'gain little'
	equal "$(on_nodes 8)" "$output"
	run -0 on_nodes 1 --full-queue
	contains "$output" 'Memory was seldom what jobs waited for'
	contains "$(on_nodes 8 -u bob | tr -s ' \n' ' ')" 'have the nodes to themselves'
}

@test "JSON has the queue, and --by and --csv have the groups" {
	equal "$(on_nodes 8 --json | jq -c '.queue | [.as_asked.cpu_busy, .as_asked.requeued, .sized.requeued,
		.sized.cpu_busy > 0.25, .sized.core_hours_lost > 0]')" '[0.125,0,1,true,true]'
	equal "$(on_nodes 8 --by account --json | jq -c '[.by, .groups[].key, .groups[].jobs, (.users | length)]')" \
		'["account","lab",22,2]'
	equal "$(on_nodes 8 --by account,user --csv | cut -d, -f1,2,9,12- | tr -d '\r' | sort | paste -sd ' ')" \
		'key,jobs,requeued,account,user lab/alice,11,0,lab,alice lab/bob,11,1,lab,bob'
	run -2 on_nodes 8 --by colour
	contains "$output" '--by takes user, account'
}

@test "jobs from accounting are placed on the cluster's nodes, which partitions share" {
	scontrol create PartitionName=second Nodes=n2
	wait_until 60 has_record "$(job other -p second --wrap true)"
	equal "$(sfit replay --json | jq -c '.queue | [.nodes, .cpus, .left_out]')" '[2,96,0]'
	equal "$(sfit replay -r second --json | jq -c '.queue | [.nodes, .cpus, .jobs]')" '[1,48,1]'
}

@test "a replay that takes a while shows progress on a terminal" {
	make_queue >"$TMPDIR/dump"
	# The input ends only once the line has been drawn. The file also has the command itself.
	run -0 script -fqec "{ cat $TMPDIR/dump; timeout 60 sh -c 'until grep -q \"the dum[p]: \" $TMPDIR/screen; do sleep 0.2; done'; } |
		sfit replay --from -" "$TMPDIR/screen"
	contains "$output" 'Reading the dump: ' '22 jobs of 2 users'
}
