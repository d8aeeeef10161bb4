#!/usr/bin/env bats
# The pages of --html, as Chromium shows them. Runs in the test cluster; guests have no browser.
# shellcheck disable=SC2154 # variables that run and history.bash set

bats_require_minimum_version 1.5.0
load harness/helpers
load e2e/history

markup='</title></svg></table><img src=x onerror="f()"><script>f()</script>&lt;é'
period=(-S 2025-03-01 -E 2025-04-01)

# noon MM-DD: that day of 2025.
noon() {
	date -d "2025-$1 12:00" +%s
}

setup_file() {
	local name="'$markup'" gpus="tres_alloc='1=4,2=8192,4=1,1001=1'"

	submit -J "$markup" -o /dev/null --mem=400 -t 10 \
		--wrap "srun -J '<b>step' workload hold 100 sleep 8" >/dev/null
	# Jobs of an hour, which keep 2 of 4 CPUs busy and need 2G of 8G. February's need 4G.
	past_jobs 101 110 "job_name=$name" "admin_comment='$past_record'" "time_end=$(noon 03-03) + seq" \
		id_array_job=110 'id_array_task=seq - 100' "time_eligible=$(noon 03-03) + seq - 3600 - (seq - 100) * 60"
	past_jobs 111 115 "job_name='train'" "time_end=$(noon 03-31) + seq" id_user="$(id -u bob)" "$gpus" \
		"admin_comment='$past_record gpu=20.0% gpus_measured=1 curves=3600/9.0/64:WW/8:PP/1:KK'"
	past_jobs 116 120 "job_name=concat(repeat('w', 200), char(27))" "time_end=$(noon 03-10) + seq" \
		"admin_comment='$past_record asked=8192M given=4096M curves=3600/9.0/64:WW/8:PP'" \
		mem_req=4096 "tres_alloc='1=4,2=4096,4=1'" "account=$name"
	past_jobs 201 210 "admin_comment='${past_record//2048M/4096M}'" "time_end=$(noon 02-10) + seq"
	record_of 1 >/dev/null
}

# look SFIT-ARGUMENT...: opens the page, and checks what holds for all. `seen` then queries it.
look() {
	local page=$BATS_TEST_TMPDIR/page.html
	sfit "$@" --html >"$page"
	iconv -f UTF-8 -t UTF-8 "$page" >/dev/null
	# Chromium's sandbox does not run as root.
	HOME=$BATS_TEST_TMPDIR timeout 120 chromium-headless-shell --no-sandbox --disable-gpu \
		--allow-file-access-from-files --dump-dom "file://$harness/look.html?$page" 2>"$page.log" |
		sed -n 's|.*<title>\(.*\)</title>.*|\1|p' | base64 -d >"$BATS_TEST_TMPDIR/seen"
	equal "$(seen '.tags - ("html head meta title style body h1 h2 p pre code small b div span table thead
		tbody tr th td figure figcaption svg g rect line text" | [splits("\\s+")])')" '[]'
	equal "$(seen '.attributes | map(select(test("^on|src|href")))')" '[]'
	equal "$(seen '[.bare, .too_wide_by]')" '["",0]'
}

seen() {
	jq -rc --arg markup "$markup" "$1" "$BATS_TEST_TMPDIR/seen"
}

@test "a real job's page draws its need against its limit, and its steps, and has the text's advice" {
	look 1
	# Slurm stores a backquote for a double quote.
	equal "$(seen .title)" "Job 1 (${markup//\"/\`})"
	between "$(seen '.charts.Memory | (.parts | max) / .limits[0] * 400')" 100 120
	contains "$(seen '.charts.CPU.tips[0]')" '0 to 2s: CPUs busy'
	contains "$(seen '.charts["When each step ran"].labels')" '1.0 <b>step'
	contains "$(seen .code)" '#SBATCH --mem='
	equal "$(seen '.code[]')" "$(sfit 1 | grep '^#SBATCH')"
}

@test "a job's page draws GPU use, and a lowered reservation" {
	look 111
	equal "$(seen '.charts.GPU | .parts[0] / .limits[0] * 100 | round')" 20
	look 116
	equal "$(seen '.charts.Memory.limits | .[1] / .[0] * 100 | round')" 50
	contains "$(seen .title)" 'www\x1b)'
	contains "$(seen .text)" "account $markup"
}

@test "an array's page has its histograms, its request and each task" {
	look 110
	equal "$(seen .title)" "Array 110 ($markup)"
	contains "$(seen '.charts["Memory need"].tips')" ': tasks 10'
	# shellcheck disable=SC2016 # jq's variable
	equal "$(seen '.rows | map(select(.[1] == $markup)) | length')" 10
	equal "$(seen '.code[]')" "$(sfit 110 | grep '^#SBATCH')"
}

