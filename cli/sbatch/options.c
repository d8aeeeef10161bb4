// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/sbatch/options.h"

#include "common/policy/request/mail.h"
#include "common/policy/request/release.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define IGNORED SFIT_OPT_COUNT

// getopt_long()'s code for an option without a letter is this plus its place in the table.
#define LONG_ONLY 256

struct definition {
	enum sfit_option option;
	const char *name; // NULL if it is only a variable
	char letter;
	int argument;
	const char *variable;
};

enum { FLAG = no_argument, VALUE = required_argument, OPTIONAL = optional_argument };

// An option that this release lacks has no name, so that it makes no abbreviation ambiguous.
#define SINCE(major, minor, name) (SFIT_SLURM_SINCE(major, minor) ? (name) : NULL)

// clang-format off
#define KNOWN(option, ...) {SFIT_OPT_##option, __VA_ARGS__},
#define OTHER(name, letter, argument) {IGNORED, name, letter, argument, NULL}

// The options of all supported releases, starting with those of enum sfit_option, in its order.
static const struct definition definitions[] = {
	SFIT_OPTIONS(KNOWN)
	{SFIT_OPT_CLUSTERS, "cluster", 0, VALUE, "SLURM_CLUSTERS"},
	{SFIT_OPT_CORE_SPEC, "thread-spec", 0, VALUE, "SBATCH_THREAD_SPEC"},
	{SFIT_OPT_HINT, NULL, 0, VALUE, "SLURM_HINT"},
	{SFIT_OPT_NTASKS_PER_GPU, "ntasks-per-tres", 0, VALUE, NULL},
	{SFIT_OPT_NTASKS_PER_NODE, "tasks-per-node", 0, VALUE, NULL},

	OTHER("acctg-freq", 0, VALUE), OTHER("batch", 0, VALUE), OTHER("bb", 0, VALUE),
	OTHER("bbf", 0, VALUE), OTHER("begin", 'b', VALUE), OTHER("cluster-constraint", 0, VALUE),
	OTHER("container", 0, VALUE), OTHER("context", 0, VALUE), OTHER("contiguous", 0, FLAG),
	OTHER("cpu-freq", 0, VALUE), OTHER("delay-boot", 0, VALUE),
	OTHER("dependency", 'd', VALUE), OTHER("export", 0, VALUE),
	OTHER("export-file", 0, VALUE), OTHER("get-user-env", 0, OPTIONAL), OTHER("gid", 0, VALUE),
	OTHER("gpu-bind", 0, VALUE), OTHER("gpu-freq", 0, VALUE), OTHER("gres-flags", 0, VALUE),
	OTHER("ignore-pbs", 0, FLAG), OTHER("input", 'i', VALUE),
	OTHER("kill-on-invalid-dep", 0, VALUE),
	OTHER("mcs-label", 0, VALUE), OTHER("mem-bind", 0, VALUE), OTHER("network", 0, VALUE),
	OTHER("no-kill", 'k', OPTIONAL), OTHER("open-mode", 0, VALUE),
	OTHER("parsable", 0, FLAG), OTHER("priority", 0, VALUE), OTHER("profile", 0, VALUE),
	OTHER("propagate", 0, OPTIONAL), OTHER("quiet", 'Q', FLAG), OTHER("reboot", 0, FLAG),
	OTHER("sfit-summary", 0, OPTIONAL), OTHER("signal", 0, VALUE), OTHER("spread-job", 0, FLAG),
	OTHER("switches", 0, VALUE), OTHER("test-only", 0, FLAG), OTHER("uid", 0, VALUE),
	OTHER("verbose", 'v', FLAG), OTHER("wait", 'W', FLAG), OTHER("wait-all-nodes", 0, VALUE),
	OTHER(SINCE(23, 2, "container-id"), 0, VALUE), OTHER(SINCE(23, 2, "extra"), 0, VALUE),
	OTHER(SINCE(23, 11, "tres-bind"), 0, VALUE),
	OTHER(SFIT_SLURM_SINCE(24, 5) ? NULL : "power", 0, VALUE),
	OTHER(SINCE(24, 5, "resv-ports"), 0, OPTIONAL), OTHER(SINCE(24, 5, "segment"), 0, VALUE),
	OTHER(SINCE(24, 5, "stepmgr"), 0, FLAG), OTHER(SINCE(24, 11, "oom-kill-step"), 0, OPTIONAL),
	OTHER(SINCE(25, 5, "external"), 0, FLAG),
	OTHER(SINCE(25, 11, "consolidate-segments"), 0, FLAG),
	OTHER(SINCE(25, 11, "resources"), 0, VALUE),
	OTHER(SINCE(25, 11, "spread-segments"), 0, FLAG),
	OTHER(SINCE(26, 5, "container-type"), 0, VALUE),
};
// clang-format on

const char *sfit_option_name(enum sfit_option option)
{
	return definitions[option].name;
}

static void set(struct sfit_options *options, enum sfit_option option, char *value,
		bool from_environment)
{
	if (option == IGNORED)
		return;
	if (option == SFIT_OPT_MAIL_TYPE) {
		if (options->mail_type == INFINITE16)
			return; // keep the bad value for the message
		options->mail_type = sfit_mail_type_bits(value) |
				     (SFIT_SLURM_SINCE(25, 5) ? 0 : options->mail_type);
	}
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

		if (!definition->name)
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
		SFIT_OPT_WRAP,	  SFIT_OPT_CLUSTERS,	SFIT_OPT_HOLD,	SFIT_OPT_OUTPUT,
		SFIT_OPT_ERROR,
	};
	struct sfit_options next = {0};

	for (size_t i = 0; i < SFIT_COUNT(passed_on); i++)
		next.value[passed_on[i]] = options->value[passed_on[i]];
	// Treat an inherited --mem like a variable, so that the component's own memory option wins.
	next.from_environment[SFIT_OPT_MEM] = true;
	*options = next;
}
