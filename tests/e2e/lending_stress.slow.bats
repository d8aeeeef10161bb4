#!/usr/bin/env bats
# On small nodes, jobs grow together and as fast as they can, while daemons are killed at random.
# SFIT_STRESS_JOBS says how many; one in four has its full reservation.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in requeue.bash
load ../harness/helpers
load ../harness/delivery
load policy
load requeue
load lending

jobs=${SFIT_STRESS_JOBS:-48}
traces=$out/traces

# Each attempt notes when it begins, and how its program ended. It grows when the next wave begins.
make_script() {
	cat >"$out/grow" <<'END'
#!/bin/bash
trace=$SLURM_JOB_NAME.$SLURM_ARRAY_TASK_ID file=/dev/shm/$SLURM_JOB_ID
echo begin >>"$trace"
RANDOM=$SLURM_ARRAY_TASK_ID
mib=$(($1 + RANDOM % $2))
workload await "../go.$(<../wave)"
case $((SLURM_ARRAY_TASK_ID % 3)) in
0) workload hold "$mib" sleep 0.5 ;;
1) workload fork 4 hold $((mib / 4)) meet sleep 0.5 ;;
2) workload write "$file" "$mib" sleep 0.5 delete "$file" ;;
esac
echo "status $?" >>"$trace"
END
	chmod 755 "$out/grow"
}

# A slurmctld that is killed forgets what it has not saved, which takes it up to 5 s. It would start
# those jobs a second time, and drain their nodes, also without sfit. So no job starts meanwhile.
run_wave() {
	local node=n$((RANDOM % 2 + 1)) victim=$((RANDOM % 6)) pid
	scontrol update PartitionName=main State=UP
	sleep 2
	if ((victim == 0)); then scontrol update PartitionName=main State=DOWN && sleep 6; fi
	echo $(($1 + 1)) >"$out/wave.new" && mv "$out/wave"{.new,}
	touch "$out/go.$1"
	sleep "0.$((RANDOM % 10))"
	case $victim in
	0) clusterctl kill slurmctld && clusterctl start slurmctld ;;
	1) clusterctl kill $node && clusterctl start $node ;;
	2 | 3) ! pid=$(agent_pid $node) || xargs kill -KILL <<<"$pid" || true ;;
	*) ! pid=$(process_of $node sfit-guard) || xargs kill -KILL <<<"$pid" || true ;;
	esac
}

# Slurm holds a job whose launch a killed slurmd has failed.
release_held() {
	squeue -h -r -t PD -o '%i %r' | awk '/[Hh]eld/ { print $1 }' | xargs -r scontrol release
}

has_finished() {
	release_held
	queue_is_hurried_empty && queue_is_empty
}

# said_by_batch_steps TEXT: the IDs of the jobs that logged it, once for each time.
said_by_batch_steps() {
	cat "$SFIT_CLUSTER"/log/n[12].log | sed -n "s/.*\[\([0-9]*\)\.batch\].*sfit: $1.*/\1/p" | sort
}

setup_file() {
	local deadline=$((SECONDS + (400 + jobs * 2) * (${SFIT_EMULATED:-0} ? 3 : 1))) wave=0
	RANDOM=${SFIT_SEED:-1}
	sed -i 's/RealMemory=64000/RealMemory=1600/' "$SLURM_CONF"
	clusterctl set MinJobAge=3600 AuthInfo=cred_expire=10
	clusterctl restart slurmctld n1 n2
	allow_quick_requeues
	use_policy <<<'version: 1'
	learn --mem=400 lowered
	make_script
	mkdir -m 777 "$traces"
	echo 0 >"$out/wave"
	job full --sfit-sizing=off --mem=200 -D "$traces" -a "1-$((jobs / 4))%8" "$out/grow" 160 20
	job lowered --sfit-sizing=auto --mem=400 -D "$traces" -a "1-$((jobs - jobs / 4))" "$out/grow" 40 330
	between "$(reservation_of "$(named lowered)" | sort -n | head -n 1)" 8 200
	until has_finished; do
		((SECONDS < deadline)) || fail "still queued: $(squeue -o '%i %j %t %r %m')"
		run_wave $((wave++))
	done
}

@test "every job did all its work, and no script saw its program killed" {
	equal "$(find "$traces" -type f | wc -l)" "$jobs"
	equal "$(cd "$traces" && grep -L '^status 0$' -- *)" ""
	equal "$(cd "$traces" && grep '^status [^0]' -- *)" ""
	equal "$(squeue -h -r -t all -n full,lowered -o '%i %T' | grep -v COMPLETED)" ""
}

@test "jobs were evicted, none twice, and none that had its full reservation" {
	evicted=$(said_by_batch_steps 'the job is requeued with all')
	echo "# $(wc -l <<<"$evicted") of $jobs jobs were evicted" >&3
	[[ -n $evicted ]]
	equal "$(uniq -d <<<"$evicted")" ""
	equal "$(squeue -h -r -t all -n full -o %A | sort | comm -12 - <(echo "$evicted"))" ""
	lacks "$(sacct -D -n -P --name full -o State)" OUT_OF_MEMORY
}

@test "no node was drained, and no limit or file is left" {
	no_node_drained
	for node in n1 n2; do wait_until 30 pool_limit_is $node none; done
	equal "$(ls /dev/shm)" ""
}
