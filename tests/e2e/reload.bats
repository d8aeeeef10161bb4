#!/usr/bin/env bats
# The life of the policy and of the owners' facts in a controller. The tests run in order.
# shellcheck disable=SC2154 # $config is from policy.bash, and $stderr from run
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy

saved=$SFIT_CLUSTER/state/sfit/policy.yaml

limit_time() {
	echo "{version: 1, partitions: {main: {max: {time: $1}}}}"
}

status_has() {
	contains "$(/usr/libexec/sfit/sfit-relay status)" "$@"
}

# The fault is logged, and the limit of 20 minutes stays.
survives() {
	logs "the last good policy" "${@:2}"
	log_has slurmctld "$1"
	refused "over the limit of 00:20:00" sbatch -H -t 21 --wrap true
}

@test "with no file ever there are no limits" {
	log_has slurmctld "there is no $config, so jobs have no limits"
	accepted sbatch -H -t 0 --wrap true
	status_has "policy=none file=missing"
}

@test "a first file that is bad or unreadable leaves the cluster without limits, and check fails" {
	logs "jobs still have no limits" write_policy <<<'version: [1'
	accepted sbatch -H -t 0 --wrap true
	status_has "policy=none file=rejected"
	run -1 sfit doctor
	contains "$output" "has rejected its sfit.yaml, and has no limits"

	(umask 077 && limit_time 10 | logs "cannot read $config: Permission denied" write_policy)
	accepted sbatch -H -t 0 --wrap true
	for option in --strict --offline; do
		run -1 sfit check "$option"
		equal "$output" "$config:1: slurmctld will not load this file: SlurmUser cannot read it; chmod a+r it"
	done
	run -1 sfit check "$config"
	install -m 600 "$config" "$BATS_TEST_TMPDIR/copy.yaml"
	run -0 sfit check "$BATS_TEST_TMPDIR/copy.yaml"
	contains "$output" "copy.yaml:1: warning: slurmctld will not load this file: SlurmUser cannot read it"
	logs "jobs still have no limits" clusterctl restart slurmctld
	accepted sbatch -H -t 0 --wrap true
}

@test "a changed file takes effect without a restart, and is saved" {
	limit_time 10 | use_policy
	refused "over the limit of 00:10:00" sbatch -H -t 15 --wrap true
	limit_time 20 | use_policy
	accepted sbatch -H -t 15 --wrap true
	cmp "$config" "$saved"
	status_has file=ok
}

@test "each refusal and rewrite leaves one line, with user, partition and rule" {
	# The owner's name is looked up only after the first line.
	equal "$(log_count "refused in partition main: max time (partition main)")" 1
	logs "sfit: job of user alice refused in partition main" refused "over the limit" sbatch -H -t 21 --wrap true
	logs "changed in" accepted sbatch -H --wrap true
	equal "$(log_count "sfit: job of user alice changed in partition main: time")" 1
}

@test "a file that is writable by others, has vanished or has mistakes leaves the policy in force" {
	survives "it is writable by others" chmod o+w "$config"
	survives "$config has vanished" rm "$config"
	survives "sfit: $config:3: " write_policy <<<$'version: 1\npartitions:\n  main: {maxx: {time: 1}}'
	status_has file=rejected
}

@test "the last good policy outlives a restart and a reconfigure" {
	survives "$config is rejected" clusterctl restart slurmctld
	scontrol reconfigure
	refused "over the limit of 00:20:00" sbatch -H -t 21 --wrap true
}

@test "a saved policy with a tag, which 1.1 ignored, stays in force; a damaged one lifts no limit" {
	clusterctl stop slurmctld
	echo '{exempt: {user: !include staff.txt}, partitions: {main: {max: {time: 20}}}}' | tee "$saved" >"$config"
	survives "$config:1: unknown tag !include" clusterctl start slurmctld
	echo '[' >"$saved"
	logs "all submissions are refused" clusterctl restart slurmctld
	refused 'run "sfit check"' sbatch -H --wrap true
	run -1 sfit doctor
	contains "$output" "has rejected its sfit.yaml, and refuses every job"
}

@test "warn mode changes and refuses nothing, and says what would happen" {
	use_policy <<<'{version: 1, mode: warn, partitions: {main: {set: {nice: 5}, max: {time: 20}}}}'
	run -0 --separate-stderr held -t 21
	contains "$stderr" would "over the limit of 00:20:00"
	equal "$(job_field "$output" Nice)" 0
}

@test "the owner is judged, by name, groups, and default account and QOS" {
	sacctmgr -i <<-'END' >/dev/null
		add qos urgent
		add account physics,course
		add user bob account=physics defaultaccount=physics
		add user bob account=course qos=urgent defaultqos=urgent
	END
	use_policy <<-'END'
		version: 1
		exempt: {user: [root]}
		rules:
		  - {name: members, unless: {group: lab}, max: {nodes: 1}}
		  - {name: physics, when: {account: physics}, max: {time: 7}}
		  - {name: urgent, when: {qos: urgent}, max: {time: 3}}
	END
	accepted sbatch -H -N 2 --wrap true
	sbatch -H -N 2 -o /dev/null --wrap true
	run -1 sbatch --uid=bob -H -N 2 --wrap true
	contains "$output" "rule members"
	owner=bob refused "rule physics" sbatch -H -t 8 --wrap true
	owner=bob refused "rule urgent" sbatch -H -A course -t 4 --wrap true
	owner=bob refused "rule physics" sfit try -t 8
	owner=bob refused "rule urgent" sfit try -A course -t 4
}

bob_is_member() {
	owner=bob accepted sbatch -H -N 2 --wrap true 2>/dev/null
}

@test "a new member of a group is noticed" {
	sed -i 's/^lab:.*/&,bob/' /etc/group
	wait_until 10 bob_is_member
}

# The thread hangs in saving its cache, since a hung name service would stop Slurm's own lookups.
@test "a reconfigure that drops the plugin does not wait for the thread that looks up groups" {
	local trap=$SFIT_CLUSTER/state/sfit/owners.new
	wait_until 10 grep -q '^64103:bob:bob:lab$' "${trap%.new}"
	mkfifo -m 666 "$trap"
	sed -i 's/,bob$//' /etc/group
	wait_until 10 refute bob_is_member
	for plugins in "" sfit; do
		clusterctl set JobSubmitPlugins=$plugins
		timeout 60 scontrol reconfigure
	done
	wait_until 10 accepted sbatch -H -N 2 --wrap true
	refute bob_is_member

	timeout 2 cat "$trap" || true
	rm -f "$trap"
	sed -i 's/^lab:.*/&,bob/' /etc/group
	wait_until 10 bob_is_member
}

@test "memberships outlive a restart while the name service knows nobody" {
	wait_until 10 grep -q '^64103:bob:bob:lab$' "$SFIT_CLUSTER/state/sfit/owners"
	clusterctl stop slurmctld
	printf 'sfit-owners 1\n70000:carol:staff:lab\n' >"$SFIT_CLUSTER/state/sfit/owners"
	clusterctl start slurmctld
	run setpriv --reuid 70000 --regid 70000 --clear-groups jobdesc submit min_nodes=2
	lacks "$output" "rule members"
	run -1 setpriv --reuid 70001 --regid 70001 --clear-groups jobdesc submit min_nodes=2
	contains "$output" "rule members"
	wait_until 5 log_has slurmctld "sfit: job of uid 70001 refused"
}
