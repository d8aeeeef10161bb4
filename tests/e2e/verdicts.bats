#!/usr/bin/env bats
# The example sites' verdicts from "sfit try" and from the real sbatch, and the rest of "sfit try".
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy

sites=$BATS_TEST_DIRNAME/../../etc/sites

# Reads "OPTIONS<tab>VERDICT<tab>EXPECTED", and adds what both commands make of the options.
run_trials() {
	local site=$1 options verdict expected tried try_status said id line
	while IFS= read -r line; do
		IFS='|' read -r options verdict expected <<<"${line//$'\t'/|}"
		# shellcheck disable=SC2086 # several options
		{
			try_status=0
			tried=$(sfit try --json -- $options 2>/dev/null) || try_status=$?
			said=$(sbatch --hold --wrap true $options 2>&1) || true
		}
		id=0
		[[ ! $said =~ Submitted\ batch\ job\ ([0-9]+) ]] || id=${BASH_REMATCH[1]}
		printf '%s\t' "$site" "$options" "$verdict" "$expected" "$try_status" \
			"${tried//$'\n'/}" "$id"
		printf '%s\n' "${said//$'\n'/ }"
	done
}

# try_site SITE GPU-PERCENT PARTITIONS
try_site() {
	local count=$((${SFIT_EMULATED:-0} ? 5 : 100))
	use_policy <"$sites/$1.yaml"
	{
		sed -n "s/^$1\t//p" "$BATS_TEST_DIRNAME/../data/cases.tsv"
		awk -v seed="$((${SFIT_SEED:-1} * 7919 + ${#3}))" -v count="$count" -v gpu_percent="$2" \
			-v partitions="$3" -f "$BATS_TEST_DIRNAME/random.awk" -f "$BATS_TEST_DIRNAME/requests.awk" |
			sed 's/$/\tany\t/'
	} | as-user alice bash -c "$(declare -f run_trials); run_trials $1" >>"$BATS_FILE_TMPDIR/trials"
}

setup_file() {
	sacctmgr -i add qos urgent >/dev/null
	add_site_partitions
	clusterctl restart slurmctld
	try_site ftp 0 'a64fx|a64fx|nvidia100_2|dual_a_max|amd-milan-mi100,amd-milan-mi250'
	try_site tahoma 35 'medium|xlarge|gpu|gpu|medium,xlarge'
	try_site medusa 0 medusa
	try_site teaching 50 'express|normal|long|zen4|gpuexpress|gpu4090|gpuh200|gpu4090,normal'
	jobdesc list >"$BATS_FILE_TMPDIR/jobs"
}

ask() {
	jq -nrR --slurpfile jobs "$BATS_FILE_TMPDIR/jobs" "$(<"$BATS_TEST_DIRNAME/verdicts.jq") $1" \
		"$BATS_FILE_TMPDIR/trials"
}

none() {
	local found
	found=$(ask "$1") && equal "$found" ""
}

@test "every case was tried, and generated requests were both accepted and refused" {
	equal "$(ask '[rows] | length')" "$(grep -vc '^#' "$BATS_TEST_DIRNAME/../data/cases.tsv")"
	between "$(ask '[trials | select(.verdict == "any") | .real != null] |
		100 * (map(select(.)) | length) / length')" 15 85
}

@test "sfit try gives every case its verdict" {
	none try_meets_rows
}

@test "sbatch gives every case its verdict" {
	none sbatch_meets_rows
}

@test "sfit try and sbatch agree on verdicts, messages and the resulting jobs" {
	none disagreements
}

packing() {
	sfit try --config "$sites/medusa.yaml" --json -- -p medusa "$@" |
		jq -r '.packing | "\(.jobs) \(.["idle-cpus"])"'
}

@test "sfit try says how many such jobs run at once" {
	equal "$(packing -c 1 --mem=4G)" "123 1"
	equal "$(packing -c 1 --mem=5G)" "97 27"
	equal "$(packing -c 2 --mem=20G)" "28 68"
}

@test "sfit try reads a script, and shows which block or rule did what" {
	printf '#!/bin/sh\n#SBATCH -p medusa -t 5\n#SBATCH --mem=5G\ntrue\n' >"$BATS_TEST_TMPDIR/job"
	run -0 sfit try --config "$sites/medusa.yaml" --as bob -t 11:00:00 "$BATS_TEST_TMPDIR/job"
	contains "$output" "Accepted in partition medusa" "--time=11:00:00" "--mem=5G" \
		"from rule guests-wait" "rule keep-jobs-short (line" "Many short jobs" \
		"runs 97 such jobs at once, with 27 of its 124 CPUs idle"
	run -0 sfit try --config "$sites/medusa.yaml" --as bob --group ipsy -p medusa
	lacks "$output" --nice
}

