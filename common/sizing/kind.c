// SPDX-License-Identifier: GPL-2.0-or-later
// This runs under slurmctld's locks, so it allocates nothing and reads a bounded part of each text.
#include "common/sizing/kind.h"

#include "common/util/hash.h"
#include "common/util/span.h"

#include <string.h>

#define LONGEST_NAME 255 // accounting keeps no more
#define LONGEST_LINE 8192
#define LONGEST_COMMAND 1024
#define SHORTEST_HASH 7 // as git abbreviates them
#define UUID_LENGTH 36
#define KEPT_HEAD 28
#define CHECKSUM_DIGITS 4

// What Slurm's commands call a job that has no name, and programs that only start another.
static const char *const placeholders[] = {"wrap",     "sbatch", "interactive", "allocation",
					   "no-shell", "stdin",	 NULL};
static const char *const launchers[] = {"bash",	   "sh",   "zsh",	"csh",	       "tcsh",
					"ksh",	   "fish", "env",	"time",	       "python",
					"Rscript", "R",	   "perl",	"julia",       "java",
					"ruby",	   "node", "matlab",	"srun",	       "mpirun",
					"mpiexec", "uv",   "apptainer", "singularity", NULL};

struct draft {
	size_t length;
	char text[LONGEST_COMMAND];
};

// Not those of ctype.h, which go by the locale.
static bool is_digit(char c)
{
	return c >= '0' && c <= '9';
}

static bool is_letter(char c)
{
	return (c | 0x20) >= 'a' && (c | 0x20) <= 'z';
}

static bool is_hex(char c)
{
	return is_digit(c) || (c >= 'a' && c <= 'f');
}

static bool is_in_identifier(char c)
{
	return is_letter(c) || is_digit(c) || c == '_';
}

static bool is_in_word(char c)
{
	return is_letter(c) || is_digit(c) || (c & 0x80);
}

static bool is_between_words(char c)
{
	return !is_in_word(c);
}

static struct sfit_span bounded(const char *text, size_t most)
{
	return (struct sfit_span){text ? text : "", text ? strnlen(text, most) : 0};
}

static struct sfit_span take(struct sfit_span *rest, size_t length)
{
	rest->start += length;
	rest->length -= length;
	return (struct sfit_span){rest->start - length, length};
}

static inline struct sfit_span take_while(struct sfit_span *rest, bool (*wanted)(char))
{
	size_t length = 0;

	while (length < rest->length && wanted(rest->start[length]))
		length++;
	return take(rest, length);
}

static bool take_prefix(struct sfit_span *rest, const char *prefix)
{
	size_t length = strlen(prefix);

	return rest->length >= length && memcmp(rest->start, prefix, length) == 0 &&
	       take(rest, length).length;
}

// Drops all up to the end of the first `marker`. False if there is no marker.
static bool take_through(struct sfit_span *rest, const char *marker)
{
	const char *found = memmem(rest->start, rest->length, marker, strlen(marker));

	return found && take(rest, (size_t)(found - rest->start) + strlen(marker)).length;
}

static struct sfit_span before(struct sfit_span text, const char *marker)
{
	const char *found = memmem(text.start, text.length, marker, strlen(marker));

	return found ? take(&text, (size_t)(found - text.start)) : text;
}

static bool take_option(struct sfit_span *line, const char *option)
{
	return take_through(line, option) && (take_prefix(line, " ") || take_prefix(line, "="));
}

static struct sfit_span without_directory(struct sfit_span path)
{
	const char *slash = memrchr(path.start, '/', path.length);

	if (slash)
		take(&path, (size_t)(slash + 1 - path.start));
	return path;
}

static bool starts_with_uuid(struct sfit_span text)
{
	if (text.length < UUID_LENGTH)
		return false;
	for (size_t i = 0; i < UUID_LENGTH; i++) {
		bool wants_dash = i == 8 || i == 13 || i == 18 || i == 23;

		if (wants_dash ? text.start[i] != '-' : !is_hex(text.start[i]))
			return false;
	}
	return true;
}

