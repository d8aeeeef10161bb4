# What the subcommands share: help, the manual, completion, and the demo.
# shellcheck disable=SC2154 # set by the helpers that it loads

load ../harness/helpers

commands=(report top try replay limits check test describe init doctor notify metrics)

# completes WORD...: what bash offers for the last word.
completes() {
	# shellcheck source=etc/completion/sfit
	source /usr/share/bash-completion/completions/sfit
	COMP_WORDS=(sfit "$@") COMP_CWORD=$#
	_sfit sfit "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
	echo "${COMPREPLY[*]}"
}

@test "the demo shows a refusal, a completed request, a spike, a retry, a hint and lending, and then a shell" {
	run "$top/demo" --shell <<<'whoami; sbatch -J align --mem=100M -t 2-0 --wrap true'
	equal "$status" 0
	contains "$output" "--time=3-00:00:00 is over the limit" "30:00      2G" "sfit1 cpu=" "#SBATCH --mem="
	between "$(grep -oE 'need=[0-9]+' <<<"$output" | cut -d= -f2)" 570 630
	contains "$output" "runs again with --mem=400M in place of 200M" $'\nassembled\n' "would do, not 8G"
	equal "$(grep -cE 'RUNNING +24G' <<<"$output") $(grep -cE 'RUNNING +1[0-9]{3}M' <<<"$output")" "4 8"
	contains "${output#*simply finishes}" "limit is still 24G" "State  COMPLETED" "The job borrowed"
	contains "${output#*Your turn}" $'\nalice\n' "--time=2-00:00:00 is over the limit"
}

@test "the help names every command, and the version names Slurm's" {
	contains "$(sfit --help)" "${commands[@]}" seff
	contains "$(sfit --version)" "built for Slurm $(sinfo --version | cut -d' ' -f2)"
}

@test "every option in a command's help is in the manual" {
	local command option manual
	manual=$(sed 's/\\-/-/g' /usr/share/man/man1/sfit.1)
	for command in "${commands[@]}"; do
		run sfit "$command" --help
		equal "$status" 0
		while read -r option; do
			[[ $manual == *"$option"* ]] || fail "sfit(1) lacks $command $option"
		done < <(grep -E '^ +-' <<<"$output" | grep -oE -- '--[a-z][a-z-]*')
	done
}

@test "bash completes commands, options and their values" {
	equal "$(completes t)" "test top try"
	equal "$(completes doctor --te)" --test-job
	equal "$(completes 17 --js)" --json
	equal "$(completes top --user = ali)" alice
	equal "$(completes -r m)" main
	equal "$(completes --kinds --as s) $(completes try --as ali)" 'snakemake alice'
	equal "$(completes top --by k)" kind
}

@test "output that cannot be written is a failure" {
	run bash -c 'sfit --help >/dev/full'
	equal "$status" 2
	contains "$output" "No space left"
}
