# shellcheck shell=bash
# For the tests of lending. Load after harness/helpers, harness/delivery, policy and requeue.
# shellcheck disable=SC2154 # set in requeue.bash

# learn SBATCH-OPTIONS NAME...: gives each name one run that needed next to nothing, so that its next
# job is lowered.
learn() {
	local name runs
	runs=$(word "$("$relay" status)" runs)
	# shellcheck disable=SC2086 # several options
	for name in "${@:2}"; do job "$name" $1 --wrap true >/dev/null; done
	wait_until 120 history_knows $((runs + $# - 1))
}

# reservation_of JOB: its memory in MiB, by slurmctld.
reservation_of() {
	squeue -h -t all --noconvert -j "$1" -o %m | tr -d M
}

# pool_of NODE: the cgroup that holds the node's jobs.
pool_of() {
	compgen -G "/sys/fs/cgroup/memory/slurm_$1" || compgen -G "/sys/fs/cgroup/system.slice/$1_slurmstepd.scope"
}

# pool_limit NODE: in MiB, or "none".
pool_limit() {
	local pool
	pool=$(pool_of "$1") || { echo none && return; }
	cat "$pool/memory.limit_in_bytes" "$pool/memory.high" 2>/dev/null |
		awk '{ print ($1 == "max" || $1 > 1e15 ? "none" : $1 / 1048576) }'
}

pool_limit_is() {
	[[ $(pool_limit "$1") == "$2" ]]
}

# pool_holds_under NODE MIB: with file cache.
pool_holds_under() {
	(($(cat "$(pool_of "$1")"/memory.{usage_in_bytes,current} 2>/dev/null) < $2 << 20))
}

# would_be_lowered NAME: after a restart, that takes until the cluster is described and each node lends.
would_be_lowered() {
	[[ $(as-user alice sbatch --test-only -J "$1" --sfit-sizing=auto --mem=600 --wrap true 2>&1) == *reserving* ]]
}

# limit_pool NODE BYTES|none: a site's own limit on all of the node's jobs.
limit_pool() {
	local pool
	pool=$(pool_of "$1")
	if [[ -e $pool/memory.max ]]; then
		echo "${2/none/max}" >"$pool/memory.max"
	else
		echo "${2/none/-1}" >"$pool/memory.limit_in_bytes"
	fi
}

# A script that prints what a process can find out of its memory limit.
make_limits_script() {
	cat >"$out/limits" <<'END'
#!/bin/bash
path=$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)
if [[ -n $path ]]; then
	step=/sys/fs/cgroup/memory${path%/task_*} files=(memory.{,memsw.,soft_}limit_in_bytes)
else
	path=$(sed -n 's/^0:://p' /proc/self/cgroup)
	step=/sys/fs/cgroup${path%/task_*} files=(memory.{max,high,swap.max})
fi
for cgroup in "${step%/step_*}" "$step"; do
	(cd "$cgroup" && cat "${files[@]}" 2>/dev/null) | awk '{ printf "%s ", $1 / 1048576 }'
done
echo "ulimit=$(ulimit -m)/$(ulimit -Hm)" $(env | grep -E '^SLURM_(MEM|SFIT)' | sort)
END
	chmod 755 "$out/limits"
}
