// SPDX-License-Identifier: GPL-2.0-or-later
// The mount namespace is that of one short thread, and of any that `run` starts.
#include "relay/node/gpu/hiding.h"

#include "common/util/span.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <sys/mount.h>

struct call {
	struct sfit_span paths;
	void (*run)(void);
	int error;
};

// The file stays as it is, since NVIDIA's library would make a missing one anew.
static bool hide_one(struct sfit_span line)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), "%.*s", (int)line.length, line.start);
	return mount(path, path, NULL, MS_BIND, NULL) == 0 &&
	       mount(NULL, path, NULL, MS_REMOUNT | MS_BIND | MS_NODEV, NULL) == 0;
}

static bool hide(struct sfit_span paths)
{
	// With MS_SLAVE the node's unmounts reach here, and these mounts do not reach the node.
	if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_SLAVE, NULL) != 0)
		return false;
	while (paths.length)
		if (!hide_one(sfit_span_cut(&paths, '\n')))
			return false;
	return true;
}

static void *hide_and_call(void *argument)
{
	struct call *call = argument;

	if (hide(call->paths))
		call->run();
	else
		call->error = errno;
	return NULL;
}

bool sfit_run_without_devices(const struct sfit_text *paths, void (*run)(void))
{
	struct call call = {{paths->data, paths->length}, run, 0};
	pthread_t thread;
	int error = paths->failed ? ENOMEM : pthread_create(&thread, NULL, hide_and_call, &call);

	if (!error) {
		pthread_join(thread, NULL);
		error = call.error;
	}
	errno = error;
	return !error;
}
