#!/usr/bin/env bats
# The record of every kind of job, however it ends. The jobs all run side by side.
# shellcheck disable=SC2154,SC2016 # start() sets the variables; the jobs expand their own

load ../harness/helpers

# start NAME SBATCH-OPTION...: the job's ID goes into the variable NAME.
start() {
	local name=$1 job
	shift
	job=$(submit -J "$name" -o "$name.out" --mem=1000 "$@")
	export "$name=$job"
}

id_of() {
	sacct -a -X -n -P --name "$1" -o JobIDRaw | grep .
}

state_of() {
	sacct -j "$1" -X -n -P -o State | cut -d ' ' -f 1
}

# needs JOB MIB: within 5% or 16 MiB, and a little for the shell and Slurm's own processes.
needs() {
	about "$(word "$(record_of "$1")" need)" "$2"
}

about() {
	local slack=$(($2 / 20 > 16 ? $2 / 20 : 16))
	between "$1" $(($2 - slack)) $(($2 + slack + ${3:-0}))
}

all_rows_recorded() {
	[[ $(sacct -j "$1" -D -X -n -P -o AdminComment | grep -c ^sfit1) == "$2" ]]
}

setup_file() {
	cd "$SFIT_CLUSTER/home/alice" || return
	start timed_out --wrap 'workload hold 120 write timed_out.ready 0 sleep 600'
	start cancelled --sfit-summary --wrap 'workload hold 140 write cancelled.ready 0 sleep 600'
	start suspended --wrap 'date +%s; workload write suspended.ready 0 await resumed sleep 3; date +%s'
	start requeued --wrap '[ -e requeued.ready ] && exec workload spike 60
		workload hold 160 write requeued.ready 0 sleep 600'
	wait_until 60 test -e timed_out.ready -a -e suspended.ready
	scontrol update job "$timed_out" EndTime=now+1
	scontrol suspend "$suspended"

	start spike --sfit-summary --wrap 'workload spike 600'
	start load -c 2 --wrap 'exec workload fork 2 burn 2.5'
	start failed --wrap 'workload spike 80 exit 3'
	start killed --mem=100 --wrap 'exec workload hold 200'
	start survivor --mem=100 --wrap 'workload hold 200; workload hold 200; true'
	start streams --mem=300 --wrap 'workload hold 50 write streamed 450'
	workload write warm.dat 200 write cold.dat 120 evict cold.dat
	start mapping -N 2 --wrap 'srun workload on n1 map warm.dat on n2 map cold.dat on all share 60 sleep 5'
	start array --array=1-3 --wrap 'workload spike $((SLURM_ARRAY_TASK_ID * 50))'
	start uneven -N 2 -n 3 -m plane=1 --wrap 'srun -N 2 -n 2 workload on n1 spike 50 on n2 spike 300'
	start together -n 2 --wrap 'run="srun --exact -n 1 --mem=400 workload hold 150"
		$run write a 0 await b & $run write b 0 await a; wait'
	# A resize in the second of the submission would overwrite the job's first row.
	start resized -N 2 --wrap 'srun workload on n2 spike 110 sleep 1 &&
		scontrol update job $SLURM_JOB_ID NumNodes=1 && workload burn 0.5'
	start lowered --wrap 'workload spike 400 sleep 3
		scontrol update job $SLURM_JOB_ID MinMemoryNode=200; srun workload hold 50 sleep 3'
	SLURMD_NODENAME=n2 SLURM_JOB_START_TIME=1 SLURM_JOB_CPUS_PER_NODE=9 start forger \
		--wrap 'SLURM_JOB_RESTART_COUNT=7 srun --mem=500 workload spike 70'
	as-user alice srun -J direct --mem=500 workload spike 90
	as-user alice salloc -J allocated --mem=500 srun workload spike 130

	wait_until 60 test -e cancelled.ready -a -e requeued.ready
	scancel "$cancelled"
	scontrol requeue "$requeued"
	sleep 4
	scontrol resume "$suspended"
	touch resumed
	wait_until 60 job_is "$requeued" PENDING
	hurry_requeued "$requeued"
}

setup() {
	cd "$SFIT_CLUSTER/home/alice" || return
}

@test "600 MiB that are freed at once are in the record, in plain sacct" {
	record=$(record_of "$spike")
	between "$(word "$record" peak)" 600 630
	between "$(word "$record" need)" 600 630
	between "$(word "$record" mem)" 60 63
	contains "$record" " limit=1000M " " cpus=1 nodes=1/1 oom=0 "
	contains "$(sacct -j "$spike" -X -n -o AdminComment%200)" "${record:0:100}"
}

@test "CPU time is within 2% of a known load" {
	record=$(record_of "$load")
	# On v2 slurmstepd is in the job's cgroup, and emulation makes its work, and a shell's, count.
	between "$(word "$record" cputime)" 4.9 "$((${SFIT_EMULATED:-0} ? 8 : 5)).1"
	share=$(awk '{ print 100 * $1 / $2 / 2 }' <<<"$(word "$record" cputime) $(word "$record" runtime)")
	between "$(word "$record" cpu)" "$(awk '{ print $1 * 0.96 }' <<<"$share")" \
		"$(awk '{ print $1 * 1.04 }' <<<"$share")"
}

@test "a failed job" {
	needs "$failed" 80
	equal "$(state_of "$failed")" FAILED
}

