#!/usr/bin/env bats
# What release 1.1 stored must open whole, its nodes' calls must be answered, and what it printed
# must still be printed. tests/data/release-1.1 is that release's own output: never regenerate it.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set by the helpers that it loads

load ../harness/helpers
load ../harness/delivery
load history
load requeue

samples=$top/tests/data/release-1.1
state=$SFIT_CLUSTER/state/sfit
export TZ=UTC

# ran JOB [COLUMN=SQL...]: puts the sample's rows of that job into accounting.
ran() {
	local names values row i
	IFS=$'\t' read -ra names <"$samples/accounting.tsv"
	while IFS=$'\t' read -ra values; do
		row=()
		for i in "${!names[@]}"; do
			[[ ${values[i]} == NULL ]] || values[i]="'${values[i]}'"
			row+=("${names[i]}=${values[i]}")
		done
		past_jobs "$1" "$1" "${row[@]}" "${@:2}"
	done < <(awk -F '\t' -v job="$1" '$2 == job' "$samples/accounting.tsv")
}

# The words, then the low half of their FNV-1a.
with_checksum() {
	local text="$* " hash=$((0x84222325)) byte i
	for ((i = 0; i < ${#text}; i++)); do
		printf -v byte %d "'${text:i:1}"
		hash=$(((hash ^ byte) * 0x1b3 & 0xffffffff))
	done
	echo "$text$hash"
}

# history_later_by SECONDS: the sample with later dates, since runs are forgotten after 60 days.
history_later_by() (
	trap - DEBUG # with that of bats, each byte takes a millisecond
	while read -ra n; do
		if [[ ${n[0]} == sfit-history1 ]]; then
			echo "${n[0]} $(with_checksum $((n[1] + $1)) "${n[2]}" $((n[3] + $1)) "${n[4]}")"
		else
			with_checksum "${n[@]:0:2}" $((n[2] + $1)) $((n[3] + $1)) "${n[@]:4:10}"
		fi
	done <"$samples/history"
)

# waiting NAME PLAN SBATCH-OPTION...: a held job as 1.1 left it. The plugin must be off.
waiting() {
	SFIT_PLAN=$(<"$samples/plans/$2") job "$1" --hold --open-mode=append -t 30 "${@:3}"
}

submit_waiting_jobs() {
	clusterctl set JobSubmitPlugins=
	clusterctl start slurmctld
	waiting retry retry --mem=100 --wrap 'workload hold 150'
	waiting growing cut --mem=115 --wrap 'echo "$SLURM_MEM_PER_NODE$SFIT_PLAN"; srun workload hold 300'
	waiting failing cut --mem=115 --wrap false
	waiting wide cut -N 2 --mem=115 --wrap 'echo began; srun workload hold 300'
	waiting truncating truncating --mem-per-cpu=100 --wrap 'echo began; workload hold 150'
	waiting ending-retry retry --mem=100 --wrap true
	waiting ending-cut cut --mem=162 --wrap true
	for name in retry truncating; do echo earlier | as-user alice tee "$out/$name.4294967294"; done
	clusterctl stop slurmctld
	clusterctl set JobSubmitPlugins=sfit
}

# The cluster is upgraded with reports at every stage of their way, and with jobs that wait.
setup_file() {
	local job spool prefix=${slurm_prefix:-/usr}
	gcc -o "$BATS_FILE_TMPDIR/call" "$top/tests/data/release-call.c" \
		-I"$prefix/include" -L"$prefix/lib" -Wl,-rpath,"$prefix/lib" -lslurm
	for job in {1..11}; do ran "$job"; done
	for job in 21 22 23; do ran "$job" admin_comment=null; done
	# The tally is that of job 17, whose own ID the update of running jobs needs.
	ran 17 id_job=117 job_db_inx=117 admin_comment=null
	sql "alter table test_job_table auto_increment = 1000"

	clusterctl stop n1 n2 slurmctld
	clusterctl set FirstJobId=1000
	if slurmd_forgets_late; then clusterctl set PrologFlags=; fi
	sed -i '/^NodeName=/s/$/ TmpDisk=100000/
		/^PartitionName=/s/$/ TRESBillingWeights=CPU=1,Mem=1G DefMemPerCPU=1000/' "$SLURM_CONF"
	submit_waiting_jobs

	echo 'not a policy' >/etc/slurm/sfit.yaml
	install -o slurm -m 600 "$samples"/{policy.yaml,owners,cluster} "$state"
	history_later_by $((EPOCHSECONDS - 1798916100)) | install -o slurm -m 600 /dev/stdin "$state/history"
	install -o slurm -m 600 "$samples"/journal/* "$journal"
	spool=$(spool_of n1)
	cp "$samples"/outbox/* "$spool/outbox"
	install -d -m 700 "$spool/gpus"
	cp "$samples/gpus/17" "$spool/gpus/117"
	cp "$samples/gpus/17.tally" "$spool/gpus/117.tally"
	# As after a reboot, whichever boot this is.
	sed 's/ boot=[0-9]*/ boot=1/' "$samples/running/17" >"$spool/running/117"
	touch -d @1798916069 "$spool/running/117"
	clusterctl start slurmctld n1 n2
	wait_until 60 log_has slurmctld "sfit: the cluster is known"
	scontrol release "$(squeue -h -n retry,growing,failing,wide,truncating -o %i | paste -sd ,)"
}

# keeps_record JOB [RECORD]: it gets each word of the record that 1.1 made, if with further parts.
keeps_record() {
	local record word words
	record=$(record_of "$1")
	read -ra words <<<"${2:-$(awk -F '\t' -v job="$1" '$2 == job { print $23 }' "$samples/accounting.tsv")}"
	equal "${words[0]}" sfit1
	for word in "${words[@]}"; do
		[[ " $record " == *" $word"[\ /]* ]] || fail "no \"$word\" in: $record" || return
	done
}

# call DIRECTORY: prints the controller's answer, as an "answer" file has it.
call() {
	"$BATS_FILE_TMPDIR/call" "$1" 2>"$BATS_TEST_TMPDIR/said"
	grep -o 'sfit-[a-z]*1 .*' "$BATS_TEST_TMPDIR/said" || true
}

# is_answered_as_before NAME ANSWER: with the same code, and each word that 1.1 answered. But the
# words that had a node raise an array's waiting tasks must be gone.
is_answered_as_before() {
	local word answer=" ${2//$'\n'/ } "
	lacks "$answer" waiting || return
	for word in $(<"$samples/calls/$1/answer"); do
		[[ $word == @(waiting|only_if_dying)* ]] || contains "$answer" " $word " || return
	done
}

# prints_as_before SAMPLE OUTPUT [PATTERN]: members that match the pattern may have other values.
prints_as_before() {
	local lost
	lost=$(jq -rn --arg name "$1" --rawfile old "$samples/printed/$1" --arg new "$2" \
		--arg also_free "${3:-}" -f "$top/tests/data/release-lost.jq") || fail "$1 is now: $2" || return
	[[ -z $lost ]] || fail "$1: $lost"
}

# all_print_as_before SAMPLE-PATTERN [PATTERN]: runs the commands that made those samples.
all_print_as_before() {
	local lines line words status=0
	mapfile -t lines < <(grep -E "^($1) " "$samples/printed/commands")
	((${#lines[@]})) || fail "no sample is named $1" || return
	cd "$samples/printed" || return
	for line in "${lines[@]}"; do
		read -ra words <<<"$line"
		prints_as_before "${words[0]}" "$(sfit "${words[@]:1}")" "${2:-}" || status=1
	done
	return "$status"
}

@test "its journal becomes the record that it made of it" {
	keeps_record 22
}

@test "its node's outbox becomes the record that it made of it" {
	keeps_record 23
}

@test "its tally of a running job, and the figures of the job's GPUs, become a record" {
	keeps_record 117 "$(<"$samples/tally.record")"
}

@test "its node's report is taken, and becomes the record that it made of it" {
	is_stored() { is_answered_as_before report "$(call "$samples/calls/report")"; }
	# Until the report is on disk, the node is told to ask again.
	wait_until 30 is_stored
	keeps_record 21
}

@test "its node's update is answered with a turn, and shows a running job's figures" {
	ran 17 state=1 exit_code=0 time_end=0 admin_comment=null
	[[ $(call "$samples/calls/running") =~ sfit-turn1\ at=[0-9]+\ round=[1-9] ]]
	prints_as_before running.json "$(sfit 17 --json)" 'elapsed|time|age|.*_hours'
}

@test "its node's word of an attempt's end is answered with the next amount" {
	for name in ending-retry ending-cut; do
		cp -R "$samples/calls/$name" "$BATS_TEST_TMPDIR"
		sed -i "s/ job_id=[0-9]*/ job_id=$(named "$name")/" "$BATS_TEST_TMPDIR/$name/name"
		is_answered_as_before "$name" "$(call "$BATS_TEST_TMPDIR/$name")"
	done
}

@test "the comparison finds a lost member, another type, another figure and a moved column" {
	local change json=$samples/printed/gpus.json csv=$samples/printed/top.csv
	for change in 'del(.jobs[0].swap)' 'del(.notes[].code)' '.advice.runs |= tostring' \
		'.gpus[1].held += 1' '.jobs[0].need = null' '.curves.need |= .[1:]'; do
		refute prints_as_before gpus.json "$(jq "$change" "$json")"
	done
	prints_as_before gpus.json "$(jq '.jobs[0].new = 1 | .advice.mem.ask += 1 | .notes = []' "$json")"
	refute prints_as_before top.csv "$(sed 's/^/new,/' "$csv")"
	refute prints_as_before top.csv "$(sed 's/^alice,13,/alice,14,/' "$csv")"
	prints_as_before top.csv "$(sed 's/$/,new/' "$csv")"
}

@test "the JSON of its jobs' pages is still there" {
	all_print_as_before '(gpus|disk|cut|restored|retried|array).json'
}

@test "its records of jobs that were cut or raised still get a note that says so" {
	for pair in 5:cut 6:restored 7:raised; do
		contains "$(sfit "${pair%:*}" --json | jq -c '[.notes[].code]')" "\"${pair#*:}\""
	done
}

@test "the JSON and CSV of its tables are still there, with new columns last" {
	all_print_as_before '(table|summary|top|top-by).(json|csv)'
	all_print_as_before 'kinds.(json|csv)' 'saved_.*'
}

@test "the JSON of its replay is still there, also from its dump" {
	all_print_as_before 'replay.*.json'
}

@test "the JSON of its try and limits is still there" {
	all_print_as_before '(try|limits).*.json'
	prints_as_before try-cut.json "$(as-user alice sfit try --config /dev/stdin --json \
		-J steady --mem=400 --wrap true <"$samples/policy.yaml")" chdir
}

@test "its history gives runs that accounting does not have" {
	equal "$(history_later_by 0)" "$(<"$samples/history")"
	# The most that three runs needed; and a job that was killed, with its limit.
	tells() {
		contains "$(as-user bob sbatch --test-only --sfit-sizing=advise -J "$1" --mem="$2" --wrap true 2>&1)" "${@:3}"
	}
	wait_until 20 tells align 4G ' 3 ' 127M
	tells assemble 60M 'job 16' 60M
}

@test "a waiting job that it planned to retry runs again with twice the memory" {
	scancel -n ending-retry,ending-cut
	drain_queue 90
	went "$(named retry)" "REQUEUED:100M COMPLETED:200M"
	contains "$(record_of "$(named retry)")" " asked=100M given=200M"
	contains "$(log_of retry)" earlier
}

@test "a waiting job that it cut gets the limit that it asked for, and is not run again for a failure" {
	drain_queue 90
	went "$(named growing)" COMPLETED:115M
	equal "$(log_of growing)" 400
	contains "$(record_of "$(named growing)")" " limit=400M " " asked=400M given=115M"
	went "$(named failing)" FAILED:115M
}

@test "a waiting job of two nodes that it cut is put back to its request before its script starts" {
	drain_queue 90
	went "$(named wide)" "REQUEUED:230M COMPLETED:800M"
	equal "$(log_of wide | grep -c began)" 1
}

@test "a waiting job's output is emptied if its plan says so, and only before the first attempt" {
	drain_queue 90
	went "$(named truncating)" "REQUEUED:100M COMPLETED:200M"
	lacks "$(log_of truncating)" earlier
	equal "$(log_of truncating | grep -c began)" 2
}

@test "its saved policy is in force, for the members of a group" {
	run as-user alice sbatch -H -t 3:00:00 --wrap true
	contains "$output" "rule lab"
	as-user bob sbatch -H -t 3:00:00 --wrap true
}

@test "its saved owners are read" {
	clusterctl stop slurmctld
	sed 's/^64102:alice:alice:/70000:carol:staff:/' "$samples/owners" >"$state/owners"
	clusterctl start slurmctld
	run setpriv --reuid 70000 --regid 70000 --clear-groups jobdesc submit time_limit=180
	contains "$output" "rule lab"
}

# The sample has DefMemPerCPU=1000, and the cluster 500 from here on. The policy allows 32G, so it
# lowers only the first for 40 CPUs.
@test "its description of the cluster counts while another controller keeps that file" {
	local lock
	clusterctl stop slurmctld
	sed -i 's/ DefMemPerCPU=1000//' "$SLURM_CONF"
	exec {lock}<"$state/cluster.lock"
	flock -w 30 "$lock"
	install -o slurm -m 600 "$samples/cluster" "$state"
	clusterctl start slurmctld
	gets() { equal "$(job_field "$(submit -H -N 1 -c "$1" --wrap true)" MinMemoryCPU)" "$2"; }
	gets 40 819M
	exec {lock}<&-
	wait_until 30 gets 40 500M
}
