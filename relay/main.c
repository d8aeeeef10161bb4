// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/controller.h"
#include "client/session.h"
#include "common/util/spawn.h"
#include "relay/node/outbox.h"
#include "relay/relay.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
	"Usage: sfit-relay status            how the plugin in slurmctld is doing\n"
	"       sfit-relay deliver OUTBOX    send the reports in a node's outbox, once\n"
	"\n"
	"The plugins start the other commands. On a node:\n"
	"       sfit-relay agent SPOOL NODE [OPTION...]\n"
	"       sfit-relay advise REPORT STATUS\n"
	"       sfit-relay loan JOB\n"
	"       sfit-relay requeue JOB NODE CGROUP_ROOT more|same|MIB\n"
	"Beside slurmctld:\n"
	"       sfit-relay publish|backfill|watch STATESAVELOCATION\n";

static int deliver(const char *outbox)
{
	slurm_init(NULL);

	const int answer = sfit_send_outbox(AT_FDCWD, outbox);

	if (answer != SFIT_ANSWER_STORED)
		fprintf(stderr, "sfit-relay: a report stays in the spool: %s\n",
			sfit_controller_explain(answer));
	return answer == SFIT_ANSWER_STORED ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int print_status(void)
{
	sfit_auto_text words = {0}, why = {0};

	if (sfit_client_init(&why)) {
		const int answer = sfit_controller_call(SFIT_CALL_status, NULL, &words);

		if (answer == SFIT_ANSWER_STORED) {
			puts(sfit_text_str(&words));
			return EXIT_SUCCESS;
		}
		sfit_fail(&why, "%s", sfit_controller_explain(answer));
	}
	fprintf(stderr, "sfit-relay: %s\n", sfit_text_str(&why));
	return EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	sfit_close_inherited();
	// Whoever started us may have stopped listening.
	signal(SIGPIPE, SIG_IGN);

	if (strcmp(command, "agent") == 0 && argc >= 4)
		return sfit_agent(argc - 2, argv + 2);
	if (strcmp(command, "advise") == 0 && argc == 4)
		return sfit_advise_command(argc - 2, argv + 2);
	if (strcmp(command, "deliver") == 0 && argc == 3)
		return deliver(argv[2]);
	if (strcmp(command, "loan") == 0 && argc == 3)
		return sfit_loan_command(argc - 2, argv + 2);
	if (strcmp(command, "requeue") == 0 && argc == 6)
		return sfit_requeue_command(argc - 2, argv + 2);
	if (strcmp(command, "publish") == 0 && argc == 3)
		return sfit_publish(argv[2]);
	if (strcmp(command, "backfill") == 0 && argc == 3)
		return sfit_backfill(argv[2]);
	if (strcmp(command, "watch") == 0 && argc == 3)
		return sfit_watch(argv[2]);
	if (strcmp(command, "status") == 0 && argc == 2)
		return print_status();
	if (strcmp(command, "--version") == 0)
		return puts("sfit-relay " PACKAGE_VERSION) < 0;
	if (strcmp(command, "--help") == 0)
		return fputs(usage, stdout) < 0;
	fputs(usage, stderr);
	return 2;
}
