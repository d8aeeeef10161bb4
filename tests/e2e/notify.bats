#!/usr/bin/env bats
# sfit notify, through a real MTA. dma delivers to mailboxes that exist only in the cluster's namespace.
# shellcheck disable=SC2016,SC2154 # placeholders; set by the helpers that it loads

load ../harness/helpers
load ../harness/gpus
load history
load policy

notified=$SFIT_CLUSTER/state/sfit/notified

install_mta() {
	mount -t tmpfs tmpfs /var/spool
	mount -t tmpfs tmpfs /var/mail
	install -d -m 775 -o mail -g mail /var/spool/dma
	rm -rf /etc/dma /etc/aliases /usr/sbin/sendmail
	touch /etc/aliases
	install -g mail -m 2755 "$(unpacked /usr/sbin/dma)" /usr/sbin/sendmail
}

setup_file() {
	install_mta
	make_nvidia_gpus
	echo 'optional spank_sfit.so interval=0.5' >/etc/slurm/plugstack.conf
	clusterctl restart n1 n2
	# These run on while the first tests do. On each node, GPU 1 is idle.
	set_load n2 0 0 0
	busy=$(start -w n1 -J busy --gres=gpu:1 --wrap 'sleep 600')
	idle=$(start -w n1 -J $'idle\nBcc: bob@localhost' --gres=gpu:1 --wrap 'sleep 600')
	some=$(as-user bob sbatch --parsable -w n2 -J some --gres=gpu:3 --wrap 'sleep 600')
	export busy idle some

	# Each of these jobs leaves 6 GiB-hours and 2 core-hours unused.
	local record="admin_comment='$past_record'"
	past_jobs 1001 1010 "$record" "job_name='align'"
	past_jobs 1011 1013 "$record" "job_name=concat('x', char(10), 'Bcc: bob@localhost', char(13, 10), '.', char(10), 'y')"
	past_jobs 1014 1015 "$record" "job_name='Größe \${user}s'"
	past_jobs 1016 1016 "$record" "job_name='least'"
	past_jobs 1021 1025 "$record" "job_name='secret'" id_user="$(id -u bob)" "account='club'"
	# Neither a job without a record counts, nor one before the period. But that one shapes the advice.
	past_jobs 1031 1060 "job_name='unrecorded'" id_user="$(id -u bob)"
	past_steps 1031 1060
	past_jobs 1061 1061 "admin_comment='${past_record//2048M/4096M}'" "job_name='align'" time_end=$((EPOCHSECONDS - 9 * 86400))
	# Nobody has this uid.
	past_jobs 1071 1090 "$record" id_user=70000
}

setup() {
	rm -rf "$notified"
	for user in alice bob; do install -o "$user" -g mail -m 660 /dev/null "/var/mail/$user"; done
}

teardown() {
	chmod 775 /var/spool/dma
}

# notify_is SETTING...
notify_is() {
	printf '  %s\n' 'to: ${user}@localhost' "$@" | cat <(echo notify:) - | write_policy
}

mta_is_idle() {
	[[ -z $(find /var/spool/dma -name '[MQ]*') ]]
}

# The number of mails that alice and bob have.
mails() {
	wait_until 20 mta_is_idle
	echo "$(grep -c '^From ' /var/mail/alice) $(grep -c '^From ' /var/mail/bob)"
}

# Whom a dry run would write to.
recipients() {
	sfit notify --dry-run 2>/dev/null | sed -n 's/^To: \(.*\)@localhost/\1/p' | sort | xargs
}

headers_of() {
	sed '/^$/q' "/var/mail/$1"
}

@test "each user above a threshold gets one mail, with only their own jobs and the advice of --kinds" {
	notify_is 'unused-gib-hours: 30' 'unused-core-hours: 500'
	equal "$(PATH=/usr/bin sfit notify 2>&1)" ""
	equal "$(mails)" "1 1"
	contains "$(</var/mail/alice)" "In the last 7d" "96.0 GiB-hours and 32.0 core-hours" \
		$'* align\n  10 jobs left 60.0 GiB-hours and 20.0 core-hours unused' '* Größe ${user}s' \
		"$(sfit --kinds -u alice --kind align -n -o advice | xargs printf '#SBATCH %s\n')"
	contains "$(</var/mail/alice)" '#SBATCH --mem=5500M'
	lacks "$(</var/mail/alice)" secret least '"sfit 102'
	contains "$(</var/mail/bob)" "30.0 GiB-hours" "* secret"
	lacks "$(</var/mail/bob)" align Größe unrecorded '"sfit 101'
}

@test "a job's name adds no header, and does not end the mail" {
	notify_is 'unused-gib-hours: 90'
	sfit notify
	equal "$(mails)" "1 0"
	lacks "$(headers_of alice)" bob
	contains "$(</var/mail/alice)" '\x0aBcc: bob@localhost\x0d\x0a.' "has advice on all of your jobs"
}

