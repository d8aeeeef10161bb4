# shellcheck shell=bash
# Debian trees of other releases, from the machine's own mirror and with its apt options.

# bootstrap SUITE DIRECTORY PACKAGE...
bootstrap() {
	local suite=$1 directory=$2 mirror IFS=,
	shift 2
	# shellcheck disable=SC2016 # apt's own syntax
	mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' | sed -n 1p)
	[[ -n $mirror ]] || die "apt knows no Debian mirror: run apt-get update"
	# mmdebstrap keeps install scripts from starting services, and its own namespaces end any
	# that slip through.
	quietly unshare --mount --pid --fork --kill-child --mount-proc \
		mmdebstrap --mode=root --variant=apt ${1:+--include="$*"} \
		--aptopt="$(apt-config dump Acquire | grep -iE 'proxy|check-(date|valid)' || echo '//')" \
		--dpkgopt=force-unsafe-io "$suite" "$directory" "$mirror"
}

# in_tree DIRECTORY COMMAND...: chroot, with /proc and /dev, and nothing left running.
in_tree() {
	# shellcheck disable=SC2016 # expanded by the inner shell
	unshare --mount --pid --fork --kill-child sh -ec '
		mount -t proc proc "$0/proc"
		mount --rbind /dev "$0/dev"
		exec env -i PATH=/usr/bin:/usr/sbin HOME=/root chroot "$0" "$@"' "$@"
}
