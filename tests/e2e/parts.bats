#!/usr/bin/env bats
# A policy in parts in a controller, "sfit test", and the saved description. The tests run in order.
# shellcheck disable=SC2154 # $config is from policy.bash, and $stderr from run
bats_require_minimum_version 1.5.0
load ../harness/helpers
load policy

parts=/etc/slurm/sfit.d
sites=$BATS_TEST_DIRNAME/../../etc/sites

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# put FILE TEXT
put() {
	echo "$2" >"$parts/.new" && mv "$parts/.new" "$parts/$1"
}

# Runs a command where there is no slurm.conf, no daemon, and no user but root.
without_slurm() {
	# shellcheck disable=SC2016 # for the inner shell
	env -u SLURM_CONF unshare --mount --net sh -ec '
		mount -t tmpfs tmpfs /etc/slurm
		for file in passwd group; do
			grep ^root: /etc/$file >/etc/slurm/$file
			mount --bind /etc/slurm/$file /etc/$file
		done
		exec "$@"' - "$@"
}

@test "each example site passes its tests" {
	local policy count=0
	for policy in "$sites"/*.yaml; do
		[[ $policy != *.test.yaml && $policy != *-as-published.yaml ]] || continue
		SBATCH_TIMELIMIT=9-0 without_slurm sfit test --offline --config "$policy" "${policy%.yaml}.test.yaml"
		count=$((count + 1))
	done
	((count >= 4))
}

@test "the manual's example is good, and prints what the manual shows" {
	local manual=$sites/../../docs/parts.md
	mkdir -p manual/sfit.d && cd manual
	awk '/^```/ { file = ""; is_next = /yml/; next } is_next { file = $2; is_next = 0 } file { print >file }' "$manual"
	sfit check --strict --offline sfit.yaml
	equal "$(sfit test --offline --config sfit.yaml sfit.test.yaml)" "$(grep -E '^(1\.\.|ok )' "$manual")"
	chmod o+w sfit.d/gpu-users.txt
	run -1 sfit check --strict --offline sfit.yaml
	contains "$output" "warning: slurmctld will not load sfit.d/gpu-users.txt: it is writable by others"
}

@test "a change to any part or list reloads the policy" {
	mkdir -m 755 "$parts"
	put banned.txt '# nobody yet'
	put 10-bans.yaml 'rules: [{name: bans, when: {user: {file: banned.txt}}, reject: You are banned.}]'
	use_policy <<<'include: sfit.d/*.yaml'
	accepted sbatch -H -t 21 --wrap true
	logs "is in force" put 20-time.yaml $'# time\npartitions: {main: {default: {time: 5}, max: {time: 20}}}'
	refused "over the limit of 00:20:00" sbatch -H -t 21 --wrap true
	logs "is in force" put banned.txt "$(seq -f user%g 100000 && echo bob)"
	owner=bob refused "You are banned." sbatch -H --wrap true
	accepted sbatch -H --wrap true
	contains "$(sfit try)" "partition main (line 2 of sfit.d/20-time.yaml)"
	equal "$(sfit try --json | jq -c '.trace[0] | [.file, .line]')" '["sfit.d/20-time.yaml",2]'
	contains "$(sfit doctor -v)" "$config is in force"
}

@test "a login node needs none of the parts, and is not given a private one" {
	run -1 configless as-user bob sfit try
	contains "$output" "You are banned."
	# shellcheck disable=SC2016 # for the inner shell
	run -1 configless sh -c 'echo "include: sfit.d/*.yaml" >"$0" && sfit try -t 21' /run/slurm/conf/sfit.yaml
	contains "$output" "over the limit of 00:20:00"
	rm /run/slurm/conf/sfit.yaml
	chown slurm "$parts"
	logs "is in force" chmod 700 "$parts"
	run -2 configless as-user bob sfit try
	logs "is in force" chmod 755 "$parts"
}

@test "one bad part keeps all changes out, and is named by the log and by check" {
	logs "the last good policy" chmod 600 "$parts/banned.txt"
	log_has slurmctld "$parts/10-bans.yaml:1: cannot use \"sfit.d/banned.txt\": Permission denied"
	run -1 sfit check
	equal "$output" "$parts/10-bans.yaml:1: cannot use \"sfit.d/banned.txt\": SlurmUser cannot read it; chmod a+r it"
	logs "$parts/20-time.yaml:2: unknown setting" put 20-time.yaml $'partitions:\n  main: {maxx: {time: 30}}'
	logs "the last good policy" put banned.txt alice
	accepted sbatch -H --wrap true
	owner=bob refused "You are banned." sbatch -H --wrap true
}

@test "the saved policy needs none of the parts, and can take the place of sfit.yaml" {
	rm -r "$parts"
	logs "the last good policy" clusterctl restart slurmctld
	refused "over the limit of 00:20:00" sbatch -H -t 21 --wrap true
	logs "is in force" install -m 644 "$SFIT_CLUSTER/state/sfit/policy.yaml" "$config"
	owner=bob refused "You are banned." sbatch -H --wrap true
}

# Each line is OWNER|REQUEST|UPDATE FOR SCONTROL|UPDATE FOR THE CASE.
trials() {
	cat <<-'END'
		alice|-N 2
		bob|-N 2
		bob|-t 8
		bob|-t 7
		bob|-A course -t 4
		bob|-A course -t 3
		alice|-t 9 --mem=0
		alice|-c 64
		alice|-t 50
		alice|-p main --gpus=1
		alice|-t 9 --mem=100|MinMemoryNode=900|mem: 900
		alice|-t 9 --mem=100|MinMemoryNode=200|mem: 200
		alice|-t 9 --mem-per-cpu=100|MinMemoryNode=900|mem: 900
		alice|-t 9|Comment=new|comment: new
		alice|-t 9|Name=new|job-name: new
		alice|-t 9|Nice=3|nice: 3
		alice|-t 9|NumNodes=2-2|nodes: 2
		bob|-t 7|NumNodes=2-2|nodes: 2
		bob|-t 7|TimeLimit=2|time: 2
	END
}

@test "with a saved description and no Slurm, test expects what sbatch and scontrol do" {
	local owner request update fields id verdict
	sacctmgr -i <<-'END' >/dev/null
		add qos urgent
		add account science,course
		add account physics parent=science
		add user bob account=physics defaultaccount=physics
		add user bob account=course qos=urgent defaultqos=urgent
	END
	use_policy <<-'END'
		partitions:
		  main: {default: {time: 2, mem: 50}, max: {time: 30, mem: 500, cpus: 99}, freeze: comment}
		  mian: {max: {nodes: 1}}
		rules:
		  - {name: members, unless: {group: lab}, max: {nodes: 1}}
		  - {name: science, when: {account-tree: science}, max: {time: 7}}
		  - {name: urgent, when: {qos: urgent}, max: {time: 3}}
		  - {when: {user: [alice, carol], licenses: matlba}, reject: x}
	END
	cp "$config" policy.yaml
	while IFS='|' read -r owner request update fields; do
		verdict=accept
		# shellcheck disable=SC2086 # several options
		id=$(held $request) || verdict=refuse
		[[ -z $update ]] || as-user "$owner" scontrol update job="$id" "$update" || verdict=refuse
		echo "- {as: $owner, request: '$request', expect: $verdict${fields:+, update: {$fields\}}}"
	done < <(trials) >cases.yaml
	between "$(grep -c refuse cases.yaml)" 8 12

	sfit describe >cluster.txt
	run -0 sfit test cases.yaml
	equal "$(without_slurm sfit test --config policy.yaml --description cluster.txt cases.yaml)" "$output"
	run -1 without_slurm sfit test --config policy.yaml --offline cases.yaml
	run -2 without_slurm sfit test --config policy.yaml cases.yaml
	contains "$output" "no Slurm controller answers"
}

@test "so do try and check, also after git has changed the ends of lines" {
	sed -i 's/$/\r/' cluster.txt
	run -1 sfit try --config policy.yaml --as bob -A course -t 4 -c 64
	equal "$(without_slurm sfit try --config policy.yaml --description cluster.txt --as bob -A course -t 4 -c 64)" "$output"
	run -0 sfit check policy.yaml
	contains "$output" "no partition mian" "no user carol" "no license matlba"
	equal "$(without_slurm sfit check --description cluster.txt policy.yaml)" "${output//this host/the cluster\'s description}"
	run -1 without_slurm sfit check --strict --description cluster.txt policy.yaml
	lacks "$output" "is good"
	sfit check --strict --description cluster.txt <(echo 'version: 1')

	sed -i '/^qos/d' cluster.txt
	run -2 sfit check --description cluster.txt policy.yaml
	contains "$output" "was edited"
}

@test "a failure says what differs, and a mistake in the file of cases runs none" {
	printf '#!/bin/sh\n#SBATCH -t 31\n' >job.sh
	cat >cases.yaml <<-'END'
		- {request: job.sh, expect: refuse, says: [OVER THE LIMIT]}
		- {name: "wrong # SKIP", request: -t 31, expect: accept, says: welcome}
		- {request: "", expect: accept, job: {time: 1h, mem: none, partition: main}, env: {A: b}}
		- {request: -t 31, update: {time: 32}, expect: refuse}
		- {request: --tiem=5, expect: refuse}
	END
	cd /
	run -1 sfit test "$BATS_FILE_TMPDIR/cases.yaml"
	equal "$(grep -v '^#   >' <<<"${output//$BATS_FILE_TMPDIR\//}" | head -n 17)" "$(
		cat <<-'END'
			1..5
			ok 1 - job.sh
			not ok 2 - wrong \# SKIP
			# cases.yaml:2:
			#   the request is refused
			#   no message has "welcome"
			not ok 3 - no options
			# cases.yaml:3:
			#   time is 00:02:00, not 01:00:00
			#   mem is 50M, not none
			#   A is none, not b
			not ok 4 - -t 31
			# cases.yaml:4:
			#   the request is refused, so there is no job to update
			not ok 5 - --tiem=5
			# cases.yaml:5:
		END
	)
$(grep '^#   .*tiem' <<<"$output")"
	run -2 sfit test <(printf -- '- {request: "", expect: accept}\n- {request: "", expects: refuse}\n- {request: ""}\n')
	contains "$output" ':2: unknown key "expects"' ":3: a case needs request and expect"
	lacks "$output" "ok 1"
	run -2 sfit test /dev/null
}