@test "a second run sends nothing, nor do runs side by side, until the period has passed" {
	notify_is 'unused-gib-hours: 30'
	sfit notify &
	sfit notify
	wait $!
	sfit notify
	equal "$(mails) $(recipients)" "1 1 "
	touch -d '6 days ago' "$notified/waste.bob"
	# A weekly cron job may start a little early.
	touch -d '7 days ago 10 seconds' "$notified/waste.alice"
	sfit notify
	equal "$(mails)" "2 1"
}

@test "a send that fails is tried again by the next run" {
	notify_is 'unused-gib-hours: 30'
	chmod 0 /var/spool/dma
	run sfit notify
	equal "$status" 2
	contains "$output" "no mail went to "{alice,bob}": sendmail exited with"
	chmod 775 /var/spool/dma

	mv /usr/sbin/sendmail{,.away}
	run sfit notify
	mv /usr/sbin/sendmail{.away,}
	contains "$output" "cannot run sendmail"
	equal "$status $(mails)" "2 0 0"
	sfit notify
	equal "$(mails)" "1 1"
}

@test "nothing is sent that could not be remembered, and a dry run neither sends nor remembers" {
	notify_is 'unused-gib-hours: 30'
	equal "$(recipients)" "alice bob"
	[[ ! -e $notified ]]
	mkdir "$notified"
	mount -t tmpfs -o nr_inodes=2 tmpfs "$notified"
	run sfit notify
	umount "$notified"
	contains "$output" "No space left on device"
	equal "$status $(mails)" "2 0 0"
}

@test "exempt people and jobs, and jobs of an earlier owner of a uid" {
	local exempt
	for exempt in 'user: "b*"' 'account: club'; do
		notify_is 'unused-gib-hours: 30' "exempt: {$exempt}"
		equal "$(recipients)" alice
	done
	notify_is 'unused-gib-hours: 30' 'exempt: {group: lab}'
	equal "$(recipients)" bob
	echo 'notify: {to: "${user}@localhost", unused-gib-hours: 30, exempt: {user: {file: quiet.txt}}}' >/etc/slurm/mail.yaml
	echo bob >/etc/slurm/quiet.txt
	echo 'include: mail.yaml' >/etc/slurm/sfit.yaml
	equal "$(recipients)" alice
	notify_is 'unused-gib-hours: 30' 'exempt: {partition: main}'
	equal "$(recipients)" ""

	notify_is 'unused-gib-hours: 30'
	insert_rows test_assoc_table 900 900 id_assoc=seq "user='carol'" "acct='club'" deleted=1
	sql 'update test_job_table set id_assoc = 900 where id_job = 1021'
	run recipients
	sql 'update test_job_table set id_assoc = 0 where id_job = 1021'
	equal "$output" alice
}

@test "the site's own words, sent by SlurmUser" {
	local subject='Überprüfen Sie bitte die Größe Ihrer Aufträge für übermorgen, ${user}'
	notify_is 'unused-gib-hours: 90' 'from: HPC <help@localhost>' 'waste-mail:' "  subject: $subject" \
		'  text: |' '    Grüß Gott, ${user}.' '    .' '    ${jobs}' '    Ihr Team'
	as-user slurm sfit notify
	equal "$(mails)" "1 0"
	contains "$(headers_of alice)" 'From: HPC <help@localhost>' 'Auto-Submitted: auto-generated'
	equal "$(headers_of alice | sed -n 's/.*=?UTF-8?B?\(.*\)?=$/\1/p' | base64 -d)" "${subject%,*}, alice"
	contains "$(</var/mail/alice)" $'Grüß Gott, alice.\n.\nIn the last' "* align" $'\nIhr Team'
}

@test "wrong calls name their cause" {
	write_policy <<<'version: 1'
	run sfit notify
	contains "$status $output" "2 sfit: $config has no key notify"
	notify_is 'unused-gib-hours: 30'
	run as-user alice sfit notify --dry-run
	equal "$status $output" "2 sfit: run this as root or SlurmUser, who may see every job"
	run sfit notify --only=gpu
	equal "$status $output" "2 sfit: --only takes waste or gpus"
}

warns_both() {
	sleep 1
	[[ $(recipients) == "alice bob" ]]
}

@test "owners of idle GPUs are warned once, and their jobs run on" {
	notify_is 'gpu-idle-for: 1h'
	equal "$(recipients)" ""
	notify_is 'gpu-idle-for: 1m'
	wait_until 100 warns_both
	notify_is 'gpu-idle-for: 1m' 'unused-gib-hours: 30'
	sfit notify --only=gpus
	equal "$(mails)" "1 1"
	contains "$(</var/mail/alice)" "Job $idle (idle\\x0aBcc: bob@localhost): 1 GPU idle for 1m"
	lacks "$(</var/mail/alice)" "Job $busy " "Job $some "
	contains "$(</var/mail/bob)" "Job $some (some): 2 of 3 GPUs unused"
	lacks "$(</var/mail/bob)" "Job $idle "

	touch -d '1 hour ago' "$notified"/*
	sfit notify --only=gpus
	equal "$(mails)" "1 1"
	equal "$(squeue -h -t R -o %i | wc -l)" 3
}
