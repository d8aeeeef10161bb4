// SPDX-License-Identifier: GPL-2.0-or-later
// `sfit-relay agent`: the node agent. The SPANK plugin in slurmd starts it, and starts it again
// when it dies. The agent itself never waits for the network, a GPU driver or a job's files. It
// forks a child for each of those: one sender, one guard, a GPU reader for each job that has GPUs,
// and a scratch walker for each job. The children exit when the agent does.
#include "common/measure/gpu_files.h"
#include "common/measure/walker.h"
#include "common/util/clock.h"
#include "common/util/file.h"
#include "common/util/spawn.h"
#include "relay/background.h"
#include "relay/log.h"
#include "relay/node/gpu/reader.h"
#include "relay/node/lending.h"
#include "relay/node/scratch_walker.h"
#include "relay/node/sender.h"
#include "relay/relay.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

// How often the agent restarts the children and the inotify watches that have ended.
#define CHECK_EVERY_MS 1000
#define LONGEST_PAUSE_MS 30000
#define HEALTHY_AFTER_MS 10000

// A directory of the spool in which each job has a file that is named by its job ID.
struct watch {
	const char *directory;
	uint32_t events;
	void (*on_file)(uint32_t job_id, uint32_t event);
	int descriptor; // inotify's; -1 while the directory is not watched
};

static struct sfit_this_node node;
static int inotify_fd;
static int child_sockets[2]; // the agent's end, and the stdin and stderr of all children

typedef void child_function(const struct sfit_this_node *node, uint32_t job_id);

// The children that are started again when they exit.
static struct permanent_child {
	const char *name;
	child_function *run;
	pid_t pid; // 0 if it does not run
	int64_t started, next_start;
	unsigned failures;
} permanent[] = {{.name = "sfit-guard", .run = sfit_run_guard},
		 {.name = "sfit-sender", .run = sfit_run_sender}};

// Returns the child's process ID, or 0 after logging a failure.
static pid_t start_child(const char *name, child_function *run, uint32_t job_id)
{
	const pid_t pid = fork();

	if (pid < 0)
		sfit_log_error("cannot fork %s: %m", name);
	if (pid != 0)
		return pid > 0 ? pid : 0;
	prctl(PR_SET_NAME, name);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(child_sockets[1], fd);
	sfit_close_inherited();
	run(&node, job_id);
	_exit(EXIT_SUCCESS);
}

static void on_gpu_request(uint32_t job_id, uint32_t event __attribute__((unused)))
{
	start_child("sfit-gpus", sfit_read_gpus, job_id);
}

// Kill the scratch walker as soon as the job's tally is removed, since the site's Epilog may
// unmount the scratch directory.
static void on_tally(uint32_t job_id, uint32_t event)
{
	if (event & IN_DELETE)
		sfit_walker_signal(node.spool_path, job_id, SIGKILL);
	else
		start_child("sfit-scratch", sfit_walk_scratch, job_id);
}

static struct watch gpu_requests = {SFIT_SPOOL_GPUS, IN_CLOSE_WRITE, on_gpu_request, -1};
static struct watch tallies = {SFIT_SPOOL_RUNNING, IN_CREATE | IN_DELETE, on_tally, -1};

static void handle_file(const struct watch *watch, const char *name, uint32_t event)
{
	char *end;
	const uint32_t job_id = (uint32_t)strtoul(name, &end, 10);

	if (job_id && !*end)
		watch->on_file(job_id, event);
}

// Also handles the files that are there already.
static void start_watching(struct watch *watch)
{
	struct sfit_text path = {0};
	struct dirent **entries = NULL;
	int count = 0;

	sfit_text_printf(&path, "%s/%s", node.spool_path, watch->directory);
	watch->descriptor = inotify_add_watch(inotify_fd, sfit_text_str(&path), watch->events);
	if (watch->descriptor >= 0)
		count = scandir(sfit_text_str(&path), &entries, NULL, NULL);
	for (int i = 0; i < count; i++) {
		handle_file(watch, entries[i]->d_name, 0);
		free(entries[i]);
	}
	free(entries);
	sfit_text_free(&path);
}

// After lost events, or once its directory was removed, a watch has to be started again.
static void handle_event(struct watch *watch, const struct inotify_event *event)
{
	if (event->mask & IN_Q_OVERFLOW ||
	    (event->wd == watch->descriptor && event->mask & IN_IGNORED))
		watch->descriptor = -1;
	else if (event->wd == watch->descriptor && event->len)
		handle_file(watch, event->name, event->mask);
}

