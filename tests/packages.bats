# What a site would install: built from a fresh clone in one Debian tree, and run from another that
# has only Slurm. It takes the last commit, not the working tree.
# shellcheck disable=SC2154 # set by the helpers that it loads

load harness/helpers
load harness/packages
load harness/debian

builder=$BATS_FILE_TMPDIR/builder
clean=$BATS_FILE_TMPDIR/clean
last_release=e31ab9c

build() {
	in_tree "$builder" env MAKEFLAGS="-j$(nproc)" sh -ec "cd /sfit; $*"
}

apt_into() {
	in_tree "$1" env DEBIAN_FRONTEND=noninteractive apt-get -y --no-install-recommends install "${@:2}"
}

setup_file() {
	local suite
	# shellcheck source=/dev/null
	suite=$(source /etc/os-release && echo "$VERSION_CODENAME")
	bootstrap "$suite" "$clean" "${server_packages[@]/libslurm-dev/procps}" iproute2 mount
	printf '#!/bin/sh\nexit 101\n' | install /dev/stdin "$clean/usr/sbin/policy-rc.d"
	cp /etc/resolv.conf /etc/hosts "$clean/etc"
	in_tree "$clean" apt-get -qq update
	cp -a "$clean" "$builder"
	apt_into "$builder" "${build_packages[@]}" libslurm-dev build-essential debhelper rpm
	git -c safe.directory='*' clone -q "file://$top" "$builder/sfit"
	build 'autoreconf -i; ./configure'
}

# Refuses one job and records another, on a cluster made of that tree's programs.
works_in() {
	# shellcheck disable=SC2016 # expanded by the cluster's shell
	"$top/tests/cluster" --root "$1" -- bash -ec 'source "$0/helpers.bash"
		printf "version: 1\npartitions: {main: {max: {nodes: 1}}}\n" >/etc/slurm/sfit.yaml
		clusterctl restart slurmctld
		contains "$(submit -N 2 --wrap true 2>&1)" "--nodes=2 is over the limit of 1"
		job=$(submit --wrap "sleep 1")
		contains "$(record_of "$job")" "nodes=1/1"
		contains "$(as-user alice sfit "$job")" COMPLETED
		equal "$(sfit doctor)" "No problems found."' "$harness"
}

slurm_version() {
	sed -n 's/^SLURM_VERSION = //p' "$builder/sfit/Makefile"
}

rpm_query() {
	build "rpm -qp $2 packages/$1-[0-9]*.$(uname -m).rpm"
}

@test "make distcheck: the tarball builds, passes, installs with any prefix or DESTDIR, uninstalls" {
	build make distcheck CFLAGS=-O0
}

@test "each role's deb brings what it needs, and no more" {
	build DEB_BUILD_OPTIONS=nocheck make deb
	cp "$builder"/sfit/packages/*.deb "$clean/tmp"
	local role wanted
	while read -r role wanted; do
		equal "$(dpkg-deb -f "$clean/tmp/$role"_*.deb Depends | grep -oE 'sfit[a-z-]*' | xargs)" \
			"$wanted"
	done <<-END
		sfit sfit-spank
		sfit-controller sfit-relay
		sfit-node sfit-spank sfit-relay
	END
	local version
	version=$(slurm_version)
	contains "$(dpkg-deb -f "$clean"/tmp/sfit-controller_*.deb Depends)" \
		"slurmctld (>= $version)" "slurmctld (<< $version.0~)"
	contains "$(dpkg-deb -f "$clean"/tmp/sfit-spank_*.deb Depends)" \
		"(>= ${version%.*})" "(<< ${version%.*}.999)"
}

@test "the debs change nothing in /etc, also when installed again, and work" {
	local before debs
	mapfile -t debs < <(cd "$clean" && printf '/%s\n' tmp/sfit*.deb)
	echo 'version: 1' >"$clean/etc/slurm/sfit.yaml"
	before=$(grep -r '' "$clean/etc/slurm")
	apt_into "$clean" "${debs[@]}"
	in_tree "$clean" dpkg -i "${debs[@]}"
	equal "$(grep -r '' "$clean/etc/slurm")" "$before"
	lacks "$(in_tree "$clean" dpkg -L sfit{,-controller,-node,-spank,-relay} | cut -d/ -f2)" etc
	works_in "$clean"
}

@test "an upgrade from the last release's debs loses no record, and its nodes go on reporting" {
	local old=$BATS_FILE_TMPDIR/old
	apt_into "$builder" libtool # only the last release needs it
	git -c safe.directory='*' -C "$top" archive --prefix=released/ "$last_release" | tar -x -C "$builder"
	build 'cd /released; autoreconf -i; ./configure; DEB_BUILD_OPTIONS="nocheck noopt" make deb'
	cp -a "$clean" "$old"
	cp -R "$builder/released/packages" "$old/tmp/released"
	in_tree "$old" sh -c 'dpkg -i /tmp/released/*.deb'
	"$top/tests/cluster" --root "$old" -- "$top/tests/upgrade" "$old/var/lib/dpkg" "$clean"/tmp/sfit*.deb
}

@test "the plugins export only their entry points, and link neither libslurm nor jansson" {
	exports() {
		nm -D --defined-only "$clean"/usr/lib/*/slurm-wlm/"$1" | awk '{ print $3 }' | LC_ALL=C sort
	}
	equal "$(exports job_submit_sfit.so | xargs)" \
		"fini init job_modify job_submit plugin_name plugin_type plugin_version"
	contains "$(exports spank_sfit.so)" slurm_spank_init slurm_spank_job_epilog
	equal "$(exports spank_sfit.so | grep -vE '^(slurm_spank_|plugin_|spank_plugin_version$)')" ""
	lacks "$(readelf -d "$clean"/usr/lib/*/slurm-wlm/*_sfit.so | grep NEEDED)" libslurm jansson
}

