# sfit doctor, against each fault that it knows. It reads Slurm's config files as the next start of
# the daemons would, so most faults need no restart.
# shellcheck disable=SC2154 # set in delivery.bash

load ../harness/helpers
load ../harness/delivery
load history

plugins=$(plugin_directory)

setup_file() {
	echo 'version: 1' >/etc/slurm/sfit.yaml
	cp -a /etc/slurm "$BATS_FILE_TMPDIR/etc"
	cp -a "$plugins"/*_sfit.so "$relay" "$BATS_FILE_TMPDIR"
}

# Files are replaced, never written to, since the daemons have them mapped.
teardown() {
	cp -a "$BATS_FILE_TMPDIR"/etc/. /etc/slurm
	install "$BATS_FILE_TMPDIR"/*_sfit.so "$plugins"
	[[ -e $relay ]] || install "$BATS_FILE_TMPDIR/sfit-relay" "$relay"
}

# finds STATUS PART...: the doctor's exit status and what it says.
finds() {
	run sfit doctor
	contains "$output" "${@:2}"
	equal "$status" "$1"
}

says() {
	[[ $(sfit doctor) == *"$1"* ]]
}

# Gives a plugin the version number of another Slurm, as a build against that one would.
build_for() {
	local place
	place=$(nm -D "$1" | awk '$3 == "plugin_version" { print $1 }')
	cp "$1" "$BATS_TEST_TMPDIR/other.so"
	printf '%b' "$(printf '\\x%02x' "$4" "$3" "$2")" |
		dd of="$BATS_TEST_TMPDIR/other.so" bs=1 seek=$((16#$place)) conv=notrunc status=none
	install "$BATS_TEST_TMPDIR/other.so" "$1"
}

@test "a healthy cluster gets one line, for root and for a user" {
	wait_until 10 says "No problems found."
	equal "$(sfit doctor 2>&1)" "No problems found."
	equal "$(as-user alice sfit doctor 2>&1)" "No problems found."
	contains "$(sfit doctor --verbose)" "ok:      sfit is in JobSubmitPlugins" "sfit.yaml is in force"
}

@test "a test job goes through the whole path" {
	run sfit doctor --test-job --wait 60 -- -p main
	contains "$output" "Test job 1 has its record." "No problems found."
	wait_until 30 journal_is_empty
}

@test "a test job that is refused, or that does not start" {
	run sfit doctor --test-job -- -p nowhere
	equal "$status" 1
	contains "$output" "invalid partition" "sbatch refused the test job"
	run sfit doctor --test-job --wait 1 -- --hold
	contains "$output" "did not end in time, and was cancelled"
	wait_until 10 queue_is_empty
}

@test "files that are missing" {
	rm "$plugins"/*_sfit.so "$relay"
	finds 1 "job_submit_sfit.so is missing" "spank_sfit.so is missing" "sfit-relay cannot be run" \
		"fix:   Install it on this host" "3 problems"
}

@test "plugins built for another Slurm: any other for job_submit, another series for SPANK" {
	local release
	release=$(slurm_release)
	build_for "$plugins/job_submit_sfit.so" $((release / 100)) $((release % 100)) 99
	build_for "$plugins/spank_sfit.so" $((release / 100)) $((release % 100)) 99
	finds 1 "job_submit_sfit.so was built for Slurm ${release:0:2}.${release:2}.99" "1 problem,"

	build_for "$plugins/spank_sfit.so" 21 8 1
	rm "$plugins/job_submit_sfit.so"
	head -c 1000 "$plugins/spank_sfit.so" >"$plugins/job_submit_sfit.so"
	finds 1 "spank_sfit.so was built for Slurm 21.08.1" "job_submit_sfit.so is not a Slurm plugin"
}

@test "a plugin before sfit refuses its calls" {
	clusterctl set JobSubmitPlugins=require_timelimit,sfit
	clusterctl restart slurmctld
	finds 1 "A plugin before it in JobSubmitPlugins=require_timelimit,sfit may refuse"
	clusterctl set JobSubmitPlugins=sfit
	clusterctl restart slurmctld
	wait_until 30 says "No problems found."
}

@test "the plugstack line is missing, doubled, required, or in an included file" {
	echo '# optional spank_sfit.so' >/etc/slurm/plugstack.conf
	finds 1 "plugstack.conf does not load spank_sfit.so" 'Add the line "optional spank_sfit.so"'

	mkdir -p /etc/slurm/plugstack.d
	echo "required $plugins/spank_sfit.so" >/etc/slurm/plugstack.d/sfit.conf
	echo 'include plugstack.d/*.conf' >/etc/slurm/plugstack.conf
	finds 0 "warning: /etc/slurm/plugstack.conf requires spank_sfit.so"

	echo 'optional spank_sfit.so' >>/etc/slurm/plugstack.conf
	finds 1 "loads spank_sfit.so 2 times"
}

@test "a mistyped option in plugstack.conf" {
	echo 'optional spank_sfit.so intervall=5 wait=3' >/etc/slurm/plugstack.conf
	finds 1 'spank_sfit.so ignores "intervall=5": expected one of interval='
}

@test "a relay that SlurmUser cannot run" {
	local path
	for path in "$relay" "${relay%/*}"; do
		chmod 700 "$path"
		run sfit doctor
		chmod 755 "$path"
		contains "$output" "problem: SlurmUser cannot run $relay" "Run chmod a+rx $path."
	done
}

@test "rl_enable at its default rate" {
	clusterctl set SlurmctldParameters=rl_enable
	finds 0 "warning: rl_enable allows each user 30 RPCs, and then 2 a second"
	clusterctl set SlurmctldParameters=rl_enable,rl_bucket_size=1000,rl_refill_rate=100
	finds 0 "No problems found."
}

@test "JSON has the findings, and the exit status is the same" {
	equal "$(sfit doctor --json | jq -c .)" '{"version":1,"findings":[],"problems":0,"warnings":0}'
	printf 'required spank_sfit.so \xff\n' >/etc/slurm/plugstack.conf
	run sfit doctor --json --test-job --wait 1 -- --hold
	equal "$status" 1
	equal "$(jq -r '.findings[] | "\(.grade):\(.check):\(.fix != null)"' <<<"$output" | xargs)" \
		"warning:plugins:true problem:plugins:true problem:test-job:true"
	contains "$(sfit doctor --json -v | jq -c '.findings[]')" \
		'{"grade":"ok","check":"journal","text":"The controller'
}

@test "cgroup settings that leave figures unmeasurable" {
	clusterctl set JobAcctGatherType=jobacct_gather/linux
	printf 'CgroupPlugin=cgroup/v2\n' >/etc/slurm/cgroup.conf
	finds 0
	lacks "$output" "be measured"
	printf 'CgroupPlugin=cgroup/v1\nconstrainramspace = YES\n' >/etc/slurm/cgroup.conf
	finds 1 "CPU time cannot be measured" "JobAcctGatherType=jobacct_gather/cgroup"
	printf 'CgroupPlugin=cgroup/v1\n' >/etc/slurm/cgroup.conf
	finds 1 "neither memory nor CPU time"
	clusterctl set ProctrackType=proctrack/linuxproc TaskPlugin= PrologFlags=
	finds 1 "Jobs get no cgroup"
	printf 'CgroupPlugin=disabled\n' >/etc/slurm/cgroup.conf
	finds 1 "CgroupPlugin=disabled"
}

@test "kernels without memory.peak or pressure figures" {
	local el8=${past_record/ peak=2100M/}
	past_jobs 900 900 time_end="$(date +%s)" "admin_comment='${el8/exact/lower-bound}'"
	run sfit doctor
	contains "$output" "warning: 1 recent record(s), such as job 900's, have no peak" "Linux 5.19"
	printf 'CgroupPlugin=cgroup/v2\n' >/etc/slurm/cgroup.conf
	finds 0 "have no pressure figures" psi=1
	printf 'CgroupPlugin=cgroup/v1\n' >/etc/slurm/cgroup.conf
	refute says psi=1
	sql "delete from test_job_table where id_job = 900"
}

@test "a config with mistakes, one open to all, one that is gone, and one that is not in force" {
	printf 'version: 1\npartitons: {}\n' >/etc/slurm/sfit.yaml
	finds 1 "sfit.yaml has mistakes" "sfit.yaml:2:"
	wait_until 10 says "slurmctld has rejected its sfit.yaml, and still uses the last good one"

	echo 'version: 1' >/etc/slurm/sfit.yaml
	chmod 666 /etc/slurm/sfit.yaml
	finds 1 "/etc/slurm/sfit.yaml:1: slurmctld will not load this file: it is writable by others"

	rm /etc/slurm/sfit.yaml
	wait_until 10 says "sfit.yaml is gone, and the last one is still in force"

	echo 'version: 1' >/etc/slurm/sfit.yaml
	wait_until 10 says "No problems found."
	cp -R /etc/slurm "$BATS_TEST_TMPDIR/login"
	echo 'mode: warn' >>"$BATS_TEST_TMPDIR/login/sfit.yaml"
	SLURM_CONF=$BATS_TEST_TMPDIR/login/slurm.conf finds 1 "login/sfit.yaml is not the policy in force"
}

@test "a backlog in a node's spool" {
	local report=$SFIT_CLUSTER/spool/n2/sfit/outbox/999.1
	touch -d '10 minutes ago' "$report"
	run sfit doctor
	rm "$report"
	contains "$output" "1 report(s) wait in ${report%/*}, the oldest for 6"
}

@test "a job that ended without a report, on a node without an agent" {
	stop_sender n2
	touch -d '1 hour ago' "$(spool_of n2)/running/999"
	run sfit doctor
	rm "$(spool_of n2)/running/999"
	contains "$output" "1 job(s) ended without a report" "The node agent should report them"
	kill -CONT "$(sender_pid n2)"
}

@test "another tool writes AdminComment" {
	sql "update test_job_table set admin_comment = concat('ticket 7', char(27)) where id_job = 1"
	run sfit doctor
	contains "$output" "warning: Something else wrote the AdminComment of 1 recent job(s)" \
		'job 1: "ticket 7\x1b"' "field: system_comment"
}

@test "recent jobs without a record; those from before the first record do not count" {
	sql "update test_job_table set admin_comment = null, time_submit = time_submit - 3600,
		time_eligible = time_eligible - 3600, time_start = time_start - 3600,
		time_end = time_end - 3600 where id_job = 1"
	finds 1 "None of the last day's 1 job(s) has a record"

	local job
	job=$(submit --wrap true)
	record_of "$job"
	wait_until 30 journal_is_empty
	finds 0 "No problems found."
	sql "update test_job_table set time_start = time_start - 7200 where id_job = $job"
	finds 1 "Only 1 of 2 recent jobs have a record (50%)"
	sql "delete from test_job_table where id_job = 1"
}

@test "no slurmdbd" {
	clusterctl set AccountingStorageType= AccountingStorageTRES=
	finds 1 "There is no slurmdbd"
}

@test "slurmdbd is down, and the journal has a backlog" {
	clusterctl stop slurmdbd
	submit --wrap true
	finds 1 "Start slurmdbd"
	wait_until 60 says "1 report(s) wait in the controller's journal"
}

@test "PurgeTXNAfter and PrivateData" {
	sed -i 's/^PurgeTXNAfter=.*/PrivateData=jobs/' /etc/slurm/slurmdbd.conf
	# Its sacctmgr shows slurm.conf's setting as slurmdbd's.
	(($(slurm_release) < 2605)) || clusterctl set PrivateData=jobs
	clusterctl restart slurmdbd
	run sfit doctor
	contains "$output" "PurgeTXNAfter is not set" "warning: PrivateData hides jobs"
	echo 'record: {format: js1}' >>/etc/slurm/sfit.yaml
	finds 1 "problem: PrivateData hides jobs" "nodes' names"
}

@test "slurmctld is without the plugin, or down" {
	clusterctl set JobSubmitPlugins=
	clusterctl restart slurmctld
	finds 1 "JobSubmitPlugins lacks sfit" "The running slurmctld has not loaded sfit"
	clusterctl stop slurmctld
	clusterctl set MessageTimeout=2
	finds 1 "sfit's plugin does not answer"
}

@test "no slurm.conf" {
	SLURM_CONF=/nowhere/slurm.conf finds 1 "/nowhere/slurm.conf" "set SLURM_CONF"
}
