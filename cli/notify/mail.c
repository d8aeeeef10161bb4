// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/notify/mail.h"

#include "cli/output/memory.h"
#include "common/util/clock.h"
#include "common/util/file.h"

#include <resolv.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define TIMEOUT_MS 60000
#define POLL_MS 2
#define ENCODED_WORD_BYTES 39 // with "Subject: ", that fits in the 76 columns of RFC 2047

// What is filled in is not searched again, since a job's name may look like a placeholder.
static const char *filled_in(const char *text, const char *user, const char *jobs)
{
	struct sfit_text result = {0};

	for (const char *at; (at = strstr(text, "${")); text = strchrnul(at, '}') + 1) {
		const bool is_user = sfit_after(at, SFIT_USER_PLACEHOLDER);

		sfit_text_printf(&result, "%.*s%s", (int)(at - text), text, is_user ? user : jobs);
	}
	sfit_text_add(&result, text);
	return sfit_keep(&result);
}

// A header holds only ASCII, so another subject becomes the encoded words of RFC 2047.
static void add_subject(struct sfit_text *mail, const char *subject)
{
	const unsigned char *at = (const unsigned char *)subject;

	while (*at && *at <= '~')
		at++;
	if (!*at) {
		sfit_text_printf(mail, "Subject: %s\n", subject);
		return;
	}
	sfit_text_add(mail, "Subject:");
	for (size_t length; *subject; subject += length) {
		char word[2 * ENCODED_WORD_BYTES];

		// A word must not end inside a character.
		for (length = strnlen(subject, ENCODED_WORD_BYTES);
		     (subject[length] & 0xc0) == 0x80;)
			length--;
		b64_ntop((const unsigned char *)subject, length, word, sizeof(word));
		sfit_text_printf(mail, " =?UTF-8?B?%s?=\n", word);
	}
}

const char *sfit_mail_format(const struct sfit_notify_settings *settings,
			     struct sfit_mail_template template, const char *user, const char *jobs)
{
	const char *body = filled_in(template.text, user, jobs);
	struct sfit_text mail = {0};

	if (settings->from)
		sfit_text_printf(&mail, "From: %s\n", filled_in(settings->from, user, ""));
	sfit_text_printf(&mail, "To: %s\n", filled_in(settings->to, user, ""));
	add_subject(&mail, filled_in(template.subject, user, ""));
	sfit_text_printf(&mail,
			 "Auto-Submitted: auto-generated\n"
			 "MIME-Version: 1.0\n"
			 "Content-Type: text/plain; charset=UTF-8\n"
			 "Content-Transfer-Encoding: 8bit\n"
			 "\n%s%s",
			 body, body[strlen(body) - 1] == '\n' ? "" : "\n");
	return sfit_keep(&mail);
}

// Returns an errno. cron's PATH has no sbin.
static int start_sendmail(int input, pid_t *pid)
{
	static const char *const places[] = {"sendmail", "/usr/sbin/sendmail"};
	// -t takes the recipients from To. With -i, a line with one dot does not end the mail.
	static const char *const argv[] = {"sendmail", "-i", "-t", NULL};
	posix_spawn_file_actions_t actions;
	int error = ENOENT;

	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	for (size_t i = 0; error == ENOENT && i < SFIT_COUNT(places); i++)
		error = posix_spawnp(pid, places[i], &actions, NULL, (char *const *)argv, environ);
	posix_spawn_file_actions_destroy(&actions);
	return error;
}

// The mail is in a file, not a pipe: if sfit is killed, sendmail still reads all of it.
enum sfit_handover sfit_mail_send(const char *mail, struct sfit_text *why)
{
	const int64_t deadline = sfit_clock_ms() + TIMEOUT_MS;
	sfit_auto_fd input = memfd_create("mail", MFD_CLOEXEC);
	int status = -1;
	pid_t pid;

	if (input < 0 || !sfit_file_write_fd(input, mail, strlen(mail)) ||
	    lseek(input, 0, SEEK_SET) != 0 || (errno = start_sendmail(input, &pid))) {
		sfit_fail(why, "cannot run sendmail, from the PATH or /usr/sbin: %m");
		return SFIT_MAIL_NO_SENDMAIL;
	}
	for (; waitpid(pid, &status, WNOHANG) == 0; sfit_clock_pause(POLL_MS)) {
		if (!sfit_clock_until(deadline)) {
			kill(pid, SIGKILL);
			sfit_fail(why, "sendmail did not end within %d s", TIMEOUT_MS / 1000);
			return SFIT_MAIL_NO_SENDMAIL;
		}
	}
	if (status == 0)
		return SFIT_MAIL_TAKEN;
	if (WIFEXITED(status))
		sfit_fail(why, "sendmail exited with %d", WEXITSTATUS(status));
	else
		sfit_fail(why, "sendmail was killed by signal %d", WTERMSIG(status));
	return SFIT_MAIL_REFUSED;
}
