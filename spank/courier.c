// SPDX-License-Identifier: GPL-2.0-or-later
#include "spank/courier.h"

#include "common/process/clock.h"
#include "common/process/spawn.h"
#include "spank/slurmd.h"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#define DETACH_WAIT_MS 2000

void sfit_courier_start(const struct sfit_spool *spool)
{
	static struct sfit_child courier = {.socket = -1};
	const char *argv[] = {SFIT_RELAY_PATH, "courier", sfit_text_str(&spool->path), NULL};
	int64_t deadline = sfit_clock_ms() + DETACH_WAIT_MS;

	if (courier.socket >= 0 || !sfit_spawn(argv, sfit_slurmd_conf_path(), &courier, NULL))
		return;
	while (courier.pid && sfit_clock_until(deadline)) {
		sfit_clock_pause(2);
		sfit_spawn_reap(&courier);
	}
}

bool sfit_courier_call(const struct sfit_spool *spool, const char *name, int timeout_ms)
{
	const struct sockaddr_un address = sfit_spool_courier_address(spool);
	int line = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	if (line < 0)
		return false;
	if (connect(line, (const struct sockaddr *)&address, sizeof(address)) == 0)
		poll(&(struct pollfd){.fd = line, .events = POLLIN}, 1, timeout_ms);
	close(line);
	return faccessat(spool->outbox_fd, name, F_OK, 0) != 0 && errno == ENOENT;
}
