#!/usr/bin/env bats
# What the controller decides under `sizing: auto` and `retry`. The tests speak for the nodes, and
# most jobs are held.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in requeue.bash
# shellcheck disable=SC2030,SC2031 # each test sets its own id
bats_require_minimum_version 1.5.0
load ../harness/helpers
load ../harness/delivery
load policy
load requeue

batchtools_file=job0123456789abcdef0123456789abcdef.job

use_auto() {
	use_policy <<-END
		version: 1
		partitions:
		  "*": {sizing: auto}
		  strict: {max: {mem: ${1:-500M}}}
		  main: {max: {mem: ${1:-100G}}}
	END
}

# call MEMBER=TEXT...: makes a call to the controller, and prints the code and the answer.
call() {
	local members pair
	members=$(mktemp -d)
	for pair in array_inx=0 "$@"; do printf %s "${pair#*=}" >"$members/${pair%%=*}"; done
	"$BATS_FILE_TMPDIR/call" "$members" 2>&1
}

# node_says NODE WORDS [WHY-NOT]
node_says() {
	local update
	printf -v update '%s\n' "sfit-live1 $1" "sfit-turn1 at=0 round=0" \
		"sfit-node1 version=9 records=1 $2"$'\t'"${3:-}"
	contains "$(call "admin_comment=$update")" "sfit-turn1 at="
}

# ask WORD JOB MIB [WORDS]: as the node n1 asks about a job with --mem.
ask() {
	local size="size.option=0 size.value=$3 size.mem=$3 size.cpus=1 size.nodes=1 size.minutes=9"
	call "comment=$1" "name=sfit-ending1 job_id=$2 restarts=0 $size partition=main hosts=n1 ${4:-}"
}

# known SBATCH-OPTION...: holds a job of the kind that has earlier runs, and prints its ID.
known() {
	held -J known --mem=800 "$@" 2>"$out/known.said"
}

memory_of() {
	squeue -h -j "$1" -o %m | sort -u | xargs
}

# is_lowered JOB [ASKED]
is_lowered() {
	local memory
	memory=$(memory_of "$1")
	between "${memory%M}" 8 $((${2:-800} / 2))
}

is_whole() {
	equal "$(memory_of "$1")" 800M
}

update() {
	as-user alice scontrol update job "$@"
}

try() {
	as-user alice sfit try "$@" -J known --mem=800 --wrap true
}

# restart_with KEY=VALUE...
restart_with() {
	clusterctl set "$@"
	clusterctl restart slurmctld
	wait_until 30 description_is ok
	wait_until 30 history_knows 6
	setup
}

setup_file() {
	local prefix=${slurm_prefix:-/usr}
	gcc -o "$BATS_FILE_TMPDIR/call" "$top/tests/data/release-call.c" \
		-I"$prefix/include" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lslurm
	sacctmgr -i add account lab >/dev/null
	sacctmgr -i add user alice,bob account=lab >/dev/null
	sacctmgr -i add qos small MaxTRESPerJob=mem=700 >/dev/null
	sacctmgr -i add qos doubled LimitFactor=2 >/dev/null
	sacctmgr -i modify user alice,bob set qos+=small,doubled >/dev/null
	sacctmgr -i modify user bob set MaxTRESPerNode=mem=1000 >/dev/null
	clusterctl set AccountingStorageEnforce=limits,qos
	cat >>"$SLURM_CONF" <<-END
		NodeName=n3 Port=17003 CPUs=4 RealMemory=600
		PartitionName=other Nodes=n1
		PartitionName=strict Nodes=n1
		PartitionName=mixed Nodes=n[1,3]
	END
	clusterctl restart slurmctld n1 n2
	clusterctl start n3
	use_auto
	job known -a 1-3 -c 2 --mem=800 --wrap 'workload hold 20'
	job 12345678-1234-4234-8234-123456789abc --comment=rule_sort -a 1-3 \
		--mem=800 --wrap 'workload hold 20'
	wait_until 90 history_knows 6
	for node in n1 n2 n3; do stop_sender $node; done
}

setup() {
	for node in n1 n2 n3; do node_says $node lends=1; done
}

