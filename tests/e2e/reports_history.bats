#!/usr/bin/env bats
# Reports on jobs that are written straight into the real slurmdbd's database.
# shellcheck disable=SC2154,SC2030,SC2031 # variables that run and history.bash set

bats_require_minimum_version 1.5.0
load ../harness/helpers
load history

# recorded ID RECORD-WORDS [COLUMN=SQL...]: a job of a kind of its own.
recorded() {
	past_jobs "$1" "$1" "admin_comment='sfit1 $2'" "job_name=concat('only', char(96 + seq))" "${@:3}"
	past_steps "$1" "$1"
}

setup_file() {
	local usual=${past_record#sfit1 } hour='cputime=3600.0s runtime=3600.0s'
	local now
	now=$(date +%s)

	recorded 1 "$usual"
	past_jobs 2 2
	past_steps 2 2
	recorded 3 "cpu=50.0% mem=90.0% need=7373M limit=8192M $hour cpus=2 nodes=1/1 cores=1" \
		cpus_req=1 "tres_alloc='1=2,2=8192,4=1'" timelimit=70
	recorded 4 "${usual/cpu=50.0%/cpu=99.0%} cpu_pressure=93.0%"
	recorded 5 "$usual mem_pressure=30.0%"
	recorded 6 "cpu=25.0% need=900M peak=950M limit=0M $hour cpus=4 nodes=1/1" mem_req=0 \
		"tres_alloc='1=4,4=1'"
	recorded 7 "cpu=1.2% mem=25.0% need=2048M limit=8192M $hour cpus=80 nodes=20/20 idle=19 idle_nodes=1-19" \
		"nodelist='c[01-20]'" cpus_req=80 "tres_alloc='1=80,2=163840,4=20'"
	recorded 8 'cpu=many'
	past_jobs 9 9 "admin_comment='sfit2 cpu=1'"
	recorded 10 "$usual" state=6 timelimit=60
	past_jobs 12 12 "admin_comment='JS1:$(gzip <<<'{"total_time":3600,"gpus":0,"nodes":{"n1":
		{"cpus":4,"total_time":10800.0,"total_memory":8589934592,"used_memory":3221225472}}}' |
		base64 -w 0)'"

	sql "insert into tres_table (creation_time, id, type, name)
		values (1, 1101, 'gres', 'gpuutil'), (1, 1102, 'gres', 'gpumem')
		on duplicate key update deleted = 0"
	local gpu="(select id from tres_table where name = 'gpu"
	past_jobs 13 13 "admin_comment='$past_record'" \
		"tres_alloc=concat('1=4,2=8192,4=1,', $gpu'), '=2')"
	past_steps 13 13 "tres_usage_in_max=concat($gpu""util'), '=87,', $gpu""mem'), '=12884901888')"

	# Bob's jobs end every six hours for 50 days, and each runs for ten days. Half lack a record.
	past_jobs 101 300 id_user="$(id -u bob)" "job_name=concat('bob', seq % 4)" \
		"account=if(seq % 4, 'physics', 'biology')" "partition='long'" \
		"time_end=$now - 600 - (seq - 101) * 21600" "state=if(seq % 10, 3, 5)" timelimit=28800 \
		"time_start=$now - 600 - (seq - 61) * 21600" "time_eligible=$now - 600 - (seq - 61) * 21600" \
		"time_submit=$now - 600 - (seq - 61) * 21600" \
		"admin_comment=if(seq % 2, '${past_record/runtime=3600.0s/runtime=864000.0s}', null)"
	past_steps 101 300 user_sec=1728000 \
		"time_end=(select time_start + 60 from test_job_table where job_db_inx = seq)"
}

# Without the file, the command would go by a policy that the controller has had time to read.
teardown() {
	echo 'version: 1' >"${SLURM_CONF%/*}/sfit.yaml"
}

# Undoes the wrapping of lines.
words() {
	tr -s ' \n' ' '
}

