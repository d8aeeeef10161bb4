#!/usr/bin/env bats
# The plugin's description of the cluster: what follows from it, how it is kept fresh, and what
# happens without it.
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy

config=/etc/slurm/sfit.yaml saved=$SFIT_CLUSTER/state/sfit/cluster

setup_file() {
	sed -i 's/CPUs=48/Sockets=2 CoresPerSocket=12 ThreadsPerCore=2/' "$SLURM_CONF"
	cat >>"$SLURM_CONF" <<-'END'
		PartitionName=first Nodes=n[1-2]
		PartitionName=lab Nodes=n[1-2] AllowGroups=lab
		PartitionName=science Nodes=n[1-2] AllowAccounts=science,physics
		PartitionName=own Nodes=n[1-2]
		PartitionName=secret Nodes=n[1-2] Hidden=YES
		PartitionName=closed Nodes=n[1-2] State=DRAIN
		PartitionName=gpu Nodes=n[1-2] DefMemPerGPU=12000 DefCpuPerGPU=12 OverTimeLimit=5
		AccountingStorageEnforce=associations
		Licenses=matlab:2
	END
	sacctmgr -i <<-'END' >/dev/null
		add account science,arts
		add account physics parent=science
		add user alice account=physics
		add user bob account=arts partition=main,first,lab,science,secret,closed,gpu
	END
	clusterctl restart slurmctld n1 n2
}

setup() {
	cd "$BATS_TEST_TMPDIR" || return
}

teardown() {
	kill -CONT "$(watcher)" || true
}

watcher() {
	pgrep -f 'sfit-relay watch'
}

# routed USER: where the plugin, and sfit try, send that user's job.
routed() {
	local job
	job=$(owner=$1 held) || return
	equal "$(as-user "$1" sfit try --json | jq -r .job.partition)" "$(job_field "$job" Partition)" &&
		job_field "$job" Partition
}

groups_are_known() {
	grep -q '^[0-9]*:alice:.*lab' "$SFIT_CLUSTER/state/sfit/owners"
}

@test "a route passes over partitions that are closed to the user's groups, account or associations" {
	use_policy <<<'routes: {to: [closed, lab, main]}'
	wait_until 10 groups_are_known
	equal "$(routed alice) $(routed bob)" "lab main"
	use_policy <<<'routes: {to: [science, main]}'
	equal "$(routed alice) $(routed bob)" "science main"
	use_policy <<<'routes: {to: [own, main]}'
	equal "$(routed alice) $(routed bob)" "own main"
}

@test "groups are not looked up for a policy that has no use for them" {
	use_policy <<<'partitions: {main: {default: {time: 5}}}'
	logs "job of user alice changed" held
	wait_until 10 grep -qx '[0-9]*:alice' "$SFIT_CLUSTER/state/sfit/owners"
	refute grep -q ':.*:' "$SFIT_CLUSTER/state/sfit/owners"
}

@test "a partition's state and settings, and a new reservation, count within ten seconds" {
	use_policy <<<'{routes: {unless: {reservation: given}, to: [first, main]}, partitions: {own: {max: {time: 1h, cpus: 8}}}}'
	equal "$(routed alice)" first
	for state in DRAIN DOWN; do
		changes_cluster scontrol update PartitionName=first State=$state
		equal "$(routed alice)" main
	done
	changes_cluster scontrol update PartitionName=first State=INACTIVE Alternate=own
	refused "over the limit of 01:00:00 in partition own" sbatch -p first -t 5:00:00 --wrap true
	changes_cluster scontrol create reservation ReservationName=class PartitionName=own Nodes=n2 \
		Users=alice StartTime=now+1days Duration=60
	refused "over the limit of 01:00:00 in partition own" sbatch --reservation=class -t 5:00:00 --wrap true
	accepted sbatch -p own --hold --wrap true
	changes_cluster scontrol update PartitionName=own OverSubscribe=EXCLUSIVE
	refused "48 CPUs with whole nodes, over the limit of 8" sbatch -p own --wrap true
	scontrol delete ReservationName=class
	changes_cluster scontrol update PartitionName=first State=UP
}

