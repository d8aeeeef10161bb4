#!/usr/bin/env bats
# Follows the two guides from top to bottom. The commands and policies come from the guides themselves.
# shellcheck disable=SC2016,SC2154 # the jobs expand their own; set by the helpers that it loads
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy
load requeue

# Writes each fenced block of a guide to its own files: NAME.N.yaml, or NAME.N.command for each "$ "
# line and NAME.N.shown for the output below it; or NAME.lua.
split_guide() {
	awk -v to="$BATS_FILE_TMPDIR/$1" '
		function begin(suffix) { file = sprintf("%s.%02d.%s", to, ++n, suffix) }
		/^```/ && language { language = ""; next }
		/^```/ {
			language = substr($0, 4)
			if (language == "yaml") begin("yaml")
			else if (language == "lua") file = to ".lua"
			else if (language != "console") { print FILENAME ":" NR ": not yaml, lua or console"; exit 1 }
			next
		}
		!language { next }
		language == "console" && sub(/^\$ /, "") { begin("command") }
		{ print >file }
		language == "console" && !/\\$/ { sub(/command$/, "shown", file) }
	' "$top/docs/guide-$1.md"
}

# A text without what differs from run to run: amounts, bars and spacing.
wording() {
	LC_ALL=C sed -E 's/(<?[0-9][0-9.:]*[KMGhms%]?)+/N/g; s/(█|░)+| [#.]{20}//g; s/ +/ /g; s/^ | $//g'
}

steps_left() {
	find "$BATS_FILE_TMPDIR" -name "$guide.*.command" -o -name "$guide.*.yaml" | sort
}

# edit_policy FILE: a block that starts with "rules:" replaces only the rules. Any other is the whole policy.
edit_policy() {
	if [[ $(head -n 1 "$1") == rules: ]]; then
		sed -i '/^rules:/,$d' sfit.yaml && cat "$1" >>sfit.yaml
	else
		cp "$1" sfit.yaml
	fi
}

# next TEXT: takes the guide's next step, which must have that text. A command must succeed, and print
# the lines that the guide shows. What it printed is in $output.
next() {
	local step line printed
	step=$(steps_left | head -n 1)
	contains "$(<"$step")" "$1" || return
	mv "$step" "$step.done"
	[[ $step == *.command ]] || { edit_policy "$step.done" && return; }
	run -0 "${reader[@]}" bash -e -c "$(<"$step.done")"
	[[ -f ${step%command}shown ]] || return 0
	printed=$(wording <<<"$output")
	while read -r line; do
		contains "$printed" "$line" || return
	done < <(grep -vxF ... "${step%command}shown" | wording)
}

as_researcher() {
	guide=researchers reader=(as-user alice)
	cd ~alice || return
}

as_admin() {
	guide=admins reader=()
	cd "$TMPDIR" || return
}

# The next step puts the policy in force.
next_installs() {
	local before
	before=$(log_count "is in force")
	next 'install -m 644 sfit.yaml'
	wait_until 10 log_count_exceeds "is in force" "$before"
}

script() {
	printf '#!/bin/sh\n%s\n' "$2" >~alice/"$1"
}

# Slurm can be built without it.
has_lua() {
	[[ -f $(scontrol show config | sed -n 's/^PluginDir *= //p')/job_submit_lua.so ]]
}

accounting_has_running() {
	[[ $(sacct -j "$1" -X -n -P -o State) == RUNNING ]]
}

# sweep_is_lowered [SBATCH-OPTION...]
sweep_is_lowered() {
	[[ $(as-user alice sbatch --test-only --mem=4G "$@" sweep.sh 2>&1) == *reserving* ]]
}

setup_file() {
	allow_quick_requeues
	split_guide researchers
	split_guide admins
	script align.sh 'workload spike 600 await go'
	script sweep.sh 'workload hold $((SLURM_ARRAY_TASK_ID * 50))'
	script assemble.sh 'workload hold 300'
	# The mount is the cluster's own.
	mount -t tmpfs tmpfs /var/log
	mkdir /var/log/slurm
	ln -s "$SFIT_CLUSTER/log/slurmctld.log" /var/log/slurm
	sacctmgr -i add account lab && sacctmgr -i add user alice account=lab
	use_policy <<<'partitions: {main: {max: {time: 7d}}}'
}

@test "researchers: a first job, and its page" {
	as_researcher
	next 'sfit limits'
	contains "$output" 7d
	next 'sfit try'
	next 'align.sh'
	wait_until 30 accounting_has_running 1
	next 'sfit -s R'
	contains "$output" align.sh
	touch go
	wait_until 60 has_record 1
	next 'sfit last'
	between "$(sed -n 's/^#SBATCH --mem=//p' <<<"$output")" 650 800
}

