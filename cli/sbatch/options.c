// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/sbatch/options.h"

#include "common/request/release.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define IGNORED SFIT_OPT_COUNT

// getopt_long()'s code for an option without a letter is this plus its place in the table.
#define LONG_ONLY 256

struct definition {
	const char *name;
	char letter;
	int argument;
	enum sfit_option option;
	const char *variable;
};

#define VALUE(name, letter, option, variable)                                                      \
	{                                                                                          \
		name, letter, required_argument, SFIT_OPT_##option, variable                       \
	}
#define FLAG(name, letter, option, variable)                                                       \
	{                                                                                          \
		name, letter, no_argument, SFIT_OPT_##option, variable                             \
	}
#define OTHER_VALUE(name, letter)                                                                  \
	{                                                                                          \
		name, letter, required_argument, IGNORED, NULL                                     \
	}
#define OTHER_FLAG(name, letter)                                                                   \
	{                                                                                          \
		name, letter, no_argument, IGNORED, NULL                                           \
	}
#define OTHER_OPTIONAL(name, letter)                                                               \
	{                                                                                          \
		name, letter, optional_argument, IGNORED, NULL                                     \
	}

// The options of all supported releases. One without a name is only a variable.
static const struct definition definitions[] = {
	VALUE("account", 'A', ACCOUNT, "SBATCH_ACCOUNT"),
	VALUE("array", 'a', ARRAY, "SBATCH_ARRAY_INX"),
	VALUE("chdir", 'D', CHDIR, NULL),
	VALUE("clusters", 'M', CLUSTERS, "SBATCH_CLUSTERS"),
	VALUE("cluster", 0, CLUSTERS, "SLURM_CLUSTERS"),
	VALUE("comment", 0, COMMENT, NULL),
	VALUE("constraint", 'C', CONSTRAINT, "SBATCH_CONSTRAINT"),
	VALUE("core-spec", 'S', CORE_SPEC, "SBATCH_CORE_SPEC"),
	VALUE("thread-spec", 0, CORE_SPEC, "SBATCH_THREAD_SPEC"),
	VALUE("cores-per-socket", 0, CORES_PER_SOCKET, NULL),
	VALUE("cpus-per-gpu", 0, CPUS_PER_GPU, "SBATCH_CPUS_PER_GPU"),
	VALUE("cpus-per-task", 'c', CPUS_PER_TASK, NULL),
	VALUE("distribution", 'm', DISTRIBUTION, "SBATCH_DISTRIBUTION"),
	VALUE("exclude", 'x', EXCLUDE, NULL),
	{"exclusive", 0, optional_argument, SFIT_OPT_EXCLUSIVE, "SBATCH_EXCLUSIVE"},
	VALUE("extra-node-info", 'B', EXTRA_NODE_INFO, NULL),
	VALUE("gpus", 'G', GPUS, "SBATCH_GPUS"),
	VALUE("gpus-per-node", 0, GPUS_PER_NODE, "SBATCH_GPUS_PER_NODE"),
	VALUE("gpus-per-socket", 0, GPUS_PER_SOCKET, "SBATCH_GPUS_PER_SOCKET"),
	VALUE("gpus-per-task", 0, GPUS_PER_TASK, "SBATCH_GPUS_PER_TASK"),
	VALUE("gres", 0, GRES, "SBATCH_GRES"),
	VALUE("hint", 0, HINT, "SBATCH_HINT"),
	VALUE(NULL, 0, HINT, "SLURM_HINT"),
	FLAG("hold", 'H', HOLD, NULL),
	VALUE("job-name", 'J', JOB_NAME, "SBATCH_JOB_NAME"),
	VALUE("licenses", 'L', LICENSES, NULL),
	VALUE("mail-user", 0, MAIL_USER, NULL),
	VALUE("mem", 0, MEM, "SBATCH_MEM_PER_NODE"),
	VALUE("mem-per-cpu", 0, MEM_PER_CPU, "SBATCH_MEM_PER_CPU"),
	VALUE("mem-per-gpu", 0, MEM_PER_GPU, "SBATCH_MEM_PER_GPU"),
	VALUE("mincpus", 0, MINCPUS, NULL),
	{"nice", 0, optional_argument, SFIT_OPT_NICE, NULL},
	FLAG("no-requeue", 0, NO_REQUEUE, "SBATCH_NO_REQUEUE"),
	VALUE("nodefile", 'F', NODEFILE, NULL),
	VALUE("nodelist", 'w', NODELIST, NULL),
	VALUE("nodes", 'N', NODES, NULL),
	VALUE("ntasks", 'n', NTASKS, NULL),
	VALUE("ntasks-per-core", 0, NTASKS_PER_CORE, NULL),
	VALUE("ntasks-per-gpu", 0, NTASKS_PER_GPU, NULL),
	VALUE("ntasks-per-tres", 0, NTASKS_PER_GPU, NULL),
	VALUE("ntasks-per-node", 0, NTASKS_PER_NODE, NULL),
	VALUE("tasks-per-node", 0, NTASKS_PER_NODE, NULL),
	VALUE("ntasks-per-socket", 0, NTASKS_PER_SOCKET, NULL),
	FLAG("overcommit", 'O', OVERCOMMIT, "SBATCH_OVERCOMMIT"),
	FLAG("oversubscribe", 's', OVERSUBSCRIBE, NULL),
	VALUE("partition", 'p', PARTITION, "SBATCH_PARTITION"),
	VALUE("prefer", 0, PREFER, NULL),
	VALUE("qos", 'q', QOS, "SBATCH_QOS"),
	{"requeue", 0, SFIT_SLURM_SINCE(25, 11) ? optional_argument : no_argument, SFIT_OPT_REQUEUE,
	 "SBATCH_REQUEUE"},
	VALUE("reservation", 0, RESERVATION, "SBATCH_RESERVATION"),
	VALUE("sockets-per-node", 0, SOCKETS_PER_NODE, NULL),
	VALUE("threads-per-core", 0, THREADS_PER_CORE, "SBATCH_THREADS_PER_CORE"),
	VALUE("time", 't', TIME, "SBATCH_TIMELIMIT"),
	VALUE("time-min", 0, TIME_MIN, NULL),
	VALUE("tmp", 0, TMP, NULL),
	VALUE("tres-per-task", 0, TRES_PER_TASK, "SBATCH_TRES_PER_TASK"),
	FLAG("use-min-nodes", 0, USE_MIN_NODES, "SBATCH_USE_MIN_NODES"),
	VALUE("wckey", 0, WCKEY, "SBATCH_WCKEY"),
	VALUE("wrap", 0, WRAP, NULL),

	// clang-format off
	OTHER_VALUE("acctg-freq", 0), OTHER_VALUE("batch", 0), OTHER_VALUE("bb", 0),
	OTHER_VALUE("bbf", 0), OTHER_VALUE("begin", 'b'), OTHER_VALUE("cluster-constraint", 0),
	OTHER_FLAG("consolidate-segments", 0), OTHER_VALUE("container", 0),
	OTHER_VALUE("container-id", 0), OTHER_VALUE("container-type", 0), OTHER_VALUE("context", 0),
	OTHER_FLAG("contiguous", 0), OTHER_VALUE("cpu-freq", 0), OTHER_VALUE("deadline", 0),
	OTHER_VALUE("delay-boot", 0), OTHER_VALUE("dependency", 'd'),
	OTHER_VALUE("error", 'e'), OTHER_VALUE("export", 0),
	OTHER_VALUE("export-file", 0), OTHER_FLAG("external", 0), OTHER_VALUE("extra", 0),
	OTHER_OPTIONAL("get-user-env", 0), OTHER_VALUE("gid", 0), OTHER_VALUE("gpu-bind", 0),
	OTHER_VALUE("gpu-freq", 0), OTHER_VALUE("gres-flags", 0),
	OTHER_FLAG("ignore-pbs", 0), OTHER_VALUE("input", 'i'),
	OTHER_VALUE("kill-on-invalid-dep", 0), OTHER_VALUE("mail-type", 0),
	OTHER_VALUE("mcs-label", 0), OTHER_VALUE("mem-bind", 0), OTHER_VALUE("mem-update", 0),
	OTHER_VALUE("network", 0), OTHER_OPTIONAL("no-kill", 'k'),
	OTHER_OPTIONAL("oom-kill-step", 0),
	OTHER_VALUE("open-mode", 0), OTHER_VALUE("output", 'o'), OTHER_FLAG("parsable", 0),
	OTHER_VALUE("power", 0), OTHER_VALUE("priority", 0), OTHER_VALUE("profile", 0),
	OTHER_OPTIONAL("propagate", 0), OTHER_FLAG("quiet", 'Q'), OTHER_FLAG("reboot", 0),
	OTHER_VALUE("resources", 0), OTHER_OPTIONAL("resv-ports", 0), OTHER_VALUE("segment", 0),
	OTHER_OPTIONAL("sfit-summary", 0), OTHER_VALUE("signal", 0), OTHER_FLAG("spread-job", 0),
	OTHER_FLAG("spread-segments", 0), OTHER_FLAG("stepmgr", 0), OTHER_VALUE("switches", 0),
	OTHER_FLAG("test-only", 0), OTHER_VALUE("tres-bind", 0), OTHER_VALUE("uid", 0),
	OTHER_FLAG("verbose", 'v'), OTHER_FLAG("wait", 'W'), OTHER_VALUE("wait-all-nodes", 0),
	// clang-format on
};

