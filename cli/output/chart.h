// SPDX-License-Identifier: GPL-2.0-or-later
// Charts in inline SVG, for a page of HTML. They take the width that they are given, and their text
// keeps its size.
#pragma once

#include "cli/output/columns.h"

#define SFIT_MOST_BARS 64
#define SFIT_CHART_LIMITS 2

// Upright bars, side by side along an axis such as time. An unknown figure is NAN, and not drawn.
struct sfit_chart {
	const char *title; // for those who cannot see it
	enum sfit_column_kind kind;
	const char *part_name,
		*whole_name; // `whole` is drawn, behind `part`, only if it has a name
	struct {
		const char *name; // NULL for none
		double value;
	} limit[SFIT_CHART_LIMITS]; // lines across; the second is dashed

	size_t count;
	struct sfit_chart_bar {
		double start;		  // on the axis; the bar ends where the next starts
		struct sfit_phrase label; // of its start
		double part, whole;
	} bar[SFIT_MOST_BARS + 1]; // the one after the last has only a start and a label
};

void sfit_draw_chart(const struct sfit_chart *chart);

struct sfit_chart_span {
	const char *name; // may be a user's text
	double start, length;
};

// A named, level bar for each span, along the axis of that chart.
void sfit_draw_spans(const struct sfit_chart *axis, const struct sfit_chart_span *spans,
		     size_t count);
