# shellcheck shell=bash
# The Debian packages that the demo and the tests need, and how they get them.

# shellcheck disable=SC2034 # read by the scripts that source this
{
	build_packages=(gcc libc6-dev make autoconf automake pkgconf libhwloc-dev libyaml-dev
		libjansson-dev libsmartcols-dev zlib1g-dev libcmocka-dev mount iproute2 procps)
	test_packages=(bats jq git time bsdutils)
	lint_packages=(clang libclang-rt-dev clang-format clang-tidy shellcheck groff-base)
	# The package "chromium" would bring in the service dbus.
	browser_packages=(chromium-headless-shell fonts-dejavu-core)
	guest_packages=(mmdebstrap qemu-system-x86 e2fsprogs debian-archive-keyring)
	# Unpacked into the cache and seen only inside the test namespaces. Installing them would add
	# users and services, and could replace the machine's own Slurm.
	server_packages=(munge mariadb-server-core mariadb-client-core)
	mail_and_metrics_packages=(dma prometheus)
}
[[ -n ${slurm_prefix:-} ]] ||
	server_packages+=(slurmctld slurmd slurmdbd slurm-client slurm-wlm-mysql-plugin libslurm-dev)
servers=${cache:?}/servers${slurm_prefix:+-without-slurm}

missing_packages() {
	local package
	for package; do
		[[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			echo "$package"
	done
}

apt_install() {
	# One unreachable third-party source must not stop us; the install fails if it matters.
	[[ -n ${apt_updated:-} ]] || apt-get -qq update || true
	apt_updated=1
	DEBIAN_FRONTEND=noninteractive quietly apt-get -y --no-install-recommends \
		-o DPkg::Lock::Timeout=300 install "$@"
}

install_packages() {
	local missing
	command -v apt-get >/dev/null || die "needs Debian or a derivative, for apt-get"
	mapfile -t missing < <(missing_packages "$@")
	((${#missing[@]})) || return 0
	echo "Installing Debian packages: ${missing[*]}" >&2
	apt_install --no-remove "${missing[@]}"
}

# unpack_packages DIRECTORY PACKAGE...: they and what they depend on, as far as the machine lacks them.
unpack_packages() {
	local tree=$1 missing deb directory daemon
	[[ ! -d $tree ]] || return 0
	rm -rf "$tree.new"
	mkdir -p "$tree.new"/{debs/partial,usr/{bin,sbin,lib}}
	for directory in bin sbin lib; do ln -s "usr/$directory" "$tree.new/$directory"; done

	mapfile -t missing < <(missing_packages "${@:2}")
	if ((${#missing[@]})); then
		echo "Unpacking into $tree, not installing: ${missing[*]}" >&2
		apt_install --download-only -o "Dir::Cache::archives=$tree.new/debs" "${missing[@]}"
		for deb in "$tree.new"/debs/*.deb; do
			dpkg-deb --fsys-tarfile "$deb" | tar -x --keep-directory-symlink -C "$tree.new"
		done
	fi
	# The links that update-alternatives would have made.
	for daemon in "$tree.new"/usr/sbin/*-wlm; do
		[[ ! -e $daemon ]] || ln -s "${daemon##*/}" "${daemon%-wlm}"
	done
	rm -rf "$tree.new/debs"
	mv "$tree.new" "$tree"
}

prepare_machine() {
	install_packages "$@"
	unpack_packages "$servers" "${server_packages[@]}"
}

# with_servers COMMAND...: runs the command where Slurm's headers and libraries are in /usr.
with_servers() {
	# shellcheck disable=SC2016 # expanded by the inner shell
	unshare --mount sh -c \
		'mount -t overlay overlay -o "ro,lowerdir=$0/usr:/usr" /usr && exec "$@"' "$servers" "$@"
}