# on_terminal COMMAND: with 80 columns.
on_terminal() {
	TERM=xterm script -qec "stty cols 80; $1" /dev/null | tr -d '\r'
}

@test "one thread on a core that counts as two CPUs is not half idle" {
	run -0 sfit 3
	contains "$output" 'nothing is worth changing' '2 CPUs, 1 core' '100%'
	lacks "$output" '50%' '#SBATCH'
}

@test "pressure tells of too many threads, and of a cache in use" {
	contains "$(sfit 4)" 'more threads than it had CPUs' '93%'
	run -0 sfit 5
	contains "$output" 'cache is in use'
	lacks "$output" '--mem'
}

@test "a limit of zero gives amounts, and no share" {
	run -0 sfit 6
	contains "$output" 'need 900M, peak 950M'
	lacks "$output" nan inf '--mem' 'more memory'
}

@test "nineteen idle nodes of twenty are named" {
	contains "$(sfit 7)" '19 of 20 nodes did next to no work: c[02-20].'
}

@test "damaged and newer records are called so, and nothing is made up" {
	contains "$(sfit 8)" 'record is damaged' "Slurm's own"
	contains "$(sfit 9)" 'from a newer sfit'
	equal "$(sfit 8 9 --csv -o id,record,cpu,need)" $'id,record,cpu,need\n8,damaged,50,1024\n9,newer,,'
	contains "$(sfit 8 9)" '~50%' '1 damaged, 1 from a newer sfit'
}

@test "a JS1 record is read" {
	equal "$(sfit 12 --csv -o source,cpu,need,mem | tail -n 1)" js1,75,3072,37.5
}

@test "GPU figures are shown as peaks" {
	contains "$(sfit 13)" '2 GPUs' 'peaks 87%, 12G' 'not averages'
	contains "$(sfit top)" 'GPU use was not measured in 1 job with GPUs'
	equal "$(sfit -u alice --csv -o id,gpu_peak | grep ^13,)" 13,87
}

@test "advice stays within the site's policy" {
	contains "$(sfit 1)" '--mem=2300M' '--time=01:10:00'
	contains "$(sfit 10)" '--time=02:00:00'
	cat >"${SLURM_CONF%/*}/sfit.yaml" <<-'END'
		version: 1
		partitions:
		  main: {min: {mem: 3G}}
		rules:
		  - {name: lab, when: {group: lab, qos: normal}, max: {time: 90m}}
	END
	contains "$(sfit 1)" '--mem=3G' 'no deeper cut in memory'
	contains "$(sfit 10)" '--time=01:30:00' 'no more time than advised'
}

@test "JSON and CSV keep their fields" {
	run -0 sfit 1 --json
	equal "$(jq -c 'del(.jobs[0] | .submit, .start, .end)' <<<"$output")" \
		"$(jq -c . "$BATS_TEST_DIRNAME/reports_job.json")"
	equal "$(sfit 1 --csv | head -n 1)" "$(jq -r '.jobs[0] | keys_unsorted | join(",")' <<<"$output")"
	equal "$(jq -r '.jobs[0].end | fromdate' <<<"$output")" \
		"$(sql 'select time_end from test_job_table where id_job = 1')"
}

@test "colour only on a terminal and without NO_COLOR; 80 columns of ASCII in the C locale" {
	export LC_ALL=C
	contains "$(on_terminal 'sfit 1')" $'\e[33m'
	run -0 on_terminal 'export NO_COLOR=1; (sfit 7; sfit -a; sfit --name bob1; sfit top) 2>/dev/null'
	contains "$output" '#####...............'
	refute grep -E '[^ -~]|.{81}' <<<"$output"
}

@test "filters choose the jobs that sacct chooses" {
	local filter
	for filter in '-a -S now-30days -E now-12days' '-u bob -S now-60days -A biology' \
		'-a -S now-60days -E now -s F,to' '-a -S now-2days -r main --name past -M test'; do
		# shellcheck disable=SC2086 # several words
		equal "$(sfit $filter --csv -o id | tail -n +2)" \
			"$(sacct $filter -X -n -P -o JobID | sort -n)"
	done
}

