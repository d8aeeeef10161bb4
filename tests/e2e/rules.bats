#!/usr/bin/env bats
# Rules on trial, the log and its counts, and the fields that are not sizes.
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy

setup_file() {
	sacctmgr -i <<-'END' >/dev/null
		add account science,arts
		add account physics parent=science
		add user alice account=physics
		add user bob account=arts
	END
}

logged() {
	wait_until 5 log_has slurmctld "sfit: $1"
}

@test "rules in warn and log mode change nothing, and every rule is logged and counted" {
	use_policy <<-'END'
		partitions: {main: {max: {nodes: 1}}}
		rules:
		  - {name: told, mode: warn, max: {mem: 1G}, hint: "${user}, ${mem} is much"}
		  - {name: quiet, mode: log, when: {cpus: ">2"}, clamp: {time: 5}}
		  - {name: plain, when: {job-name: x}, max: {time: 1d}}
		  - {name: idle, when: {qos: none-such}, reject: No}
	END
	run -0 held --mem=2G -t 10 -c 4 -J x
	equal "${lines[*]:0:2}" "sbatch: would be refused: --mem=2G is over the limit of 1G under rule told sbatch: alice, 2G is much"
	equal "${#lines[@]} $(job_field "${lines[2]}" TimeLimit)" "3 00:10:00"
	asked="asked for --time=00:10:00 --cpus-per-task=4 --mem=2G --hold"
	logged "job of user alice accepted in partition main; matched rule plain; $asked; account physics"
	logged "job of user alice under rule told (mode warn) would have refused in partition main: max mem (rule told); $asked; account physics"
	logged "job of user alice under rule quiet (mode log) would have changed in partition main: time (rule quiet); $asked; would be given --time=00:05:00; account physics"
	refused "over the limit of 1" sbatch -N 2 --wrap true
	equal "$(sfit doctor -v | grep -A 5 ' matched  refused' | sed 's/^ *//; s/  */ /g')" "$(
		cat <<-'END'
			matched refused changed warned mode
			2 1 0 0 enforce partition main
			2 1 0 0 warn rule told
			1 0 1 0 log rule quiet
			1 0 0 0 enforce rule plain
			0 0 0 0 enforce rule idle
		END
	)"
	run -0 as-user alice sfit limits
	contains "$(xargs -d '\n' <<<"$output" | tr -s ' ')" "(only a warning so far)"
	lacks "$output" "cpus >2"
}

@test "a policy in log mode tells users nothing" {
	use_policy <<<'{mode: log, partitions: {main: {max: {nodes: 1}}}}'
	run -0 held -N 2
	equal "${#lines[@]}" 1
	logged "job of user alice would have refused in partition main: max nodes (partition main); asked for --nodes=2"
}

has_ended() {
	[[ $(sacct -XnP -j "$1" -o State) == COMPLETED ]]
}

@test "the manual's commands list the jobs on which a policy in log mode and the cluster differ" {
	cd "$BATS_TEST_TMPDIR"
	clusterctl set "SlurmctldLogFile=$SFIT_CLUSTER/tmp/slurmctld.log"
	clusterctl restart slurmctld
	use_policy <<<'{mode: log, rules: {when: {job-name: "differs-sfit*"}, reject: No}}'
	held -J differs-not
	held -J differs-not -a 1-3
	held -J differs-sfit
	wait_until 60 has_ended "$(submit -J differs-not --wrap true)"
	refused "Invalid feature" sbatch -J differs-slurm -C none --wrap true
	wait_until 5 log_has slurmctld "; uid $(id -u alice); name differs-slurm"
	# shellcheck disable=SC2016 # the fences of a block
	run bash <(sed -n '/^day=/,/^```/{/^```/d; s|/var/log/slurm|$SFIT_CLUSTER/tmp|; p}' "$BATS_TEST_DIRNAME/../../docs/policy.md")
	equal "$(grep differs <<<"$output" | sort | xargs)" "< $(id -u alice)|differs-slurm > $(id -u alice)|differs-sfit"
}