@test "only the reservation is lowered, and sbatch and sfit try say so" {
	id=$(known)
	is_lowered "$id"
	contains "$(said known)" "reserving --mem=$(memory_of "$id"), going by 3 earlier runs" \
		"limit is still 800M" "requeued"
	equal "$(said known | wc -l)" 1
	contains "$(try)" "reserving --mem=$(memory_of "$id")"
	equal "$(try --json | jq -r '.sizing.cut | "\(.field) \(.asked) \(.given)M \(.runs)"')" \
		"mem 800 $(memory_of "$id") 3"
	is_whole "$(owner=bob known)"
	equal "$(as-user bob sfit try --json -J known --mem=800 --wrap true | jq -c '.sizing | [.mode, .cut]')" '["auto",null]'
	equal "$(try --json --sfit-sizing=off | jq .sizing.cut)" null
	lacks "$(sfit check)" "lowers nothing"
}

@test "arrays, --mem-per-cpu, the default memory and any job of one node are lowered" {
	is_lowered "$(known -a 1-9)"
	is_lowered "$(known -N 1 -n 2)"
	is_lowered "$(known -p main,other)"
	is_lowered "$(held -J known -c 2 --mem-per-cpu=400)" 400
	is_lowered "$(held -J known -c 2)" 500
}

@test "a job that could get several nodes, or could not go back to its request, is left whole" {
	for option in -n2 -N1-2 --exclusive --no-requeue "--deadline=now+2days -t9" --qos=small \
		--partition=mixed --partition=main,mixed "-n2 -pmain,other"; do
		# shellcheck disable=SC2086 # some have two words
		is_whole "$(known $option)" || fail "with $option"
	done
	contains "$(try -n 2)" "all of its memory is reserved: the job may get more than one node"
	contains "$(try --deadline=now+2days -t 9)" "all of its memory is reserved: --deadline"
}

@test "Snakemake's executor is lowered in silence, and batchtools is neither lowered nor retried" {
	is_lowered "$(known -J 87654321-1234-4234-8234-123456789abc --comment=rule_sort)"
	equal "$(said known)" ""
	printf '#!/bin/sh\ntrue\n' >"$out/$batchtools_file"
	id=$(job known --hold --mem=800 --sfit-retry=2 "$out/$batchtools_file")
	is_whole "$id"
	equal "$(said known)" ""
	lacks "$(ask sfit-ending1 "$id" 800 killed=1)" again=
}

@test "a job of Snakemake 7 is neither lowered nor retried, unless it has --requeue" {
	local command="python3 -m snakemake --target-jobs sort: --force"
	id=$(known --sfit-retry=1 --wrap "$command --keep-target-files --nolock")
	is_whole "$id"
	contains "$(said known)" "--sfit-retry has no effect: Snakemake 7"
	lacks "$(ask sfit-ending1 "$id" 800 killed=1)" again=
	printf '#!/bin/sh\n%s --keep-target-files --nolock\n' "$command" >"$out/snakejob"
	contains "$(as-user alice sfit try -J known --mem=800 "$out/snakejob")" "is reserved: Snakemake 7"
	is_lowered "$(known --requeue --wrap "$command --keep-target-files --nolock")"
	is_lowered "$(known --wrap "$command --nolock")"
}

@test "one node that does not lend stops all lowering, also if it is only drained, and is named" {
	node_says n2 lends=0 "ConstrainRAMSpace is off"
	is_whole "$(known)"
	contains "$(try)" "not every usable node" "n2: ConstrainRAMSpace is off"
	equal "$(try --json | jq -c '.sizing | [.cut, ."not-lending"]')" '[null,["n2: ConstrainRAMSpace is off"]]'
	for command in check doctor; do
		contains "$(sfit $command)" "lowers nothing in partition main: n2: ConstrainRAMSpace is off"
	done
	scontrol update nodename=n2 state=drain reason=test
	contains "$(try)" "n2: ConstrainRAMSpace is off"
	kill -STOP "$(clusterctl pid n2)"
	changes_cluster scontrol update nodename=n2 state=noresp
	is_lowered "$(known)"
	changes_cluster scontrol update nodename=n2 state=resume
	kill -CONT "$(clusterctl pid n2)"
	is_whole "$(known)"
	node_says n1 lends=0 "ConstrainRAMSpace is off"
	contains "$(try)" "n[1-2]: ConstrainRAMSpace is off"
}

