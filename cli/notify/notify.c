// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit notify`: finds the notices that are due, mails them, and remembers those that have gone.
#include "cli/commands.h"
#include "cli/files/policy_file.h"
#include "cli/notify/mail.h"
#include "cli/notify/topics.h"
#include "cli/report/options.h"
#include "client/session.h"
#include "common/policy/model.h"

#include <argz.h>
#include <getopt.h>
#include <unistd.h>

static const char usage[] =
	"Usage: sfit notify [OPTION...]\n\n"
	"Mails users whose jobs leave much unused, or whose GPUs are idle. The key notify\n"
	"in sfit.yaml has the settings. Run this from cron, as root or SlurmUser. It\n"
	"remembers which mails it has sent, and cancels no job.\n\n"
	"  -n, --dry-run      print the mails, and do not send them\n"
	"      --only=TOPIC   send only the mails on this topic: waste or gpus\n"
	"  -c, --config=FILE  read the key notify from this file\n"
	"      --state=DIR    list of sent mails (default StateSaveLocation/sfit/notified)\n\n"
	"Exits with 2 if a mail could not be sent. The next run tries it again.\n";

struct options {
	bool help, is_dry_run, skips_waste, skips_gpus;
	const char *config, *state;
};

static bool read_options(struct options *options, int argc, char **argv, struct sfit_text *why)
{
	static const struct option known[] = {
		{"dry-run", no_argument, NULL, 'n'},	  {"only", required_argument, NULL, 'O'},
		{"config", required_argument, NULL, 'c'}, {"state", required_argument, NULL, 'S'},
		{"help", no_argument, NULL, 'h'},	  {0},
	};

	for (int option; (option = getopt_long(argc, argv, "nc:h", known, NULL)) != -1;) {
		switch (option) {
		case 'n':
			options->is_dry_run = true;
			break;
		case 'O':
			options->skips_waste = strcmp(optarg, "waste") != 0;
			options->skips_gpus = strcmp(optarg, "gpus") != 0;
			if (options->skips_waste && options->skips_gpus)
				return sfit_fail(why, "--only takes waste or gpus");
			break;
		case 'c':
			options->config = optarg;
			break;
		case 'S':
			options->state = optarg;
			break;
		case 'h':
			return options->help = true;
		default:
			return sfit_fail(why, "see \"sfit notify --help\"");
		}
	}
	return optind == argc || sfit_fail(why, "notify takes only options; see its --help");
}

static const struct sfit_notify_settings *load_settings(const char *path, struct sfit_text *why)
{
	static struct sfit_loaded_policy loaded;

	if (sfit_load_site_policy(path, &loaded) != SFIT_LOAD_OK)
		sfit_text_add(why, sfit_text_str(&loaded.why));
	else if (!loaded.policy->notify.line)
		sfit_fail(why, "%s has no key notify, as in notify: {unused-core-hours: 500}",
			  sfit_text_str(&loaded.path));
	else
		return &loaded.policy->notify;
	return NULL;
}

static bool open_sent(struct sfit_sent *sent, const struct options *options, struct sfit_text *why)
{
	const char *parent = sfit_string("%s/sfit", slurm_conf.state_save_location);

	if (options->state)
		return sfit_sent_open(sent, options->state, options->is_dry_run, why);
	// Otherwise a dry run on another host would list those who have been told.
	if (access(parent, F_OK) != 0)
		return sfit_fail(why, "%s: %m; run this on the controller, or give --state",
				 parent);
	return sfit_sent_open(sent, sfit_string("%s/notified", parent), options->is_dry_run, why);
}

static const char *mail_for(const struct sfit_notifier *notifier, const struct sfit_notice *notice)
{
	const struct sfit_mail_template template = {
		notice->own.subject ? notice->own.subject : notice->usual.subject,
		notice->own.text ? notice->own.text : notice->usual.text};

	return sfit_mail_format(notifier->settings, template, notice->user, notice->jobs);
}

static bool date_files(const struct sfit_sent *sent, const struct sfit_strings *files, time_t when,
		       struct sfit_text *why)
{
	for (char *name = NULL; (name = argz_next(files->argz, files->length, name));)
		if (!sfit_sent_set(sent, name, when, why))
			return false;
	return true;
}

// A notice's files are made before it is sent, dated 1970. So if they cannot be written, no mail
// goes out that every later run would repeat.
static bool send_all(const struct sfit_notifier *notifier, struct sfit_text *why)
{
	bool ok = true;

	for (size_t i = 0; i < notifier->count; i++) {
		const struct sfit_notice *notice = &notifier->notices[i];
		sfit_auto_text reason = {0};

		if (!date_files(&notifier->sent, &notice->files, 0, why))
			return false;

		const enum sfit_handover handover =
			sfit_mail_send(mail_for(notifier, notice), &reason);

		if (handover != SFIT_MAIL_TAKEN)
			ok = sfit_fail(why, "no mail went to %s: %s; the next run tries again\n",
				       notice->user, sfit_text_str(&reason));
		else if (!date_files(&notifier->sent, &notice->files, time(NULL), why))
			return false;
		if (handover == SFIT_MAIL_NO_SENDMAIL)
			break;
	}
	sfit_sent_forget(&notifier->sent, SFIT_SENT_JOB, notifier->settings->every_minutes * 60);
	return ok;
}

static void print_all(const struct sfit_notifier *notifier)
{
	for (size_t i = 0; i < notifier->count; i++)
		printf("%s\n", mail_for(notifier, &notifier->notices[i]));
	fflush(stdout);
	fprintf(stderr, "sfit: %s would be sent\n", sfit_say_count(notifier->count, "mail").text);
}

// If one topic fails, the other's mails still go.
static bool notify(const struct options *options, struct sfit_text *why)
{
	static struct sfit_notifier notifier;

	if (!sfit_client_init_as_admin(why) ||
	    !(notifier.settings = load_settings(options->config, why)) ||
	    !open_sent(&notifier.sent, options, why) || !(notifier.accounting = sfit_connect(why)))
		return false;

	bool ok = true;

	if (!options->skips_gpus && !sfit_notice_idle_gpus(&notifier, why))
		ok = sfit_fail(why, "\n");
	if (!options->skips_waste && !sfit_notice_waste(&notifier, why))
		ok = sfit_fail(why, "\n");
	sfit_accounting_close(notifier.accounting);
	if (!options->is_dry_run)
		return send_all(&notifier, why) && ok;
	print_all(&notifier);
	return ok;
}

int sfit_notify_main(int argc, char **argv)
{
	struct options options = {0};
	struct sfit_text why = {0};
	const bool ok = read_options(&options, argc, argv, &why) &&
			(options.help ? fputs(usage, stdout) >= 0 : notify(&options, &why));

	return sfit_report_exit(ok ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE, &why);
}
