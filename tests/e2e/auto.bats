#!/usr/bin/env bats
# `sizing: auto` acts as `advise`: it changes no job, and runs none again.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set in resize.bash
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy
load resize

setup_file() {
	use_policy <<-END
		version: 1
		rules:
		  - {when: {job-name: by_policy}, sizing: auto}
	END
	for kind in by_policy by_option; do job $kind -a 1-3 --mem=800 --wrap 'workload hold 20'; done
	wait_until 90 history_knows 6
}

@test "sfit try gives the owner the advice, and shows no cut" {
	local request=(-J by_policy --mem=800 --sfit-retry=2 --wrap true)
	contains "$(as-user alice sfit try "${request[@]}")" "would do, not 800M" \
		"runs again with twice as much, up to 2 times"
	lacks "$(as-user bob sfit try "${request[@]}")" "would do"
	equal "$(as-user alice sfit try --json "${request[@]}" | jq -c .sizing)" '{"mode":"auto","retry":2,"cut":null}'
}

@test "an oversized job gets advice, keeps its memory, and runs once even if it fails" {
	job by_policy --mem=800 --wrap 'echo $SLURM_MEM_PER_NODE; exit 3'
	job by_option --mem=800 --sfit-sizing=auto --wrap 'echo $SLURM_MEM_PER_NODE; exit 3'
	drain_queue
	for kind in by_policy by_option; do
		contains "$(said $kind)" "would do, not 800M"
		went "$(named $kind)" FAILED:800M
		equal "$(log_of $kind)" 800
	done
}
