// SPDX-License-Identifier: GPL-2.0-or-later
// The #SBATCH lines of a batch script.
#include "cli/sbatch/options.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t\r\v\f"
#define MOST_WORDS 10000

// An option and its value may be on different lines, so the words are gathered first.
struct words {
	char *word[MOST_WORDS + 1];
	int count;
};

char *sfit_cut_word(char *word)
{
	char *from = word, *to = word;
	char quote = 0;

	for (; *from && (quote || (!isspace((unsigned char)*from) && *from != '#')); from++) {
		if (*from == '\\' && from[1])
			*to++ = *++from;
		else if (*from == quote)
			quote = 0;
		else if (!quote && (*from == '"' || *from == '\''))
			quote = *from;
		else if (*from != '\\')
			*to++ = *from;
	}

	char *rest = *from && *from != '#' ? from + 1 : strchr(from, '\0');

	*to = '\0';
	return quote ? NULL : rest;
}

static bool split_line(char *line, unsigned number, struct words *words, struct sfit_text *why)
{
	while (*(line += strspn(line, BLANKS))) {
		char *word = line;

		if (!(line = sfit_cut_word(word)))
			return sfit_fail(why, "line %u of the script has an unmatched quote",
					 number);
		if (*word && words->count == MOST_WORDS)
			return sfit_fail(why, "the #SBATCH lines have more than %d words",
					 MOST_WORDS);
		if (*word)
			words->word[words->count++] = word;
	}
	return true;
}

static bool starts_component(const char *directive)
{
	directive += strspn(directive, BLANKS);

	size_t length = strcspn(directive, BLANKS);

	return (length == strlen("hetjob") && !strncasecmp(directive, "hetjob", length)) ||
	       (length == strlen("packjob") && !strncasecmp(directive, "packjob", length));
}

static bool gather_words(struct sfit_script *script, struct words *words, struct sfit_text *why)
{
	while (script->at) {
		char *line = strsep(&script->at, "\n");
		char *directive = (char *)sfit_after(line, "#SBATCH");
		char first = line[strspn(line, BLANKS)];

		script->line++;
		if (!directive)
			directive = (char *)sfit_after(line, "#SLURM");
		if (directive && starts_component(directive))
			break;
		if (directive && !split_line(directive, script->line, words, why))
			return false;
		if (first && first != '#')
			script->at = NULL;
	}
	return true;
}

bool sfit_options_read_script(struct sfit_options *options, struct sfit_script *script,
			      struct sfit_text *why)
{
	static char program[] = "sbatch";
	struct words words = {{program}, 1};
	int end = -1;

	if (gather_words(script, &words, why))
		end = sfit_options_read_words(options, words.count, words.word, why);
	if (end >= 0 && end < words.count) {
		sfit_text_add_escaped(why, words.word[end]);
		sfit_text_add(why, " in an #SBATCH line is not an option");
	}
	return end >= 0 && end == words.count;
}
