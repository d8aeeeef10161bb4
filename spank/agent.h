// SPDX-License-Identifier: GPL-2.0-or-later
// The plugin's work in slurmd: it keeps the node agent running. Faults are logged.
#pragma once

// Takes the plugin's options from plugstack.conf, which the agent gets too.
void sfit_agent_start(int count, char **arguments);
