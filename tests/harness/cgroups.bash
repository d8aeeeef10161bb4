# shellcheck shell=bash
# The cluster's cgroups: children of the caller's own, which the cluster sees as its roots.

cgroup_version() {
	if [[ -f /sys/fs/cgroup/cgroup.controllers ]]; then echo 2; else echo 1; fi
}

# Prints "CONTROLLERS PATH" for each v1 hierarchy that Slurm uses.
v1_hierarchies() {
	awk -F: '$2 ~ /(^|,)(cpuacct|cpuset|memory|freezer|devices)(,|$)/ { print $2, $3 }' \
		/proc/self/cgroup
}

own_cgroups() {
	if (($(cgroup_version) == 2)); then
		sed -n 's|^0::|/sys/fs/cgroup|p' /proc/self/cgroup
	else
		v1_hierarchies | sed 's|^|/sys/fs/cgroup/|; s| ||'
	fi
}

# On v2 only a cgroup without processes, or the root, can pass its controllers on.
pass_controllers_on() {
	local controller
	for controller in cpuset cpu memory pids io; do
		! grep -qw "$controller" "$1/cgroup.controllers" ||
			echo "+$controller" >"$1/cgroup.subtree_control" || return
	done
}

# make_cgroup DIRECTORY, a child of one of own_cgroups.
make_cgroup() {
	local parent=${1%/*} file
	mkdir "$1"
	if (($(cgroup_version) == 1)); then
		for file in cpuset.cpus cpuset.mems; do
			[[ ! -f $1/$file ]] || cat "$parent/$file" >"$1/$file"
		done
		return
	fi
	if [[ -n ${SFIT_OWN_SCOPE:-} ]]; then
		mkdir "$parent/harness"
		echo $$ >"$parent/harness/cgroup.procs"
	fi
	pass_controllers_on "$parent" ||
		die "cannot nest cgroups below $parent: needs systemd, or a start from the root cgroup"
}

remove_cgroup() {
	[[ ! -d $1 ]] || find "$1" -depth -type d -exec rmdir {} + 2>/dev/null
}

# A step of Slurm 22.05 ends by moving to the root cgroup, which only the machine's true root allows.
let_steps_leave() {
	[[ $(cgroup_version) == 2 && $(slurmd -V) == *" 22.05."* ]] || return 0
	mount --bind /sys/fs/cgroup/{init.scope/,}cgroup.procs
}

# Inside the cluster's namespaces: replaces the machine's cgroup mounts with ones rooted at ours.
mount_own_cgroups() {
	local version controllers controller
	version=$(cgroup_version)
	umount --lazy /sys/fs/cgroup
	if ((version == 2)); then
		mount -t cgroup2 cgroup2 /sys/fs/cgroup
		mkdir /sys/fs/cgroup/system.slice
		pass_controllers_on /sys/fs/cgroup
		pass_controllers_on /sys/fs/cgroup/system.slice
		return
	fi
	mount -t tmpfs -o mode=755 tmpfs /sys/fs/cgroup
	while read -r controllers _; do
		mkdir "/sys/fs/cgroup/$controllers"
		mount -t cgroup -o "$controllers" cgroup "/sys/fs/cgroup/$controllers"
		for controller in ${controllers//,/ }; do
			[[ -e /sys/fs/cgroup/$controller ]] || ln -s "$controllers" "/sys/fs/cgroup/$controller"
		done
	done < <(v1_hierarchies)
}
