// SPDX-License-Identifier: GPL-2.0-or-later
// This runs under slurmctld's locks, so it allocates nothing and reads a bounded part of each text.
#include "common/sizing/kind.h"

#include "common/sizing/submit_line.h"
#include "common/util/hash.h"

#include <string.h>

#define LONGEST_NAME 255 // accounting keeps no more
#define LONGEST_LINE 8192
#define LONGEST_COMMAND 1024
#define LONGEST_PATH 255
#define MD5_DIGITS 32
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

// Words that do not say what a job does.
static const char *const generic_words[] = {"array",  "batch", "cmd",	"go",	 "job", "jobscript",
					    "launch", "main",  "my",	"myjob", "py",	"run",
					    "script", "sl",    "slurm", "start", "sub", "submit",
					    "task",   "test",  NULL};

// Commands that only prepare the shell for a later one.
static const char *const preparations[] = {". ",
					   "source ",
					   "conda activate",
					   "mamba activate",
					   "micromamba activate",
					   "eval \"$(",
					   "export ",
					   "ml ",
					   "module ",
					   "set ",
					   "spack load",
					   "ulimit ",
					   NULL};

struct draft {
	size_t length;
	char text[2 * LONGEST_COMMAND]; // for a name, a command and two paths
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

static bool take_option(struct sfit_span *line, const char *option)
{
	return sfit_span_skip_past(line, option) &&
	       (sfit_span_skip(line, " ") || sfit_span_skip(line, "="));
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

static struct sfit_span text_of(const struct draft *draft)
{
	return (struct sfit_span){draft->text, draft->length};
}

static bool is_listed(struct sfit_span word, const char *const *list)
{
	while (*list && !sfit_span_is(word, *list))
		list++;
	return *list;
}

static bool is_no_name(struct sfit_span word)
{
	return is_listed(word, placeholders) || is_listed(word, launchers);
}

// "run.sh", "test_job" or "python main.py".
static bool is_generic(struct sfit_span text)
{
	while (text.length) {
		const struct sfit_span word = sfit_span_take_while(&text, is_in_word);

		if (word.length && !is_listed(word, generic_words) && !is_no_name(word))
			return false;
		sfit_span_take_while(&text, is_between_words);
	}
	return true;
}

static void add(struct draft *draft, struct sfit_span text)
{
	memcpy(draft->text + draft->length, text.start, text.length);
	draft->length += text.length;
}

static bool is_hash(struct sfit_span word)
{
	return word.length >= SHORTEST_HASH && sfit_span_take_while(&word, is_hex).length &&
	       !word.length;
}

// A word that is only a number is dropped, with the punctuation before it. `joint` comes before
// the first word that is left, unless the draft is empty.
static void add_without_numbers(struct draft *draft, struct sfit_span text, const char *joint)
{
	const size_t start = draft->length;

	while (text.length) {
		const size_t undone = draft->length;
		struct sfit_span gap = sfit_span_take_while(&text, is_between_words);

		if (starts_with_uuid(text)) {
			sfit_span_take(&text, UUID_LENGTH);
			continue;
		}

		struct sfit_span word = sfit_span_take_while(&text, is_in_word);
		if (is_hash(word))
			continue;
		if (draft->length)
			add(draft, draft->length > start ? gap : sfit_span_bounded(joint, 1));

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
	return sfit_span_take_while(&word, is_digit).length && word.length <= 2;
}

// The line has lost its quotes, so sbatch's own options may follow the command. All options and
// amounts are therefore left out, or following the advice would make a job another kind.
static void add_command(struct draft *draft, struct sfit_span command)
{
	while (command.length) {
		struct sfit_span word = sfit_span_cut(&command, ' ');

		if (word.length && word.start[0] != '-' && !is_amount(word))
			add_without_numbers(draft, sfit_span_basename(word), " ");
	}
}

static bool is_in_command(char c)
{
	return c != ';' && c != '&' && c != '\n';
}

static bool is_between_commands(char c)
{
	return !is_in_command(c) || c == ' ' || c == '\t';
}

static bool is_preparation(struct sfit_span command)
{
	for (const char *const *start = preparations; *start; start++)
		if (sfit_span_skip(&command, *start))
			return true;
	return false;
}

static void add_commands(struct draft *draft, struct sfit_span rest)
{
	for (size_t room = LONGEST_COMMAND; rest.length && room;) {
		sfit_span_take_while(&rest, is_between_commands);

		struct sfit_span command = sfit_span_take_while(&rest, is_in_command);
		if (rest.length && is_preparation(command))
			continue;
		if (command.length >= room)
			command.length = room - 1;
		room -= command.length + 1;
		add_command(draft, command);
	}
}

// Only whole words are dropped as numbers: run_17 is a case of one project, but proj2 is a project.
static void add_path(struct draft *draft, struct sfit_span path)
{
	if (path.length > LONGEST_PATH)
		sfit_span_take(&path, path.length - LONGEST_PATH);
	while (path.length) {
		struct sfit_span name = sfit_span_cut(&path, '/');

		for (const size_t start = draft->length; name.length;) {
			const struct sfit_span gap = sfit_span_take_while(&name, is_between_words);
			const bool is_uuid = starts_with_uuid(name);
			const struct sfit_span word =
				is_uuid ? sfit_span_take(&name, UUID_LENGTH)
					: sfit_span_take_while(&name, is_in_word);
			struct sfit_span rest = word;

			if (is_uuid || is_hash(word) ||
			    sfit_span_take_while(&rest, is_digit).length == word.length)
				continue;
			add(draft, draft->length > start ? gap : sfit_span_bounded("/", 1));
			add(draft, word);
		}
	}
}

// Adds the directory of the script, or else the job's.
static void add_place(struct draft *draft, struct sfit_span script, const char *work_dir)
{
	const size_t unplaced = draft->length;

	script.length -= sfit_span_basename(script).length;
	add(draft, sfit_span_bounded(SFIT_KIND_PLACE, LONGEST_NAME));
	if (!script.length || script.start[0] != '/')
		add_path(draft, sfit_span_bounded(work_dir, LONGEST_LINE));
	add_path(draft, script);
	if (draft->length == unplaced + strlen(SFIT_KIND_PLACE))
		draft->length = unplaced;
}

// srun and salloc name a job after its program.
static bool find_program(struct sfit_span *line, struct sfit_span program)
{
	struct sfit_span rest = *line;

	for (struct sfit_span last = sfit_span_cut(&rest, ' '); rest.length;) {
		*line = rest;

		struct sfit_span word = sfit_span_cut(&rest, ' ');
		struct sfit_span file = sfit_span_basename(word);
		if (file.length == program.length && word.start[0] != '-' &&
		    memcmp(file.start, program.start, file.length) == 0 &&
		    !sfit_span_is(last, "-J") && !sfit_span_is(last, "--job-name"))
			return true;
		last = word;
	}
	return false;
}

// Adds what a job runs, unless its name says so already. Returns the path of its script.
static struct sfit_span add_work(struct draft *draft, struct sfit_span name,
				 const char *submit_line)
{
	const struct sfit_span line = sfit_span_bounded(submit_line, LONGEST_LINE), none = {"", 0};
	const bool is_launcher = is_listed(text_of(draft), launchers);
	struct sfit_span wrapped = line, launched = line;

	if (is_no_name(text_of(draft)))
		draft->length = 0;
	if (take_option(&wrapped, " --wrap")) {
		add_commands(draft, wrapped);
		return none;
	}

	const bool is_named_after_program = find_program(&launched, name);

	if (is_launcher && is_named_after_program)
		add_commands(draft, launched);
	if (is_launcher || !draft->length)
		return none;

	// The name is surer, since a site's own option may or may not take the next word.
	const struct sfit_span command =
		is_named_after_program ? launched : sfit_submit_line_command(submit_line);
	struct sfit_span rest = command;
	const struct sfit_span script = sfit_span_cut(&rest, ' ');
	struct sfit_span file = sfit_span_basename(script);

	// A temporary file has another name each time.
	if (sfit_span_skip(&file, "tmp"))
		return none;

	// Also with a version, as in "python3".
	struct sfit_span version = file;
	const struct sfit_span program = sfit_span_take_while(&version, is_letter);

	if (is_listed(program, launchers) && (!version.length || is_digit(version.start[0]))) {
		add_commands(draft, command);
		return none;
	}
	if (file.length != name.length || memcmp(file.start, name.start, name.length) != 0)
		add_commands(draft, script);
	return script;
}

// "job" and an MD5 sum.
static bool take_batchtools_name(struct sfit_span *text)
{
	return sfit_span_skip(text, "job") &&
	       sfit_span_take_while(text, is_hex).length >= MD5_DIGITS;
}

bool sfit_is_from_batchtools(const char *submit_line)
{
	const struct sfit_span line = sfit_span_bounded(submit_line, LONGEST_COMMAND);
	struct sfit_span file = sfit_span_basename(line);

	return line.length < LONGEST_COMMAND && take_batchtools_name(&file);
}

static void draft_plain(struct draft *draft, struct sfit_span name, const char *submit_line,
			const char *work_dir, bool is_worker)
{
	struct sfit_span script = {"", 0}, sum = name;
	const bool is_batchtools = take_batchtools_name(&sum) && !sum.length;

	add_without_numbers(
		draft, is_batchtools ? sfit_span_bounded("batchtools", LONGEST_NAME) : name, "");
	if (sfit_span_is(name, "submitit")) {
		// The script is in the executor's folder.
		struct sfit_span command = sfit_submit_line_command(submit_line);

		script = sfit_span_cut(&command, ' ');
	} else if (!is_batchtools && !is_worker) {
		if (!draft->length || !is_generic(text_of(draft)))
			return;
		script = add_work(draft, name, submit_line);
		if (is_no_name(text_of(draft)))
			draft->length = 0;
		if (!draft->length || !is_generic(text_of(draft)))
			return;
	}
	add_place(draft, script, work_dir);
}

static struct sfit_span rule_in_comment(struct sfit_span comment)
{
	if (!sfit_span_skip(&comment, "rule_"))
		return (struct sfit_span){0};
	return sfit_span_before(sfit_span_take_while(&comment, is_in_identifier), "_wildcards_");
}

// The Slurm executor names all the jobs of a run after its UUID. Accounting may not keep the
// comment, so the line comes first. Early releases have the rule only in the log's path.
static struct sfit_span rule_of_executor(const char *comment, const char *submit_line)
{
	const struct sfit_span line = sfit_span_bounded(submit_line, LONGEST_LINE);
	struct sfit_span option = line, log = line, rule = {0};

	if (take_option(&option, " --comment"))
		rule = rule_in_comment(option);
	if (!rule.length && sfit_span_skip_past(&log, "/slurm_logs/rule_"))
		rule = sfit_span_take_while(&log, is_in_identifier);
	return rule.length ? rule : rule_in_comment(sfit_span_bounded(comment, LONGEST_NAME));
}

static struct sfit_span snakemake_rule(struct sfit_span name, const char *comment,
				       const char *submit_line)
{
	if (sfit_span_skip(&name, "snakejob.") || sfit_span_skip(&name, "smk-"))
		return sfit_span_take_while(&name, is_in_identifier);
	if (sfit_span_skip(&name, "snakejob_")) {
		struct sfit_span rule = sfit_span_take_while(&name, is_in_identifier);
		const char *number = memrchr(rule.start, '_', rule.length);

		return number && number + 1 < name.start && is_digit(number[1])
			       ? sfit_span_take(&rule, (size_t)(number - rule.start))
			       : rule;
	}
	if (name.length > UUID_LENGTH)
		sfit_span_take(&name, name.length - UUID_LENGTH);
	return starts_with_uuid(name) ? rule_of_executor(comment, submit_line)
				      : (struct sfit_span){0};
}

// "RNASEQ:ALIGN (tag)" is submitted as "nf-RNASEQ_ALIGN_(tag)".
static struct sfit_span nextflow_process(struct sfit_span name)
{
	struct sfit_span none = {0};

	if (!sfit_span_skip(&name, "nf-"))
		return none;

	struct sfit_span process = sfit_span_take_while(&name, is_in_identifier);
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

struct sfit_kind sfit_kind_of(const char *job_name, const char *comment, const char *submit_line,
			      const char *work_dir)
{
	const struct sfit_span label = sfit_submit_line_option(submit_line, "--sfit-kind");
	struct sfit_span name = sfit_span_bounded(job_name, LONGEST_NAME), start = name, found;
	struct sfit_kind kind = {.is_dask =
					 sfit_span_before(name, "dask-worker").length < name.length,
				 .is_label = sfit_is_label(label.start, label.length)};
	struct draft draft;

	// As in "parsl.htex.block-0.1767225600.25".
	kind.is_worker = kind.is_dask || (sfit_span_skip(&start, "parsl.") &&
					  sfit_span_skip_past(&start, ".block-"));
	if ((found = nextflow_process(name)).length) {
		kind.workflow = SFIT_NEXTFLOW;
	} else if ((found = snakemake_rule(name, comment, submit_line)).length) {
		kind.workflow = SFIT_SNAKEMAKE;
	} else {
		// As in "ondemand/sys/dashboard/sys/jupyter".
		kind.is_session = sfit_span_skip_past(&name, "sys/dashboard");
		if (kind.is_session)
			sfit_span_skip(&name, "/sys/");
		draft.length = 0;
		draft_plain(&draft, name, submit_line, work_dir, kind.is_worker);
		found = text_of(&draft);
	}
	set_name(&kind, kind.is_label ? label : found);
	return kind;
}
