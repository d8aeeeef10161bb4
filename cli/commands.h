// SPDX-License-Identifier: GPL-2.0-or-later
// The subcommands. Each takes its own name as argv[0], answers --help and returns the exit status.
#pragma once

enum sfit_exit {
	SFIT_EXIT_OK = 0,
	SFIT_EXIT_NO = 1,      // refused, has mistakes, or not found
	SFIT_EXIT_TROUBLE = 2, // a wrong call or a failure
};

int sfit_report_main(int argc, char **argv);
int sfit_top_main(int argc, char **argv);
int sfit_seff_main(int argc, char **argv);
int sfit_try_main(int argc, char **argv);
int sfit_replay_main(int argc, char **argv);
int sfit_check_main(int argc, char **argv);
int sfit_test_main(int argc, char **argv);
int sfit_describe_main(int argc, char **argv);
int sfit_limits_main(int argc, char **argv);
int sfit_init_main(int argc, char **argv);
int sfit_doctor_main(int argc, char **argv);
int sfit_notify_main(int argc, char **argv);
int sfit_metrics_main(int argc, char **argv);

// The command that a mistyped word was probably meant to be, or NULL.
const char *sfit_nearest_command(const char *word);
