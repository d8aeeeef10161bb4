// SPDX-License-Identifier: GPL-2.0-or-later
// Estimates how much of one resource a job should have, from its earlier runs. The advice in a
// report, the hint at submission and the reservation differ only by their thresholds.
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

// Memory and scratch space are in MiB, and time is in seconds. An unknown amount is NAN.
enum sfit_resource_type { SFIT_OF_MEMORY, SFIT_OF_TIME, SFIT_OF_SCRATCH, SFIT_RESOURCE_TYPES };

// 10 to 20%, whichever gives the roundest figure, after an allowance for runs that differ.
#define SFIT_USUAL_MARGIN NAN

struct sfit_thresholds {
	size_t least_runs;			// like the job, before an amount is lowered
	double least_share_gained;		// of the request, for a lower amount to be worth it
	double least_gain[SFIT_RESOURCE_TYPES]; // likewise, on each node
	double margin;				// above the largest use: 0.25, or SFIT_USUAL_MARGIN
	double after_running_out;    // times a limit that was too low by an unknown amount
	double least_request_weight; // above 0 for a reservation; see with_margin()
};

extern const struct sfit_thresholds sfit_for_report, sfit_for_hint, sfit_for_reservation;

enum sfit_use_finding {
	SFIT_USED_AT_LEAST, // a complete run may need more
	SFIT_MAY_NEED_ALL,  // that it asked for
	SFIT_HAD_ENOUGH,    // it completed, and was measured reliably
	SFIT_RAN_OUT,
};

// What one run shows.
struct sfit_use {
	enum sfit_use_finding finding;
	double asked;
	double used;
	double required; // with SFIT_HAD_ENOUGH: `used`, plus any mapped files
};

// A request, and the sum of its earlier runs. Their order does not matter.
struct sfit_demand {
	enum sfit_resource_type type;
	double asked;
	double parts; // how many times `asked` a node gets: its CPUs for --mem-per-cpu

	double used;		  // the most that a run used
	double keep;		  // the largest request that may have been needed in full
	double exhausted;	  // the largest request that ran out
	size_t proven;		  // how many runs had enough
	double least, most;	  // that those runs required
	struct sfit_use heaviest; // the one of those runs that used most

	// The caller may set these two.
	size_t like_runs; // that completed, and were like the job
	double at_least;  // a known lower bound for the estimate
};

struct sfit_demand sfit_demand_for(enum sfit_resource_type type, double asked, double parts);
void sfit_demand_add(struct sfit_demand *demand, struct sfit_use use);

// Whether a run that had more than `limit` used about that much or more. Such a run shows how much
// was missing in a run that was stopped at `limit`.
bool sfit_demand_explains(const struct sfit_demand *demand, double limit);

enum sfit_fit {
	SFIT_FIT_UNKNOWN,
	SFIT_FITS, // or the gain would be trivial
	SFIT_TOO_MUCH,
	SFIT_TIGHT,
	SFIT_TOO_LITTLE,
};

struct sfit_estimate {
	enum sfit_fit fit; // of the request
	double enough;	   // for every run
	bool any_ran_out;
};

struct sfit_estimate sfit_estimate(const struct sfit_demand *demand,
				   const struct sfit_thresholds *thresholds);

// The highest amount that is far enough below the request to be worth a change.
double sfit_highest_worthwhile(const struct sfit_demand *demand,
			       const struct sfit_thresholds *thresholds);

// The roundest figure from the amount itself to 20% above it.
double sfit_round_up(enum sfit_resource_type type, double amount);
