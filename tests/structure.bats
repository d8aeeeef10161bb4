#!/usr/bin/env bats
# The shape of the source, as docs/internals/design.md describes it. Needs the build of the stage "unit".
load harness/helpers

setup() {
	cd "$BATS_TEST_DIRNAME/.." || return
	folders=(cli client common job_submit relay spank)
}

# Prints "FILE HEADER" for each include of a header of ours.
includes() {
	grep -r '^#include "' --include='*.[ch]' "${folders[@]}" | sed 's/:#include "/ /; s/".*//'
}

# Reads names. Fails if there is none, or if one comes twice.
each_comes_once() {
	local names
	names=$(sort)
	[[ -n $names ]] || fail "found nothing to check" || return
	equal "$(uniq -d <<<"$names")" ""
}

# Reads "user used" pairs. Fails if there is none, or if they form a circle, which tsort prints.
has_no_circle() {
	local order
	order=$(tsort) && [[ -n $order ]]
}

# The linker takes the first of two such globals from a library, and says nothing.
@test "no global is defined twice" {
	nm --defined-only --extern-only build/unit/lib*.a | awk '$3 ~ /^sfit_/ { print $3 }' |
		each_comes_once
}

# The compiler sees that only once a file includes both.
@test "no type is defined twice" {
	grep -rhoE '^(struct|enum|union) sfit_\w+ \{' --include='*.[ch]' "${folders[@]}" |
		cut -d ' ' -f 2 | each_comes_once
}

@test "no includes run in a circle between files" {
	includes | sed -E 's/\.[ch]( |$)/\1/g' | has_no_circle
}

# A main.c or plugin.c may include from the folders below it, whose files use their parent's.
@test "no includes run in a circle between folders" {
	includes | grep -vE '^[^ ]*/(main|plugin)\.c ' | sed -E 's|/[^/ ]+\.[ch]||g' | has_no_circle
}

@test "the plugins, the relay and the command include nothing of each other" {
	run awk -F '[/ ]' '{ split($0, pair, " "); split(pair[2], used, "/") }
		used[1] != $1 && used[1] != "common" && !(used[1] == "client" && $1 ~ /^(cli|relay)$/)
		END { if (!NR) print "found no include" }' < <(includes)
	equal "$output" ""
}

@test "the engine's calls run one way" {
	nm -A --extern-only build/unit/common/policy/{.,job,cluster,engine}/*.o | awk -F '[: ]+' '
		$(NF - 1) == "U" { callers[$NF] = callers[$NF] " " $2; next }
		{ home[$NF] = $2 }
		END { for (name in home) for (i = split(callers[name], list, " "); i; i--) print list[i], home[name] }' |
		has_no_circle
}

@test "nothing outside the engine sees its state" {
	equal "$(includes | grep ' common/policy/engine/' | sed 's|/[^/]* .*||' | sort -u)" common/policy/engine
}
