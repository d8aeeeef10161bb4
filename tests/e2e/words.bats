#!/usr/bin/env bats
# Output files, mail, parts of words, `add`, sharing, counts of licenses, and globs in routes.
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy

setup_file() {
	sacctmgr -i add account lab,other >/dev/null
	sacctmgr -i add user alice account=other,lab defaultaccount=other >/dev/null
	sacctmgr -i add qos low >/dev/null
	sacctmgr -i modify user alice where account=lab set qos+=low defaultqos=low >/dev/null
	cat >>"$SLURM_CONF" <<-'END'
		NodeName=g[001-004] NodeAddr=127.0.1.[1-4] CPUs=4 RealMemory=4000 Features=tmp01,tmp02,big
		PartitionName=cpu-a Nodes=g[001-004]
		PartitionName=cpu-b Nodes=g[001-004]
		PartitionName=cpu-hidden Nodes=g[001-004] Hidden=YES
		PartitionName=cpu-lab Nodes=g[001-004] AllowGroups=lab
		Licenses=common:10,matlab:10
	END
	clusterctl restart slurmctld
}

# tried FIELD SBATCH-OPTION...: what "sfit try" gives the job.
tried() {
	as-user alice sfit try --json -- "${@:2}" | jq -r --arg field "$1" '.job[$field]'
}

# not_updated CAUSE SETTING...: the cause is from the log, as Slurm 22.05 does not show the user one.
not_updated() {
	logs ": $1 (" refused "" scontrol update "${@:2}"
}

@test "a job writes to the files that the policy gives it, and cannot be moved off them" {
	use_policy <<-'END'
		rules:
		  - default: {output: "${chdir}/${job-name}.log", error: "${output:(*).log}.err"}
		    allow: {output: ["*.log", /dev/null]}
	END
	accepted sbatch --wait -J both --wrap 'echo out; echo err >&2'
	equal "$(cat "$SFIT_CLUSTER"/home/alice/both.{log,err} | xargs)" "out err"
	refused "--output=/tmp/x.txt is not allowed" sbatch -D /tmp -o x.txt --wrap true
	SBATCH_OUTPUT=x.txt refused "--output=/tmp/x.txt is not allowed" sfit try -- -D /tmp
	accepted sbatch --hold -o none --wrap true
	equal "$(tried output -o none)" /dev/null
	accepted srun -o x.txt true
	job=$(held)
	not_updated "allow output" "job=$job" StdOut=/tmp/x.txt
	accepted scontrol update "job=$job" StdOut=/tmp/x.log
}

@test "the name that Slurm gives the output does not count as the user's" {
	use_policy <<<'partitions: {cpu-a: {forbid: output}}'
	accepted scontrol update "job=$(held)" Partition=cpu-a
	not_updated "forbid output" "job=$(held -o /tmp/x)" Partition=cpu-a
}

@test "mail-type is filled in, tested and cleared" {
	use_policy <<-'END'
		rules:
		  - {default: {mail-type: [fail, time_limit_80]}}
		  - {when: {mail-type: ARRAY_TASKS}, reject: "No ${mail-type}"}
		  - {when: {job-name: quiet}, set: {mail-type: NONE}}
	END
	equal "$(job_field "$(held)" MailType)" FAIL,TIME_LIMIT_80
	equal "$(job_field "$(held -J quiet --mail-type=ALL | tail -n 1)" MailType)" ""
	refused "No END,ARRAY_TASKS" sbatch --mail-type=array_tasks,end --wrap true
	not_updated "reject" "job=$(held)" MailType=ARRAY_TASKS
	twice=(--mail-type=BEGIN --mail-type=END)
	equal "$(tried mail-type "${twice[@]}")" "$(job_field "$(held "${twice[@]}")" MailType)"
	refused "--mail-type=never names no event" sfit try -- --mail-type=never
}

@test "the account and a feature come from the working directory" {
	use_policy <<-'END'
		rules:
		  - set: {account: "${chdir:/groups/(*)/*}"}
		    add: {constraint: "${chdir:/groups/*/(tmp[0-9][0-9])*}"}
	END
	job=$(held -p cpu-a -C big -D /groups/lab/tmp02/run/tmp01)
	equal "$(job_field "$job" Account) $(job_field "$job" Features)" "lab big&tmp02"
	equal "$(job_field "$(held)" Account)" other
	not_updated "add constraint" "job=$job" Features=big
	accepted scontrol update "job=$job" Features=tmp02
}

@test "a rule sees the default QOS of the account that the policy sets" {
	use_policy <<-'END'
		rules:
		  - set: {account: "${comment:(?*)}"}
		  - {when: {qos: low}, reject: "Not with ${qos}"}
	END
	refused "Not with low" sbatch --comment=lab --wrap true
	refused "Not with low" sfit try -- --comment=lab
	equal "$(job_field "$(held -A lab --comment=other)" QOS)" normal
	equal "$(tried account -A lab --comment=other)" other
}

@test "--exclusive is turned into --oversubscribe, and back" {
	use_policy <<-'END'
		rules:
		  - {when: {exclusive: true}, set: {oversubscribe: true}}
		  - {when: {job-name: whole}, set: {exclusive: true}}
		  - {when: {job-name: never}, forbid: oversubscribe}
	END
	equal "$(job_field "$(held -p cpu-a --exclusive)" OverSubscribe)" YES
	equal "$(job_field "$(held -p cpu-a -J whole -s)" OverSubscribe)" NO
	refused "--oversubscribe is not allowed" sbatch -J never -s --wrap true
	accepted sbatch --hold -J never --exclusive=user --wrap true
}

@test "added nodes stay excluded, however Slurm writes the list" {
	use_policy <<<'rules: {add: {exclude: ["g00[1,3]", n1]}}'
	job=$(held -p cpu-a -x g002)
	equal "$(scontrol show hostnames "$(job_field "$job" ExcNodeList)" | sort | xargs)" "g001 g002 g003 n1"
	accepted scontrol update "job=$job" "ExcNodeList=n[1-2],g003,g001"
	not_updated "add exclude" "job=$job" "ExcNodeList=n1,g001"
	equal "$(as-user alice srun printenv SLURMD_NODENAME)" n2
}

@test "licenses are counted in every spelling" {
	use_policy <<-'END'
		rules:
		  - {when: {licenses: {common: ">2"}}, reject: Two at most}
		  - {when: {job-name: more}, add: {licenses: matlab}}
	END
	job=$(held -L common:2,matlab:5)
	refused "Two at most" sbatch -L 'common:2,matlab;common' --wrap true
	not_updated "reject" "job=$job" Licenses=common:3
	(($(slurm_release) >= 2302)) || return 0
	refused "Two at most" sbatch -n 3 --tres-per-task=license/common:1 --wrap true
	job=$(held -J more -n 2 --tres-per-task=license/common:1)
	equal "$(job_field "$job" Licenses)" common:2,matlab
}

@test "a glob in a route stands for the partitions that the owner can use, new ones too" {
	use_policy <<<'routes: {to: "cpu-*", pick: all}'
	routed_to() { [[ $(job_field "$(held)" Partition | tr , '\n' | sort | xargs) == "$1" ]]; }
	wait_until 10 routed_to "cpu-a cpu-b cpu-lab"
	owner=bob routed_to "cpu-a cpu-b"
	contains "$(as-user bob sfit limits)" "cpu-a, cpu-b"
	changes_cluster scontrol create PartitionName=cpu-new Nodes=g001
	owner=bob routed_to "cpu-a cpu-b cpu-new"
}
