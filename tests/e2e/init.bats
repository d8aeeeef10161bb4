#!/usr/bin/env bats
# sfit init, check and limits against a running cluster.

bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy

# Nodes that never come up are enough for Slurm to say which jobs it would run.
setup_file() {
	cat >>"$SLURM_CONF" <<-'END'
		NodeName=fat[1-2] NodeAddr=127.0.1.[1-2] CPUs=10 RealMemory=85000 State=CLOUD
		NodeName=thin1 NodeAddr=127.0.1.3 CPUs=48 RealMemory=10000 Gres=gpu:t4:2 State=CLOUD
		PartitionName=mixed Nodes=fat[1-2],thin1 MaxTime=2-0 DefMemPerNode=1000 Hidden=YES
		PartitionName=short Nodes=n[1-2] MaxTime=60 DefaultTime=10 MaxNodes=1 MaxMemPerCPU=1000
		PrivateData=cloud
		SuspendProgram=/bin/true
		ResumeProgram=/bin/true
		SuspendTime=3600
		AccountingStorageEnforce=limits,qos
	END
	(($(slurm_release) < 2302)) || clusterctl set PrivateData=
	sacctmgr -i add qos beyond Flags=PartitionTimeLimit,PartitionMaxNodes
	sacctmgr -i add qos capped MaxWall=20 Flags=DenyOnLimit
	sacctmgr -i add account lab
	sacctmgr -i add user alice Account=lab QOS=normal,beyond,capped
	clusterctl restart slurmctld n1 n2
	sfit init >"$BATS_FILE_TMPDIR/first.yaml"
}

setup() {
	first=$BATS_FILE_TMPDIR/first.yaml
	cd "$SFIT_CLUSTER/home/alice" || return
}

@test "init describes the partitions, copies none of Slurm's settings, and check agrees with it" {
	contains "$(<"$first")" \
		'main:  # the default partition' \
		'# Nodes: 2 x (48 CPUs, 64000M, 4 a100 GPUs)' \
		'# Nodes: 2 x (10 CPUs, 85000M), 1 x (48 CPUs, 10000M, 2 t4 GPUs)' \
		'# Slurm applies DefaultTime=00:10:00 MaxTime=01:00:00 MaxNodes=1 DefMemPerCPU=500M MaxMemPerCPU=1000M'
	equal "$(sfit limits --config "$first" --offline --json | jq -c '[.partitions[].limits, .rules]')" '[{},{},{},{},[]]'
	equal "$(sfit check "$first")" "$first is good"
}

@test "init leaves an existing file alone" {
	sfit init --output mine.yaml
	cmp mine.yaml "$first"
	echo mine >mine.yaml
	run sfit init --output mine.yaml
	equal "$status $output $(<mine.yaml)" "2 sfit: cannot create mine.yaml: File exists mine"
}

requests=(
	'' '-n 96' '-N 2 -c 48' '--mem=0 --exclusive' '--gpus=8' '-N 1 -n 200 -O' '-t 0'
	'--gres=gpu:a100:4 --cpus-per-gpu=12 --mem-per-gpu=16000' '-N 1-9'
	'-p mixed -N 2 -n 58' '-p mixed -n 68' '-p mixed --mem=85000' '-p mixed --gpus=t4:2 -c 48'
	'-p mixed --qos=capped' '-p mixed -t 9-0 --time-min=60' '-p mixed -t 9-0 --qos=beyond'
	'-p short -n 48' '-p short -N 1-2 -t 60' '-p short --mem-per-cpu=4000' '-p short --mem=0'
	'-p short,main -t 120' '-p short,mixed -n 40'
)

all_are_accepted() {
	local request
	for request in "${requests[@]}"; do
		# shellcheck disable=SC2086 # one word for each option
		accepted sbatch --test-only $request --wrap true || return
	done
	accepted srun --immediate=30 -p short -N 2 --qos=beyond true
}

@test "with init's policy, what Slurm would run is still accepted" {
	all_are_accepted
	use_policy <"$first"
	all_are_accepted
}

@test "where the policy limits sizes, what fits no node is refused in plain words, and what does is not" {
	use_policy <<<'partitions: {"*": {max: {nodes: 99, cpus: 9999, mem: 9T}}}'
	refused "no node has more than 48 in partition main" sbatch -c 49 --wrap true
	all_are_accepted
}

