# shellcheck shell=bash
# For the tests in which alice, who has `sizing: auto`, and bob, who has not, do the same. Each case has
# a directory in the home of each. Load after harness/helpers and policy.

lend_to_alice() {
	use_policy <<<$'version: 1\nrules: [{when: {user: alice}, sizing: auto}]'
}

# in_case USER CASE COMMAND...
in_case() {
	as-user "$1" mkdir -p "$2/logs" && as-user "$1" env -C "$2" "${@:3}"
}

# as_both CASE COMMAND...
as_both() {
	in_case alice "$@" && in_case bob "$@"
}

# The jobs up to now were only to fill the history, and are not compared.
begin_comparing() {
	squeue -h -t all -r -o %A | sort -n | tail -n 1 >"$TMPDIR/last_ignored"
}

# rows_of USER CASE FIELDS: from sacct, a line for each attempt.
rows_of() {
	sacct -u "$1" -D -X -n -P --noconvert -o "JobIDRaw,WorkDir,$3" |
		awk -F '|' -v last="$(<"$TMPDIR/last_ignored")" -v directory="$SFIT_CLUSTER/home/$1/$2" \
			'$1 > last + 0 && $2 == directory' | cut -d '|' -f 3-
}

# endings_of USER CASE: "STATE|EXIT:SIGNAL" of each attempt, sorted.
endings_of() {
	rows_of "$1" "$2" State,ExitCode | sed -E 's/ by [0-9]+//' | sort | xargs
}

# have_ended_so USER CASE ENDINGS: and each attempt has its record.
have_ended_so() {
	[[ $(endings_of "$1" "$2") == "$3" ]] && ! rows_of "$1" "$2" AdminComment | grep -qv '^sfit1 '
}

# borrowers_of USER CASE: how many attempts had a lower reservation, by Slurm, and needed more than that.
borrowers_of() {
	local tres record count=0
	while IFS='|' read -r tres record; do
		[[ $tres =~ mem=([0-9]+)M ]] || continue
		awk -v reserved="${BASH_REMATCH[1]}" -v need="$(word "$record" need | numfmt --from=iec)" \
			'BEGIN { exit !(need > reserved * 1048576) }' && count=$((count + 1))
	done < <(rows_of "$1" "$2" AllocTRES,AdminComment)
	echo $count
}

# is_alike CASE ENDINGS [BORROWERS]: the attempts of both ended so, and left the same files, apart from
# "logs" and hidden ones. One of alice's jobs, or BORROWERS of them, outgrew its reservation.
is_alike() {
	local user
	for user in bob alice; do
		wait_until 90 have_ended_so $user "$1" "$2" || fail "$(rows_of $user "$1" State,ExitCode,AdminComment)"
	done
	# shellcheck disable=SC2154 # set in helpers.bash
	diff -r -I "$slurms_cgroup_time_out" -x logs -x '.*' "$SFIT_CLUSTER"/home/{alice,bob}/"$1"
	equal "$(borrowers_of alice "$1") $(borrowers_of bob "$1")" "${3:-1} 0" ||
		fail "$(rows_of alice "$1" AllocTRES,AdminComment)"
}

# left CASE FILE: the words in alice's file.
left() {
	job_output "$SFIT_CLUSTER/home/alice/$1/$2" | xargs
}
