# shellcheck shell=bash
# For the tests and benchmarks of the policy plugin. Load after harness/helpers.

config=/etc/slurm/sfit.yaml

# How often the controller has logged this text.
log_count() {
	grep -cF -- "$1" "$SFIT_CLUSTER/log/slurmctld.log" || true
}

log_count_exceeds() {
	(($(log_count "$1") > $2))
}

# logs TEXT COMMAND...: runs the command, and waits for the controller to log the text once more.
logs() {
	local text=$1 before
	before=$(log_count "$text")
	"${@:2}" && wait_until 10 log_count_exceeds "$text" "$before"
}

# Makes standard input the config file. A comment makes it differ from any earlier one.
write_policy() {
	{ cat && echo "# $EPOCHREALTIME"; } >"$config.new" && mv "$config.new" "$config"
}

use_policy() {
	logs "from $config is in force" write_policy && wait_until 20 description_is ok
}

# description_is STATE: of the plugin's description of the cluster.
description_is() {
	[[ $(/usr/libexec/sfit/sfit-relay status) == *" cluster=$1"* ]]
}

# history_knows RUNS: at least so many.
history_knows() {
	local runs
	runs=$(word "$(/usr/libexec/sfit/sfit-relay status)" runs) && ((${runs:-0} >= $1))
}

# Runs a command that changes the cluster, and waits for the plugin to know.
changes_cluster() {
	logs "sfit: the cluster is known" "$@"
}

# accepted COMMAND..., refused TEXT COMMAND...: as alice, unless $owner says otherwise.
accepted() {
	local said
	said=$(as-user "${owner:-alice}" "$@" 2>&1) || fail "$* was refused: $said"
}

refused() {
	local said
	! said=$(as-user "${owner:-alice}" "${@:2}" 2>&1) || fail "${*:2} was accepted" || return
	contains "$said" "$1"
}

# held SBATCH-OPTION...: submits a job that never starts, and prints its ID.
held() {
	as-user "${owner:-alice}" sbatch --parsable --hold --wrap true "$@"
}

# Runs a command as on a configless login node, which has /etc/slurm but only Slurm's cached files.
configless() {
	mkdir -p /run/slurm/conf
	cp "$SLURM_CONF" /run/slurm/conf
	env -u SLURM_CONF unshare --mount sh -c 'mount -t tmpfs -o mode=755 tmpfs /etc/slurm && exec "$@"' - "$@"
}

# Partitions for the example sites, on nodes that never come up but could hold any of their jobs.
# Where a site gives whole nodes, they have its number of CPUs, since that counts for its limits.
add_site_partitions() {
	local name
	echo "NodeName=big[1-64] NodeAddr=127.0.1.[1-64] CPUs=512 RealMemory=2000000 Features=intel" \
		"Gres=gpu:rtx2080:16,gpu:rtx4090:16,gpu:h200:16,gpu:v100:16"
	for name in amd-milan-mi{100,250} medium xlarge gpu medusa \
		express normal long zen4 gpu{express,4090,h200}; do
		echo "PartitionName=$name Nodes=big[1-64]"
	done
	for name in a64fx:48 nvidia100_2:80 dual_a_max:256; do
		echo "NodeName=c${name#*:}-[1-64] NodeAddr=127.1.$((${name#*:} / 2)).[1-64] CPUs=${name#*:}" \
			RealMemory=2000000
		echo "PartitionName=${name%:*} Nodes=c${name#*:}-[1-64]"
	done
} >>"$SLURM_CONF"
