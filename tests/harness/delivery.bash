# shellcheck shell=bash
# For the tests and benchmarks of delivery, after helpers.bash.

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

# The couriers of other clusters are outside our namespace.
courier_pid() {
	pgrep -f "sfit-relay courier $SFIT_CLUSTER/spool/$1/sfit\$"
}

# Each job then starts a relay of its own, until slurmd is restarted.
stop_courier() {
	kill -KILL "$(wait_until 30 courier_pid "$1")"
	wait_until 30 refute courier_pid "$1" &>/dev/null
}

# copy_reports together|apart
# From now on there are no couriers, and each node leaves a copy of each report in $copies/NODE. While the file
# $copies/withhold.NODE.JOB exists, that copy is all that becomes of the report.
# Another relay that is emptying the outbox may take a report first; the copy then reads "missed JOB".
# "copy_reports apart" rules that out, by giving each report an outbox of its own.
copy_reports() {
	mkdir -p "$copies"/n{1,2}
	stop_courier n1 && stop_courier n2
	mv "$relay" "$relay.real"
	cat >"$relay" <<END
#!/bin/sh
[ "\$1" != courier ] || exit
if [ "\$1" = deliver ] && [ -n "\${3:-}" ]; then
	read -r node </proc/sys/kernel/hostname
	/bin/cp "\$2/\$3" "$copies/\$node/" 2>/dev/null || echo "missed \${3%%.*}" >"$copies/\$node/\$3"
	[ ! -e "$copies/withhold.\$node.\${3%%.*}" ] || exec /bin/rm "\$2/\$3"
	if [ "${1:-}" = apart ]; then
		/bin/mkdir "\$2.\$3" && /bin/mv "\$2/\$3" "\$2.\$3" && set -- deliver "\$2.\$3" "\$3"
	fi
fi
exec $relay.real "\$@"
END
	chmod 755 "$relay"
}

# send_report NODE TEXT: delivers a report as that node's epilog would.
send_report() {
	local name=0.$RANDOM$RANDOM program=$relay
	[[ ! -e $relay.real ]] || program=$relay.real
	echo "$2" >"$(outbox_of "$1")/$name"
	"$program" deliver "$(outbox_of "$1")" "$name"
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

mend_spool() {
	local spool
	spool=$(spool_of "$1")
	[[ -w $spool ]] || umount --lazy "$spool"
	rm -rf "$spool/filler"
}

# The slurmstepd of a job, as their titles show.
steps_of() {
	pgrep -f "^slurmstepd: \[$1\."
}