# Makes RPM's database say that a package of that name has Slurm's headers.
own_headers() {
	cat >"$builder/tmp/headers.spec" <<-END
		Name: $1
		Version: $(slurm_version)
		Release: 1
		Summary: Slurm's headers
		License: GPL
		%description
		%install
		install -D {,%{buildroot}}/usr/include/slurm/spank.h
		%files
		/usr/include/slurm/spank.h
	END
	build "rpmbuild -bb --define '_buildshell /bin/bash' --define '_rpmdir /tmp' /tmp/headers.spec
		rpm -qa | xargs -r rpm -e --justdb
		rpm -i --justdb --force-debian /tmp/*/$1-[0-9]*.rpm"
}

# Debian's RPM database knows none of the build's dependencies.
make_rpm() {
	build "make rpm RPMBUILD_FLAGS=\"--nodeps --nocheck --define 'optflags -O0' \
		--define '__arch_install_post /usr/lib/rpm/check-rpaths'\""
}

@test "the RPMs have the right files, and hold Slurm to its version" {
	own_headers slurm-devel
	make_rpm
	local version
	version=$(slurm_version)
	contains "$(rpm_query sfit -l)" /usr/bin/sfit man1/sfit.1 man5/sfit.yaml.5 completions/sfit
	contains "$(rpm_query sfit-controller -l)" /slurm-wlm/job_submit_sfit.so
	contains "$(rpm_query sfit-spank -l)" /slurm-wlm/spank_sfit.so
	contains "$(rpm_query sfit-relay -l)" /usr/libexec/sfit/sfit-relay
	lacks "$(rpm_query 'sfit*' -l | cut -d/ -f2)" etc
	contains "$(rpm_query sfit-controller --requires)" "slurm-slurmctld = $version" sfit-relay
	contains "$(rpm_query sfit-spank --requires)" "slurm >= ${version%.*}" \
		"slurm < ${version%.*}.999" libhwloc
	contains "$(rpm_query sfit-node --requires)" sfit-spank sfit-relay
	lacks "$(rpm_query sfit-spank --requires)" libslurm libyaml
	equal "$(rpm_query 'sfit*' --scripts)" ""
}

@test "the RPMs take OpenHPC's names from its headers' package" {
	own_headers slurm-devel-ohpc
	make_rpm
	contains "$(rpm_query sfit-controller --requires)" "slurm-slurmctld-ohpc = $(slurm_version)"
	contains "$(rpm_query sfit-spank --requires)" "slurm-ohpc >= " "slurm-ohpc < "
}

@test "the RPMs for a Slurm under another prefix put the plugins there, and need no RPM of Slurm" {
	build 'mkdir -p /opt/slurm/include /opt/slurm/lib/slurm
		cp -R /usr/include/slurm /opt/slurm/include
		cp -P /usr/lib/*/libslurm.so* /opt/slurm/lib
		./configure --with-slurm=/opt/slurm'
	make_rpm
	build ./configure
	contains "$(rpm_query sfit-controller -l)" /opt/slurm/lib/slurm/job_submit_sfit.so
	contains "$(rpm_query sfit-spank -l)" /opt/slurm/lib/slurm/spank_sfit.so
	equal "$(rpm_query 'sfit*' --requires | grep -E '^(lib)?slurm')" ""
	contains "$(build "cat packages/sfit-[0-9]*.rpm | rpm2archive - | tar -xzO ./usr/bin/sfit >/tmp/sfit
		readelf -d /tmp/sfit")" /opt/slurm/lib
}

@test "make install works with no options, and make uninstall takes it all away" {
	build make install
	mv "$builder/sfit" "$builder/elsewhere"
	works_in "$builder"
	mv "$builder/elsewhere" "$builder/sfit"
	build make uninstall
	equal "$(find "$builder/usr" -path '*sfit*' ! -type d)" ""
}
