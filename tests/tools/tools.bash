# shellcheck shell=bash
# For the tests with real tools, which `tests/run tools` installs. Load after e2e/same_result.
# shellcheck disable=SC2154 # set in harness/common.bash

jobs=$TMPDIR/jobs
# shellcheck disable=SC2034 # read by the tests
completed='COMPLETED|0:0'

# Users may not be able to read the checkout.
use_tools() {
	[[ -x $cache/tools/bin/snakemake-7.32.4 ]] || fail "the tools are missing: run tests/run tools" || return
	export PATH=$cache/tools/bin:$PATH
	cp -R "$top/tests/tools/jobs" "$jobs"
}

# start USER CASE COMMAND...: in the background. It leaves the files "stdout" and "status".
start() {
	# shellcheck disable=SC2016 # expanded by the inner shell
	in_case "$1" "$2" sh -c 'timeout 900 "$@" >stdout 2>logs/stderr; echo $? >status' - "${@:3}" \
		&>/dev/null 3>&- &
}

# has_ended USER CASE
has_ended() {
	[[ -s $SFIT_CLUSTER/home/$1/$2/status ]]
}

# succeeds USER CASE: waits for the command.
succeeds() {
	local directory=$SFIT_CLUSTER/home/$1/$2
	{ wait_until 300 has_ended "$1" "$2" && equal "$(<"$directory/status")" 0; } ||
		fail "$(tail -n 30 "$directory"/logs/*)"
}

# start_snakemake USER CASE cluster|slurm CONFIG...: its rule is named after the case. With CI=true it
# looks for the ends of jobs more often.
start_snakemake() {
	local executor=(--slurm)
	[[ $3 == slurm ]] || executor=(--cluster 'sbatch -o logs/%j --mem={resources.mem_mb}' --restart-times 1)
	start "$1" "$2" env CI=true snakemake-7.32.4 -s "$jobs/Snakefile" --jobs 3 "${executor[@]}" \
		--config "rule=$2" "${@:4}"
}