// An option that this release lacks must not make an abbreviation ambiguous.
static bool is_in_this_release(const char *name)
{
	static const struct {
		const char *name;
		bool is_here;
	} options[] = {
		{"container-id", SFIT_SLURM_SINCE(23, 2)},
		{"extra", SFIT_SLURM_SINCE(23, 2)},
		{"tres-per-task", SFIT_SLURM_SINCE(23, 2)},
		{"tres-bind", SFIT_SLURM_SINCE(23, 11)},
		{"power", !SFIT_SLURM_SINCE(24, 5)},
		{"resv-ports", SFIT_SLURM_SINCE(24, 5)},
		{"segment", SFIT_SLURM_SINCE(24, 5)},
		{"stepmgr", SFIT_SLURM_SINCE(24, 5)},
		{"oom-kill-step", SFIT_SLURM_SINCE(24, 11)},
		{"external", SFIT_SLURM_SINCE(25, 5)},
		{"consolidate-segments", SFIT_SLURM_SINCE(25, 11)},
		{"resources", SFIT_SLURM_SINCE(25, 11)},
		{"spread-segments", SFIT_SLURM_SINCE(25, 11)},
		{"container-type", SFIT_SLURM_SINCE(26, 5)},
		{"mem-update", SFIT_SLURM_SINCE(26, 5)},
	};

	for (size_t i = 0; name && i < SFIT_COUNT(options); i++)
		if (strcmp(options[i].name, name) == 0)
			return options[i].is_here;
	return name;
}

