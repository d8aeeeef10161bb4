# shellcheck shell=bash
# bash completion for sfit. Options come from each command's --help, so the two cannot drift apart.

_sfit_words() {
	local sfit=$1 word=$2 previous=$3 command=report
	local commands='report top seff try limits check init doctor'

	((COMP_CWORD == 1)) || [[ " $commands " != *" ${COMP_WORDS[1]} "* ]] || command=${COMP_WORDS[1]}
	case $previous in
	-u | --user | --as) compgen -u ;;
	-p | -r | --partition) timeout 2 sinfo -h -o %R 2>/dev/null ;;
	*)
		if [[ $word == -* ]]; then
			"$sfit" "$command" --help 2>/dev/null | grep -oE -- '--[a-z][a-z-]*'
		elif ((COMP_CWORD == 1)); then
			tr ' ' '\n' <<<"$commands"
		fi
		;;
	esac
}

_sfit() {
	local word=${COMP_WORDS[COMP_CWORD]} previous=$3 candidate

	# bash splits --user=al into three words.
	[[ $word != = ]] || word=''
	[[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
	COMPREPLY=()
	while read -r candidate; do
		[[ $candidate != "$word"* ]] || COMPREPLY+=("$candidate")
	done < <(_sfit_words "$1" "$word" "$previous" | sort -u)
}

# File names otherwise: configs, scripts and slurm-123.out.
complete -o default -F _sfit sfit
