#!/usr/bin/env bats
# Measuring under the Slurm settings that change where and when the plugin's hooks run.

load ../harness/helpers

setup_file() {
	cp "$SLURM_CONF" "$BATS_FILE_TMPDIR/slurm.conf"
}

setup() {
	cp "$BATS_FILE_TMPDIR/slurm.conf" "$SLURM_CONF"
}

reconfigure() {
	wait_until 60 queue_is_empty
	clusterctl set "$@"
	clusterctl restart slurmctld n1 n2
}

# A job of two steps on n1 gets its whole record.
is_recorded() {
	record=$(record_of "$(submit -w n1 --mem=500 --sfit-summary -o summary.out \
		--wrap 'srun workload spike 200 burn 0.5')")
	between "$(word "$record" need)" 200 226
	between "$(word "$record" cputime)" 0.5 20
	contains "$record" " limit=500M " " nodes=1/1 oom=0 "
	lacks "$record" lower-bound
	contains "$(<"$SFIT_CLUSTER/home/alice/summary.out")" "Memory (MiB)"
	no_node_drained
}

@test "jobs in a mount namespace of their own, with hooks contained where Slurm can" {
	local file=job_container.conf setting=JobContainerType=job_container/tmpfs
	(($(slurm_release) < 2511)) || setting=NamespaceType=namespace/tmpfs
	allow_job_containers
	printf 'AutoBasePath=true\nNodeName=%s BasePath=%s\n' n1 "$SFIT_CLUSTER/ns1" n2 \
		"$SFIT_CLUSTER/ns2" >"/etc/slurm/$file"
	(($(slurm_release) < 2405)) || clusterctl set SlurmdParameters=config_overrides,contain_spank
	reconfigure "$setting"
	touch /dev/shm/outside
	refute as-user alice srun test -e /dev/shm/outside
	is_recorded
}

@test "prologs and epilogs inside the job, where Slurm can" {
	local flags=Contain
	(($(slurm_release) < 2411)) || flags+=,RunInJob
	reconfigure "PrologFlags=$flags" Prolog=/bin/true Epilog=/bin/true
	is_recorded
}

@test "cgroups for accounting alone, with nothing enforced" {
	reconfigure TaskPlugin=task/none
	is_recorded
}

@test "a spool that does not answer holds up no job for long, and gives no false figures" {
	reconfigure FirstJobId=900
	tally=$SFIT_CLUSTER/spool/n1/sfit/running/900
	exec {lock}>"$tally"
	flock "$lock"
	equal "$(timeout 120 as-user alice srun --quiet -w n1 printenv SLURM_JOB_ID {lock}>&-)" 900
	contains "$(record_of 900)" " nodes=0/1"
	exec {lock}>&-
	log_has n1 "job 900: cannot measure a step: the spool or the cgroup does not answer"
	no_node_drained
}

@test "a configless node" {
	reconfigure SlurmctldParameters=enable_configless
	SFIT_CONFIGLESS=1 clusterctl restart n1
	[[ ! -e /proc/$(clusterctl pid n1)/root$SLURM_CONF ]]
	is_recorded
	lacks "$(<"$SFIT_CLUSTER/log/n1.log")" "may get no record"
}