static bool is_listed(const struct draft *draft, const char *const *list)
{
	while (*list && !sfit_span_is((struct sfit_span){draft->text, draft->length}, *list))
		list++;
	return *list;
}

static bool is_generic(const struct draft *draft)
{
	return is_listed(draft, placeholders) || is_listed(draft, launchers);
}

static void add(struct draft *draft, struct sfit_span text)
{
	memcpy(draft->text + draft->length, text.start, text.length);
	draft->length += text.length;
}

static bool is_hash(struct sfit_span word)
{
	return word.length >= SHORTEST_HASH && take_while(&word, is_hex).length && !word.length;
}

// A word that is only a number is dropped, with the punctuation before it. `joint` comes before
// the first word that is left, unless the draft is empty.
static void add_without_numbers(struct draft *draft, struct sfit_span text, const char *joint)
{
	const size_t start = draft->length;

	while (text.length) {
		const size_t undone = draft->length;
		struct sfit_span gap = take_while(&text, is_between_words);

		if (starts_with_uuid(text)) {
			take(&text, UUID_LENGTH);
			continue;
		}

		struct sfit_span word = take_while(&text, is_in_word);
		if (is_hash(word))
			continue;
		if (draft->length)
			add(draft, draft->length > start ? gap : bounded(joint, 1));

		const size_t joined = draft->length;
		for (size_t i = 0; i < word.length; i++)
			if (!is_digit(word.start[i]))
				draft->text[draft->length++] = word.start[i];
		if (draft->length == joined)
			draft->length = undone;
	}
}

// 4G or 500mb, but not 01_sort.sh.
static bool is_amount(struct sfit_span word)
{
	return take_while(&word, is_digit).length && word.length <= 2;
}

// The line has lost its quotes, so sbatch's own options may follow the command. All options and
// amounts are therefore left out, or following the advice would make a job another kind.
static void add_command(struct draft *draft, struct sfit_span command)
{
	if (command.length > sizeof(draft->text))
		command.length = sizeof(draft->text);
	while (command.length) {
		struct sfit_span word = sfit_span_cut(&command, ' ');

		if (word.length && word.start[0] != '-' && !is_amount(word))
			add_without_numbers(draft, without_directory(word), " ");
	}
}

// srun and salloc name a job after its program.
static bool find_program(struct sfit_span *line, struct sfit_span program)
{
	struct sfit_span rest = *line;

	for (struct sfit_span last = sfit_span_cut(&rest, ' '); rest.length;) {
		*line = rest;

		struct sfit_span word = sfit_span_cut(&rest, ' ');
		struct sfit_span file = without_directory(word);
		if (file.length == program.length && word.start[0] != '-' &&
		    memcmp(file.start, program.start, file.length) == 0 &&
		    !sfit_span_is(last, "-J") && !sfit_span_is(last, "--job-name"))
			return true;
		last = word;
	}
	return false;
}

static void draft_plain(struct draft *draft, struct sfit_span name, const char *submit_line)
{
	add_without_numbers(draft, name, "");
	if (!is_generic(draft))
		return;

	const struct sfit_span line = bounded(submit_line, LONGEST_LINE);
	struct sfit_span wrapped = line, launched = line;
	bool is_launcher = is_listed(draft, launchers);

	draft->length = 0;
	if (take_option(&wrapped, " --wrap"))
		add_command(draft, wrapped);
	else if (is_launcher && find_program(&launched, name))
		add_command(draft, launched);
	if (is_generic(draft))
		draft->length = 0;
}

static struct sfit_span rule_in_comment(struct sfit_span comment)
{
	if (!take_prefix(&comment, "rule_"))
		return (struct sfit_span){0};
	return before(take_while(&comment, is_in_identifier), "_wildcards_");
}

