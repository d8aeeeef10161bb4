// SPDX-License-Identifier: GPL-2.0-or-later
// Setting libslurm up, and keeping its own messages off the terminal.
#pragma once

#include "client/compat.h"
#include "common/util/text.h"

// slurm_init(), but a missing or faulty slurm.conf is a failure with Slurm's reason, where libslurm
// would exit. Call it before starting any thread. Further calls after a success do nothing.
bool sfit_client_init(struct sfit_text *why);

// The same, but fails unless the caller is root or SlurmUser. Slurm may show anyone else only their
// own jobs, and does not say so.
bool sfit_client_init_as_admin(struct sfit_text *why);

// libslurm writes its errors, and the controller's messages, to stderr. Between these two calls,
// whatever the process writes there is collected instead. `said`, which may be NULL, gets it.
struct sfit_capture {
	int file;
	int real_stderr;
};

void sfit_capture_begin(struct sfit_capture *capture);
void sfit_capture_end(struct sfit_capture *capture, struct sfit_text *said);
