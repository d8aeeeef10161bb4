// SPDX-License-Identifier: GPL-2.0-or-later
#include "relay/node/follow.h"

#include "common/util/file.h"

#include <dirent.h>
#include <poll.h>
#include <stdlib.h>
#include <unistd.h>

struct follower {
	sfit_job_handler *handle;
	const void *context;
};

static void tell(const struct follower *follower, const char *name, uint32_t event)
{
	char *end;
	const uint32_t job_id = (uint32_t)strtoul(name, &end, 10);

	if (job_id && !*end)
		follower->handle(job_id, event, follower->context);
}

static void tell_all(const struct follower *follower)
{
	struct dirent **entries = NULL;
	const int count = scandir(".", &entries, NULL, NULL);

	for (int i = 0; i < count; i++) {
		tell(follower, entries[i]->d_name, 0);
		free(entries[i]);
	}
	free(entries);
}

// False once slurmd has gone.
static bool tell_changes(const struct follower *follower, int changes)
{
	struct pollfd ready[] = {{.fd = STDIN_FILENO, .events = POLLRDHUP},
				 {.fd = changes, .events = POLLIN}};
	_Alignas(struct inotify_event) char events[4096];
	ssize_t length = 0;

	if (poll(ready, SFIT_COUNT(ready), -1) > 0 && !ready[0].revents)
		length = read(changes, events, sizeof(events));
	for (ssize_t at = 0; at < length;) {
		const struct inotify_event *event = (const void *)(events + at);

		if (event->len)
			tell(follower, event->name, event->mask);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
	return !ready[0].revents;
}

bool sfit_follow_jobs(int directory, uint32_t events, sfit_job_handler *handle, const void *context)
{
	const struct follower follower = {handle, context};
	const int changes = inotify_init1(IN_CLOEXEC);
	const bool is_watched = changes >= 0 && fchdir(directory) == 0 &&
				inotify_add_watch(changes, ".", events) >= 0;

	if (is_watched)
		tell_all(&follower);
	while (is_watched && tell_changes(&follower, changes))
		;
	sfit_close(changes);
	return is_watched;
}
