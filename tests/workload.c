// SPDX-License-Identifier: GPL-2.0-or-later
// A job whose true usage is known: it carries out the actions on its command line, in order.
//
//	workload hold 50 write big.dat 1500 spike 400 burn 2 exit 3

#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define MIB ((size_t)1 << 20)
#define MAX_REGIONS 64

static struct region {
	char *start;
	size_t size;
} regions[MAX_REGIONS];
static size_t region_count;

static pthread_barrier_t *barrier;
static bool skipping;
static char block[64 << 10];

static double number(const char *word)
{
	char *end;
	double value = strtod(word, &end);

	if (end == word || *end || !(value >= 0 && value < 1e9))
		errx(2, "\"%s\" is not a number from 0 to a billion", word);
	return value;
}

static size_t bytes(const char *mib)
{
	return (size_t)(number(mib) * (double)MIB);
}

static double now(clockid_t clock)
{
	struct timespec time;

	clock_gettime(clock, &time);
	return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int open_or_exit(const char *path, int flags)
{
	int fd = open(path, flags, 0644);

	if (fd < 0)
		err(2, "%s", path);
	return fd;
}

static void fill(int fd, size_t size)
{
	while (size) {
		ssize_t written = write(fd, block, size < sizeof(block) ? size : sizeof(block));

		if (written < 0)
			err(2, "write");
		size -= (size_t)written;
	}
}

static struct region *add_region(size_t size, int protection, int flags, int fd)
{
	char *start = mmap(NULL, size, protection, flags, fd, 0);

	if (start == MAP_FAILED)
		err(2, "mmap");
	if (region_count == MAX_REGIONS)
		errx(2, "more than %d regions", MAX_REGIONS);
	regions[region_count] = (struct region){start, size};
	return &regions[region_count++];
}

static void drop_region(void)
{
	region_count--;
	munmap(regions[region_count].start, regions[region_count].size);
}

static void visit(const struct region *region, bool writing)
{
	volatile char *start = region->start;

	for (size_t at = 0; at < region->size; at += 4096) {
		if (writing)
			start[at] = 1;
		else
			(void)start[at];
	}
}

static void do_hold(char **args)
{
	visit(add_region(bytes(args[0]), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1),
	      true);
}

static void do_spike(char **args)
{
	do_hold(args);
	drop_region();
}

static void do_share(char **args)
{
	visit(add_region(bytes(args[0]), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1),
	      true);
}

static void do_shm(char **args)
{
	int fd = open_or_exit("/dev/shm", O_TMPFILE | O_RDWR);

	fill(fd, bytes(args[0]));
	// The untouched mapping keeps the file until "free", and adds nothing to the RSS.
	add_region(bytes(args[0]), PROT_READ, MAP_SHARED, fd);
	close(fd);
}

static void do_map(char **args)
{
	int fd = open_or_exit(args[0], O_RDONLY);

	visit(add_region((size_t)lseek(fd, 0, SEEK_END), PROT_READ, MAP_SHARED, fd), false);
	close(fd);
}

static void do_touch(char **args)
{
	(void)args;
	for (size_t i = 0; i < region_count; i++)
		visit(&regions[i], false);
}

static void do_free(char **args)
{
	(void)args;
	while (region_count)
		drop_region();
}

static void do_write(char **args)
{
	int fd = open_or_exit(args[0], O_WRONLY | O_CREAT | O_TRUNC);

	fill(fd, bytes(args[1]));
	close(fd);
}

static void do_read(char **args)
{
	int fd = open_or_exit(args[0], O_RDONLY);

	while (read(fd, block, sizeof(block)) > 0)
		continue;
	close(fd);
}

static void do_evict(char **args)
{
	int fd = open_or_exit(args[0], O_RDONLY);

	if (fdatasync(fd) || (errno = posix_fadvise(fd, 0, 0, POSIX_FADV_DONTNEED)))
		err(2, "%s", args[0]);
	close(fd);
}

static void do_delete(char **args)
{
	if (unlink(args[0]))
		err(2, "%s", args[0]);
}

static void spin(clockid_t clock, double seconds)
{
	double end = now(clock) + seconds;

	while (now(clock) < end)
		for (volatile int i = 0; i < 20000; i++)
			continue;
}

static void do_burn(char **args)
{
	spin(CLOCK_PROCESS_CPUTIME_ID, number(args[0]));
}

static void do_spin(char **args)
{
	spin(CLOCK_MONOTONIC, number(args[0]));
}

static void do_sleep(char **args)
{
	double end = now(CLOCK_MONOTONIC) + number(args[0]);
	struct timespec until = {(time_t)end, (long)((end - (double)(time_t)end) * 1e9)};

	while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) == EINTR)
		continue;
}

