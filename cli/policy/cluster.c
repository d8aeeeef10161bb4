// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/policy/cluster.h"

#include "client/session.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATIENCE_MICROSECONDS 1900000
#define GPU_TYPES_MAX 16

// libslurm retries for as long as slurm.conf says, and cannot be interrupted, so a child asks.
static bool controller_answers(void)
{
	int status = -1;

	fflush(NULL);
	pid_t pid = fork();

	if (pid == 0) {
		struct itimerval patience = {.it_value = {PATIENCE_MICROSECONDS / 1000000,
							  PATIENCE_MICROSECONDS % 1000000}};
		partition_info_msg_t *answer;

		signal(SIGALRM, SIG_DFL);
		setitimer(ITIMER_REAL, &patience, NULL);
		dup2(open("/dev/null", O_WRONLY | O_CLOEXEC), STDERR_FILENO);
		_exit(!sfit_client_init(NULL) ||
		      slurm_load_partitions(0, &answer, SHOW_ALL) != SLURM_SUCCESS);
	}
	if (pid > 0)
		TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return status == 0;
}

// One item of "gpu:a100:4(S:0,1),shard:8", without its sockets.
static void add_gpus(struct sfit_pool *pool, struct sfit_shape *shape, const char *item,
		     size_t length)
{
	if (strncmp(item, "gpu", 3) != 0 || (length > 3 && item[3] != ':'))
		return;
	const char *rest = sfit_pool_copy(pool, item + 3, length - 3), *last = strrchr(rest, ':');
	struct sfit_gpus gpus = {.count = 1};
	size_t type_length = last ? strcspn(rest + 1, ":") : 0;
	bool has_count = last && !sfit_parse_integer(last + 1, &gpus.count);

	if (last && !(has_count && last == rest) && strncmp(rest, ":no_consume", 11) != 0)
		gpus.type = sfit_pool_copy(pool, rest + 1, type_length);
	shape->gpus += gpus.count;
	if (shape->gpu_type_count == GPU_TYPES_MAX)
		shape->gpu_types[GPU_TYPES_MAX - 1] = (struct sfit_gpus){NULL, shape->gpus};
	else if (gpus.count)
		shape->gpu_types[shape->gpu_type_count++] = gpus;
}

static void read_shape(struct sfit_pool *pool, const node_info_t *node, struct sfit_shape *shape)
{
	*shape = (struct sfit_shape){.count = 1, .cpus = node->cpus, .mem = node->real_memory};
	if (!node->gres || !strstr(node->gres, "gpu"))
		return;
	shape->gpu_types = sfit_pool_array(pool, GPU_TYPES_MAX, sizeof(*shape->gpu_types));
	for (const char *at = node->gres; shape->gpu_types && *at; at += *at == ',') {
		size_t length = strcspn(at, ",(");

		add_gpus(pool, shape, at, length);
		at += length;
		if (*at == '(')
			at += strcspn(at, ")");
		at += strcspn(at, ",");
	}
}

static bool are_alike(const struct sfit_shape *a, const struct sfit_shape *b)
{
	bool alike =
		a->cpus == b->cpus && a->mem == b->mem && a->gpu_type_count == b->gpu_type_count;

	for (size_t i = 0; alike && i < a->gpu_type_count; i++) {
		const struct sfit_gpus *x = &a->gpu_types[i], *y = &b->gpu_types[i];

		alike = x->count == y->count &&
			strcmp(x->type ? x->type : "", y->type ? y->type : "") == 0;
	}
	return alike;
}

static bool add_node(struct sfit_hardware *hardware, const struct sfit_shape *node)
{
	for (size_t i = 0; i < hardware->count; i++) {
		if (are_alike(&hardware->shapes[i], node)) {
			hardware->shapes[i].count++;
			return true;
		}
	}
	if (hardware->count == SFIT_SHAPES_MAX || !node->cpus || !node->mem)
		return false;
	hardware->shapes[hardware->count++] = *node;
	return true;
}

// Slurm blanks the nodes that it hides, such as FUTURE ones.
static void read_hardware(struct sfit_pool *pool, const node_info_msg_t *nodes,
			  struct sfit_live_partition *partition)
{
	struct sfit_hardware *hardware = &partition->hardware;
	bool is_whole = true;

	hardware->shapes = sfit_pool_array(pool, SFIT_SHAPES_MAX, sizeof(*hardware->shapes));
	for (const int32_t *range = partition->info->node_inx; range && *range >= 0; range += 2) {
		for (uint32_t i = range[0]; is_whole && i <= (uint32_t)range[1]; i++) {
			struct sfit_shape shape;

			is_whole = hardware->shapes && i < nodes->record_count &&
				   nodes->node_array[i].name;
			if (!is_whole)
				break;
			read_shape(pool, &nodes->node_array[i], &shape);
			is_whole = add_node(hardware, &shape);
		}
	}
	if (!is_whole)
		hardware->count = 0;
}

bool sfit_cluster_load(struct sfit_cluster *cluster, struct sfit_text *why)
{
	node_info_msg_t *nodes = NULL;

	*cluster = (struct sfit_cluster){0};
	if (!controller_answers())
		return sfit_fail(why, "no Slurm controller answers; see \"scontrol ping\"");
	if (!sfit_client_init(why))
		return false;
	if (slurm_load_partitions(0, &cluster->answer, SHOW_ALL) != SLURM_SUCCESS)
		return sfit_fail(why, "cannot list the partitions: %s", slurm_strerror(errno));
	cluster->partitions = sfit_pool_array(&cluster->pool, cluster->answer->record_count,
					      sizeof(*cluster->partitions));
	// PrivateData may keep the nodes from this user.
	if (slurm_load_node(0, &nodes, SHOW_ALL) != SLURM_SUCCESS)
		nodes = NULL;
	for (size_t i = 0; cluster->partitions && i < cluster->answer->record_count; i++) {
		cluster->partitions[cluster->count++].info = &cluster->answer->partition_array[i];
		if (nodes)
			read_hardware(&cluster->pool, nodes, &cluster->partitions[i]);
	}
	slurm_free_node_info_msg(nodes);
	return !cluster->pool.failed || sfit_fail(why, "out of memory");
}

void sfit_cluster_free(struct sfit_cluster *cluster)
{
	slurm_free_partition_info_msg(cluster->answer);
	sfit_pool_free(&cluster->pool);
	*cluster = (struct sfit_cluster){0};
}
