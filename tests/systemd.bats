#!/usr/bin/env bats
# Lending on a node whose slurmstepd.scope belongs to systemd, as at most sites. The test cluster keeps
# systemd out, so this starts Slurm on the machine itself, which must be a QEMU guest.
# shellcheck disable=SC2154 # set in harness/common.bash
load harness/helpers

# Debian builds Slurm with --enable-multiple-slurmd, which puts the node's name first.
pool=/sys/fs/cgroup/system.slice/n1_slurmstepd.scope

setup_file() {
	[[ -n ${SFIT_EMULATED:-} ]] || die "run it as: tests/harness/guest 24.11 bats tests/systemd.bats"
	cp -R "$cluster_build/stage/usr/." /usr
	ip link set lo up
	ip address add 127.0.0.2/8 dev lo # for getaddrinfo() with AI_ADDRCONFIG
	hostname n1
	echo '127.0.0.1 localhost n1' >/etc/hosts
	mkdir -p /run/munge /var/spool/slurm{ctl,}d
	echo 'optional spank_sfit.so' >/etc/slurm/plugstack.conf
	echo ConstrainRAMSpace=yes >/etc/slurm/cgroup.conf
	echo 'version: 1' >/etc/slurm/sfit.yaml
	cat >/etc/slurm/slurm.conf <<'END'
ClusterName=test
SlurmctldHost=n1
StateSaveLocation=/var/spool/slurmctld
SlurmdSpoolDir=/var/spool/slurmd
SlurmdLogFile=/var/log/slurmd.log
ProctrackType=proctrack/cgroup
TaskPlugin=task/cgroup
PrologFlags=Contain
SelectTypeParameters=CR_Core_Memory
SelectType=select/cons_tres
SlurmdParameters=config_overrides
NodeName=n1 CPUs=4 RealMemory=800
PartitionName=main Nodes=n1 Default=YES
END
	start munged --foreground --force
	wait_until 30 test -S /run/munge/munge.socket.2
	start slurmctld -D
	start slurmd -D
	wait_until 30 node_is_idle
}

start() {
	printf '[Unit]\nDefaultDependencies=no\n[Service]\nDelegate=yes\nExecStart=%s\n' "$*" \
		>"/run/systemd/system/test-$1.service"
	systemctl start "test-$1"
}

node_is_idle() {
	[[ $(sinfo -h -o %t) == idle ]]
}

pool_has_limit() {
	[[ $(<$pool/memory.high) == "$1" ]]
}

is_requeued() {
	[[ $(job_field 1 Restarts) == 1 && $(job_field 1 MinMemoryNode) == 600M ]]
}

# Without accounting there is no history, so the job brings the plan that sfit would have given it.
submit_lowered() {
	SFIT_PLAN='sfit-plan1 option=0 asked=600 reserved=100' sbatch --hold --mem=100 "$@"
	echo JobSubmitPlugins=sfit >>/etc/slurm/slurm.conf
	systemctl restart test-slurmctld test-slurmd
	wait_until 30 node_is_idle
	scontrol release 1
}

@test "after a daemon-reload, a borrower keeps its limit and the guard still evicts" {
	cd "$BATS_TEST_TMPDIR"
	submit_lowered --wrap 'workload hold 400 write up 0 await go'
	wait_until 60 test -e up || fail "$(tail -n 20 /var/log/slurmd.log)"
	wait_until 5 pool_has_limit $((800 << 20))
	systemctl daemon-reload
	wait_until 5 pool_has_limit $((800 << 20))
	equal "$(cat $pool/*/step_batch/user/memory.max)" $((600 << 20))
	sbatch --mem=500 --wrap 'workload hold 470'
	wait_until 60 is_requeued
	wait_until 60 job_is 2 COMPLETED
	wait_until 30 pool_has_limit max
}
