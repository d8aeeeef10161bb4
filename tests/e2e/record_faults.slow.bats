#!/usr/bin/env bats
# One fault at a time. A record must then be right, or say what it does not know.
# shellcheck disable=SC2154,SC2016 # set in delivery.bash; the jobs expand their own

load ../harness/helpers
load ../harness/delivery

setup_file() {
	own_file_system n1
	clusterctl set AuthInfo=cred_expire=5 MinJobAge=10
	clusterctl restart slurmctld n1 n2
}

setup() {
	cd "$SFIT_CLUSTER/home/alice" || return
	rm -f ready go
}

teardown() {
	repair_spool n1
	scancel --user=alice
}

# Prints the ID of a job once its script has written the file "ready".
begin() {
	submit --mem=500 -o /dev/null "$@" && wait_until 60 test -e ready
}

records_of() {
	sacct -j "$1" -D -X -n -P -o AdminComment | grep ^sfit1
}

has_records() {
	[[ $(records_of "$1" | wc -l) == "$2" ]]
}

covers() {
	[[ $(records_of "$1") == *" nodes=$2 "* ]]
}

accounting_has_start() {
	[[ $(sacct -j "$1" -X -n -P -o State) == RUNNING ]]
}

# The main scheduler and the backfill scheduler each log a start in their own words.
started_twice() {
	(($(grep -cE "(Allocate|Started) JobId=$1 " "$SFIT_CLUSTER/log/slurmctld.log") > 1))
}

