#!/usr/bin/env bats
# Attempts that are requeued before accounting has heard of their start.
# shellcheck disable=SC2016 # the jobs expand their own
load ../harness/helpers
load policy
load requeue

setup_file() {
	allow_quick_requeues
	use_policy <<<'{version: 1, partitions: {"*": {retry: 1}}}'
}

@test "when half of 200 tasks are killed as they start, only those are raised, and each attempt has a record" {
	local id
	id=$(job burst -a 1-200%16 --mem=40 --wrap 'exec workload hold $((SLURM_ARRAY_TASK_ID % 2 ? 45 : 1))')
	drain_queue 400
	rows() { sacct -j "$id" -D -X -n -P --noconvert -o State,AllocTRES,AdminComment; }
	are_recorded() { (($(rows | grep -c '|sfit1 ') == 300)); }
	wait_until 150 are_recorded || fail "$(rows | wc -l) rows; without a record: $(rows | grep -v '|sfit1 ')"
	equal "$(rows | sed -E 's/\|[^|]*mem=([0-9]+M).*/:\1/' | sort | uniq -c | xargs)" \
		"100 COMPLETED:40M 100 COMPLETED:80M 100 REQUEUED:40M"
}
