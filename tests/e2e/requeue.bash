# shellcheck shell=bash
# For the tests of jobs that run again. Load after harness/helpers.

out=$TMPDIR/out

# job NAME SBATCH-OPTION...: submits it, and keeps what sbatch says for `said`.
job() {
	[[ -d $out ]] || mkdir -m 1777 "$out"
	as-user "${owner:-alice}" sbatch --parsable -J "$1" -o "$out/%x.%a" "${@:2}" 2>"$out/$1.said"
}

said() {
	cat "$out/$1.said"
}

# log_of NAME [TASK]
log_of() {
	job_output "$out/$1.${2:-4294967294}"
}

# For a file that has several jobs run again at once. Call it before any job.
# Before 25.11, a step that outlasts KillWait can make Slurm drain its node (SchedMD's ticket 22864).
# On a busy machine a step whose srun is gone takes longer than the harness's 2 s, so take Slurm's default.
allow_quick_requeues() {
	clusterctl set KillWait=30 MinJobAge=3600
	((!${SFIT_EMULATED:-0})) || clusterctl set MessageTimeout=40
	! slurmd_forgets_late || clusterctl set PrologFlags=
	clusterctl restart slurmctld n1 n2
}

# Spares requeued jobs Slurm's wait of two minutes, and says whether only held jobs are left.
queue_is_hurried_empty() {
	local queue due job
	queue=$(SLURM_TIME_FORMAT=%s squeue -h -r -O 'JobArrayID: ,StateCompact: ,EligibleTime: ,Reason:') || return
	# By the time, since the reason stays BeginTime until the scheduler has looked.
	due=$(awk -v now="$EPOCHSECONDS" '$2 == "PD" && $3 + 0 > now + 9 { print $1 }' <<<"$queue")
	[[ -z $due ]] || sleep 1.1 # see hurry_requeued
	for job in $due; do scontrol update job "$job" StartTime=now; done
	! grep -qvE '^$|JobHeld|DependencyNever' <<<"$queue"
}

drain_queue() {
	wait_until "${1:-180}" queue_is_hurried_empty ||
		fail "still queued: $(squeue -o '%i %j %t %r %m' && sinfo -R -o '%N %E')"
}

# attempts JOB: "STATE:MEMORY" of each attempt in accounting, such as "REQUEUED:40M COMPLETED:80M".
attempts() {
	sacct -j "$1" -D -X -n -P --noconvert -o State,AllocTRES |
		sed -E 's/( by [0-9]+)?\|.*mem=([0-9]+M).*/:\2/; s/( by [0-9]+)?\|$//' | xargs
}

has_attempts() {
	# shellcheck disable=SC2053 # a pattern
	[[ $(attempts "$1") == $2 ]]
}

# went JOB PATTERN: its attempts come to match.
went() {
	wait_until 30 has_attempts "$1" "$2" ||
		fail "job $1 went \"$(attempts "$1")\", not \"$2\": $(tail -n 20 "$(job_field "$1" StdOut)")"
}

# faults_logged REGEX: the daemons' lines that match. With dozens of jobs, an emulated machine can
# keep a thread waiting for longer than sfit does, and sfit rightly logs that.
faults_logged() {
	local overload='^$'
	((!${SFIT_EMULATED:-0})) || overload='is stale$|does not answer'
	grep -hE "$1" "$SFIT_CLUSTER"/log/{slurmctld,n?}.log | grep -vE "$overload" || true
}

# named NAME: the ID of the last job of that name.
named() {
	squeue -h -t all -n "$1" -o %F | sort -n | tail -n 1
}
