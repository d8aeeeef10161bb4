#!/usr/bin/env bats
# sfit metrics and its alert rules, judged by Prometheus' own promtool.
# shellcheck disable=SC2154 # set by the helpers that it loads

load ../harness/helpers
load ../harness/delivery
load history
load policy
load requeue
load lending

promtool() {
	"$(unpacked /usr/bin/promtool)" "$@"
}

# metric NAME{LABELS}: its value.
metric() {
	sfit metrics | name="sfit_$1 " awk 'index($0, ENVIRON["name"]) == 1 { print $NF }'
}

metric_is() {
	[[ $(metric "$1") == "$2" ]]
}

# has LINE...: among the metrics, which promtool passes.
has() {
	local all line
	all=$(sfit metrics) && promtool check metrics <<<"$all" || return
	for line; do grep -qxF "sfit_$line" <<<"$all" || fail "no $line in: $all" || return; done
}

setup_file() {
	use_policy <<'END'
rules:
  - {name: 'a "long" job\', when: {time: ">1h"}, reject: too long}
  - {name: twice, when: {job-name: one}, warn: first}
  - {name: twice, when: {job-name: two}, warn: second}
END
}

@test "promtool tests the rules, which use only metrics that exist" {
	promtool test rules "$BATS_TEST_DIRNAME/alerts_test.yml"
	grep -oE 'sfit_\w+' /usr/share/sfit/alerts.yml | sort -u | while read -r name; do
		grep -qw "$name" /usr/bin/sfit || fail "sfit has no $name"
	done
}

@test "a healthy cluster, which has no record yet" {
	wait_until 30 delivery_is nodes=2 publisher=running
	has 'up{part="'{plugin,policy,description,journal,publisher,slurmdbd}'"} 1' 'nodes{state="ok"} 2' \
		'nodes{state="silent"} 0' 'backlog_reports 0' 'last_record_timestamp_seconds 0'
}

@test "verdicts by rule, whatever the rules are called" {
	refused 'too long' sbatch -t 2:00:00 --wrap true
	scancel "$(held -t 5 -J one)" "$(held -t 5 -J two)"
	has 'rule_verdicts_total{rule="rule a \"long\" job\\",mode="enforce",verdict="refused"} 1' \
		'rule_verdicts_total{rule="rule twice",mode="enforce",verdict="warned"} 2' \
		'rule_matches_total{rule="rule twice",mode="enforce"} 2'
}

@test "the last record, use against request, and evictions; more users and jobs add no sample" {
	local end=$((EPOCHSECONDS - 100)) gib_hour=$((3600 << 30)) before
	past_jobs 900 900 time_end=$((end - 86400)) "admin_comment='$past_record'"
	has "last_record_timestamp_seconds $((end - 86400))"

	past_jobs 901 902 time_end=$end "admin_comment='$past_record'" "partition='old'"
	past_jobs 903 903 time_end=$end "partition='old'"
	past_jobs 904 904 time_end=$end "partition='lent'" "tres_alloc='1=4,2=1024,4=1'" \
		"admin_comment='$past_record asked=8192M given=1024M evicted=1'"
	has "last_record_timestamp_seconds $end" 'recent_jobs{partition="old"} 3' \
		'recent_unrecorded_jobs{partition="old"} 1' 'recent_evicted_jobs{partition="old"} 0' \
		'recent_cpu_seconds{partition="old",amount="'{'requested"} 28800','used"} 14400'} \
		'recent_'{lowered,evicted}'_jobs{partition="lent"} 1' \
		'recent_memory_byte_seconds{partition="old",amount="used"} '$((4 * gib_hour)) \
		'recent_memory_byte_seconds{partition="lent",amount="requested"} '$((8 * gib_hour)) \
		'recent_memory_byte_seconds{partition="lent",amount="reserved"} '$gib_hour

	before=$(sfit metrics | wc -l)
	past_jobs 1000 1200 time_end=$end "admin_comment='$past_record'" "partition='old'" id_user=seq job_name=seq
	equal "$(sfit metrics | wc -l)" "$before"
}

@test "the file is for node_exporter to read, and only an admin may gather metrics" {
	local file=$BATS_TEST_TMPDIR/sfit.prom
	equal "$(umask 077 && sfit metrics -o "$file" 2>&1)" ""
	equal "$(stat -c %a "$file")" 644
	promtool check metrics <"$file"
	contains "$(as-user slurm sfit metrics)" 'sfit_recent_jobs{partition="old"} 204'
	run as-user alice sfit metrics
	equal "$status $output" "2 sfit: run this as root or SlurmUser, who may see every job"
	run sfit metrics -o "$BATS_TEST_TMPDIR"
	equal "$status $output" "2 sfit: $BATS_TEST_TMPDIR is not a regular file"
}

@test "memory that is lent" {
	local id
	learn '-t 5 --mem=600' small
	# A node sends its figures in its next slot, or when its agent starts.
	id=$(job small -t 5 --mem=600 -w n1 --sfit-sizing=auto --wrap "workload write $out/runs 0 await $out/end")
	wait_until 30 test -e "$out/runs"
	kill -KILL "$(sender_pid n1)"
	between "$(reservation_of "$id")" 8 300
	wait_until 30 metric_is lent_memory_bytes $(((600 - $(reservation_of "$id")) << 20))
	touch "$out/end"
}

@test "a node without the plugin is named, whether its slurmd has been restarted or not" {
	clusterctl restart slurmctld
	unshare --mount sh -c 'mount --bind /dev/null /etc/slurm/plugstack.conf && clusterctl restart n2'
	clusterctl restart n1
	wait_until 30 delivery_is nodes=1
	mv "$(plugin_directory)/spank_sfit.so" "$BATS_TEST_TMPDIR"
	sleep 25
	wait_until 30 metric_is 'nodes{state="not_recording"}' 1
	wait_until 30 metric_is 'nodes{state="silent"}' 1
	has 'node_fault{node="n1",fault="not_recording"} 1' 'node_fault{node="n2",fault="silent"} 1'
	contains "$(sfit doctor --json | jq -r '.findings[] | select(.check == "nodes") | .text')" \
		"has not been heard from: n2" "(spank_sfit.so is missing, or not in plugstack.conf): n1"
}

@test "a rejected policy and daemons that are down are metrics, not failures" {
	write_policy <<<'partitons: {}'
	wait_until 10 metric_is 'up{part="policy"}' 0
	clusterctl stop slurmctld slurmdbd
	has 'up{part="plugin"} 0' 'up{part="slurmdbd"} 0'
}