@test "account-tree follows the accounts as they are moved" {
	# shellcheck disable=SC2016 # filled in by the policy
	use_policy <<<'rules: {when: {account-tree: science}, reject: "Not for ${account}"}'
	refused "Not for physics" sbatch --wrap true
	run -1 as-user alice sfit try
	contains "$output" "Not for physics"
	owner=bob accepted sbatch --hold --wrap true
	sacctmgr -i modify account arts set parent=physics
	owner=bob wait_until 10 refused "Not for arts" sbatch --hold --wrap true
}

@test "limits --as works in the rules that depend only on the user" {
	use_policy <<-'END'
		exempt: {user: root}
		partitions: {main: {default: {time: 5}, max: {time: 1h}}}
		rules:
		  - {when: {group: lab}, max: {time: none, nodes: 9}}
		  - {name: long, when: {user: alice, time: ">1d"}, max: {cpus: 4}}
	END
	limits_of() { sfit limits --as "$1" --json | jq -c '[."user-is-exempt", .partitions[0].limits, .rules[].origin]'; }
	equal "$(limits_of alice)" '[false,{"time":{"default":5},"nodes":{"max":9}},"rule long"]'
	equal "$(limits_of bob)" '[false,{"time":{"default":5,"max":60}}]'
	equal "$(limits_of root)" '[true,{}]'
	run -2 sfit limits --as nobody-at-all
	equal "$output" "sfit limits: this host knows no user nobody-at-all"
}

@test "an array gets a throttle, which its owner cannot raise" {
	use_policy <<<'rules: {max: {array-throttle: 3}}'
	job=$(held -a 1-9)
	equal "$(job_field "$job" ArrayTaskThrottle)" 3
	refused "ArrayTaskThrottle=4 is over the limit of 3" sbatch -a 1-9%4 --wrap true
	refused "array" scontrol update job "$job" ArrayTaskThrottle=4
	refused "array" scontrol update job "$job" ArrayTaskThrottle=0
	accepted scontrol update job "$job" ArrayTaskThrottle=2
	equal "$(job_field "$job" ArrayTaskThrottle)" 2
	use_policy <<<'rules: {clamp: {array-throttle: 3}}'
	equal "$(squeue -h -j "$(held -a 1-9%4,20 2>/dev/null)" -o %K)" "1-9,20%3"
}

@test "a job that the policy holds runs once its owner releases it" {
	use_policy <<<'rules: {when: {cpu-hours: ">10"}, set: {hold: true}}'
	job=$(submit -c 4 -t 3:00:00 --wrap true)
	equal "$(job_field "$job" Reason)" JobHeldUser
	accepted scontrol release "$job"
	wait_until 60 job_is "$job" COMPLETED
}

@test "rules see the submit host and the options of SPANK plugins" {
	use_policy <<-'END'
		rules:
		  - {when: {spank: sfit_sfit-summary}, reject: "No ${spank} from ${submit-host}"}
	END
	host=$(job_field "$(held)" AllocNode:Sid)
	refused "No sfit_sfit_summary= from ${host%:*}" sbatch --sfit-summary --wrap true
	refused "No sfit_sfit_summary= from" srun --sfit-summary true
	run -1 sfit try --spank sfit_sfit-summary --submit-host login9
	contains "$output" "No sfit_sfit_summary= from login9"
}

# Slurm logs an error whenever it is asked for the copy of a job that has no script.
@test "Slurm is not asked for a copy of a job unless the policy can judge the change" {
	use_policy <<<'partitions: {main: {max: {time: 1h}}}'
	job=$(as-user alice salloc --no-shell 2>&1 | sed -n 's/.*allocation //p' | tail -n 1)
	copies=$(log_count "Could not open environment file")
	accepted scontrol update job "$job" JobName=other Comment=new
	equal "$(log_count "Could not open environment file")" "$copies"
	logs "Could not open environment file" accepted scontrol update job "$job" TimeLimit=5
	scancel "$job"
}

@test "a policy with thousands of globs is shown for a partition, or refused at once" {
	{ echo partitions: && seq -f '  "*x%g*": {max: {nodes: 1}}' 4999; } >"$BATS_TEST_TMPDIR/globs.yaml"
	run -2 sfit limits --config "$BATS_TEST_TMPDIR/globs.yaml"
	contains "$output" "too many globs"
	equal "$(sfit limits --config "$BATS_TEST_TMPDIR/globs.yaml" --json ax7 | jq .partitions[0].limits.nodes.max)" 1
}
