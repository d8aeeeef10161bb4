# shellcheck shell=bash
# GPUs for the test cluster, after helpers.bash. tests/nvml/library.c says what they do.

nvml=/usr/lib/$(gcc -print-multiarch)/libnvidia-ml.so.1

# Gives the cluster a /dev of its own, without any GPU that the machine has.
make_own_dev() {
	mkdir /run/dev
	mount -t tmpfs -o mode=755 tmpfs /run/dev
	cp -a /dev/{null,zero,full,random,urandom,tty,fd,stdin,stdout,stderr} /run/dev
	install -d -m 1777 /run/dev/shm
	mount --bind /run/dev /dev
	mount --make-shared /dev # as under systemd
}

# use_nvml FILE: takes the library's place, for jobs that start from now on.
use_nvml() {
	rm -f "$nvml"
	cp "$1" "$nvml"
}

# On each node GPU 0 is busy, 1 is idle, 2 works half of the time, and 3 a little. Restart afterwards.
make_nvidia_gpus() {
	local gpu node
	make_own_dev
	for gpu in 0 1 2 3; do mknod "/dev/nvidia$gpu" c 195 "$gpu"; done
	echo 'NodeName=n[1-16] Name=gpu Type=a100 File=/dev/nvidia[0-3]' >/etc/slurm/gres.conf
	use_nvml /usr/libexec/sfit/test-nvml.so
	for node in n1 n2; do
		mkdir -p "/run/nvml/$node"
		set_load "$node" 0 90 40000
		set_load "$node" 1 0 0
		set_load "$node" 2 80 20000 1
		set_load "$node" 3 10 3000
	done
}

# set_load NODE GPU USE MIB [IDLE], or set_load NODE mode WORD...
set_load() {
	echo "${*:3}" >"/run/nvml/$1/new"
	mv "/run/nvml/$1/new" "/run/nvml/$1/$2"
}

# restart_confined NODE: the node gets ConstrainDevices=yes. It sees a cgroup.conf of its own, since
# later releases read that for each step.
restart_confined() {
	cat /etc/slurm/cgroup.conf - >/run/confined.conf <<<ConstrainDevices=yes
	unshare --mount sh -c "mount --bind /run/confined.conf /etc/slurm/cgroup.conf && clusterctl restart $1"
}

# start SBATCH-OPTION...: submits, waits until the job runs, and prints its ID.
start() {
	local job
	job=$(submit "$@") && wait_until 60 job_is "$job" RUNNING && echo "$job"
}

# has_read NODE JOB SECONDS: the job's first GPU has been read for that long.
has_read() {
	awk -v least="$3" '{ split($4, parts, "/") } END { exit !(parts[2] + 0 >= least) }' \
		"$SFIT_CLUSTER/spool/$1/sfit/gpus/$2.tally" 2>/dev/null
}

# gpus_of JOB: such as "n1:0=90 n1:1=0", with the use of each.
gpus_of() {
	record_of "$1" >/dev/null &&
		sfit "$1" --json | jq -r '[.gpus[] | "\(.node):\(.id)=\(.use)"] | join(" ")'
}

# held_by_readers NODE: a line for each reader, with the GPUs that it has open.
held_by_readers() {
	local pid
	for pid in $(pgrep -f "sfit-relay agent [^ ]* $1( |\$)"); do
		find "/proc/$pid/fd" -lname '*/nvidia[0-9]' -printf '%l\n' | sed 's/.*nvidia//' | sort | xargs -r
	done | sort
}

no_reader_is_left() {
	wait_until 30 refute pgrep -x sfit-gpus &>/dev/null || fail "a reader outlives its job"
}

# For text that may be wrapped or aligned.
squeezed() {
	tr -s '\n ' ' '
}