@test "a node learns the request and its pool from the controller's own plan" {
	id=$(known) memory=$(memory_of "$id")
	contains "$(ask sfit-loan1 "$id" "${memory%M}")" "sfit-loan1 asked=800 pool=64000"
	lacks "$(ask sfit-loan1 "$id" "${memory%M}")" is_refused=1
	lacks "$(ask sfit-loan1 "$id" 800)" asked=
	id=$(held --mem=100 --export='ALL,SFIT_PLAN=sfit-plan1 option=0 asked=900 reserved=100')
	contains "$(ask sfit-loan1 "$id" 100)" sfit-loan1
	lacks "$(ask sfit-loan1 "$id" 100)" asked=
}

@test "the loan is refused once Slurm's limits no longer allow the request" {
	id=$(known) memory=$(memory_of "$id")
	sacctmgr -i modify user alice set MaxTRESPerJob=mem=799
	is_refused() { [[ $(ask sfit-loan1 "$id" "${memory%M}") == *is_refused=1* ]]; }
	wait_until 10 is_refused
	sacctmgr -i modify user alice set MaxTRESPerJob=mem=-1
	wait_until 10 refute is_refused
}

@test "a tighter policy takes nothing from a job that it has accepted" {
	id=$(known) memory=$(memory_of "$id")
	grower=$(job known --hold --mem=800 --wrap 'workload hold 500')
	is_lowered "$grower"
	use_auto 350M
	scontrol release "$grower"
	went "$grower" "COMPLETED:${memory}"
	contains "$(ask sfit-loan1 "$id" "${memory%M}")" asked=800
	lacks "$(ask sfit-loan1 "$id" "${memory%M}")" is_refused=1
	refute update "$id" MinMemoryNode=801
	update "$id" MinMemoryNode=800
	is_whole "$id"
	use_auto
}

@test "an update that bears on where or whether the job runs again puts its memory back" {
	for change in Requeue=0 Partition=other NumNodes=2 NumTasks=2 CPUsPerTask=2 QOS=doubled \
		ExcNodeList=n2; do
		id=$(known -t 9)
		update "$id" $change
		is_whole "$id" || fail "after $change"
	done
	id=$(known -t 9)
	scontrol update job "$id" Deadline=now+2days # which only an operator may set
	is_whole "$id"
	id=$(held -J known -c 2 --mem-per-cpu=400)
	update "$id" Requeue=0
	equal "$(job_field "$id" MinMemoryCPU)" 400M
}

@test "other updates leave it lowered, and the policy judges each at the request" {
	id=$(known -a 1-3 -t 9)
	for change in Name=new Comment=new Nice=5 Dependency=singleton StartTime=now+1day TimeLimit=5 \
		ArrayTaskThrottle=1 Requeue=1; do
		update "$id" $change
		is_lowered "$id" || fail "after $change"
	done
	as-user alice scontrol release "$id"
	as-user alice scontrol hold "$id"
	refute update "$id" Partition=strict
	is_lowered "$id"
}

@test "the owner's new memory stands, even if it is the reservation" {
	id=$(known) memory=$(memory_of "$id")
	update "$id" MinMemoryNode=450
	update "$id" Partition=strict
	equal "$(memory_of "$id")" 450M
	update "$id" MinMemoryNode="${memory%M}"
	equal "$(memory_of "$id")" $((${memory%M} + 1))M
}

@test "in an array that partly runs, only the waiting lowered tasks are put back" {
	id=$(job known -a 1-4%1 --mem=800 --wrap 'sleep 100')
	wait_until 30 job_is "${id}_1" RUNNING
	update "${id}_2" MinMemoryNode=900
	run update "$id" Requeue=0
	(($(slurm_release) < 2302)) || contains "$output" "Requeue=0 cannot be set now"
	equal "$(job_field "${id}_1" Requeue) $(job_field "${id}_2" Requeue)" "1 0"
	is_lowered "${id}_1"
	equal "$(memory_of "${id}_2")" 900M
	is_whole "${id}_3"
	# The dry run before a retry gets past sfit, and only Slurm refuses it.
	run update "${id}_1" MinMemoryNode=1600
	(($(slurm_release) >= 2605)) || contains "$output" "no longer pending"
	scancel "$id"
}

