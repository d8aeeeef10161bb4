# shellcheck shell=bash
# For tests and benchmarks inside the cluster. In bats: load ../harness/helpers

# shellcheck source=tests/harness/common.bash
source "$(dirname "${BASH_SOURCE[0]}")/common.bash"

fail() {
	echo "$*" >&2
	return 1
}

# contains TEXT PART...
contains() {
	local text=$1 part
	shift
	for part; do [[ $text == *"$part"* ]] || fail "no \"$part\" in: $text" || return; done
}

# lacks TEXT PART...
lacks() {
	local text=$1 part
	shift
	for part; do [[ $text != *"$part"* ]] || fail "unwanted \"$part\" in: $text" || return; done
}

# equal GOT WANTED
equal() {
	[[ $1 == "$2" ]] || fail "got \"$1\", wanted \"$2\""
}

# between NUMBER LOW HIGH; a unit after the number is ignored.
between() {
	awk -v n="$1" -v low="$2" -v high="$3" \
		'BEGIN { exit !(n ~ /^[0-9]/ && n + 0 >= low && n + 0 <= high) }' ||
		fail "\"$1\" is not between $2 and $3"
}

refute() {
	! "$@" || fail "should have failed: $*"
}

# The cluster's release as a number, such as 2205.
slurm_release() {
	sinfo --version | sed -E 's/[^0-9]*([0-9]+)\.([0-9]+).*/\1\2/'
}

# submit SBATCH-OPTION...: submits as alice, and prints the job's ID.
submit() {
	as-user alice sbatch --parsable "$@"
}

# On cgroup v2, slurmstepd writes this into a job's output if its own cgroup is not empty within a
# second, or becomes empty just before slurmstepd starts to watch it.
slurms_cgroup_time_out='error: Timeout waiting for .*/slurm/cgroup.events'

# job_output FILE: without that line.
job_output() {
	sed "\\|$slurms_cgroup_time_out|d" "$1"
}

# job_field JOB KEY: a value from "scontrol show job".
job_field() {
	scontrol -o show job "$1" | tr ' ' '\n' | sed -n "s|^$2=||p" | head -n 1
}

job_is() {
	[[ $(job_field "$1" JobState) == "$2" ]]
}

# Call before using job_container/tmpfs, which binds each job's mount namespace to a file. The kernel
# allows that only if the namespace has a higher ID than the cluster's own, and Linux 6.18 gives each
# CPU its IDs in batches of 4,096. So use up the lower ones.
allow_job_containers() {
	local cpu cpus directory=/run/namespace-probe
	mkdir -p "$directory" && mount --make-private -t tmpfs tmpfs "$directory" && touch "$directory/ns" || return
	cpus=$(nproc --all)
	for ((cpu = 0; cpu < cpus; cpu++)); do
		taskset -c "$cpu" true 2>/dev/null || continue
		# shellcheck disable=SC2016 # sh expands it
		taskset -c "$cpu" timeout 300 sh -c 'until unshare --mount="$0" true 2>/dev/null; do :; done' "$directory/ns" &&
			umount "$directory/ns" || fail "cannot bind a mount namespace on CPU $cpu" || return
	done
	umount "$directory"
}

# Before 23.02, slurmd forgets earlier attempts at most every 2 s. If that comes between a requeued
# job's prolog and its script, the job is held. Without PrologFlags the script waits for no prolog.
slurmd_forgets_late() {
	(($(slurm_release) < 2302))
}

# hurry_requeued JOB: spares a job on a quiet node the wait after a requeue. slurmd would refuse to
# launch it in the second in which it ended the last attempt.
hurry_requeued() {
	if slurmd_forgets_late; then sleep 2.1; else sleep 1.1; fi
	scontrol update job "$1" StartTime=now
}

queue_is_empty() {
	local jobs
	jobs=$(squeue -h) && [[ -z $jobs ]]
}

admin_comment() {
	sacct -j "$1" -X -n -P -o AdminComment
}

has_record() {
	[[ $(admin_comment "$1") == sfit1\ * ]]
}

# record_of JOB: waits for the job's record, and prints it.
record_of() {
	wait_until 60 has_record "$1" && admin_comment "$1"
}

# word RECORD KEY: the value of one key=value word.
word() {
	tr ' ' '\n' <<<"$1" | sed -n "s/^$2=//p"
}

sql() {
	mariadb --batch --raw --skip-column-names slurm_acct_db -e "$1"
}

# unpacked PATH: a file of the MTA or of Prometheus, from tests/run or else the machine's own.
unpacked() {
	compgen -G "$mail_and_metrics$1" || compgen -G "$1" || fail "no $1; tests/run unpacks it"
}

# log_has DAEMON TEXT
log_has() {
	grep -qF -- "$2" "$SFIT_CLUSTER/log/$1.log"
}

no_node_drained() {
	equal "$(sinfo -h -N -t drain -o '%N %E')" ""
}
