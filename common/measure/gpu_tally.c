// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/measure/gpu_tally.h"

#define FORMAT "sfit-gpus"
#define LEAST_COVERED 0.75 // of the job's time on the node
#define LEAST_USE 0.1	   // percent; less would be rounded to 0
// A GPU can count as unused with this much time unobserved, such as a restart of slurmd.
#define BLIND_SECONDS 7.0
#define BLIND_SHARE 0.01
#define OVERDUE_PAUSES 3
#define OVERDUE_SLACK 5.0

static const struct sfit_key keys[] = {
	SFIT_KEY_AS("sampled", struct sfit_gpu_tally, sampled, 3),
	SFIT_KEY_AS("pause", struct sfit_gpu_tally, pause, 3),
	{0},
};

static const struct sfit_unit units[SFIT_GPU_ACCOUNT_PARTS] = {
	{"", 3}, {"", 3}, {"", 6}, {"", 3}, {"", 0}, {"", 0}, {"", 1}, {"", 1}, {"", 1}};

void sfit_gpu_tally_init(struct sfit_gpu_tally *tally)
{
	sfit_keys_clear(keys, tally);
	tally->count = 0;
}

static struct sfit_gpu_account *account_of(struct sfit_gpu_tally *tally, struct sfit_gpu_id id)
{
	for (size_t i = 0; i < tally->count; i++)
		if (tally->account[i].id.number == id.number &&
		    tally->account[i].id.instance == id.instance)
			return &tally->account[i];
	if (tally->count == SFIT_MOST_GPUS)
		return NULL;
	tally->account[tally->count] = (struct sfit_gpu_account){
		.id = id, .held = NAN, .total = NAN, .energy = NAN, .use_now = NAN};
	return &tally->account[tally->count++];
}

void sfit_gpu_tally_add(struct sfit_gpu_tally *tally, struct sfit_gpu_id id,
			const struct sfit_gpu_reading *reading, double seconds)
{
	struct sfit_gpu_account *account = account_of(tally, id);

	if (!account)
		return;
	account->use_now = NAN;
	if (sfit_known(reading->use) || sfit_known(reading->held))
		account->seen += seconds;
	if (sfit_known(reading->use) && seconds > 0) {
		account->use_now = fmin(reading->use, 100);
		account->timed += seconds;
		sfit_add_known(&account->by_snapshots, reading->is_instant ? seconds : 0);
		account->busy += seconds * account->use_now / 100;
		account->idle += seconds * reading->idle / 100;
	}
	account->held = fmax(account->held, reading->held);
	account->total = fmax(account->total, reading->total);
	if (reading->energy >= 0)
		sfit_add_known(&account->energy, reading->energy);
}

double sfit_gpu_tally_use_now(const struct sfit_gpu_tally *tally, double monotonic)
{
	double sum = 0, count = 0;

	if (!(monotonic - tally->sampled < OVERDUE_PAUSES * tally->pause + OVERDUE_SLACK))
		return NAN;
	for (size_t i = 0; i < tally->count; i++) {
		sum += fmax(tally->account[i].use_now, 0);
		count += sfit_known(tally->account[i].use_now);
	}
	return sum / sfit_positive(count);
}

// Snapshots do not count if a program had the GPU open: it may have worked between two of them.
static bool was_watched(const struct sfit_gpu_account *account, double span)
{
	const bool was_opened = account->held > SFIT_EMPTY_GPU_MIB * SFIT_MIB;
	const double watched = account->timed - (was_opened ? account->by_snapshots : 0);

	return span - watched <= BLIND_SECONDS + BLIND_SHARE * span;
}

// Rounding never makes a GPU that worked look unused. `lag` is the time not yet read.
static struct sfit_gpu gpu_of(const struct sfit_gpu_account *account, double span, double lag)
{
	struct sfit_gpu gpu = {.id = account->id,
			       .use = NAN,
			       .idle = NAN,
			       .held = ceil(account->held / SFIT_MIB),
			       .total = ceil(account->total / SFIT_MIB),
			       .energy = round(account->energy / 3600)};

	if (!(account->timed > LEAST_COVERED * span))
		return gpu;
	if (account->busy > 0) {
		gpu.use = fmax(round(1000 * account->busy / account->timed) / 10, LEAST_USE);
		gpu.idle = fmin(round(100 * account->idle / account->timed), 99);
	} else if (was_watched(account, span - lag)) {
		gpu.use = 0;
		gpu.idle = 100;
	}
	return gpu;
}

// Lists the GPUs that were read for long enough, and sets their figures. Returns the count.
static size_t add_up(const struct sfit_gpu_tally *tally, double span, double lag,
		     struct sfit_gpu gpus[SFIT_MOST_GPUS], double figure[SFIT_FIGURE_COUNT])
{
	size_t count = 0;

	for (size_t i = 0; i < tally->count; i++)
		if (tally->account[i].seen > LEAST_COVERED * span)
			gpus[count++] = gpu_of(&tally->account[i], span, lag);
	sfit_gpu_figures_of(figure, gpus, count, SFIT_MIB);
	return count;
}

void sfit_gpu_tally_sum(const struct sfit_gpu_tally *tally, double span,
			double figure[SFIT_FIGURE_COUNT])
{
	struct sfit_gpu gpus[SFIT_MOST_GPUS];

	add_up(tally, span, fmax(tally->pause, 0), gpus, figure);
}

void sfit_gpu_tally_report(const struct sfit_gpu_tally *tally, double span,
			   struct sfit_node_report *report)
{
	struct sfit_gpu gpus[SFIT_MOST_GPUS];
	const size_t count = add_up(tally, span, 0, gpus, report->figure);

	report->gpu_count = count <= SFIT_REPORT_MOST_GPUS ? count : 0;
	memcpy(report->gpu_list, gpus, report->gpu_count * sizeof(*gpus));
}

void sfit_gpu_tally_format(const struct sfit_gpu_tally *tally, struct sfit_text *line)
{
	sfit_text_add(line, FORMAT "1");
	sfit_keys_add(line, keys, tally);
	for (size_t i = 0; i < tally->count; i++) {
		sfit_text_printf(line, " gpu=%s/", sfit_gpu_name(tally->account[i].id).text);
		sfit_parts_add(line, tally->account[i].part, units, SFIT_GPU_ACCOUNT_PARTS);
	}
	sfit_text_add(line, "\n");
}

static bool take_word(struct sfit_span key, struct sfit_span value, void *tally)
{
	struct sfit_gpu_account *account;
	struct sfit_gpu_id id;

	if (!sfit_span_is(key, "gpu"))
		return sfit_keys_parse(keys, key, value, tally);
	return sfit_gpu_id_parse(sfit_span_cut(&value, '/'), &id) &&
	       (account = account_of(tally, id)) &&
	       sfit_parts_parse(value, account->part, units, SFIT_GPU_ACCOUNT_PARTS);
}

void sfit_gpu_tally_parse(struct sfit_span text, struct sfit_gpu_tally *tally)
{
	static const struct sfit_syntax syntax = {FORMAT, SFIT_GPU_TALLY_MAX_LENGTH, take_word};
	struct sfit_span rest = text, line = sfit_span_cut(&rest, '\n');

	sfit_gpu_tally_init(tally);
	if (line.length == text.length ||
	    sfit_line_parse(&syntax, line, tally, NULL) != SFIT_LINE_OK)
		sfit_gpu_tally_init(tally);
}