no_tallies() {
	[[ -z $(find "$SFIT_CLUSTER"/spool/*/sfit /run/sfit-* -path '*/running/*' 2>/dev/null) ]]
}

# This leaves n2 COMPLETING for a while, so the next few tests keep to n1.
@test "slurmd is killed as a job is being cancelled" {
	job=$(begin -w n2 --wrap 'trap "" TERM; workload hold 100 write ready 0 await go')
	scancel "$job"
	wait_until 30 grep -q "JOB $job ON n2 CANCELLED" "$SFIT_CLUSTER/log/n2.log"
	clusterctl kill n2
	touch go
	wait_until 60 refute steps_of "$job"
	clusterctl start n2
	between "$(word "$(record_of "$job")" need)" 100 116
	wait_until 30 no_tallies
}

@test "a spool that fails as a job starts makes its need a lower bound" {
	for fault in read-only no-inodes no-blocks; do
		rm -f ready go
		break_spool n1 "$fault"
		job=$(begin -w n1 --wrap 'workload hold 300 burn 0.5 sleep 2 write ready 0 await go sleep 1')
		repair_spool n1
		touch go
		record=$(record_of "$job")
		contains "$record" " accuracy=lower-bound "
		between "$(word "$record" need)" 300 316
		between "$(word "$record" cputime)" 0.5 3
		between "$(word "$record" runtime)" 3.5 $(($(sacct -j "$job" -X -n -P -o ElapsedRaw) + 1))
		lacks "$(sfit "$job")" --mem=
	done
}

@test "a spool that fails as a job ends loses no record" {
	job=$(begin -w n1 --wrap 'workload hold 100 write ready 0 await go')
	break_spool n1 read-only
	touch go
	between "$(word "$(record_of "$job")" need)" 100 116
}

@test "suspension is no run time, and one thread is never more than one CPU" {
	cancelled=$(begin -w n1 --wrap 'workload write ready 0 sleep 600')
	rm ready
	twice=$(begin -w n1 --wrap 'workload write ready 0 spin 12')
	sleep 1
	scontrol suspend "$cancelled"
	for _ in 1 2; do
		scontrol suspend "$twice"
		sleep 4
		scontrol resume "$twice"
	done
	scancel "$cancelled"
	record=$(record_of "$cancelled")
	elapsed=$(sacct -j "$cancelled" -X -n -P -o ElapsedRaw)
	between "$(word "$record" runtime)" $((elapsed - 1)) $((elapsed + 2))
	between "$(word "$(record_of "$twice")" cpu)" 1 105
}

@test "an attempt inherits nothing from one whose steps were killed" {
	job=$(begin -w n1 --requeue --wrap '[ -e go ] && exec workload hold 40 sleep 1
		workload hold 300 burn 2 write ready 0 await go')
	wait_until 30 grep -qE 'need.polled=3[0-9]{8} ' "$(spool_of n1)/running/$job"
	steps_of "$job" | xargs kill -KILL
	touch go
	scontrol requeue "$job"
	wait_until 60 job_is "$job" PENDING
	hurry_requeued "$job"
	wait_until 90 has_records "$job" 2
	mapfile -t records < <(records_of "$job")
	contains "${records[0]}" " accuracy=lower-bound "
	lacks "${records[0]}" cputime=
	between "$(word "${records[1]}" need)" 35 56
	between "$(word "${records[1]}" cputime)" 0 1
}

@test "an attempt does not add to the tally of one that left without a report" {
	job=$(begin -w n1 --requeue --wrap '[ -e go ] && exec workload hold 40
		workload hold 300 write ready 0 await go')
	ln "$(spool_of n1)/running/$job" "$(spool_of n1)/kept"
	sleep 1.1 # or the report could be that of a rerun, and waits two minutes for one
	scontrol requeuehold "$job"
	wait_until 60 has_records "$job" 1
	kill -STOP "$(sender_pid n1)"
	mv "$(spool_of n1)/kept" "$(spool_of n1)/running/$job"
	touch go
	hurry_requeued "$job"
	scontrol release "$job"
	wait_until 60 job_is "$job" COMPLETED
	kill -CONT "$(sender_pid n1)"
	wait_until 90 has_records "$job" 2
	between "$(word "$(records_of "$job" | tail -n 1)" need)" 35 56
	contains "$(records_of "$job" | tail -n 1)" " accuracy=exact "
}

@test "a row that cannot be written holds up no other, and is tried again" {
	job=$(submit --hold --wrap true)
	sql "alter table test_job_table add constraint stuck
		check (id_job != $job or admin_comment is null)"
	scontrol release "$job"
	wait_until 60 log_has slurmdbd "Couldn't modify job"
	record_of "$(submit --wrap true)"
	sql "alter table test_job_table drop constraint stuck"
	record_of "$job"
	equal "$(log_count slurmctld "slurmdbd answers again")" 0
}

@test "a job whose launch and end are lost with slurmd gets a record without figures" {
	wait_until 90 queue_is_empty
	kill -STOP "$(clusterctl pid n2)"
	job=$(submit -w n2 --no-requeue --wrap true)
	wait_until 30 job_is "$job" RUNNING
	scancel "$job"
	sleep 1
	clusterctl kill n2
	clusterctl start n2
	wait_until 150 has_record "$job"
	# Now and then slurmctld sends the launch again, and the new slurmd starts the job only to end it.
	[[ $(admin_comment "$job") == *" runtime=0."* ]] || contains "$(admin_comment "$job")" " nodes=0/1"
}

@test "a job goes on without a node that is set down" {
	# Slurm overwrites the job's first row if it loses the node in the second of its submission.
	job=$(begin -N 2 --no-kill --wrap 'srun -N 1 -n 1 -w n2 workload hold 100 sleep 1; touch ready
		workload await go')
	# Slurm 22.05 tells slurmdbd of a start up to 5 s late, and with the nodes that are left by then.
	wait_until 30 accounting_has_start "$job"
	scontrol update NodeName=n2 State=DOWN Reason=test
	touch go
	wait_until 90 covers "$job" 2/2
	clusterctl restart n2
	between "$(word "$(records_of "$job")" n1)" 100 116
}

# The second launch may succeed, or fail on what is left of the first and drain a node.
@test "a killed controller starts a job of two nodes a second time" {
	local state=$SFIT_CLUSTER/state/job_state
	wait_until 60 queue_is_empty
	scontrol update PartitionName=main State=DOWN
	job=$(submit -N 2 --mem=500 --wrap 'workload hold 100 write ready 0 await go')
	clusterctl stop slurmctld
	cp -p "$state" "$BATS_TEST_TMPDIR/pending"
	# A restart takes the partition's state from slurm.conf.
	clusterctl start slurmctld
	wait_until 60 test -e ready
	sleep 3
	clusterctl kill slurmctld
	cp -p "$BATS_TEST_TMPDIR/pending" "$state"
	clusterctl start slurmctld
	wait_until 60 started_twice "$job"
	touch go
	wait_until 60 covers "$job" 2/2
}

@test "without an extern step, a node whose only step was not measured is not idle" {
	wait_until 60 queue_is_empty
	clusterctl set PrologFlags=
	clusterctl restart slurmctld n1 n2
	for node in $(sinfo -h -N -t drain -o %N); do scontrol update NodeName="$node" State=RESUME; done
	break_spool n1 read-only
	as-user alice salloc -J unseen -w n1 --mem=500 sh -c 'srun workload hold 300; touch ready
		workload await go' 3>&- &
	wait_until 60 test -e ready
	job=$(squeue -h -n unseen -o %i)
	repair_spool n1
	touch go
	contains "$(record_of "$job")" " nodes=0/1"
	wait_until 30 no_tallies
}