@test "suggestions and sfit limits name only the partitions that the user can use" {
	use_policy <<-'END'
		partitions: {main: {max: {time: 1h}}, "closed, secret, science, first, lab": {max: {time: 9h}}}
		routes: {to: [closed, science, main]}
	END
	refused "with --partition=science or --partition=first" sbatch -p main -t 2:00:00 --wrap true
	run -1 as-user bob sbatch -p main -t 2:00:00 --wrap true
	contains "$output" "with --partition=first"
	lacks "$output" closed secret science lab
	shown() { "$@" --json | jq -r '[.partitions[].name, "/", .routes[].to[]] | join(" ")'; }
	equal "$(shown as-user alice sfit limits)" "main science first lab gpu own / science main"
	equal "$(shown as-user bob sfit limits)" "main first gpu / main"
	equal "$(shown sfit limits --as bob)" "main first gpu / main"
	equal "$(shown sfit limits --offline)" "main closed secret science first lab / closed science main"
	contains "$(as-user bob sfit limits lab)" "lab: it is closed to your groups"
}

@test "a job with Slurm's defaults for its GPUs gets them, and can be updated" {
	use_policy <<<'partitions: {gpu: {max: {cpus: 24, mem: 24000, time: 1h}}}'
	job=$(submit -p gpu --gres=gpu:2 --wrap 'sleep 60')
	wait_until 30 job_is "$job" RUNNING
	contains "$(scontrol show job "$job")" cpu=24,mem=24000M
	accepted scontrol update job "$job" TimeLimit=10
	scancel "$job"
}

@test "check names what does not exist, what hides a setting of Slurm's, and each way round a limit" {
	cat >policy.yaml <<-'END'
		mode: enforce
		exempt: {user: [root, nobody-at-all], group: [lab, lba]}
		partitions:
		  main: {max: {cpus: 1}, add: {licenses: ["matlab:1", matlba], constraint: fast}}
		  gpu: {default: {time: 5, mem: 1G, cpus-per-task: 2}, max: {time: 1h, mem: 8G}}
		  first: {set: {exclusive: true}, max: {cpus: 8}}
		rules:
		  - {when: {account-tree: [science, sciense], qos: [normal, "vip*"]}, allow: {gpu-type: [a100, h200]}}
		  - {name: many, when: {array-size: ">9"}, max: {nice: 9}}
	END
	run -0 sfit check policy.yaml
	equal "$(sed 's/^policy.yaml//; s/ warning://' <<<"$output")" "$(
		cat <<-'END'
			:2: this host knows no user nobody-at-all
			:2: this host knows no group lba
			:4: the cluster has no license matlba
			:4: the cluster has no feature fast
			:4: max cpus 1 refuses even the smallest job in partition main, where Slurm may give it 2
			:5: default mem takes the place of Slurm's DefMemPerCPU=500M in partition gpu
			:5: default mem takes the place of Slurm's DefMemPerGPU=12000M in partition gpu
			:5: default cpus-per-task takes the place of Slurm's DefCpuPerGPU=12 in partition gpu
			:5: a job can bypass max time in partition gpu: OverTimeLimit lets it run past its time
			:6: max cpus 8 refuses even the smallest job in partition first, where Slurm may give it 48
			:8: the cluster has no account sciense
			:8: the cluster has no QOS that matches vip*
			:8: the cluster has no GPU type h200
			:9: a job can bypass "array-size >9" in rule many: an update does not see the size of an array
			 is good, with 14 warnings
		END
	)"
}

