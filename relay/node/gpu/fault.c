// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/gpu/fault.h"

#include "common/util/file.h"
#include "common/measure/gpu_files.h"
#include "common/util/clock.h"
#include "relay/log.h"

#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static int gpus_directory;
static char subject[24];	      // "job 12: "
static _Atomic int64_t calling_since; // 0 while no call of the driver is under way
static atomic_bool may_have_fault = true;

// Safe in a signal handler. It writes in place, since several GPU readers may write at once.
static void write_fault(const char *reason)
{
	sfit_auto_fd fd = openat(gpus_directory, SFIT_GPUS_FAULT,
				 O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600);

	if (sfit_file_write_fd(fd, subject, strlen(subject)))
		sfit_file_write_fd(fd, reason, strlen(reason));
}

void sfit_fault_note(const char *reason)
{
	write_fault(reason);
	may_have_fault = true;
	sfit_log_error("%sits GPUs are not measured: %s", subject, reason);
}

void sfit_fault_clear(void)
{
	if (atomic_exchange(&may_have_fault, false))
		unlinkat(gpus_directory, SFIT_GPUS_FAULT, 0);
}

static void notice_crash(int signal_number __attribute__((unused)))
{
	write_fault(calling_since ? "the driver's library crashed" : "sfit-relay crashed");
	_exit(EXIT_FAILURE);
}

static void *notice_hangs(void *unused __attribute__((unused)))
{
	for (int64_t noted = 0;; sfit_clock_pause(SFIT_HANG_SECONDS * 1000 / 2)) {
		int64_t since = calling_since;

		if (since && since != noted &&
		    !sfit_clock_until(since + SFIT_HANG_SECONDS * 1000)) {
			sfit_fault_note("the driver does not answer");
			noted = since;
		}
	}
	return NULL;
}

void sfit_faults_begin(int directory, uint32_t job_id)
{
	static const int crashes[] = {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV};
	pthread_t watchdog;

	gpus_directory = directory;
	snprintf(subject, sizeof(subject), "job %u: ", job_id);
	for (size_t i = 0; i < SFIT_COUNT(crashes); i++)
		sigaction(crashes[i], &(struct sigaction){.sa_handler = notice_crash}, NULL);
	pthread_create(&watchdog, NULL, notice_hangs, NULL);
}

void sfit_faults_set_calling(bool is_in_driver)
{
	calling_since = is_in_driver ? sfit_clock_ms() : 0;
}
