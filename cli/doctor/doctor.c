// SPDX-License-Identifier: GPL-2.0-or-later
// sfit doctor: checks an installation end to end.
#include "cli/commands.h"
#include "cli/doctor/checks.h"
#include "cli/output/export.h"
#include "client/session.h"
#include "common/sizing/phrase.h"

#include <getopt.h>
#include <stdio.h>

enum { DEFAULT_WAIT_SECONDS = 120, MAX_WAIT_SECONDS = 86400 };

static const char usage[] =
	"Usage: sfit doctor [OPTION...] [-- SBATCH-OPTION...]\n\n"
	"Checks sfit's installation, and says how to fix each problem. It sees only the\n"
	"files of this host, so run it as root on the controller and on a node.\n\n"
	"  -t, --test-job      also submit a tiny job, with the given sbatch options\n"
	"  -w, --wait=SECONDS  wait this long for that job's record (default 120)\n"
	"  -v, --verbose       also list the checks that pass, and count what each rule did\n"
	"      --json          print the findings as JSON\n\n"
	"Exits with 1 if there is a problem, and otherwise with 0. Warnings do not count.\n";

struct options {
	bool test_job;
	int64_t wait_seconds;
	char **sbatch_options;
};

static void examine(struct sfit_diagnosis *diagnosis, const struct options *options)
{
	diagnosis->check = "plugins";
	sfit_doctor_check_plugins(diagnosis);
	diagnosis->check = "cgroups";
	sfit_doctor_check_cgroups(diagnosis);
	diagnosis->check = "policy";
	struct sfit_record_settings settings = sfit_doctor_check_controller(diagnosis);
	diagnosis->check = "spool";
	sfit_doctor_check_spools(diagnosis);
	diagnosis->check = "slurmdbd";
	if (!sfit_doctor_check_database(diagnosis, settings))
		return;
	diagnosis->check = "test-job";
	if (options->test_job)
		sfit_doctor_try_job(diagnosis, options->sbatch_options, options->wait_seconds);
	diagnosis->check = "records";
	sfit_doctor_check_jobs(diagnosis, settings);
}

static void print_json(const struct sfit_diagnosis *diagnosis)
{
	json_auto_t *whole =
		json_pack("{s:i, s:o, s:i, s:i}", "version", SFIT_JSON_VERSION, "findings",
			  diagnosis->findings, "problems", (int)diagnosis->problems, "warnings",
			  (int)diagnosis->warnings);

	sfit_check_memory(whole);
	json_dumpf(whole, stdout, JSON_ENSURE_ASCII | JSON_INDENT(1));
	putchar('\n');
}

static int conclude(const struct sfit_diagnosis *diagnosis)
{
	if (diagnosis->findings)
		print_json(diagnosis);
	else if (diagnosis->problems || diagnosis->warnings)
		printf("%s, %s.\n", sfit_say_count(diagnosis->problems, "problem").text,
		       sfit_say_count(diagnosis->warnings, "warning").text);
	else
		puts("No problems found.");
	return diagnosis->problems ? SFIT_EXIT_NO : SFIT_EXIT_OK;
}

static int wrong_call(const char *why)
{
	fprintf(stderr, "sfit doctor: %s\n", why);
	return SFIT_EXIT_TROUBLE;
}

int sfit_doctor_main(int argc, char **argv)
{
	static const struct option known[] = {
		{"test-job", no_argument, NULL, 't'}, {"wait", required_argument, NULL, 'w'},
		{"verbose", no_argument, NULL, 'v'},  {"json", no_argument, NULL, 'j'},
		{"help", no_argument, NULL, 'h'},     {0},
	};
	struct options options = {.wait_seconds = DEFAULT_WAIT_SECONDS};
	struct sfit_diagnosis diagnosis = {.check = "slurm.conf"};
	sfit_auto_text why = {0};

	for (int option; (option = getopt_long(argc, argv, "+tw:vh", known, NULL)) != -1;) {
		switch (option) {
		case 't':
			options.test_job = true;
			break;
		case 'w':
			if (sfit_parse_integer(optarg, &options.wait_seconds) ||
			    options.wait_seconds < 1 || options.wait_seconds > MAX_WAIT_SECONDS)
				return wrong_call("--wait takes 1 to 86400 seconds");
			break;
		case 'v':
			diagnosis.verbose = true;
			break;
		case 'j':
			diagnosis.findings = json_array();
			sfit_check_memory(diagnosis.findings);
			break;
		case 'h':
			fputs(usage, stdout);
			return SFIT_EXIT_OK;
		default:
			return wrong_call("see \"sfit doctor --help\"");
		}
	}
	options.sbatch_options = argv + optind;
	if (optind < argc && !options.test_job)
		return wrong_call("sbatch options are only for --test-job");

	if (sfit_client_init(&why))
		examine(&diagnosis, &options);
	else
		sfit_problem(&diagnosis, "Run this where sinfo works, or set SLURM_CONF.", "%s",
			     sfit_text_str(&why));
	return conclude(&diagnosis);
}