@test "a cancelled job" {
	needs "$cancelled" 140
	equal "$(state_of "$cancelled")" CANCELLED
}

@test "a job that ran out of memory" {
	record=$(record_of "$killed")
	contains "$record" " limit=100M " " oom=1 accuracy=lower-bound "
	about "$(word "$record" need)" 100
}

@test "kills are counted in a job that carried on" {
	contains "$(record_of "$survivor")" " oom=2 "
}

@test "file cache is in the peak and not in the need" {
	needs "$streams" 50
	about "$(word "$(record_of "$streams")" peak)" 300
}

@test "mapped files count whether or not they were cached before, and reach every output" {
	record=$(record_of "$mapping")
	needs "$mapping" 65
	IFS=/ read -r _ _ _ _ _ warm <<<"$(word "$record" n0)"
	IFS=/ read -r _ _ _ _ _ cold <<<"$(word "$record" n1)"
	between "$warm" 200 216
	between "$cold" 120 136
	equal "$(word "$record" mapped)" "$warm"
	equal "$(sfit "$mapping" --json | jq -c '[.jobs[0].mapped, .nodes[].mapped]')" \
		"[${warm%M},${warm%M},${cold%M}]"
	equal "$(sfit "$mapping" --csv -o mapped | xargs)" "mapped ${warm%M}"
	equal "$(sfit "$mapping" -o mapped | xargs)" "MAPPED $warm"
}

@test "jobs of srun and salloc" {
	needs "$(wait_until 30 id_of direct)" 90
	needs "$(wait_until 30 id_of allocated)" 130
}

@test "each task of an array has its own record" {
	for task in 1 2 3; do needs "${array}_$task" $((task * 50)); done
}

@test "a job's second node used more" {
	record=$(record_of "$uneven")
	needs "$uneven" 300
	contains "$record" " cpus=3 nodes=2/2 "
	IFS=/ read -r need _ limit _ cpus _ <<<"$(word "$record" n0)"
	about "$need" 50 10
	equal "$limit $cpus" "1000M 2"
	IFS=/ read -r need _ limit _ cpus _ <<<"$(word "$record" n1)"
	equal "$need $limit $cpus" "$(word "$record" need) 1000M 1"
}

@test "steps that run at the same time are added" {
	about "$(word "$(record_of "$together")" need)" 300 20
}

@test "time spent suspended is not run time" {
	runtime=$(word "$(record_of "$suspended")" runtime)
	IFS=: read -r _ minutes seconds < <(sacct -j "$suspended" -X -n -P -o Suspended)
	paused=$((10#$minutes * 60 + 10#$seconds))
	between "$paused" 4 600
	ran=$(($(job_output suspended.out | tail -n 1) - $(head -n 1 suspended.out) - paused))
	between "$runtime" $((ran - 1)) $((ran + (${SFIT_EMULATED:-0} ? 4 : 2)))
}

@test "each attempt of a requeued job has its own record" {
	wait_until 60 all_rows_recorded "$requeued" 2
	mapfile -t records < <(sacct -j "$requeued" -D -X -n -P -o AdminComment)
	about "$(word "${records[0]}" need)" 160
	about "$(word "${records[1]}" need)" 60
}

@test "a job that shrank covers the node that it gave back" {
	wait_until 60 all_rows_recorded "$resized" 1
	record=$(sacct -j "$resized" -D -X -n -P -o AdminComment | tail -n 1)
	contains "$record" " cpus=2 nodes=2/2 "
	about "$(word "$record" n1)" 110
	between "$(word "$record" cpu)" 0.1 110
}

@test "a job whose memory is lowered as it runs, as 26.05 allows, keeps its first limit and its need" {
	wait_until 60 all_rows_recorded "$lowered" 1
	(($(slurm_release) < 2605)) || contains "$(job_field "$lowered" AllocTRES)" mem=200M
	record=$(sacct -j "$lowered" -D -X -n -P -o AdminComment | tail -n 1)
	equal "$(word "$record" limit)" 1000M
	about "$(word "$record" need)" 400
	between "$(sfit "$lowered" | sed -n 's/^#SBATCH --mem=//p')" 420 600
}

@test "the job's environment has no say" {
	about "$(word "$(record_of "$forger")" need)" 70 10
	contains "$(record_of "$forger")" " limit=1000M " " cpus=1 nodes=1/1 "
}

@test "--sfit-summary ends the log with a table, also after scancel" {
	need=$(word "$(record_of "$spike")" need)
	contains "$(<spike.out)" "Job $spike on node n" "Usage    Request  Allocated"
	about "$(sed -nE 's/^  Memory \(MiB\)[a-z, ]* ([0-9]+) +1000 +1000$/\1/p' spike.out)" "${need%M}"
	record_of "$cancelled"
	contains "$(<cancelled.out)" "Job $cancelled on node n"
	equal "$(job_output load.out)" ""
}

@test "a job that timed out" {
	wait_until 60 job_is "$timed_out" TIMEOUT
	needs "$timed_out" 120
}

@test "nothing is left in a spool, and nothing was logged as a fault" {
	wait_until 60 queue_is_empty
	equal "$(find "$SFIT_CLUSTER"/spool/*/sfit/running -type f)" ""
	refute grep -h -e 'sfit: .*cannot' -e 'gets no record' "$SFIT_CLUSTER"/log/n[12].log
	no_node_drained
}