static void read_events(void)
{
	_Alignas(struct inotify_event) char events[4096];
	const ssize_t length = read(inotify_fd, events, sizeof(events));

	for (ssize_t at = 0; at < length;) {
		const struct inotify_event *event = (const void *)(events + at);

		handle_event(&gpu_requests, event);
		handle_event(&tallies, event);
		at += (ssize_t)(sizeof(*event) + event->len);
	}
}

// A spool that is full or read-only now may work later, so this is tried until it succeeds.
static void restart_watches(void)
{
	static bool has_complained;
	const bool lacks_gpus = node.gpu_devices.length && gpu_requests.descriptor < 0;
	const bool lacks_tallies = node.options.scratch && tallies.descriptor < 0;
	struct sfit_text why = {0};
	struct sfit_spool spool;

	if (!lacks_gpus && !lacks_tallies)
		return;
	if (sfit_spool_open(&spool, node.spool_path, &why)) {
		if (lacks_tallies)
			start_watching(&tallies);
		if (lacks_gpus && sfit_gpu_files_list_devices(&spool, &node.gpu_devices, &why))
			start_watching(&gpu_requests);
	}
	if (why.length && !has_complained)
		sfit_log_error("GPUs and scratch directories are not measured for now: %s",
			       sfit_text_str(&why));
	has_complained = why.length > 0;
	sfit_spool_close(&spool);
	sfit_text_free(&why);
}

static void restart(struct permanent_child *child)
{
	const int64_t now = sfit_clock_ms();

	if (now < child->next_start)
		return;
	child->failures = now - child->started > HEALTHY_AFTER_MS ? 0 : child->failures + 1;
	child->next_start = now + sfit_backoff(1, LONGEST_PAUSE_MS, 2 * child->failures);
	child->started = now;
	child->pid = start_child(child->name, child->run, 0);
}

static void restart_children(void)
{
	for (pid_t pid; (pid = waitpid(-1, NULL, WNOHANG)) > 0;)
		for (size_t i = 0; i < SFIT_COUNT(permanent); i++)
			if (permanent[i].pid == pid)
				permanent[i].pid = 0;
	for (size_t i = 0; i < SFIT_COUNT(permanent); i++)
		if (!permanent[i].pid)
			restart(&permanent[i]);
}

// slurmd copies the agent's stderr into its log.
static void forward_children_output(void)
{
	char chunk[4096];
	const ssize_t length = read(child_sockets[0], chunk, sizeof(chunk));

	if (length > 0)
		sfit_file_write_fd(STDERR_FILENO, chunk, (size_t)length);
}

// Returns when slurmd has closed the agent's stdin.
static void serve(void)
{
	struct pollfd ready[] = {{.fd = STDIN_FILENO, .events = POLLRDHUP},
				 {.fd = inotify_fd, .events = POLLIN},
				 {.fd = child_sockets[0], .events = POLLIN}};

	while (!ready[0].revents) {
		if (ready[1].revents)
			read_events();
		if (ready[2].revents)
			forward_children_output();
		restart_watches();
		restart_children();
		poll(ready, SFIT_COUNT(ready), CHECK_EVERY_MS);
	}
}

// At a reconfigure, the new slurmd starts its agent before the old slurmd has exited.
static void wait_for_earlier_agent(void)
{
	struct sfit_spool fallback;

	if (sfit_spool_open_fallback(&fallback, node.spool_path))
		TEMP_FAILURE_RETRY(flock(dup(fallback.fd), LOCK_EX));
	sfit_spool_close(&fallback);
}

int sfit_agent(int count, char **arguments)
{
	node.spool_path = arguments[0];
	node.name = arguments[1];
	sfit_spank_options_parse(count - 2, arguments + 2, &node.options, NULL);
	// A slurmd that re-executes itself would never reap the agent that it had started before.
	sfit_detach(EXIT_SUCCESS);
	wait_for_earlier_agent();
	sfit_gpu_files_find_devices(node.spool_path, &node.gpu_devices);
	inotify_fd = inotify_init1(IN_CLOEXEC);
	if (inotify_fd < 0 || socketpair(AF_UNIX, SOCK_STREAM, 0, child_sockets) != 0) {
		sfit_log_error("the node agent cannot start: %m");
		return EXIT_FAILURE;
	}
	serve();
	return EXIT_SUCCESS;
}