const char *sfit_option_name(enum sfit_option option)
{
	const struct definition *definition = definitions;

	while (definition->option != option)
		definition++;
	return definition->name;
}

static void set(struct sfit_options *options, enum sfit_option option, char *value,
		bool from_environment)
{
	if (option == IGNORED)
		return;
	options->value[option] = value;
	options->from_environment[option] = from_environment;
	if (option == SFIT_OPT_REQUEUE)
		options->value[SFIT_OPT_NO_REQUEUE] = NULL;
	if (option == SFIT_OPT_NO_REQUEUE)
		options->value[SFIT_OPT_REQUEUE] = NULL;
}

static int code_of(size_t index)
{
	return definitions[index].letter ? definitions[index].letter : LONG_ONLY + (int)index;
}

static void describe_for_getopt(struct option *long_options, char *letters)
{
	letters = stpcpy(letters, "+:");
	for (size_t i = 0; i < SFIT_COUNT(definitions); i++) {
		const struct definition *definition = &definitions[i];

		if (!is_in_this_release(definition->name))
			continue;
		*long_options++ =
			(struct option){definition->name, definition->argument, NULL, code_of(i)};
		if (!definition->letter)
			continue;
		*letters++ = definition->letter;
		if (definition->argument != no_argument)
			letters = stpcpy(letters,
					 definition->argument == required_argument ? ":" : "::");
	}
}