@test "the page of kinds has the advice that JSON has" {
	look --kinds -a "${period[@]}"
	equal "$(seen '.rows[3:][][-1]')" "$(sfit --kinds -a "${period[@]}" --json | jq -r '.kinds[].advice')"
	equal "$(seen '.rows[] | select(.[0] == "train (bob)") | [.[2], .[4]]')" '["25%","25%"]'
	contains "$(seen .text)" '<script>'
}

@test "top's page has the period's sums by day, the change, waits, the wasters and the gain" {
	look top "${period[@]}" --by name,account
	equal "$(seen '.tiles[] | join("|")')" "$(
		cat <<-'END'
			Core-hours|80.0|+100% from 40.0
			Unused|40.0|+100% from 20.0
			Share used|50%|was 50%
			GiB-hours|160|+100% from 80.0
			Unused|120|+200% from 40.0
			Share needed|25%|-25 points from 50%
			GPU-hours|5.0|
			Unused|4.0|
			Share used|20%|
			Jobs|20|+100% from 10
			Median wait|1m|was 1m
			90th percentile|8m|+700% from 1m
			Net GiB-hours|20.0|
		END
	)"
	equal "$(seen '.charts["Core-hours per day"].tips | [length, .[2], .[30]]')" \
		'[31,"Mar  3 to Mar  4: Core-hours used 20.0, allocated 40.0","Mar 31 to Apr  1: Core-hours used 10.0, allocated 20.0"]'
	equal "$(seen '.charts["GiB-hours per day"] | .parts[0] / .wholes[0] * 100 | round')" 25
	contains "$(seen '.charts["Waits per day"].tips[2]')" 'Median wait 5m, 90th percentile 9m'
	equal "$(seen '.rows[0]')" "$(sfit 115 --json | jq -c '["train", "bob", "5", "10.0", "30.0", "4.0", "115",
		"4 CPUs, 1 GPU, 8G, 4h", (.advice.sbatch | join(" "))]')"
	contains "$(seen .text)" "$markup" "$(sfit top "${period[@]}" | grep -o '^Lending.*reservations')"
}

@test "top's page fits any period into its charts, and loses no job" {
	local from to unit
	while read -r from to unit; do
		TZ=Europe/Berlin look top -S "$from" -E "$to"
		equal "$(seen ".charts[\"Core-hours per $unit\"].tips | map(split(\" \")[-1] | tonumber) | add")" \
			"$(TZ=Europe/Berlin sfit top -S "$from" -E "$to" --json | jq '[.groups[].core_hours] | add')"
	done <<-'END'
		2025-03-29T23:30 2025-04-01T13:30 hour
		2025-01-29T23:30 2025-04-01T13:30 day
		2024-06-01 2025-06-01 7 days
		1971-01-01 2025-06-01 322 days
	END
}

@test "top's page filters the period before too, and covers 30 days by default" {
	run -0 sfit top --html -u bob -E 2025-04-01
	contains "$output" 'ended from 2025-03-02 ' 'No such job ended in the period before' 'by: sfit top --html -u bob'
}

@test "replay's page has the figures of its text" {
	local call=(replay "${period[@]}" --config "$BATS_TEST_TMPDIR/policy.yaml" --by name --list)
	echo 'partitions: {"*": {sizing: auto, max: {gpus: 0}}}' >"$BATS_TEST_TMPDIR/policy.yaml"
	past_jobs 301 305 "job_name='$markup'" "admin_comment='$past_record'" "time_end=$(noon 03-20) + seq" \
		"account='other'"
	look "${call[@]}"
	contains "$(seen .text)" "$markup" "$(sfit "${call[@]}" | grep '^The policy')"
	equal "$(seen '.rows[] | select(.[0] == "Lowered") | .[1]')" "$(sfit "${call[@]}" | sed -n 's/^  Lowered  *//p')"
	equal "$(seen '.rows[] | select(.[0] == "CPUs busy") | "\(.[1]) \(.[3])"')" \
		"$(sfit "${call[@]}" | awk '/CPUs busy/ { print $3, $4 }')"
}

@test "a dump's name that is not UTF-8 stays readable" {
	echo 'partitions: {"*": {max: {cpus: 1}}}' >"$BATS_TEST_TMPDIR/policy.yaml"
	sacct -aDPX -j 111 -o JobID,JobName,State,User,Partition,Submit,Start,End,Timelimit,ReqTRES |
		sed 's/train/caf\xe9/' >"$BATS_TEST_TMPDIR/dump"
	look replay --from "$BATS_TEST_TMPDIR/dump" --config "$BATS_TEST_TMPDIR/policy.yaml" --by name
	contains "$(seen .text)" 'caf\xe9'
}

@test "without jobs, or with another format, there is no page" {
	run -1 --separate-stderr sfit top --html -S 2020-01-01 -E 2020-02-01
	equal "$output" ''
	contains "$stderr" 'no such jobs'
	run -2 sfit 1 --html --json
	contains "$output" 'give only one of'
	run -2 sfit --as snakemake --html
	contains "$output" '--as goes without'
	run -2 sfit top --html --noheader
	contains "$output" '--noheader goes without --html'
}
