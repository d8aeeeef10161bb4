# tests/cluster itself, from the outside: what it passes on, and that it leaves nothing behind.
# shellcheck disable=SC2154 # set by the helpers that it loads

load helpers

cluster() {
	exec "$top/tests/cluster" --no-build -- "$@"
}

# Leaves a suspended job, which on cgroup v1 is frozen, and then says where the cluster lives.
start_busy_cluster() {
	# shellcheck disable=SC2016 # expanded by the cluster's shell
	local script='source "$0/helpers.bash"
		job=$(submit --wrap "sleep 300") && wait_until 30 job_is "$job" RUNNING &&
		scontrol suspend "$job" && readlink /proc/self/ns/pid >"$1.ns" &&
		echo "$SFIT_CLUSTER" >"$1" && sleep 300'
	# Job control gives it a process group, as a terminal would.
	set -m
	cluster bash -c "$script" "$harness" "$BATS_TEST_TMPDIR/place" >/dev/null 2>&1 3>&- &
	started=$!
	set +m
	wait_until 60 test -s "$BATS_TEST_TMPDIR/place"
}

nothing_is_left() {
	local place namespace
	place=$(<"$BATS_TEST_TMPDIR/place") namespace=$(<"$BATS_TEST_TMPDIR/place.ns")
	refute test -e "$place"
	equal "$(find /sys/fs/cgroup -name "${place##*/}" 2>/dev/null)" ""
	equal "$(readlink /proc/[0-9]*/ns/pid | grep -cF "$namespace")" 0
	lacks "$(cat /proc/mounts /etc/passwd)" "$place"
}

@test "the command's input, output and status pass through, and slurmctld is not root" {
	# shellcheck disable=SC2016 # expanded by the cluster's shell
	run cluster sh -c 'cat; ps -o user= -p "$(clusterctl pid slurmctld)"; exit 7' <<<"typed"
	equal "$status" 7
	equal "$output" $'typed\nslurm'
}

@test "Ctrl-C leaves nothing behind" {
	start_busy_cluster
	kill -INT -- "-$started"
	wait "$started" || equal $? 130
	nothing_is_left
}

@test "SIGTERM leaves nothing behind" {
	start_busy_cluster
	kill -TERM "$started"
	wait "$started" || equal $? 143
	nothing_is_left
}