@test "doctor names a wrong file name, a misspelt partition, stale hardware, warn mode and an unreadable file" {
	use_policy <<<'{mode: warn, partitions: {mian: , main: {hardware: {count: 9, cpus: 48, mem: 1G}}}}'
	run sfit doctor
	contains "$output" "The policy is in warn mode" "the cluster has no partition mian" \
		"the hardware is not that of partition main"
	logs "is rejected" chmod 600 "$config"
	run -1 sfit doctor
	contains "$output" "SlurmUser cannot read it; chmod a+r it" "SlurmUser cannot read it, or one of its parts"
	logs "has vanished" mv "$config" /etc/slurm/sfit.yml
	run -1 sfit doctor
	contains "$output" "/etc/slurm/sfit.yml is not read, as it has the wrong name"
	run -2 sfit check
	contains "$output" "there is a /etc/slurm/sfit.yml"
	rm /etc/slurm/sfit.yml
}

@test "a host without sfit.yaml goes by the policy in force, unless that is private" {
	{ seq -f '# padding %g, so that the policy comes in several parts' 1000 &&
		echo 'partitions: {main: {max: {time: 1h}}}'; } | use_policy
	run -1 configless as-user alice sfit try -- -t 61
	contains "$output" "over the limit of 01:00:00 in partition main"
	equal "$(configless as-user alice sfit limits --json main | jq .partitions[0].limits.time.max)" 60
	chown slurm "$config"
	logs "is in force" chmod 600 "$config"
	run -2 configless as-user alice sfit try -- -t 61
}

@test "a stale description stops no job, and doctor reports it" {
	use_policy <<<'{routes: {to: [closed, main]}, partitions: {main: {max: {cpus: 999}}}}'
	kill -STOP "$(watcher)"
	wait_until 40 description_is stale
	log_has slurmctld "the description of the cluster in $saved is stale"
	accepted sbatch -p main --hold --wrap true
	run -1 sfit doctor
	contains "$output" "The controller's description of the cluster is stale"
	kill -KILL "$(watcher)"
	wait_until 20 description_is ok
}

@test "a damaged description stops no job, is reported, and is written again" {
	use_policy <<<'partitions: {main: {max: {cpus: 1}}, first: {max: {cpus: 2}}}'
	kill -STOP "$(watcher)"
	truncate -s -20 "$saved"
	wait_until 10 description_is damaged
	accepted sbatch -p first --hold --wrap true
	refused "2 CPUs with whole cores" sbatch --wrap true
	run -1 sfit doctor
	contains "$output" "The controller's description of the cluster is damaged"
	kill -CONT "$(watcher)"
	wait_until 20 description_is ok
}

@test "before the first description, the saved one counts, and without that the request does" {
	use_policy <<<'partitions: {main: {max: {cpus: 1}}}'
	clusterctl stop slurmctld
	chmod 0 "$saved.lock"
	clusterctl start slurmctld
	description_is stale
	refused "2 CPUs with whole cores" sbatch --wrap true
	clusterctl stop slurmctld
	rm "$saved"
	clusterctl start slurmctld
	accepted sbatch --hold --wrap true
	refused "over the limit of 1" sbatch -c 2 --wrap true
	run -1 sfit doctor
	contains "$output" "The controller's description of the cluster is missing"
	log_has slurmctld "cannot lock $saved.lock: Permission denied"
	rm "$saved.lock"
}

@test "there is a description without slurmdbd, and after a reconfigure" {
	clusterctl stop slurmctld slurmdbd
	clusterctl set AccountingStorageType= AccountingStorageEnforce= AccountingStorageTRES=
	rm -r "${SFIT_CLUSTER:?}"/state/*
	clusterctl start slurmctld
	use_policy <<<'partitions: {main: {max: {mem: 1G}}}'
	accepted sbatch --hold -n 2 --wrap true
	clusterctl set DefMemPerCPU=4000
	changes_cluster scontrol reconfigure
	run -0 as-user alice sbatch --hold -n 2 --wrap true
	contains "$output" "the job gets --mem-per-cpu=512M, as Slurm's default would be over a limit"
	equal "$(watcher | wc -l)" 1
}