@test "researchers: an array" {
	as_researcher
	next --array
	wait_until 60 history_knows 4
	next 'sfit last'
	between "$(sed -n 's/^#SBATCH --mem=//p' <<<"$output")" 170 400
}

@test "researchers: a workflow" {
	as_researcher
	job snakejob.trim.1.sh --mem=4G --wrap 'workload hold 50'
	job 'nf-COUNT_(liver)' --mem=4G --wrap 'workload hold 50'
	wait_until 60 history_knows 6
	next --kinds
	contains "$output" $'\ntrim ' $'\nCOUNT '
	next mkdir
	next snakemake
	contains "$(<profile/config.yaml)" trim:mem_mb=
	next nextflow
	contains "$(<sfit.config)" COUNT 'memory = '
}

@test "researchers: a retry" {
	as_researcher
	next --sfit-retry
	drain_queue 60
	next 'grep sfit:'
	went "$(named assemble.sh)" '*:200M COMPLETED:400M'
	wait_until 60 has_record "$(named assemble.sh)"
	job align.sh --mem=8G -t 60 align.sh
	wait_until 60 has_record "$(named align.sh)"
	equal "$(steps_left)" ""
}

@test "admins: a dump is replayed without a cluster or a policy" {
	as_admin
	next sacct
	SLURM_CONF=/nowhere next 'sfit replay --from'
	contains "$output" 'GiB-hours saved'
	between "$(awk '$1 == "Lowered" { print $2 }' <<<"$output")" 1 9
}

@test "admins: the installation is checked" {
	as_admin
	if has_lua; then
		cat >/etc/slurm/job_submit.lua <<-END
			function slurm_job_submit(job_desc)
				if job_desc.name ~= "banned" and job_desc.work_dir then return slurm.SUCCESS end
				slurm.log_user("the script says no")
				return slurm.ERROR
			end
			function slurm_job_modify() return slurm.SUCCESS end
		END
		clusterctl set JobSubmitPlugins=sfit,lua
		clusterctl restart slurmctld
		wait_until 20 description_is ok
	fi
	next 'sfit doctor'
	next 'sfit top'
	contains "$output" $'\nalice '
}

@test "admins: beside Lua, the policy only logs" {
	as_admin
	next 'sfit init'
	sfit check sfit.yaml
	next 'mode: log'
	next 'sfit check'
	next 'sfit replay --config'
	contains "$output" 'would have refused'
	next_installs
	run -0 as-user alice sbatch --hold --time=3-0 --wrap true
	lacks "$output" limit
	! has_lua || refused 'the script says no' sbatch -J banned --wrap true
	wait_until 10 log_has slurmctld 'would have refused'
	next grep
	contains "$output" 'user alice would have refused'
}

@test "admins: advice, and then retries for one account" {
	as_admin
	next 'sizing: advise'
	next_installs
	refused 'over the limit' sbatch --time=3-0 --wrap true
	run -0 as-user alice sbatch --hold --mem=4G --time=1:00:00 sweep.sh
	contains "$output" 'would do, not 4G'

	next 'retry: 2'
	next_installs
	contains "$(as-user alice sfit try --mem=4G sweep.sh)" 'up to 2 times'
	refused 'over the limit' sbatch --time=3-0 --wrap true
}

@test "admins: memory is lent once Lua comes first, and lets sfit's calls pass" {
	as_admin
	next 'sizing: auto'
	if has_lua; then
		contains "$(sfit check sfit.yaml 2>&1)" 'sizing: auto lowers nothing: sfit is not the last'
		clusterctl set JobSubmitPlugins=lua,sfit
		clusterctl restart slurmctld
		run -1 sfit doctor
		contains "$(xargs -d '\n' <<<"$output" | tr -s ' ')" "$(xargs <"$BATS_FILE_TMPDIR/admins.lua")"
		sed -i "/slurm_job_submit/r $BATS_FILE_TMPDIR/admins.lua" /etc/slurm/job_submit.lua
		clusterctl restart slurmctld n1 n2
		refused 'the script says no' sbatch -J banned --wrap true
	fi
	wait_until 120 sweep_is_lowered --sfit-sizing=auto
	refute sweep_is_lowered
	next_installs
	lacks "$(sfit check sfit.yaml 2>&1)" 'lowers nothing'
	next 'sfit doctor'
	sweep_is_lowered --account=lab
	refute sweep_is_lowered --no-requeue
	job sweep.sh --mem=4G --wrap 'workload hold 50'
	contains "$(said sweep.sh)" 'limit is still 4G'
	wait_until 60 has_record "$(named sweep.sh)"
	next 'sfit top'
	contains "$output" 'Retries gave 1 attempt' 'Lending gained'
	equal "$(steps_left)" ""
}
