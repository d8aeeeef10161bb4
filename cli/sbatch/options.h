// SPDX-License-Identifier: GPL-2.0-or-later
// sbatch's options, as text, from a command line, the environment and a script's #SBATCH lines.
#pragma once

#include "common/base/text.h"

// The options that bear on a policy. The others are recognised and dropped.
enum sfit_option {
	SFIT_OPT_ACCOUNT,
	SFIT_OPT_ARRAY,
	SFIT_OPT_CHDIR,
	SFIT_OPT_CLUSTERS,
	SFIT_OPT_COMMENT,
	SFIT_OPT_CONSTRAINT,
	SFIT_OPT_CORE_SPEC,
	SFIT_OPT_CORES_PER_SOCKET,
	SFIT_OPT_CPUS_PER_GPU,
	SFIT_OPT_CPUS_PER_TASK,
	SFIT_OPT_DISTRIBUTION,
	SFIT_OPT_EXCLUDE,
	SFIT_OPT_EXCLUSIVE,
	SFIT_OPT_EXTRA_NODE_INFO,
	SFIT_OPT_GPUS,
	SFIT_OPT_GPUS_PER_NODE,
	SFIT_OPT_GPUS_PER_SOCKET,
	SFIT_OPT_GPUS_PER_TASK,
	SFIT_OPT_GRES,
	SFIT_OPT_HINT,
	SFIT_OPT_HOLD,
	SFIT_OPT_JOB_NAME,
	SFIT_OPT_LICENSES,
	SFIT_OPT_MAIL_USER,
	SFIT_OPT_MEM,
	SFIT_OPT_MEM_PER_CPU,
	SFIT_OPT_MEM_PER_GPU,
	SFIT_OPT_MINCPUS,
	SFIT_OPT_NICE,
	SFIT_OPT_NO_REQUEUE,
	SFIT_OPT_NODEFILE,
	SFIT_OPT_NODELIST,
	SFIT_OPT_NODES,
	SFIT_OPT_NTASKS,
	SFIT_OPT_NTASKS_PER_CORE,
	SFIT_OPT_NTASKS_PER_GPU,
	SFIT_OPT_NTASKS_PER_NODE,
	SFIT_OPT_NTASKS_PER_SOCKET,
	SFIT_OPT_OVERCOMMIT,
	SFIT_OPT_OVERSUBSCRIBE,
	SFIT_OPT_PARTITION,
	SFIT_OPT_PREFER,
	SFIT_OPT_QOS,
	SFIT_OPT_REQUEUE,
	SFIT_OPT_RESERVATION,
	SFIT_OPT_SOCKETS_PER_NODE,
	SFIT_OPT_THREADS_PER_CORE,
	SFIT_OPT_TIME,
	SFIT_OPT_TIME_MIN,
	SFIT_OPT_TMP,
	SFIT_OPT_TRES_PER_TASK,
	SFIT_OPT_USE_MIN_NODES,
	SFIT_OPT_WCKEY,
	SFIT_OPT_WRAP,
	SFIT_OPT_COUNT,
};

// The strings are borrowed. NULL is an option not given, "" one given without a value.
struct sfit_options {
	char *value[SFIT_OPT_COUNT];
	bool from_environment[SFIT_OPT_COUNT];
};

const char *sfit_option_name(enum sfit_option option);

/*
 * Reads options from words[1] on, up to the first word that is none, and returns its index; -1 for
 * a bad option. A later option replaces an earlier one. Uses getopt, so one thread at a time.
 */
int sfit_options_read_words(struct sfit_options *options, int count, char **words,
			    struct sfit_text *why);

// Reads the SBATCH_* variables of a NULL-terminated environment.
void sfit_options_read_environment(struct sfit_options *options, char **environment);

// Forgets what one component of a heterogeneous job does not pass on to the next.
void sfit_options_next_component(struct sfit_options *options);

/*
 * Reads #SBATCH lines from script->at, up to the first command or "hetjob" line, and cuts the text
 * into words in place. Afterwards script->at is NULL unless another component follows.
 */
struct sfit_script {
	char *at;
	unsigned line;
};

bool sfit_options_read_script(struct sfit_options *options, struct sfit_script *script,
			      struct sfit_text *why);
