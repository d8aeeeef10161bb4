// SPDX-License-Identifier: GPL-2.0-or-later
// JS1, the comment format of Princeton's jobstats: "JS1:" and base64 of gzip of JSON.
// It holds only run time, each node's CPUs, CPU time, limit and need, and each GPU's use and
// memory. Links zlib and jansson.
#pragma once

#include "common/record/record.h"

#define SFIT_JS1_PREFIX "JS1:"

// The size of slurmdbd's comment columns.
#define SFIT_JS1_MAX_LENGTH 65535

// Adds the comment for a merged record. `node_names` is the job's node list. A node that lacks a
// figure is left out, since other JS1 readers would fail on it. If no node is left, or the nodes do
// not fit in SFIT_JS1_MAX_LENGTH, the comment is "JS1:None". False if memory ran out.
//
// `wall` is accounting's End minus Start, or NAN. jobstats refuses more CPU time than fits in
// `wall` seconds, so CPU time is capped there. If `wall` is 0, the comment is "JS1:Short".
bool sfit_js1_format(const struct sfit_record *record, const char *const *node_names, unsigned gpus,
		     double wall, struct sfit_text *comment);

// As sfit_record_parse(). Nodes are numbered in the order of their names, as Slurm sorts them.
// `nodes_reported` is set and `nodes_allocated` is unknown.
enum sfit_line_status sfit_js1_parse(const char *line, size_t length, struct sfit_record *record,
				     struct sfit_text *why);
