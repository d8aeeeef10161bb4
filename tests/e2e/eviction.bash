# shellcheck shell=bash
# For tests in which n1 runs short of memory. Load after lending.
# shellcheck disable=SC2016 # the jobs expand their own

use_small_nodes() {
	sed -i 's/RealMemory=64000/RealMemory=800/' "$SLURM_CONF"
	clusterctl restart slurmctld n1 n2
	use_policy <<<'version: 1'
}

setup() {
	cd "$(mktemp -d)" && chmod 777 . || return
}

teardown() {
	touch go
	no_node_drained
}

# here NAME SBATCH-OPTION...: a job on n1, in the test's directory.
here() {
	job "$1" -w n1 -D "$PWD" "${@:2}" >/dev/null
}

# borrow NAME COMMAND [SBATCH-OPTION...]: starts a lowered job on n1, which runs the command, and notes
# in NAME.trace how far each attempt gets. The command is to end with the file "go".
borrow() {
	here "$1" --sfit-sizing=auto --mem=600 "${@:3}" --wrap "
		trap 'echo trap >>$1.trace' TERM EXIT
		echo begin >>$1.trace
		$2 write $1.up 0 await go
		echo end >>$1.trace"
	wait_until 60 test -e "$1.up"
}

# crowd_out [WORKLOAD]: a job that then uses nearly all of its own full reservation. It must come to no harm.
crowd_out() {
	here full --sfit-sizing=off --mem=500 --wrap "workload ${1:-hold 470} write full.up 0 await go"
	wait_until 60 test -e full.up
}

is_requeued() {
	[[ $(job_field "$(named "$1")" Restarts) == 1 && $(reservation_of "$(named "$1")") == 600 ]]
}

# ends_well NAME: it was evicted once, ran no line or trap after that, and then completed.
ends_well() {
	wait_until 60 is_requeued "$1"
	touch go
	drain_queue
	went "$(named "$1")" "REQUEUED:[1-2]??M COMPLETED:600M"
	equal "$(xargs <"$1.trace")" "begin begin end trap"
	went "$(named full)" COMPLETED:500M
	wait_until 30 pool_limit_is n1 none
}
