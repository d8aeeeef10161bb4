// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/sizing/submit_line.h"

#include "common/policy/job/pattern.h"

#include <stdlib.h>
#include <string.h>

#define LONGEST_OPTIONS 2048 // bytes that slurmctld reads under its locks
#define DEFAULT_WARN_TIME 60

static const char shells[] = "bash,sh,zsh,tcsh,csh,ksh,fish";

// The options whose value, if any, is never the next word.
static const char short_switches[] = "EHIKOQWXZklsuv";
static const char switches[] =
	"--bcast,--bell,--compress,--consolidate-segments,--contiguous,--disable-status,--exact,"
	"--exclusive,--get-user-env,--hold,--ignore-pbs,--immediate,--kill-command,"
	"--kill-on-bad-exit,--label,--multi-prog,--nice,--no-allocate,--no-bell,--no-kill,"
	"--no-requeue,--no-shell,--oom-kill-step,--overcommit,--overlap,--oversubscribe,"
	"--parsable,--preserve-env,--propagate,--pty,--quiet,--quit-on-interrupt,--reboot,"
	"--requeue,--resv-ports,--send-libs,--sfit-summary,--spread-job,--spread-segments,"
	"--stepmgr,--test-only,--unbuffered,--use-min-nodes,--verbose,--wait,--whole,--x11";

static bool takes_next_word(struct sfit_span option)
{
	if (option.length > 2 && option.start[1] == '-')
		return !sfit_list_has(switches, option.start, option.length);
	return option.length == 2 && option.start[1] != '-' &&
	       !strchr(short_switches, option.start[1]);
}

static bool is_zero(struct sfit_span amount)
{
	return amount.length && amount.start[0] == '0' &&
	       (amount.length == 1 || (amount.length == 2 && strchr("KMGTkmgt", amount.start[1])));
}

// False at the command, the script or --wrap.
static bool take_option(struct sfit_span *rest, struct sfit_span *option, struct sfit_span *value)
{
	if (!rest->length || rest->start[0] != '-')
		return false;
	*value = sfit_span_cut(rest, ' ');

	const size_t whole = value->length;

	*option = sfit_span_cut(value, '=');
	if (sfit_span_is(*option, "--wrap"))
		return false;
	if (option->length == whole && takes_next_word(*option))
		*value = sfit_span_cut(rest, ' ');
	return true;
}

// Leaves `rest` at the command or the script.
static void read_options(struct sfit_span *rest, struct sfit_submit_line *line)
{
	for (struct sfit_span option, value; take_option(rest, &option, &value);) {
		if (sfit_span_is(option, "--exclusive"))
			line->exclusive = !value.length;
		for (uint64_t fields = SFIT_MEMORY_FAMILY; fields;) {
			const enum sfit_field field = sfit_next_field(&fields);

			if (sfit_span_is(option, sfit_fields[field].option)) {
				line->memory = field;
				line->all_memory = is_zero(value);
			}
		}
		line->is_shell |= sfit_span_is(option, "--pty");
		line->refuses_requeue |= sfit_span_is(option, "--no-requeue");
		for (int i = 0; sfit_span_is(option, "--sfit-sizing") && i < SFIT_SIZING_COUNT; i++)
			if (sfit_span_is(value, sfit_sizing_names[i]))
				line->sizing = (enum sfit_sizing)i;
	}
}

// "bash -l", but not "bash job.sh".
static bool starts_a_shell(struct sfit_span command)
{
	struct sfit_span program = sfit_span_basename(sfit_span_cut(&command, ' '));

	if (!sfit_list_has(shells, program.start, program.length))
		return false;
	while (command.length && command.start[0] == '-')
		sfit_span_cut(&command, ' ');
	return !command.length;
}

struct sfit_submit_line sfit_submit_line_read(const char *line)
{
	struct sfit_span rest = {line, strlen(line)};
	struct sfit_span name = sfit_span_basename(sfit_span_cut(&rest, ' '));
	const char *program = sfit_span_is(name, "salloc") ? "salloc"
			      : sfit_span_is(name, "srun") ? "srun"
							   : NULL;
	struct sfit_submit_line read = {.program = program ? program : "sbatch",
					.memory = SFIT_NO_FIELD,
					.sizing = SFIT_SIZING_COUNT};

	read_options(&rest, &read);
	// salloc may also start the shell with srun. With no command, the allocation lasts until
	// someone ends it.
	read.is_shell = program && (read.is_shell || !rest.length || starts_a_shell(rest) ||
				    strstr(rest.start, " --pty "));
	return read;
}

static struct sfit_span arguments_of(const char *line)
{
	struct sfit_span rest = sfit_span_bounded(line, LONGEST_OPTIONS);

	sfit_span_cut(&rest, ' ');
	return rest;
}

struct sfit_span sfit_submit_line_option(const char *line, const char *name)
{
	struct sfit_span rest = arguments_of(line), option, value;

	// Most lines lack the option, and this finds that out quickly.
	if (memmem(rest.start, rest.length, name, strlen(name)))
		while (take_option(&rest, &option, &value))
			if (sfit_span_is(option, name))
				return value;
	return (struct sfit_span){"", 0};
}

struct sfit_span sfit_submit_line_command(const char *line)
{
	struct sfit_span rest = arguments_of(line), option, value;

	while (take_option(&rest, &option, &value))
		continue;
	return rest;
}

unsigned sfit_submit_line_warn_time(const char *line)
{
	const struct sfit_span value = sfit_submit_line_option(line, "--signal");
	const char *at = memchr(value.start, '@', value.length);

	return at ? (uint16_t)strtoul(at + 1, NULL, 10) : value.length ? DEFAULT_WARN_TIME : 0;
}