@test "with no arguments a user sees their own jobs of the last week" {
	equal "$(as-user bob sfit --csv -o id | tail -n +2)" "$(seq 101 128)"
}

@test "columns can be chosen and sorted, with unknown figures last" {
	equal "$(sfit 9,1 12 2 -o JobID,need --sort=-need)" \
		$'JOBID  NEED\n12       3G\n1        2G\n2       ~1G\n9         -'
}

@test "the runs of one name get a summary and one request" {
	contains "$(sfit -u bob --name bob1 --summary)" 'Memory need: 2G to 2G' \
		'One request for the 7 runs' '#SBATCH --mem=2300M'
}

@test "top counts each job once, also its steps that ended long before it did" {
	# 200 jobs of 240 hours, 4 CPUs and 8G. All used half their CPUs; half 2G, the others 1G.
	equal "$(sfit top -S now-60days --limit 1 --csv | tail -n +2)" \
		bob,200,192000,96000,50,384000,312000,18.75,100,,0,0,0,0,0,0,0,,,,96000,0,0
	equal "$(sfit top -S now-60days -u bob --by account --json |
		jq -r '[.by, (.groups[] | .key, .jobs)] | join(" ")')" 'account physics 150 biology 50'
	contains "$(sfit top --by partition)" PARTITION $'\nlong ' $'\nmain ' '(total)' 'Left out'
}

# sized ID NAME MIB RECORD-WORDS [COLUMN=SQL...]: an attempt that had that much, three months ago.
sized() {
	past_jobs "$1" "$1" "job_name='$2'" "account='sized'" "mem_req=$3" "tres_alloc='1=4,2=$3,4=1'" \
		"time_end=$(date +%s) - 90 * 86400 + ($1 - 400) * 4000" timelimit=70 \
		"admin_comment='sfit1 cpu=90.0% nodes=1/1 accuracy=exact limit=$3M $4'" "${@:5}"
}

@test "reports keep what was asked for, and top adds up what sizing and retries saved and cost" {
	local requeued=state=1024 period=(-A sized -S now-100days)
	sized 401 lean 4096 'need=3500M asked=65536M given=4096M'
	sized 402 spiky 2048 'need=2048M oom=1 asked=8192M given=2048M' $requeued mem_req=8192
	sized 403 spiky 8192 'need=7000M asked=8192M given=8192M' id_job=402
	sized 404 hungry 1024 'need=1024M oom=1' $requeued mem_req=2048
	sized 405 hungry 2048 'need=2048M oom=1 asked=1024M given=2048M' $requeued id_job=404 mem_req=4096
	sized 406 hungry 4096 'need=3000M asked=1024M given=4096M' id_job=404

	contains "$(sfit 401)" '64G, cut to 4G' 'lowered --mem from 64G to 4G' 'more memory than needed' \
		'#SBATCH --mem=4G'
	contains "$(sfit 402)" 'ran again with the --mem of 8G'
	contains "$(sfit 402 | words)" 'attempt 1 had an OOM kill at its limit of 2G, which sfit had cut'
	contains "$(sfit 404 | words)" 'attempt 3 of the job, because attempt 2 had an OOM kill at its limit of 2G.'
	lacks "$(sfit 404)" 'other run'
	contains "$(sfit --kinds "${period[@]}")" 'For 2 kinds, LIMIT is what sfit changed'
	contains "$(sfit 404)" '1G, raised to 4G' '#SBATCH --mem=3'
	contains "$(sfit "${period[@]}")" '-o +asked,given'
	equal "$(sfit "${period[@]}" -n --csv -o id,asked,given | xargs)" \
		'401,65536,4096 402,8192,2048 402,8192,8192 404,, 404,1024,2048 404,1024,4096'
	contains "$(sfit top "${period[@]}" | xargs)" \
		'Sizing cut 2 attempts and saved 60.0 GiB-hours; 1 had to run again, which took 4.0 core-hours and 2.0 GiB-hours.' \
		'Retries gave 2 attempts more memory, and 1 completed; those that failed took 4.0 core-hours and 2.0 GiB-hours.'
	equal "$(sfit top "${period[@]}" --json | jq -c '.groups[0] |
		[.cut, .ran_again, .saved_gib_hours, .raised, .rescued, .lost_core_hours, .lost_gib_hours]')" \
		'[2,1,60,2,1,8,4]'
	lacks "$(sfit top)" Sizing Retries

	# As 25.11 leaves a cut job that timed out and ran again.
	sized 407 slow 2048 'need=2000M asked=8192M given=2048M' state=6
	equal "$(sfit top "${period[@]}" --json | jq -c '.groups[0] | [.cut, .ran_again, .saved_gib_hours]')" \
		'[3,2,60]'
}