int sfit_options_read_words(struct sfit_options *options, int count, char **words,
			    struct sfit_text *why)
{
	static char no_value[] = "";
	struct option long_options[SFIT_COUNT(definitions) + 1] = {{0}};
	char letters[3 * SFIT_COUNT(definitions)] = "";

	describe_for_getopt(long_options, letters);
	optind = 0;
	for (;;) {
		int word = optind ? optind : 1;
		int code = getopt_long(count, words, letters, long_options, NULL);

		if (code == -1)
			return optind;
		if (code == '?' || code == ':') {
			sfit_text_add_escaped(why, words[word]);
			sfit_text_add(why, code == ':' ? " needs a value"
						       : " is not an option of sbatch");
			return -1;
		}
		for (size_t i = 0; i < SFIT_COUNT(definitions); i++)
			if (code_of(i) == code)
				set(options, definitions[i].option, optarg ? optarg : no_value,
				    false);
	}
}

// Any other value of a flag's variable turns the flag off.
static bool turns_on(const char *value)
{
	char *end;

	return !*value || strcasecmp(value, "yes") == 0 || (strtol(value, &end, 10) && !*end);
}

void sfit_options_read_environment(struct sfit_options *options, char **environment)
{
	for (size_t i = 0; i < SFIT_COUNT(definitions); i++) {
		const struct definition *definition = &definitions[i];
		const char *name = definition->variable;
		size_t length = name ? strlen(name) : 0;

		if (definition->name && !is_in_this_release(definition->name))
			continue;
		for (char **entry = environment; name && *entry; entry++) {
			if (strncmp(*entry, name, length) != 0 || (*entry)[length] != '=')
				continue;
			char *value = *entry + length + 1;

			set(options, definition->option,
			    definition->argument != no_argument || turns_on(value) ? value : NULL,
			    true);
		}
	}
}

void sfit_options_next_component(struct sfit_options *options)
{
	static const enum sfit_option passed_on[] = {
		SFIT_OPT_ACCOUNT, SFIT_OPT_ARRAY,	SFIT_OPT_CHDIR, SFIT_OPT_COMMENT,
		SFIT_OPT_EXCLUDE, SFIT_OPT_JOB_NAME,	SFIT_OPT_MEM,	SFIT_OPT_NICE,
		SFIT_OPT_PREFER,  SFIT_OPT_NO_REQUEUE,	SFIT_OPT_QOS,	SFIT_OPT_REQUEUE,
		SFIT_OPT_TIME,	  SFIT_OPT_RESERVATION, SFIT_OPT_WCKEY, SFIT_OPT_TIME_MIN,
		SFIT_OPT_WRAP,	  SFIT_OPT_CLUSTERS,	SFIT_OPT_HOLD,
	};
	struct sfit_options next = {0};

	for (size_t i = 0; i < SFIT_COUNT(passed_on); i++)
		next.value[passed_on[i]] = options->value[passed_on[i]];
	// An inherited --mem gives way to the component's own memory option, as a variable does.
	next.from_environment[SFIT_OPT_MEM] = true;
	*options = next;
}
