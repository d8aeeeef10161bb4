# shellcheck shell=bash
# What the harness's scripts share.

# shellcheck disable=SC2034 # read by the scripts that source this
{
	top=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
	harness=$top/tests/harness
	cache=${SFIT_TEST_CACHE:-/var/cache/sfit-tests}
	# An MTA and promtool are unpacked here.
	mail_and_metrics=$cache/mail-and-metrics
	# Of an installed Slurm to test with, in place of Debian's. Each has a build of its own.
	slurm_prefix=${SFIT_SLURM_PREFIX:-}
	cluster_build=$top/build/cluster${slurm_prefix//\//-}
}
export PATH=$PATH:/usr/sbin:/sbin

die() {
	echo "${0##*/}: $*" >&2
	exit 2
}

need_root() {
	((EUID == 0)) || die "needs root, for namespaces and cgroups: use sudo"
}

plugin_directory() {
	local plugin
	if [[ -z $slurm_prefix ]]; then
		echo "/usr/lib/$(gcc -print-multiarch)/slurm-wlm"
		return
	fi
	plugin=$(find "$slurm_prefix"/lib*/ -maxdepth 3 -name select_cons_tres.so -print -quit 2>/dev/null)
	[[ -n $plugin ]] || die "there is no Slurm under $slurm_prefix"
	echo "${plugin%/*}"
}

# wait_until SECONDS COMMAND...: polls until the command succeeds, and fails at the deadline.
# Emulation is given five times as long.
wait_until() {
	local deadline=$((SECONDS + $1 * (${SFIT_EMULATED:-0} ? 5 : 1)))
	local pause=0.1
	((${SFIT_EMULATED:-0} == 0)) || pause=0.5
	shift
	until "$@"; do
		if ((SECONDS > deadline)); then
			echo "timed out waiting for: $*" >&2
			return 1
		fi
		sleep "$pause"
	done
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
	local output
	output=$("$@" 2>&1) || {
		echo "$output" >&2
		return 1
	}
}

# A process that cgroup v1 has frozen, as in a suspended job, does not die until it is thawed.
thaw_below() {
	find "$@" -name freezer.state -exec sh -c 'echo THAWED >"$1"' - {} \; 2>/dev/null || true
}