@test "check warns where a config and the cluster disagree" {
	cat >stale.yaml <<-'END'
		partitions:
		  short: {default: {time: 1h}, max: {time: 2h, nodes: 2}}
		  main: {hardware: {count: 2, cpus: 48, mem: 60G, gpus: "v100:4"}}
		  mixed: {default: {mem: 100G}}
		  gone*:
		routes: {to: [lost]}
	END
	run sfit check stale.yaml
	equal "$status" 0
	contains "$output" \
		"stale.yaml:2: warning: max time 02:00:00 is above MaxTime=01:00:00 of partition short" \
		"stale.yaml:2: warning: max nodes 2 is above MaxNodes=1" \
		"stale.yaml:3: warning: the hardware is not that of partition main, whose nodes are 2 x (48 CPUs, 64000M, 4 a100 GPUs)" \
		"stale.yaml:4: warning: default mem 100G is more than any node of partition mixed has" \
		"stale.yaml:5: warning: the cluster has no partition that matches gone*" \
		"stale.yaml:6: warning: the cluster has no partition lost" \
		"stale.yaml:2: warning: default time takes the place of Slurm's DefaultTime=00:10:00 in partition short" \
		"stale.yaml:4: warning: default mem takes the place of Slurm's DefMemPerNode=1000M" "good, with 8 warnings"
	equal "$(sfit check --offline stale.yaml)" "stale.yaml is good (not compared with a running cluster)"
}

@test "check tells mistakes from a file that it cannot read" {
	echo 'mode: lax' >bad.yaml
	run sfit check bad.yaml
	equal "$status $output" '1 bad.yaml:1: mode is enforce, warn or log, not "lax"'
	run sfit check absent.yaml
	equal "$status $output" '2 sfit: absent.yaml: No such file or directory'
	run sfit check /dev/zero
	equal "$status $output" '1 /dev/zero:1: slurmctld will not load this file: it is larger than 4 MiB'
}

@test "limits shows the policy beside slurm.conf, also as Markdown" {
	write_policy <<-'END'
		partitions:
		  "*": {default: {time: 8h}, hint: "Mail <help>|us"}
		  short: {max: {time: 1h}, clamp: {nodes: 1}, set: {exclusive: true}}
		rules: {when: {qos: capped}, unless: {group: lab}, max: {time: 20}}
	END
	equal "$(as-user bob sfit limits short | sed 's/ *$//')" "$(
		cat <<-'END'
			Partition  Limit      Default  Min       Max
			short      time            1h             1h
			           nodes                    cut to 1
			           exclusive   always

			Also:
			  short: nodes 2 x (48 CPUs, 64000M, 4 a100 GPUs); Slurm's own
			    DefaultTime=00:10:00 MaxTime=01:00:00 MaxNodes=1 DefMemPerCPU=500M
			    MaxMemPerCPU=1000M; hint Mail <help>|us

			Rules:
			  when qos capped, unless group lab: max time=20m
		END
	)"
	contains "$(sfit limits --markdown)" '| short | time | 1h |  | 1h |' '| \* | time | 8h |  |  |' \
		'; hint Mail \<help\>\|us'
}

@test "limits says in words what the policy fills in" {
	write_policy <<-'END'
		partitions:
		  short: {set: {requeue: false, comment: "by ${user}"}, default: {hold: true}}
		  main: {env: {T: "${cpus-per-task}"}, hint: "See ${HOME}"}
	END
	contains "$(sfit limits short | tr -s ' ')" "requeue never" "hold yes" "always by <your user name>"
	contains "$(sfit limits --as bob short)" "always by bob"
	run -0 sfit limits --offline main
	equal "$output" "Partitions:"$'\n'"  main: env T=<the job's cpus-per-task>; hint See \${HOME}"
}

@test "without a controller, check does without and init says why" {
	clusterctl stop slurmctld
	equal "$(sfit check "$first")" "$first is good (not compared with a running cluster)"
	run sfit init
	equal "$status $output" '2 sfit: no Slurm controller answers; see "scontrol ping"'
}
