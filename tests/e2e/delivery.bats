#!/usr/bin/env bats
# Each record reaches its own row, once, and harms no other comment.
# shellcheck disable=SC2154 # set in delivery.bash, or by start_held

load ../harness/helpers
load ../harness/delivery

# holds RECORD MIB: the workloads differ by far more than a job's own overhead.
holds() {
	between "$(word "$1" need)" "$(($2 - 10))" "$(($2 + 35))"
}

system_comment() {
	sql "select system_comment from test_job_table where id_job = $1"
}

record_has() {
	[[ $(admin_comment "$1") == *"$2"* ]]
}

system_comment_has() {
	[[ $(system_comment "$1") == *"$2"* ]]
}

# start_held NAME SBATCH-OPTION...: leaves the ID in the variable NAME, for all tests.
start_held() {
	local id
	id=$(submit --hold "${@:2}")
	export "$1=$id"
	held+=("$id")
}

# In about one shrink in a hundred, with or without sfit, Slurm 22.05's slurmstepd hangs on the
# node that is given up, after its task has gone.
end_hung_extern_step() {
	local pid
	for pid in $(pgrep -f "^slurmstepd: \[$1\.e"); do
		pgrep -P "$pid" >/dev/null || kill -KILL "$pid"
	done
}

# shellcheck disable=SC2016 # expanded in the jobs
setup_file() {
	local go=$TMPDIR/go held=()
	copy_reports
	start_held silent -N2 --wrap 'workload hold 60'
	start_held requeued --requeue --wrap \
		"if [ -e again ]; then workload hold 160; else workload hold 60 write again 1 sleep 600; fi"
	start_held resized -N2 --wrap "workload hold 60 write shrink 1 await $go"
	start_held array --array=1-3 --wrap 'workload hold $((SLURM_ARRAY_TASK_ID * 60))'
	start_held plain --wrap 'workload hold 60'
	start_held commented --wrap true
	touch "$copies/withhold.n2.$silent"
	scontrol update job="$commented" AdminComment='site tool: "a,b"'
	scontrol release "${held[@]}"
	het=$(submit -n1 -w n1 : -n1 -w n2 \
		--wrap 'srun --het-group=0,1 workload on n1 hold 60 on n2 hold 160')
	export het

	wait_until 30 test -e "$SFIT_CLUSTER/home/alice/again"
	scontrol requeue "$requeued"
	wait_until 30 test -e "$SFIT_CLUSTER/home/alice/shrink"
	(cd "$TMPDIR" && scontrol update job="$resized" NumNodes=1)
	wait_until 30 job_is "$requeued" PENDING
	wait_until 15 compgen -G "$copies/n2/$resized.*" || end_hung_extern_step "$resized"
	wait_until 30 compgen -G "$copies/n2/$resized.*"
	touch "$go"
	hurry_requeued "$requeued"
	wait_until 60 queue_is_empty
}

@test "each task of an array gets its own record, the last one too" {
	local task
	for task in 1 2 3; do holds "$(record_of "${array}_$task")" $((task * 60)); done
	equal "$(writes_to "$array")" 1
}

@test "each component of a heterogeneous job gets its own record" {
	holds "$(record_of "$het+0")" 60
	holds "$(record_of "$het+1")" 160
	equal "$(writes_to "$het") $(writes_to $((het + 1)))" "1 1"
}

@test "each attempt of a requeued job gets its own record" {
	holds "$(record_of "$requeued")" 160
	run sacct -j "$requeued" -X -n -P --duplicates -o State,AdminComment
	equal "${#lines[@]}" 2
	contains "${lines[0]}" "REQUEUED|sfit1 "
	holds "${lines[0]}" 60
	equal "$(writes_to "$requeued")" 2
}

@test "a resized job gets one record, on its last row, that covers the node it gave up" {
	wait_until 30 record_has "$resized" sfit1
	run sacct -j "$resized" -X -n -P --duplicates -o State,AdminComment
	equal "${#lines[@]}" 2
	equal "${lines[0]}" "RESIZING|"
	contains "${lines[1]}" "COMPLETED|sfit1 " " nodes=2/2 "
	holds "${lines[1]}" 60
}

@test "someone else's AdminComment stays, and the record goes into SystemComment" {
	wait_until 30 system_comment_has "$commented" sfit1
	equal "$(admin_comment "$commented")" 'site tool: "a,b"'
}

@test "someone else's SystemComment stays too, above the record" {
	local record theirs=$'it\'s "theirs" \\ 100%\nsfit1 is on the next line'
	record=$(system_comment "$commented")
	sql "update test_job_table set system_comment = x'$(printf %s "$theirs" | od -An -tx1 | tr -d ' \n')'
		where id_job = $commented"
	send_report "$(cat "$copies"/n?/"$commented".*) again=1"
	wait_until 30 system_comment_has "$commented" "$record"
	equal "$(system_comment "$commented")" "$theirs"$'\n'"$record"
}