// The Slurm executor names all the jobs of a run after its UUID. Accounting may not keep the
// comment, so the line comes first. Early releases have the rule only in the log's path.
static struct sfit_span rule_of_executor(const char *comment, const char *submit_line)
{
	const struct sfit_span line = bounded(submit_line, LONGEST_LINE);
	struct sfit_span option = line, log = line, rule = {0};

	if (take_option(&option, " --comment"))
		rule = rule_in_comment(option);
	if (!rule.length && take_through(&log, "/slurm_logs/rule_"))
		rule = take_while(&log, is_in_identifier);
	return rule.length ? rule : rule_in_comment(bounded(comment, LONGEST_NAME));
}

static struct sfit_span snakemake_rule(struct sfit_span name, const char *comment,
				       const char *submit_line)
{
	if (take_prefix(&name, "snakejob.") || take_prefix(&name, "smk-"))
		return take_while(&name, is_in_identifier);
	if (take_prefix(&name, "snakejob_")) {
		struct sfit_span rule = take_while(&name, is_in_identifier);
		const char *number = memrchr(rule.start, '_', rule.length);

		return number && number + 1 < name.start && is_digit(number[1])
			       ? take(&rule, (size_t)(number - rule.start))
			       : rule;
	}
	if (name.length > UUID_LENGTH)
		take(&name, name.length - UUID_LENGTH);
	return starts_with_uuid(name) ? rule_of_executor(comment, submit_line)
				      : (struct sfit_span){0};
}

// "RNASEQ:ALIGN (tag)" is submitted as "nf-RNASEQ_ALIGN_(tag)".
static struct sfit_span nextflow_process(struct sfit_span name)
{
	struct sfit_span none = {0};

	if (!take_prefix(&name, "nf-"))
		return none;

	struct sfit_span process = take_while(&name, is_in_identifier);
	if (!name.length)
		return process;
	if (name.start[0] != '(' || !process.length || process.start[--process.length] != '_')
		return none;
	return process;
}

static bool continues_a_character(char c)
{
	return (c & 0xc0) == 0x80;
}

// Most of the room goes to the end, which is where the processes of a workflow differ.
static void set_name(struct sfit_kind *kind, struct sfit_span text)
{
	size_t head = KEPT_HEAD;
	size_t tail = SFIT_KIND_SIZE - 1 - head - CHECKSUM_DIGITS - 2 * strlen(SFIT_KIND_GAP);

	if (text.length < SFIT_KIND_SIZE) {
		memcpy(kind->name, text.start, text.length);
		return;
	}
	while (head && continues_a_character(text.start[head]))
		head--;
	while (tail && continues_a_character(text.start[text.length - tail]))
		tail--;

	uint64_t checksum = sfit_hash(text.start, text.length);
	char *end = stpcpy(mempcpy(kind->name, text.start, head), SFIT_KIND_GAP);
	for (int i = 0; i < CHECKSUM_DIGITS; i++, checksum >>= 4)
		*end++ = "0123456789abcdef"[checksum % 16];
	end = stpcpy(end, SFIT_KIND_GAP);
	memcpy(end, &text.start[text.length - tail], tail);
	end[tail] = '\0';
}

struct sfit_kind sfit_kind_of(const char *job_name, const char *comment, const char *submit_line)
{
	struct sfit_span name = bounded(job_name, LONGEST_NAME), found;
	struct sfit_kind kind = {0};
	struct draft draft;

	if ((found = nextflow_process(name)).length) {
		kind.workflow = SFIT_NEXTFLOW;
	} else if ((found = snakemake_rule(name, comment, submit_line)).length) {
		kind.workflow = SFIT_SNAKEMAKE;
	} else {
		// As in "ondemand/sys/dashboard/sys/jupyter".
		kind.is_session = take_through(&name, "sys/dashboard");
		if (kind.is_session)
			take_prefix(&name, "/sys/");
		draft.length = 0;
		draft_plain(&draft, name, submit_line);
		found = (struct sfit_span){draft.text, draft.length};
	}
	set_name(&kind, found);
	return kind;
}
