// SPDX-License-Identifier: GPL-2.0-or-later
// sfit-relay does all that waits on the network, outside Slurm's own processes.
#pragma once

// Each is given the words after its command, and returns the exit status.
int sfit_advise_command(int count, char **arguments);
int sfit_agent(int count, char **arguments);
int sfit_loan_command(int count, char **arguments);
int sfit_requeue_command(int count, char **arguments);

int sfit_backfill(const char *state_directory);
int sfit_publish(const char *state_directory);
int sfit_watch(const char *state_directory);
