// SPDX-License-Identifier: GPL-2.0-or-later
// A mail to one user, as RFC 5322 text, and handing it to the host's sendmail.
#pragma once

#include "common/policy/notify.h"

// `user` is from sfit_recipient_of(). What a user has typed is only in `jobs`, which goes into the
// body. Each part of `template` must be set.
const char *sfit_mail_format(const struct sfit_notify_settings *settings,
			     struct sfit_mail_template template, const char *user,
			     const char *jobs);

enum sfit_handover {
	SFIT_MAIL_TAKEN,
	SFIT_MAIL_REFUSED,
	SFIT_MAIL_NO_SENDMAIL, // it is missing or hangs, so another mail would fail too
};

enum sfit_handover sfit_mail_send(const char *mail, struct sfit_text *why);
