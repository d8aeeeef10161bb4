// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/oom_events.h"

#include "common/lending/stop.h"
#include "common/measure/cgroup_files.h"
#include "common/util/clock.h"
#include "common/util/file.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <sys/eventfd.h>
#include <unistd.h>

// Between v1's event and the kill, the kernel writes a report to its log and console.
#define KILL_WAIT_MS 2000
#define EVENTS_SIZE 256

// See "OOM Control" in the kernel's Documentation/admin-guide/cgroup-v1/memory.rst.
static int listen_v1(int parent, const char *path)
{
	const int directory = sfit_cgroup_open_directory(parent, path);
	const int control = openat(directory, "memory.oom_control", O_RDONLY | O_CLOEXEC);
	const int fd = eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC);
	char request[32];

	snprintf(request, sizeof(request), "%d %d", fd, control);
	sfit_cgroup_write(directory, "cgroup.event_control", request);
	sfit_close(control);
	sfit_close(directory);
	return fd;
}

// On cgroup v2 this thread is in the job's cgroup, which is full at an OOM kill. An open() there
// can make the kernel kill a second process. So the files stay open, and are read once beforehand.
static double kills_outside_extern_v2(struct sfit_oom_events *events, const char *jobs_events)
{
	static const char path[] = SFIT_EXTERN_STEP "/memory.events";
	char content[EVENTS_SIZE];

	if (events->of_extern < 0 && faccessat(events->job, path, F_OK, 0) == 0)
		events->of_extern = openat(events->job, path, O_RDONLY | O_CLOEXEC);
	sfit_cgroup_read_fd(events->of_extern, content, sizeof(content));
	return sfit_value_of(jobs_events, "oom_kill") - fmax(sfit_value_of(content, "oom_kill"), 0);
}

// The job is read before its extern step, so a kill there in between is not taken for the job's.
static double count_kills(struct sfit_oom_events *events)
{
	char content[EVENTS_SIZE];

	if (events->unified) {
		sfit_cgroup_read_fd(events->fd, content, sizeof(content));
		return kills_outside_extern_v2(events, content);
	}

	const double in_job = sfit_cgroup_oom_kills(events->job, ".", false);

	return in_job - fmax(sfit_cgroup_oom_kills(events->job, SFIT_EXTERN_STEP, false), 0);
}

bool sfit_oom_events_open(struct sfit_oom_events *events, pid_t task, const char *cgroup_root,
			  struct sfit_watched_job *job)
{
	struct sfit_text membership = {0};
	struct sfit_place place;
	char step[64] = "";

	*events = (struct sfit_oom_events){
		.job = -1, .step = -1, .fd = -1, .of_extern = -1, .above = -1, .freezer = -1};
	if (sfit_cgroup_membership(task, &membership, NULL) &&
	    sfit_cgroup_find_place(sfit_text_str(&membership), &place)) {
		snprintf(job->cgroup, sizeof(job->cgroup), "%s%s%.*s", cgroup_root,
			 place.unified ? "" : "/memory", (int)place.job.length, place.job.start);
		snprintf(step, sizeof(step), "%.*s", (int)place.step.length, place.step.start);
		job->unified = events->unified = place.unified;
		events->job = sfit_cgroup_open_directory(AT_FDCWD, job->cgroup);
	}
	sfit_text_free(&membership);
	if (events->job < 0)
		return false;
	events->step = sfit_cgroup_open_directory(events->job, step);
	if (events->unified) {
		events->fd = openat(events->job, "memory.events", O_RDONLY | O_CLOEXEC);
		events->own_ooms = sfit_cgroup_value(events->job, "memory.events", "oom");
	} else {
		events->above = listen_v1(events->job, "..");
		events->fd = listen_v1(events->step, ".");
		events->freezer = sfit_open_freezer(job, step);
	}
	events->kills = count_kills(events);
	return !isnan(events->kills);
}

void sfit_oom_events_close(struct sfit_oom_events *events)
{
	sfit_close(events->job);
	sfit_close(events->step);
	sfit_close(events->fd);
	sfit_close(events->of_extern);
	sfit_close(events->above);
	sfit_close(events->freezer);
}

// Only the step's tasks are in "user". slurmstepd is beside them.
void sfit_oom_events_kill_together(const struct sfit_oom_events *events)
{
	if (events->unified)
		sfit_cgroup_write(events->step, "user/memory.oom.group", "1");
}

struct pollfd sfit_oom_events_pollfd(const struct sfit_oom_events *events)
{
	return (struct pollfd){.fd = events->fd, .events = events->unified ? POLLPRI : POLLIN};
}

static bool take_event(int fd)
{
	eventfd_t count;

	return eventfd_read(fd, &count) == 0;
}

// "oom" counts the times that a limit of the job or of a step was the cause.
static enum sfit_oom_cause cause_v2(struct sfit_oom_events *events)
{
	const double own_ooms_before = events->own_ooms;
	char content[EVENTS_SIZE];

	sfit_cgroup_read_fd(events->fd, content, sizeof(content));
	if (!(kills_outside_extern_v2(events, content) > events->kills))
		return SFIT_NO_OOM;
	events->own_ooms = sfit_value_of(content, "oom");
	return events->own_ooms > own_ooms_before ? SFIT_OOM_OF_JOB : SFIT_OOM_OF_NODE;
}

enum sfit_oom_cause sfit_oom_events_cause(struct sfit_oom_events *events)
{
	if (events->unified)
		return cause_v2(events);
	// The kernel tells a parent before its children.
	if (!take_event(events->fd))
		return SFIT_NO_OOM;
	return take_event(events->above) ? SFIT_OOM_OF_NODE : SFIT_OOM_OF_JOB;
}

bool sfit_oom_events_await_kill(struct sfit_oom_events *events)
{
	const int64_t began = sfit_clock_ms();
	double kills;

	// On v1 the count falls when a step that had a kill ends.
	while (!((kills = count_kills(events)) > events->kills) && !events->unified &&
	       sfit_clock_until(began + KILL_WAIT_MS)) {
		events->kills = fmin(events->kills, kills);
		sfit_clock_pause(2);
	}

	const bool was_hit = kills > events->kills;

	events->kills = fmax(kills, 0);
	return was_hit;
}