@test "sfit try judges interactive jobs, components and the default partition" {
	run -0 sfit try --config "$sites/teaching.yaml" --json --interactive -- -p normal -t 9:00:00 bash
	equal "$(jq .job.time <<<"$output")" 240
	run -1 sfit try --config "$sites/ftp.yaml" --json -- -p a64fx : -p a64fx -N 9
	equal "$(jq -c '[.accepted, .components[].accepted, .messages[0].field]' <<<"$output")" \
		'[false,true,false,"nodes"]'
	run -1 sfit try --config "$sites/ftp.yaml" -- -t 2-0
	contains "$output" "in partition main"
}

@test "sfit try finds the default partition however slurm.conf spells it" {
	cd "$BATS_TEST_TMPDIR"
	printf '%s\n' 'PartitionName=haswell Default=NO # Default=YES' 'include parts.conf' >slurm.conf
	for line in 'PartitionName=a64fx Default=YES' $'partitionname="a64fx" \\\n  default = 1\r'; do
		echo "$line" >parts.conf
		SLURM_CONF=$PWD/slurm.conf run -1 sfit try --config "$sites/ftp.yaml" -- -N 9
		contains "$output" "in partition a64fx"
	done
}

@test "sfit try says that it judges for this cluster only" {
	run -0 sfit try --config "$sites/ftp.yaml" -- -M other -p a64fx
	contains "$output" "Note: --clusters may send the job to another cluster"
	run -0 sfit try --config "$sites/ftp.yaml" -- -M test -p a64fx
	lacks "$output" "Note:"
}

@test "sfit try and sbatch take the same odd values" {
	use_policy <<<'version: 1'
	for option in --nodes={-4,4-,-,1-0,0-2,+2,2x,2.0,1-2-3,1k-1m,,-0} \
		--{ntasks,cpus-per-task,ntasks-per-node,mincpus,nice}={0,+2,-1,2.0,02,2x,} \
		--time={0,-1,1:,1-,1-2:3,:5,1:2:3:4,INFINITE,+5,} --mem={0,+1,1B,1KB,1KiB,1P,1g,}; do
		tried=0 submitted=0
		sfit try -- -p a64fx "$option" &>/dev/null || tried=1
		sbatch --hold -p a64fx "$option" --wrap true &>/dev/null || submitted=1
		((tried == submitted)) || echo "$option: try $tried, sbatch $submitted"
	done >"$BATS_TEST_TMPDIR/differences"
	equal "$(<"$BATS_TEST_TMPDIR/differences")" ""
}

@test "sfit try names the plugins that it cannot run" {
	cd "$BATS_TEST_TMPDIR"
	sed 's/^JobSubmitPlugins=.*/&,lua/' "$SLURM_CONF" >slurm.conf
	echo CliFilterPlugins=user_defaults >>slurm.conf
	SLURM_CONF=$PWD/slurm.conf run -0 sfit try --config "$sites/ftp.yaml" -- -p a64fx
	contains "$output" "Note: CliFilterPlugins=user_defaults may change or refuse the request" \
		"Note: the others of JobSubmitPlugins=sfit,lua may change or refuse the job"
}

@test "sfit try needs no cluster, and its JSON keeps its shape" {
	cd /
	SLURM_CONF=/nowhere run -1 sfit try --config "$sites/ftp.yaml" --as bob --json -- -p a64fx -N 9
	equal "$(jq -c '[.version, .accepted, .job["min-nodes"], (.messages[0] | keys), keys]' <<<"$output")" \
		'[1,false,9,["code","field","origin","text"],["accepted","env","job","judged-in","messages","notes","packing","sizing","trace","version","would-refuse"]]'
	SLURM_CONF=/nowhere run -0 sfit try --config "$sites/teaching.yaml" -- -p normal
	contains "$output" "Note: without slurmdbd"
}

@test "a wrong call to sfit try names the cause" {
	run -2 sfit try -- --nodse=2
	equal "$output" "sfit try: --nodse=2 is not an option of sbatch"
	run -2 sfit try -- /nowhere.sh
	contains "$output" "cannot read /nowhere.sh"
	run -2 sfit try --config "$sites/ftp-as-published.yaml"
	contains "$output" "ftp-as-published.yaml:7:"
}