@test "a retry doubles the request, within the limits that LimitFactor does not scale" {
	id=$(known --sfit-retry=1) memory=$(memory_of "$id")
	contains "$(ask sfit-ending1 "$id" "${memory%M}" killed=1)" again=1600
	id=$(owner=bob known --sfit-retry=1 --qos=doubled)
	contains "$(ask sfit-ending1 "$id" 800 killed=1)" again=1000
}

@test "the plan has the ceiling of the retries, and leaves the output to Slurm" {
	echo old >"$out/plan.4294967294"
	chmod 666 "$out/plan.4294967294"
	id=$(owner=bob job plan --mem=300 --sfit-retry=2 --wrap true)
	plan=$(grep -az ^SFIT_PLAN "$SFIT_CLUSTER"/state/hash.*/"job.$id/environment" | tr -d '\0')
	contains "$plan" asked=300 ceiling=1000
	lacks "$plan" truncates=1
	wait_until 30 job_is "$id" COMPLETED
	equal "$(log_of plan)" ""
}

@test "nothing is lowered beside a silent node, or before another job_submit plugin" {
	clusterctl restart slurmctld
	wait_until 30 description_is ok
	wait_until 30 history_knows 6
	node_says n1 lends=1
	is_whole "$(known)"
	contains "$(try)" "n2: sfit's agent there has not been heard from"
	node_says n2 lends=1
	is_lowered "$(known)"

	restart_with JobSubmitPlugins=sfit,require_timelimit
	is_whole "$(known -t 9)"
	contains "$(sfit doctor)" "lowers nothing: sfit is not the last of JobSubmitPlugins"
}

@test "doctor warns of retry beside another plugin, and with JobRequeue=0" {
	restart_with JobSubmitPlugins=sfit,require_timelimit JobRequeue=0
	echo 'partitions: {"*": {retry: 1}}' >/etc/slurm/retry.yaml
	use_policy <<<'include: retry.yaml'
	contains "$(sfit doctor)" "line 1 of retry.yaml: with JobRequeue=0, retry applies only to jobs that have --requeue" \
		"JobSubmitPlugins=sfit,require_timelimit may refuse"
}

@test "a plan that was forged without the plugin gets no more than the node or the policy allows" {
	clusterctl set JobSubmitPlugins= JobRequeue=
	clusterctl restart slurmctld
	id=$(held --mem=100 --export='ALL,SFIT_PLAN=sfit-plan1 option=0 asked=64001 reserved=100')
	old=$(held --mem=100 --export='ALL,SFIT_PLAN=sfit-plan1 option=0 asked=800 may_be_cut=1')
	restart_with JobSubmitPlugins=sfit
	contains "$(ask sfit-loan1 "$id" 100)" is_refused=1
	# With a plan of release 1.1, any lower amount would get the limit of 800M.
	use_auto
	refute update "$old" Partition=strict MinMemoryNode=450
	update "$old" Partition=other MinMemoryNode=450
}

@test "a node without the plugin, a writable spool or ConstrainRAMSpace stops lowering, and is named" {
	local reasons=("n1: sfit's agent there has not been heard from" "n2: its spool cannot be written"
		"n3: cgroup.conf lacks ConstrainRAMSpace=yes")
	clusterctl stop n1 n2 n3 slurmctld
	break_spool n2 read-only
	clusterctl start slurmctld n2
	wait_until 30 description_is ok
	wait_until 30 history_knows 6
	is_named() { contains "$(sfit check)" "$1" 2>/dev/null; }
	wait_until 30 is_named "${reasons[1]}"
	sed -i 's/ConstrainRAMSpace=yes/ConstrainRAMSpace=no/' /etc/slurm/cgroup.conf
	clusterctl start n3
	wait_until 30 is_named "${reasons[2]}"
	: >/etc/slurm/plugstack.conf
	clusterctl start n1
	for partition in other main mixed; do is_whole "$(known -p $partition)"; done
	contains "$(try)" "${reasons[@]:0:2}"
	contains "$(sfit doctor)" "${reasons[@]}"
}
