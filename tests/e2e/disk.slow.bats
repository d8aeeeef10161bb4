#!/usr/bin/env bats
# What jobs read and write, and what they keep in their scratch directory.
# shellcheck disable=SC2016 # expanded in the jobs

bats_require_minimum_version 1.5.0
load ../harness/helpers

setup_file() {
	disks=$SFIT_CLUSTER/local home=$SFIT_CLUSTER/home/alice
	mkdir -m 1777 "$disks" "$disks"/n{1,2}
	sed -i '/^NodeName=/s/$/ TmpDisk=100000/' "$SLURM_CONF"
	echo "optional spank_sfit.so summary=yes interval=0.5 scratch=$disks/%n/%u.%j" >/etc/slurm/plugstack.conf
	clusterctl restart slurmctld n1 n2
	as-user alice workload write "$home/input" 100 evict "$home/input"
	export disks home
}

teardown() {
	no_node_drained
}

# start_job SCRIPT SBATCH-OPTION...: sets $job. The script has the directory as $S, once it has made it.
start_job() {
	job=$(submit -D "$home" "${@:2}" --wrap "S=$disks/\$SLURMD_NODENAME/alice.\$SLURM_JOB_ID; $1")
}

# about RECORD KEY MIB: within 5%.
about() {
	between "$(word "$1" "$2")" $(($3 * 95 / 100)) $(($3 * 105 / 100))
}

# tally_has KEY MIB: at least.
tally_has() {
	local tally
	tally=$(cat "$SFIT_CLUSTER/spool/n1/sfit/running/$job" 2>/dev/null) &&
		between "$(word "$tally" "$1")" $(($2 << 20)) 1e18 2>/dev/null
}

no_walker() {
	refute pgrep -x sfit-scratch &>/dev/null
}

@test "traffic adds up over steps and nodes, without pipes, tmpfs and the cache" {
	start_job 'cat input | cat | cat >/dev/null; workload read input write /dev/shm/x 50 delete /dev/shm/x
		workload write first 100 delete first
		srun sh -c "workload write out.\$SLURMD_NODENAME 100 sleep 1"; sleep 1' -N 2
	record=$(record_of "$job")
	between "$(word "$record" read)" 100 110
	about "$record" written 300
	lacks "$record" scratch= tmp=
	contains "$(<"$home/slurm-$job.out")" "Read from disk (MiB)" "Written to disk (MiB)           20"
	contains "$(sfit "$job")" "read 10" "wrote 30"
	equal "$(sfit "$job" --json | jq '.jobs[0].written')M" "$(word "$record" written)"
}

@test "a process that nobody waits for counts too" {
	start_job 'workload write orphan 100 sleep 600 & wait' -w n1
	wait_until 60 tally_has written 100
	scancel "$job"
	about "$(record_of "$job")" written 100
}

@test "scratch is the peak, without what links lead to, and stands beside --tmp" {
	start_job 'mkdir -p $S/a; ln -s $PWD $S/home; ln -s $PWD/input $S/input; truncate -s 9G $S/hole
		workload write $S/a/x 60 write $S/y 40; ln $S/y $S/z
		workload await $PWD/seen; rm -r $S; sleep 1' -w n1 --tmp=50G
	wait_until 60 tally_has scratch 100
	touch "$home/seen"
	record=$(record_of "$job")
	about "$record" scratch 100
	contains "$(tr -s ' ' <"$home/slurm-$job.out")" "Scratch (MiB) $(word "$record" scratch | tr -d M) 51200"
	run -0 sfit "$job"
	grep -E '^Scratch +50G +peak 10[01]M' <<<"$output"
	contains "$output" "scratch space than needed" "#SBATCH --tmp=120M"
	wait_until 30 no_walker
}

@test "what a job writes at its very end is seen, on its fullest node" {
	start_job 'srun sh -c "D=$disks/\$SLURMD_NODENAME/alice.\$SLURM_JOB_ID; mkdir \$D
		workload sleep 1 on n1 write \$D/x 20 on n2 write \$D/x 100"' -N 2 --tmp=50M
	about "$(record_of "$job")" scratch 100
	run -0 sfit "$job" --json
	equal "$(jq -c '.advice.tmp' <<<"$output")" '{"fit":"too-little","ask":120}'
	contains "$output" over-tmp "used more scratch space than was asked for"
}

@test "the walk has the owner's rights, stays on one file system, and outlasts slurmd" {
	start_job 'mkdir $S $S/mount; workload write $S/x 40 await $PWD/more write $S/y 60' -w n1
	wait_until 60 tally_has scratch 40
	directory=$disks/n1/alice.$job
	mkdir -m 700 "$directory/roots"
	workload write "$directory/roots/x" 50
	mount -t tmpfs tmpfs "$directory/mount"
	workload write "$directory/mount/x" 50
	clusterctl restart n1
	touch "$home/more"
	record=$(record_of "$job")
	umount "$directory/mount"
	about "$record" scratch 100
	equal "$(word "$record" tmp)" 0M
	contains "$record" " scratch_floor=1"
	equal "$(sfit "$job" --json | jq .jobs[0].scratch_floor)" 1
}

@test "a node that cannot read its directory makes the figure a floor, and --tmp is not cut" {
	start_job 'mkdir $S; workload write $S/x 20; srun -N 1 -n 1 -w n2 mkdir -m 0 $disks/n2/alice.$SLURM_JOB_ID' -N 2 --tmp=50G
	about "$(record_of "$job")" scratch 20
	run -0 sfit "$job"
	grep -E '^Scratch +50G per node +at least 2[01]M' <<<"$output"
	lacks "$output" --tmp=
}

@test "a directory that is itself a link is not followed" {
	start_job 'ln -s $PWD $S; sleep 1' -w n1
	lacks "$(record_of "$job")" scratch=
}

@test "the /tmp of a job container is measured" {
	base=$SFIT_CLUSTER/containers
	mkdir "$base"
	# A Slurm that is built for several slurmd on a host may add the node's name.
	ln -s . "$base/n1"
	echo "NodeName=n1 BasePath=$base" >/etc/slurm/job_container.conf
	echo "NodeName=n2 BasePath=$disks/n2" >>/etc/slurm/job_container.conf
	echo "optional spank_sfit.so scratch=$base/%j/.%j" >/etc/slurm/plugstack.conf
	wait_until 60 queue_is_empty
	allow_job_containers
	clusterctl set JobContainerType=job_container/tmpfs
	clusterctl restart slurmctld n1 n2
	job=$(submit -w n1 -D /tmp -o /dev/null --wrap 'workload sleep 1 write /tmp/x 100')
	about "$(record_of "$job")" scratch 100
}
