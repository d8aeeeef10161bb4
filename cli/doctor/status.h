// SPDX-License-Identifier: GPL-2.0-or-later
// What the plugin in slurmctld says of itself: the key=value words of sfit_controller_status().
#pragma once

#include "cli/doctor/diagnosis.h"
#include "cli/files/policy_file.h"

// Start from {0}; free() `words`.
struct sfit_status {
	char *words; // an envz vector
	size_t length;
};

// False, after a problem has been noted, if the plugin does not answer.
bool sfit_ask_status(struct sfit_diagnosis *diagnosis, struct sfit_status *status);

// A key that the status lacks gives "" or 0.
const char *sfit_status_value(const struct sfit_status *status, const char *key);
long long sfit_status_number(const struct sfit_status *status, const char *key);
bool sfit_status_is(const struct sfit_status *status, const char *key, const char *value);

void sfit_doctor_check_nodes(struct sfit_diagnosis *diagnosis, const struct sfit_status *status);

// policy.c. The first returns the digest that the plugin should give, or "" if this host cannot
// say.
struct sfit_label sfit_doctor_check_policy_file(struct sfit_diagnosis *diagnosis,
						struct sfit_loaded_policy *loaded);
void sfit_doctor_check_policy(struct sfit_diagnosis *diagnosis, const struct sfit_status *status,
			      const struct sfit_loaded_policy *loaded, const char *digest);