@test "a report that arrives twice, or differently, changes nothing" {
	local record report
	record=$(record_of "$plain")
	report=$(cat "$copies"/n?/"$plain".*)
	send_report "$report"
	send_report "${report/ need=/ need=9}"
	wait_until 60 nothing_is_due
	equal "$(admin_comment "$plain")" "$record"
	equal "$(writes_to "$plain")" 1
}

@test "a node that stays silent is counted, and the record is published without it" {
	contains "$(record_of "$silent")" " nodes=1/2 "
	wait_until 30 delivery_is backlog=0 kept=1
	log_has slurmctld "sfit: job $silent: only 1 of its 2 nodes have reported"
}

@test "its late report completes the record, also after the publisher was killed" {
	kill -KILL "$(publisher_pid)"
	send_report "$(report_of n2 "$silent")"
	wait_until 30 record_has "$silent" " nodes=2/2 "
	holds "$(admin_comment "$silent")" 60
	wait_until 30 journal_is_empty
	equal "$(writes_to "$silent")" 2
	log_has slurmctld "sfit: the publisher has stopped"
}

@test "a report from a node outside the job is dropped, and logged" {
	local report
	report=$(cat "$copies"/n?/"$plain".*)
	send_report "${report/ node=n/ node=stranger}"
	wait_until 30 log_has slurmctld "job $plain: dropped a report: stranger"
	equal "$(writes_to "$plain")" 1
}

@test "any user may ask for the plugin's status, and no job comes of it" {
	run as-user bob "$relay" status
	contains "$output" "version=" " journal=ok " " publisher=running " " policy=none "
	queue_is_empty
}

@test "neither a user nor a Slurm administrator can send a report" {
	local user box
	sacctmgr -i add account staff
	sacctmgr -i add user bob account=staff adminlevel=admin
	clusterctl restart slurmctld
	for user in alice bob; do
		box=$SFIT_CLUSTER/home/$user/box
		as-user "$user" mkdir "$box"
		cat "$copies"/n?/"$plain".* | as-user "$user" tee "$box/1.1"
		run as-user "$user" "$relay.real" deliver "$box"
		contains "$output" "stays in the spool" "Access/permission denied"
		rm "$box/1.1"
	done
	log_has slurmctld "sfit: refused a report from uid $(id -u bob)"
	journal_is_empty
}

@test "nothing that a job's owner controls forges or suppresses its record" {
	local job record fake='sfit1 cpu=100.0% need=1M nodes=9/9'
	as-user alice tee owner.sh <<END
#!/bin/sh
scontrol update job=\$SLURM_JOB_ID AdminComment='$fake'
scontrol update job=\$SLURM_JOB_ID Comment='$fake'
rm -rf $SFIT_CLUSTER/spool/*/sfit $journal
export SLURM_CONF=/dev/null
workload hold 60
END
	job=$(SLURM_JOB_START_TIME=1 SLURMD_NODENAME=n9 SLURM_NODELIST='n[1-60000]' \
		submit --comment=sfit-status1 --array=0 --job-name="$fake" owner.sh)
	record=$(record_of "$job")
	holds "$record" 60
	contains "$record" " nodes=1/1 "
	run as-user alice sacctmgr -i modify job where jobid="$job" set AdminComment=mine
	equal "$(admin_comment "$job")" "$record"
}

# use_setting YAML: returns once the publisher can see it.
use_setting() {
	printf 'version: 1\nrecord: %s\n' "$1" >/etc/slurm/sfit.yaml
	wait_until 30 grep -qsF "$1" "$SFIT_CLUSTER/state/sfit/policy.yaml"
}

@test "record: {field: system_comment} leaves AdminComment empty" {
	local job
	use_setting '{field: system_comment}'
	job=$(submit --wrap 'workload hold 60')
	wait_until 30 system_comment_has "$job" sfit1
	holds "$(system_comment "$job")" 60
	equal "$(admin_comment "$job")" ""
}

@test "record: {format: js1} writes jobstats' format" {
	local job json
	use_setting '{format: js1}'
	job=$(submit -w n2 --gpus=2 --wrap 'workload hold 60 fork 2 spin 1.9')
	wait_until 30 record_has "$job" JS1:H4s
	json=$(admin_comment "$job" | cut -c5- | base64 -d | gunzip)
	equal "$(jq .gpus <<<"$json")" 2
	between "$(jq '.nodes.n2.used_memory / 1048576' <<<"$json")" 50 95
	# jobstats refuses more CPU time than the job's one CPU had between Start and End.
	between "$(jq .nodes.n2.total_time <<<"$json")" 0.1 "$(sacct -j "$job" -X -n -P -o ElapsedRaw)"
	wait_until 30 journal_is_empty
	equal "$(writes_to "$job")" 1
	no_node_drained
}