# lent ID NAME RESERVED RECORD-WORDS [COLUMN=SQL...]: an hour's attempt of a job that asked for 8G.
lent() {
	sized "$1" "$2" "$3" '' "account='lent'" "tres_alloc='1=4,2=$3,4=1,5=$(($3 / 1024))'" \
		"admin_comment='sfit1 cpu=90.0% cpus=4 nodes=1/1 limit=8192M $4'" "${@:5}"
}

@test "a lowered job is judged by its request, and billed for its reservation" {
	local lowered='accuracy=exact asked=8192M given=2048M' period=(-A lent -S now-100days)
	lent 411 modest 2048 "need=1024M $lowered"
	lent 412 growing 2048 "need=7168M $lowered"
	lent 413 percpu 2048 'need=1024M accuracy=exact asked=2048M given=512M' 'mem_req=(1 << 63) + 512'

	contains "$(sfit 411 | words)" 'Memory 8G need 1G' '2G reserved' \
		'reservation to --mem=2G' 'stayed at the 8G' 'more memory than needed' '#SBATCH --mem=1200M'
	equal "$(sfit 411 --json | jq -c '[.notes[].code]')" '["lowered","runs"]'
	contains "$(sfit 412 | words)" 'nothing is worth changing' 'borrowed 5G'
	contains "$(sfit 413 | words)" '8G (2G/CPU)' '--mem-per-cpu=512M' '#SBATCH --mem-per-cpu=300M'
	equal "$(sfit 411 413 -n --csv -o allocated,limit,mem,unused_gib_hours,billing_hours | xargs)" \
		'2048,8192,12.5,7,2 2048,8192,12.5,7,2'
	contains "$(sfit seff 411)" 'Memory Efficiency: 12.50% of 8.00 GB (8.00 GB/node)' '2.00 GB was reserved'
	equal "$(sfit --kinds "${period[@]}" -n --csv --sort kind -o kind,limit,saved_gib_hours,billing_hours | xargs)" \
		'growing,8192,0,2 modest,8192,6.8281,2 percpu,8192,6.8281,2'
}

