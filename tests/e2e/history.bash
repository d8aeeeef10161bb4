# shellcheck shell=bash
# Writes finished jobs straight into slurmdbd's tables, for histories that would take too long to
# run or need hardware that the test cluster lacks.

# insert_rows TABLE FIRST LAST COLUMN=SQL...: one row for each `seq` from FIRST to LAST. A column's
# last value counts, and those not named are zero or empty, as they differ between releases.
insert_rows() {
	local table=$1 first=$2 last=$3 pair column columns='' values=''
	local -A row
	shift 3
	for pair; do row[${pair%%=*}]=${pair#*=}; done
	for column in "${!row[@]}"; do
		columns+=,\`$column\`
		values+=,${row[$column]}
	done
	sql "set sql_mode = ''; insert into $table (${columns#,}) select ${values#,}
		from (select cast(seq as signed) as seq from seq_${first}_to_$last) as numbers"
}

# past_jobs FIRST-ID LAST-ID [COLUMN=SQL...]: by default alice's, with 4 CPUs and 8G, which ran for
# one hour of four, completed a day ago and have no record.
past_jobs() {
	local end=$(($(date +%s) - 86400)) pair
	for pair; do [[ $pair != time_end=* ]] || end="(${pair#*=})"; done
	insert_rows test_job_table "$1" "$2" job_db_inx=seq id_job=seq id_array_task=4294967294 \
		het_job_offset=4294967294 id_user="$(id -u alice)" id_group="$(id -g alice)" \
		id_qos=1 "job_name='past'" "account='lab'" "partition='main'" "nodelist='n1'" \
		"submit_line='sbatch job.sh'" "work_dir='/home/alice'" nodes_alloc=1 cpus_req=4 \
		mem_req=8192 timelimit=240 state=3 "tres_req='1=4,2=8192,4=1'" \
		"tres_alloc='1=4,2=8192,4=1'" "time_submit=$end - 3660" \
		"time_eligible=$end - 3660" "time_start=$end - 3600" "time_end=$end" "${@:3}"
}

# past_steps FIRST-ID LAST-ID [COLUMN=SQL...]: a batch step for each of those jobs, by default with
# two CPU-hours and 1G.
past_steps() {
	local job='from test_job_table where job_db_inx = seq'
	insert_rows test_step_table "$1" "$2" job_db_inx=seq id_step=-5 step_het_comp=4294967294 \
		"step_name='batch'" "nodelist='n1'" nodes_alloc=1 task_cnt=1 state=3 user_sec=7200 \
		"time_start=(select time_start $job)" "time_end=(select time_end $job)" \
		"tres_usage_in_tot='2=1073741824'" "tres_usage_in_max='2=1073741824'" \
		"tres_usage_in_ave='2=1073741824'" "${@:3}"
}

# The record of such a job that kept two CPUs busy and needed 2G.
# shellcheck disable=SC2034 # read by the scripts that source this
past_record='sfit1 cpu=50.0% mem=25.0% need=2048M peak=2100M limit=8192M cputime=7200.0s'
past_record+=' runtime=3600.0s cpus=4 nodes=1/1 oom=0 accuracy=exact cores=4 busiest=2.1'
past_record+=' need_per_node=2048M need_per_cpu=512M swap=0M refault=0M'
