# shellcheck shell=bash
# For the tests and benchmarks of delivery, after helpers.bash.
# shellcheck disable=SC2154 # set in common.bash

# shellcheck disable=SC2034 # read by the scripts that source this
{
	relay=/usr/libexec/sfit/sfit-relay
	journal=$SFIT_CLUSTER/state/sfit/journal
	copies=$SFIT_CLUSTER/tmp/reports
}

spool_of() {
	echo "$SFIT_CLUSTER/spool/$1/sfit"
}

outbox_of() {
	echo "$(spool_of "$1")/outbox"
}

# process_of NODE NAME: the node agent is sfit-relay, and its children have other names.
# Those of other clusters are outside our namespace.
process_of() {
	ps -C "$2" -o pid=,args= | awk -v spool="$(spool_of "$1")" \
		'$3 == "agent" && $4 == spool { print $1; found = 1 } END { exit !found }'
}

agent_pid() {
	process_of "$1" sfit-relay
}

sender_pid() {
	process_of "$1" sfit-sender
}

# The node sends nothing more, until slurmd is restarted.
stop_sender() {
	kill -STOP "$(wait_until 30 sender_pid "$1")"
}

# From now on there are no node agents, and a loop sends the reports. It leaves a copy of each in
# $copies/NODE. While the file $copies/withhold.NODE.JOB exists, that copy is all that becomes of the report.
copy_reports() {
	local agents
	mkdir -p "$copies"/n{1,2}
	agents=$(wait_until 30 agent_pid n1 && wait_until 30 agent_pid n2)
	mv "$relay" "$relay.real"
	# shellcheck disable=SC2016 # expanded by the wrapper
	printf '#!/bin/sh\n[ "$1" != agent ] || exec /bin/cat\nexec %s "$@"\n' "$relay.real" >"$relay"
	chmod 755 "$relay"
	xargs kill -KILL <<<"$agents"
	setsid --fork "$harness/copy-reports" "$copies" "$relay.real" &>/dev/null
}

# send_report TEXT: delivers a report as a node agent would.
send_report() {
	local box
	box=$(mktemp -d)
	echo "$1" >"$box/1.1"
	"$relay" deliver "$box"
}

# report_of NODE JOB: needs copy_reports.
report_of() {
	cat "$copies/$1/$2".*
}

# delivery_is KEY=VALUE...: among the plugin's status words.
delivery_is() {
	local words
	words=$("$relay" status) && contains " $words " "${@/%/ }" 2>/dev/null
}

outboxes_are_empty() {
	[[ -z $(find "$SFIT_CLUSTER"/spool/*/sfit /run/sfit-* -path '*/outbox/*' 2>/dev/null) ]]
}

journal_is_empty() {
	[[ -z $(find "$journal" -name '*.due' -o -name '*.kept') ]]
}

nothing_is_due() {
	queue_is_empty && outboxes_are_empty && [[ -z $(find "$journal" -name '*.due') ]]
}

# The publisher that holds the lock. Those of other clusters are outside our namespace.
publisher_pid() {
	awk -v inode="$(stat -c %i "$journal/lock")" \
		'$2 == "FLOCK" && $6 ~ ":" inode "$" { print $5; found = 1 } END { exit !found }' \
		/proc/locks
}

# How often a comment of the job's rows has been written.
writes_to() {
	sql "select count(*) from txn_table, test_job_table
		where id_job = $1 and name = concat('job_db_inx=', job_db_inx)"
}

log_count() {
	grep -cF -- "$2" "$SFIT_CLUSTER/log/$1.log" || true
}

# use_plugins yes|no: restarts the cluster with both plugins, or with neither.
use_plugins() {
	if [[ $1 == yes ]]; then
		clusterctl set JobSubmitPlugins=sfit
		echo 'optional spank_sfit.so' >/etc/slurm/plugstack.conf
	else
		clusterctl set JobSubmitPlugins=
		: >/etc/slurm/plugstack.conf
	fi
	clusterctl restart slurmctld n1 n2
}

now_ms() {
	echo $((${EPOCHREALTIME/[.,]/} / 1000))
}

cluster_cpu_ms() {
	if [[ -f /sys/fs/cgroup/cpu.stat ]]; then
		awk '/^usage_usec/ { printf "%d\n", $2 / 1000 }' /sys/fs/cgroup/cpu.stat
	else
		echo $(($(</sys/fs/cgroup/cpuacct/cpuacct.usage) / 1000000))
	fi
}

records_written() {
	(($(sql "select count(*) from test_job_table where admin_comment like 'sfit1 %'") >= $1))
}

# Runs a job on n1 to its end, and prints its ID.
run_job() {
	local job
	job=$(submit -w n1 --wrap true) && wait_until 30 queue_is_empty && echo "$job"
}

# Gives sfit's spool on that node a small file system of its own. Restart the node afterwards.
own_file_system() {
	mount -t tmpfs -o size=8M,nr_inodes=2000,mode=700 tmpfs "$(spool_of "$1")"
}

# break_spool NODE read-only|no-inodes|no-blocks: needs own_file_system.
break_spool() {
	local spool
	spool=$(spool_of "$1")
	case $2 in
	# Unlike a remount, this works while steps have files open.
	read-only) mount --bind -o ro "$spool" "$spool" ;;
	no-inodes) mkdir "$spool/filler" && refute touch "$spool"/filler/{1..2000} 2>/dev/null ;;
	no-blocks) refute dd if=/dev/zero of="$spool/filler" bs=4K 2>/dev/null ;;
	esac
}

repair_spool() {
	local spool
	spool=$(spool_of "$1")
	[[ -w $spool ]] || umount --lazy "$spool"
	rm -rf "$spool/filler"
}

# The slurmstepd of a job, as their titles show.
steps_of() {
	pgrep -f "^slurmstepd: \[$1\."
}
