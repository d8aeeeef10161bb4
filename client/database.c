// SPDX-License-Identifier: GPL-2.0-or-later
#include "client/database.h"

#include "client/session.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#define DESCRIPTORS_SEARCHED 256

// Slurm's storage plugin calls this for its error messages, but libslurm does not export it.
// Without this definition the dynamic linker would end the program.
const char *slurmdbd_msg_type_2_str(int type, int as_enum);

const char *slurmdbd_msg_type_2_str(int type __attribute__((unused)),
				    int as_enum __attribute__((unused)))
{
	return "request to slurmdbd";
}

static void switch_on(int socket, int option)
{
	const int on = 1;

	setsockopt(socket, IPPROTO_TCP, option, &on, sizeof(on));
}

// The socket to slurmdbd. Searched before each call, since libslurm reconnects by itself. -1 if
// there is none.
static int find_socket(void)
{
	for (int fd = 0; fd < DESCRIPTORS_SEARCHED; fd++) {
		struct sockaddr_in6 peer = {0}; // the port has the same place in both families
		socklen_t size = sizeof(peer);

		if (getpeername(fd, (struct sockaddr *)&peer, &size) == 0 &&
		    (peer.sin6_family == AF_INET || peer.sin6_family == AF_INET6) &&
		    ntohs(peer.sin6_port) == slurm_conf.accounting_storage_port)
			return fd;
	}
	return -1;
}

// Both ends write a message's length and its body apart, and Nagle's algorithm holds the body back
// until the length is acknowledged, which the other end delays for 40 ms. TCP_NODELAY fixes that
// for what we send. For what slurmdbd sends, we must acknowledge at once. The kernel clears
// TCP_QUICKACK whenever we send, so a thread keeps setting it while libslurm waits.
struct quick_ack {
	int socket;
	int stop;
	pthread_t thread;
};

static void *acknowledge_early(void *argument)
{
	const struct quick_ack *ack = argument;
	struct pollfd stop = {.fd = ack->stop, .events = POLLIN};
	struct timespec pause = {.tv_nsec = 400000};

	while (ppoll(&stop, 1, &pause, NULL) == 0) {
		switch_on(ack->socket, TCP_QUICKACK);
		if (pause.tv_nsec < 20000000)
			pause.tv_nsec += pause.tv_nsec / 4;
	}
	return NULL;
}

static void quick_ack_begin(struct quick_ack *ack)
{
	ack->socket = find_socket();
	ack->stop = eventfd(0, EFD_CLOEXEC);
	switch_on(ack->socket, TCP_NODELAY);
	if (ack->stop >= 0 && pthread_create(&ack->thread, NULL, acknowledge_early, ack)) {
		close(ack->stop);
		ack->stop = -1;
	}
	errno = 0;
}

static void quick_ack_end(struct quick_ack *ack)
{
	int saved = errno;

	if (ack->stop >= 0) {
		eventfd_write(ack->stop, 1);
		pthread_join(ack->thread, NULL);
		close(ack->stop);
	}
	errno = saved;
}

bool sfit_database_configured(void)
{
	const char *type = slurm_conf.accounting_storage_type;

	return type && strstr(type, "slurmdbd");
}

bool sfit_database_open(struct sfit_database *database, struct sfit_text *why)
{
	struct sfit_capture capture;

	database->connection = NULL;
	if (!sfit_database_configured())
		return sfit_fail(why, "this cluster keeps no accounting: AccountingStorageType is "
				      "not accounting_storage/slurmdbd");

	// libslurm returns a handle even if it could not connect. Only errno shows the failure.
	sfit_capture_begin(&capture);
	errno = 0;
	database->connection = slurmdb_connection_get(NULL);
	int error = errno;
	if (error)
		sfit_database_close(database);
	sfit_capture_end(&capture, NULL);

	return database->connection ||
	       sfit_fail(why, "cannot reach slurmdbd at %s:%u: %s",
			 slurm_conf.accounting_storage_host, slurm_conf.accounting_storage_port,
			 slurm_strerror(error));
}

// Makes a call to slurmdbd without those delays, and gives its result.
#define WITHOUT_DELAY(call)                                                                        \
	__extension__({                                                                            \
		struct quick_ack ack;                                                              \
		quick_ack_begin(&ack);                                                             \
		__auto_type result = (call);                                                       \
		quick_ack_end(&ack);                                                               \
		result;                                                                            \
	})

void sfit_database_close(struct sfit_database *database)
{
	if (database->connection)
		WITHOUT_DELAY(slurmdb_connection_close(&database->connection));
	database->connection = NULL;
}

SFIT_LIST *sfit_database_jobs(struct sfit_database *database, slurmdb_job_cond_t *condition)
{
	return WITHOUT_DELAY(slurmdb_jobs_get(database->connection, condition));
}

SFIT_LIST *sfit_database_modify(struct sfit_database *database, slurmdb_job_cond_t *condition,
				slurmdb_job_rec_t *change)
{
	SFIT_LIST *changed =
		WITHOUT_DELAY(slurmdb_job_modify(database->connection, condition, change));

	// Later releases call it an error when no row matches.
	if (!changed && errno == SLURM_NO_CHANGE_IN_DATA)
		return slurm_list_create(NULL);
	return changed;
}

bool sfit_database_commit(struct sfit_database *database, bool keep_changes)
{
	int rc = WITHOUT_DELAY(slurmdb_connection_commit(database->connection, keep_changes));

	if (rc != SLURM_SUCCESS && rc != SLURM_ERROR)
		errno = rc;
	return rc == SLURM_SUCCESS;
}

SFIT_LIST *sfit_database_associations(struct sfit_database *database,
				      slurmdb_assoc_cond_t *condition)
{
	return WITHOUT_DELAY(slurmdb_associations_get(database->connection, condition));
}

SFIT_LIST *sfit_database_tres(struct sfit_database *database, slurmdb_tres_cond_t *condition)
{
	return WITHOUT_DELAY(slurmdb_tres_get(database->connection, condition));
}

SFIT_LIST *sfit_database_qos(struct sfit_database *database, slurmdb_qos_cond_t *condition)
{
	return WITHOUT_DELAY(slurmdb_qos_get(database->connection, condition));
}
