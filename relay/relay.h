// SPDX-License-Identifier: GPL-2.0-or-later
// sfit-relay does all that waits on the network, outside Slurm's own processes.
#pragma once

// Each returns the exit status. `name` and `node_list` may be NULL.
int sfit_deliver(const char *outbox_path, const char *name, const char *node_list);
int sfit_courier(const char *spool_path);
int sfit_monitor(const char *spool_path, const char *node, const char *interval_ms);
int sfit_publish(const char *state_directory);
int sfit_backfill(const char *state_directory);
int sfit_scratch(const char *spool_path, const char *node, const char *interval_ms,
		 const char *pattern);
int sfit_watch(const char *state_directory);

// The words are JOB and KILLS; from a batch step also RESTARTS and STATUS.
int sfit_resize_main(int count, char **words);