@test "an eviction is told on the page, is no OOM kill, and comes off the gain in top" {
	local evicted='oom=0 evicted=1 accuracy=lower-bound asked=8192M given=2048M'
	local period=(-A lent -S now-100days -E now-1day --name 'evict*')
	lent 421 evicted 2048 'need=1024M accuracy=exact asked=8192M given=2048M' state=5
	lent 422 evicted 2048 'need=1024M accuracy=exact asked=8192M given=2048M'
	# The requeue has overwritten the request.
	lent 423 evicted 2048 "need=4000M $evicted" state=1024 mem_req=8192

	run -0 sfit 423 --json
	equal "$(jq -c '[.notes[].code], .advice.sbatch' <<<"$output" | xargs)" '[evicted,lowered,borrowed,runs] []'

	lent 424 evicted 8192 'need=4096M accuracy=exact' id_job=423
	contains "$(sfit 423 | words)" 'attempt 2 of the job, because attempt 1 was evicted' \
		'Attempt 1 was evicted after 1h: its node ran short of memory while it needed 3.9G'
	lacks "$(sfit 423)" 'ran out of memory'
	equal "$(sfit --kinds "${period[@]}" -n --csv -o runs,kills,limit,need)" 4,0,8192,4096
	contains "$(sfit "${period[@]}" | words)" '1 run had to be evicted from a full node: 423'
	contains "$(sfit top "${period[@]}" | xargs)" \
		'Lending gained a net 10.0 GiB-hours on 3 lowered reservations; 1 eviction lost 4.0 core-hours.'
	lacks "$(sfit top "${period[@]}")" Sizing
	equal "$(sfit top "${period[@]}" --noheader --csv -o gib_hours,cut,ran_again,saved_gib_hours,lost_gib_hours)" 32,3,1,12,2
	contains "$(sfit top "${period[@]}" --by user,kind --csv | xargs)" ',waste,user,kind,evicted,net_gib_hours ' ',alice,evicted,1,10'
}

@test "an OOM kill by the node is blamed on the node" {
	lent 431 crowded 8192 'need=121M oom=0 node_oom=1 accuracy=exact' state=11
	lent 432 greedy 8192 'need=8192M oom=1 accuracy=exact' state=11

	equal "$(sfit 431 --json | jq -c '[.notes[].code], .advice.sbatch' | xargs)" '[node-out-of-memory] []'
	contains "$(sfit seff 431)" 'State: OUT_OF_MEMORY' 'because its node ran out of memory'
	lacks "$(sfit seff 431)" 'needs more than the limit'
	contains "$(sfit 432)" '#SBATCH --mem=16G'
}

@test "seff prints seff's lines" {
	equal "$(sfit seff -d 2)" "$(<"$BATS_TEST_DIRNAME/reports_seff.txt")"
	contains "$(sfit seff 9)" 'Memory Utilized: 0.00 MB' 'not measured is shown as zero'
	run -2 --separate-stderr sfit seff 999
	equal "$output|$stderr" '|Job not found.'
	run -1 sfit seff -v
	equal "$output" 'seff Version 2.1'
	run -1 sfit seff 1 2
	equal "${lines[0]}" 'Usage: seff [Options] <Jobid>'
}

# refuses MESSAGE ARGUMENT...
refuses() {
	run -2 sfit "${@:2}"
	contains "$output" "$1"
}

@test "an unknown job and a wrong call get clear messages" {
	run -1 sfit 1 999 5_1 -o id
	equal "$output" $'JOBID\n1\nsfit: job 999, 5_1 not found in accounting, or not recorded yet'
	refuses '"tpo" is not a command' tpo
	refuses '--user: "carol" is not a user' -u carol
	refuses '"DONE" is not a job state' -s DONE
	refuses '"soon" is not a time' -S soon
	refuses 'no column "memory"' -o id,memory
	refuses '--by takes user' top --by user,colour
}

@test "a period wider than slurmdbd allows for one query is read in narrower ones" {
	echo MaxQueryTimeRange=2-0 >>"${SLURM_CONF%/*}/slurmdbd.conf"
	clusterctl restart slurmdbd
	run -0 as-user bob sfit -S now-20days --csv -o id
	equal "${lines[*]}" "id $(seq -s ' ' 101 180)"
}

@test "a slow slurmdbd gets a sign of progress, and an unreachable one a clear message" {
	mariadb slurm_acct_db -e "lock tables test_job_table write;
		do sleep($((SFIT_EMULATED ? 8 : 2)))" 3>&- &
	wait_until 10 sh -c "mariadb -e 'show processlist' | grep -q 'do sleep'"
	contains "$(on_terminal 'sfit 1')" 'Reading from slurmdbd' 'Next time'
	clusterctl stop slurmdbd
	refuses 'sfit: cannot reach slurmdbd at localhost' 1
}