static void do_await(char **args)
{
	while (access(args[0], F_OK))
		usleep(100000);
}

static void do_fork(char **args)
{
	unsigned count = (unsigned)number(args[0]);
	pthread_barrierattr_t shared;

	barrier = mmap(NULL, sizeof(*barrier), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS,
		       -1, 0);
	pthread_barrierattr_init(&shared);
	pthread_barrierattr_setpshared(&shared, PTHREAD_PROCESS_SHARED);
	if (barrier == MAP_FAILED || pthread_barrier_init(barrier, &shared, count))
		errx(2, "cannot set up %u processes", count);
	for (unsigned i = 1; i < count; i++) {
		pid_t child = fork();

		if (child < 0)
			err(2, "fork");
		if (child == 0)
			return;
	}
}

static void do_meet(char **args)
{
	(void)args;
	if (barrier)
		pthread_barrier_wait(barrier);
}

static void do_on(char **args)
{
	const char *node = getenv("SLURMD_NODENAME");

	skipping = strcmp(args[0], "all") != 0 && (!node || strcmp(args[0], node) != 0);
}

static _Noreturn void finish(int code)
{
	for (int status; wait(&status) > 0;)
		if (status && !code)
			code = 1;
	exit(code);
}

static void do_exit(char **args)
{
	finish((int)number(args[0]));
}

static const struct action {
	const char *name;
	int argument_count;
	void (*run)(char **args);
	const char *help;
} actions[] = {
	{"hold", 1, do_hold, "MIB       touch private memory and keep it"},
	{"spike", 1, do_spike, "MIB       touch private memory and free it at once"},
	{"share", 1, do_share, "MIB       hold memory that a later fork shares"},
	{"shm", 1, do_shm, "MIB       write and keep a file in /dev/shm"},
	{"map", 1, do_map, "FILE      map a file and read every page"},
	{"touch", 0, do_touch, "          read all that is held or mapped"},
	{"free", 0, do_free, "          let go of all that is held or mapped"},
	{"write", 2, do_write, "FILE MIB  write a file"},
	{"read", 1, do_read, "FILE      read a file"},
	{"evict", 1, do_evict, "FILE      drop a file from the cache"},
	{"delete", 1, do_delete, "FILE      delete a file"},
	{"burn", 1, do_burn, "SECONDS   use that much CPU time"},
	{"spin", 1, do_spin, "SECONDS   keep a CPU busy for that long"},
	{"sleep", 1, do_sleep, "SECONDS   do nothing"},
	{"await", 1, do_await, "FILE      wait until the file exists"},
	{"fork", 1, do_fork, "N         go on as N processes"},
	{"meet", 0, do_meet, "          wait for the others of the last fork"},
	{"on", 1, do_on, "NODE      skip to the next \"on\" unless this is NODE, or NODE is all"},
	{"exit", 1, do_exit, "CODE      end with that status"},
	{0},
};

static _Noreturn void usage(void)
{
	fputs("usage: workload ACTION...\n", stderr);
	for (const struct action *action = actions; action->name; action++)
		fprintf(stderr, "  %-6s %s\n", action->name, action->help);
	exit(2);
}

int main(int argc, char **argv)
{
	if (argc < 2)
		usage();
	for (int at = 1; at < argc;) {
		const struct action *action = actions;

		while (action->name && strcmp(action->name, argv[at]) != 0)
			action++;
		if (!action->name || at + action->argument_count >= argc) {
			warnx("\"%s\" is not an action, or lacks its arguments", argv[at]);
			usage();
		}
		if (!skipping || action->run == do_on)
			action->run(argv + at + 1);
		at += 1 + action->argument_count;
	}
	finish(0);
}
