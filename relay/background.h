// SPDX-License-Identifier: GPL-2.0-or-later
// How the relay lives on beside the daemon that started it.
#pragma once

#include <stdbool.h>

// Lets the parent exit with `status`, and carries on in a child that no daemon has to reap.
void sfit_detach(int status);

// Points the standard descriptors, from `first` on, at /dev/null.
void sfit_silence(int first);

// Ends the process, whatever it is doing, once the daemon has closed its end of stdin. False if
// that cannot be arranged.
bool sfit_exit_with_daemon(void);

// The directory StateSaveLocation/sfit, or -1.
int sfit_open_state(const char *state_directory);

// Waits for the lock on StateSaveLocation/sfit/PATH. `directory` holds that file, or is -1 with
// errno set. Returns the open file, or -1.
int sfit_take_lock(int directory, const char *state_directory, const char *path);
