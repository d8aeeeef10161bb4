// SPDX-License-Identifier: GPL-2.0-or-later
// sbatch's options, as text, from a command line, the environment and a script's #SBATCH lines.
#pragma once

#include "common/util/text.h"

#include <stdint.h>

// The options that matter to a policy: each one's name, letter, argument and variable. options.c
// has their aliases, and the options that are accepted and ignored.
// clang-format off
#define SFIT_OPTIONS(X) \
	X(ACCOUNT, "account", 'A', VALUE, "SBATCH_ACCOUNT") \
	X(ARRAY, "array", 'a', VALUE, "SBATCH_ARRAY_INX") \
	X(CHDIR, "chdir", 'D', VALUE, NULL) \
	X(CLUSTERS, "clusters", 'M', VALUE, "SBATCH_CLUSTERS") \
	X(COMMENT, "comment", 0, VALUE, NULL) \
	X(CONSTRAINT, "constraint", 'C', VALUE, "SBATCH_CONSTRAINT") \
	X(CORE_SPEC, "core-spec", 'S', VALUE, "SBATCH_CORE_SPEC") \
	X(CORES_PER_SOCKET, "cores-per-socket", 0, VALUE, NULL) \
	X(CPUS_PER_GPU, "cpus-per-gpu", 0, VALUE, "SBATCH_CPUS_PER_GPU") \
	X(CPUS_PER_TASK, "cpus-per-task", 'c', VALUE, NULL) \
	X(DEADLINE, "deadline", 0, VALUE, NULL) \
	X(DISTRIBUTION, "distribution", 'm', VALUE, "SBATCH_DISTRIBUTION") \
	X(ERROR, "error", 'e', VALUE, "SBATCH_ERROR") \
	X(EXCLUDE, "exclude", 'x', VALUE, NULL) \
	X(EXCLUSIVE, "exclusive", 0, OPTIONAL, "SBATCH_EXCLUSIVE") \
	X(EXTRA_NODE_INFO, "extra-node-info", 'B', VALUE, NULL) \
	X(GPUS, "gpus", 'G', VALUE, "SBATCH_GPUS") \
	X(GPUS_PER_NODE, "gpus-per-node", 0, VALUE, "SBATCH_GPUS_PER_NODE") \
	X(GPUS_PER_SOCKET, "gpus-per-socket", 0, VALUE, "SBATCH_GPUS_PER_SOCKET") \
	X(GPUS_PER_TASK, "gpus-per-task", 0, VALUE, "SBATCH_GPUS_PER_TASK") \
	X(GRES, "gres", 0, VALUE, "SBATCH_GRES") \
	X(HINT, "hint", 0, VALUE, "SBATCH_HINT") \
	X(HOLD, "hold", 'H', FLAG, NULL) \
	X(JOB_NAME, "job-name", 'J', VALUE, "SBATCH_JOB_NAME") \
	X(LICENSES, "licenses", 'L', VALUE, NULL) \
	X(MAIL_TYPE, "mail-type", 0, VALUE, NULL) \
	X(MAIL_USER, "mail-user", 0, VALUE, NULL) \
	X(MEM, "mem", 0, VALUE, "SBATCH_MEM_PER_NODE") \
	X(MEM_PER_CPU, "mem-per-cpu", 0, VALUE, "SBATCH_MEM_PER_CPU") \
	X(MEM_PER_GPU, "mem-per-gpu", 0, VALUE, "SBATCH_MEM_PER_GPU") \
	X(MEM_UPDATE, SINCE(26, 5, "mem-update"), 0, VALUE, NULL) \
	X(MINCPUS, "mincpus", 0, VALUE, NULL) \
	X(NICE, "nice", 0, OPTIONAL, NULL) \
	X(NO_REQUEUE, "no-requeue", 0, FLAG, "SBATCH_NO_REQUEUE") \
	X(NODEFILE, "nodefile", 'F', VALUE, NULL) \
	X(NODELIST, "nodelist", 'w', VALUE, NULL) \
	X(NODES, "nodes", 'N', VALUE, NULL) \
	X(NTASKS, "ntasks", 'n', VALUE, NULL) \
	X(NTASKS_PER_CORE, "ntasks-per-core", 0, VALUE, NULL) \
	X(NTASKS_PER_GPU, "ntasks-per-gpu", 0, VALUE, NULL) \
	X(NTASKS_PER_NODE, "ntasks-per-node", 0, VALUE, NULL) \
	X(NTASKS_PER_SOCKET, "ntasks-per-socket", 0, VALUE, NULL) \
	X(OUTPUT, "output", 'o', VALUE, "SBATCH_OUTPUT") \
	X(OVERCOMMIT, "overcommit", 'O', FLAG, "SBATCH_OVERCOMMIT") \
	X(OVERSUBSCRIBE, "oversubscribe", 's', FLAG, NULL) \
	X(PARTITION, "partition", 'p', VALUE, "SBATCH_PARTITION") \
	X(PREFER, "prefer", 0, VALUE, NULL) \
	X(QOS, "qos", 'q', VALUE, "SBATCH_QOS") \
	X(REQUEUE, "requeue", 0, SFIT_SLURM_SINCE(25, 11) ? OPTIONAL : FLAG, "SBATCH_REQUEUE") \
	X(RESERVATION, "reservation", 0, VALUE, "SBATCH_RESERVATION") \
	X(SFIT_KIND, "sfit-kind", 0, VALUE, NULL) \
	X(SFIT_RETRY, "sfit-retry", 0, VALUE, NULL) \
	X(SFIT_SIZING, "sfit-sizing", 0, VALUE, NULL) \
	X(SOCKETS_PER_NODE, "sockets-per-node", 0, VALUE, NULL) \
	X(THREADS_PER_CORE, "threads-per-core", 0, VALUE, "SBATCH_THREADS_PER_CORE") \
	X(TIME, "time", 't', VALUE, "SBATCH_TIMELIMIT") \
	X(TIME_MIN, "time-min", 0, VALUE, NULL) \
	X(TMP, "tmp", 0, VALUE, NULL) \
	X(TRES_PER_TASK, SINCE(23, 2, "tres-per-task"), 0, VALUE, \
	  SINCE(23, 2, "SBATCH_TRES_PER_TASK")) \
	X(USE_MIN_NODES, "use-min-nodes", 0, FLAG, "SBATCH_USE_MIN_NODES") \
	X(WCKEY, "wckey", 0, VALUE, "SBATCH_WCKEY") \
	X(WRAP, "wrap", 0, VALUE, NULL)
