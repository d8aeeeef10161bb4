# shellcheck shell=bash
# For the benchmarks that time calls inside slurmctld.

# shellcheck disable=SC2034 # read by the scripts that source this
plugins=$(dirname "$(find /usr/lib -name job_submit_lua.so)")

# quantile SHARE
quantile() {
	sort -g | awk -v share="$1" '{ v[NR] = $1 } END { print v[1 + int((NR - 1) * share)]; exit !NR }'
}
