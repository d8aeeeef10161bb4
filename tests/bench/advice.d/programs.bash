# shellcheck shell=bash
# Real programs, and how to run them. Sourcing this starts the script again inside a cluster.
# shellcheck disable=SC2034,SC2154 # shared with that script

if [[ -z ${SFIT_CLUSTER:-} ]]; then
	# shellcheck source=tests/harness/packages.bash
	source "$harness/packages.bash"
	need_root
	install_packages xz-utils sqlite3 default-jdk-headless python3-numpy python3-mpi4py openmpi-bin
	exec "$bench/../cluster" -- "$0" "$@"
fi

# The nodes share one kernel, two cores and only a loopback interface.
mpirun='mpirun --bind-to none --mca btl self,tcp --mca btl_tcp_if_include lo'
mpirun+=' --mca oob_tcp_if_include lo --mca mpi_yield_when_idle 1'

# Name, sbatch's options, the command, and what is done before each run.
programs=(
	'sort|-c 2|sort --parallel=2 lines.txt >sorted.txt && cksum <sorted.txt'
	'xz|-c 4|xz -9 --stdout some-lines.txt >packed.xz && cksum <packed.xz'
	'sqlite-cold|-c 1|sqlite3 -readonly rows.db <lookups.sql|workload evict rows.db'
	'sqlite-warm|-c 1|sqlite3 -readonly rows.db <lookups.sql|workload read rows.db'
	'jvm|-c 2|java -Xmx3g -XX:+UseG1GC Churn'
	'numpy|-c 2|python3 arrays.py'
	'fork-pool|-c 4|python3 pool.py'
	'dev-shm|-c 1|cp rows.db /dev/shm/copy && b2sum /dev/shm/copy && rm /dev/shm/copy'
	"mpi-one-node|-N 1 -n 4|$mpirun python3 ranks.py"
	"mpi-two-nodes|-N 2 --ntasks-per-node=2|$mpirun python3 ranks.py"
)

make_inputs() {
	cp "$bench"/advice.d/* .
	javac Churn.java
	awk 'BEGIN { srand(1); while (n++ < 3000000) print rand(), rand(), rand() }' >lines.txt
	head -n 130000 lines.txt >some-lines.txt
	sqlite3 rows.db 'create table rows (id integer primary key, data blob);
		insert into rows select value, randomblob(1000) from generate_series(1, 400000)'
	sync lines.txt rows.db
}

has_ended() {
	local reason
	reason=$(squeue -h -j "$1" -o %r)
	[[ $reason != BeginTime ]] || hurry_requeued "$1"
	[[ -z $reason ]]
}

# run_times COUNT NAME [LINE...]: runs the program with those lines below its own, one run at a
# time. Prints the jobs' IDs.
run_times() {
	local job jobs=()
	printf '%s\n' '#!/bin/sh' "#SBATCH --job-name=$2 --time=60 $options" "${@:3}" "$command" >job.sh
	for _ in $(seq "$1"); do
		${before:-true}
		job=$(submit --error=/dev/null job.sh 2>/dev/null)
		wait_until 600 has_ended "$job"
		jobs+=("$job")
	done
	for job in "${jobs[@]}"; do record_of "$job" >/dev/null; done
	echo "${jobs[@]}"
}

# Runs the program once with plenty, as $probe, and sets $request to four times what it took.
find_request() {
	probe=$(run_times 1 "probe-$name" '#SBATCH --mem=8G')
	job_is "$probe" COMPLETED || die "$name does not run here"
	request=$(of_jobs '4 * (.[0].need + .[0].mapped)' "$probe")
}

# of_jobs JQ-FILTER JOB...
of_jobs() {
	sfit "${@:2}" --json | jq -r ".jobs | $1"
}