// clang-format on

#define SFIT_OPTION_ID(option, ...) SFIT_OPT_##option,
enum sfit_option { SFIT_OPTIONS(SFIT_OPTION_ID) SFIT_OPT_COUNT };

// The strings are borrowed. NULL is an option not given, "" one given without a value.
struct sfit_options {
	char *value[SFIT_OPT_COUNT];
	bool from_environment[SFIT_OPT_COUNT];
	uint16_t mail_type; // as Slurm's bits, since several --mail-type may add up
};

const char *sfit_option_name(enum sfit_option option);

/*
 * Reads options from words[1] on, up to the first word that is no option, and returns its index; -1
 * for a bad option. A later option replaces an earlier one. Uses getopt, so one thread at a time.
 */
int sfit_options_read_words(struct sfit_options *options, int count, char **words,
			    struct sfit_text *why);

// Reads the SBATCH_* variables of a NULL-terminated environment.
void sfit_options_read_environment(struct sfit_options *options, char **environment);

// Forgets what one component of a heterogeneous job does not pass on to the next.
void sfit_options_next_component(struct sfit_options *options);

// Cuts off one word of an #SBATCH line, and removes its quotes and backslashes in place. Returns
// what follows the word; NULL for an open quote.
char *sfit_cut_word(char *word);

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
