// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/controller.h"
#include "client/session.h"
#include "common/util/spawn.h"
#include "relay/relay.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char usage[] =
	"Usage: sfit-relay deliver OUTBOX [REPORT [NODELIST]]\n"
	"       sfit-relay courier SPOOL\n"
	"       sfit-relay monitor SPOOL NODE MILLISECONDS\n"
	"       sfit-relay resize JOB KILLS [RESTARTS STATUS]\n"
	"       sfit-relay publish STATESAVELOCATION\n"
	"       sfit-relay backfill STATESAVELOCATION\n"
	"       sfit-relay scratch SPOOL NODE MILLISECONDS PATTERN\n"
	"       sfit-relay watch STATESAVELOCATION\n"
	"       sfit-relay status\n"
	"\n"
	"Carries sfit's reports from the nodes into accounting, fills the history from\n"
	"there, describes the cluster to the policy, reads GPUs, and has jobs run again\n"
	"with more memory. The plugins start it.\n"
	"\"status\" asks the plugin in slurmctld how that is going.\n";

static int print_status(void)
{
	struct sfit_text words = {0}, why = {0};
	bool answered = sfit_client_init(&why) &&
			sfit_controller_status(&words, &why) == SFIT_PROBE_ANSWERED;

	if (answered)
		puts(sfit_text_str(&words));
	else
		fprintf(stderr, "sfit-relay: %s\n", sfit_text_str(&why));
	sfit_text_free(&words);
	sfit_text_free(&why);
	return answered ? EXIT_SUCCESS : EXIT_FAILURE;
}

int main(int argc, char **argv)
{
	const char *command = argc > 1 ? argv[1] : "";

	sfit_close_inherited();
	// Whoever started us may have stopped listening.
	signal(SIGPIPE, SIG_IGN);

	if (strcmp(command, "deliver") == 0 && argc >= 3 && argc <= 5)
		return sfit_deliver(argv[2], argv[3], argc == 5 ? argv[4] : NULL);
	if (strcmp(command, "courier") == 0 && argc == 3)
		return sfit_courier(argv[2]);
	if (strcmp(command, "monitor") == 0 && argc == 5)
		return sfit_monitor(argv[2], argv[3], argv[4]);
	if (strcmp(command, "resize") == 0 && (argc == 4 || argc == 6))
		return sfit_resize_main(argc - 2, argv + 2);
	if (strcmp(command, "publish") == 0 && argc == 3)
		return sfit_publish(argv[2]);
	if (strcmp(command, "backfill") == 0 && argc == 3)
		return sfit_backfill(argv[2]);
	if (strcmp(command, "scratch") == 0 && argc == 6)
		return sfit_scratch(argv[2], argv[3], argv[4], argv[5]);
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
