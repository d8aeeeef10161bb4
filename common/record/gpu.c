// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/gpu.h"

#include "common/record/figure.h"
#include "common/util/line.h"

#include <stdio.h>
#include <stdlib.h>

static const struct sfit_unit plain = {"", 0};
static const struct sfit_unit report_units[SFIT_GPU_PARTS] = {
	{"", 1}, {"", 0}, {"", 0}, {"", 0}, {"", 0}};
static const struct sfit_unit record_units[SFIT_GPU_PARTS] = {
	{"%", 1}, {"%", 0}, {"M", 0}, {"M", 0}, {"Wh", 0}};

// The rows of the table of figures from the first of these to the second are about GPUs.
enum { FIRST_FIGURE = SFIT_FIGURE_gpu, LAST_FIGURE = SFIT_FIGURE_gpu_energy };

struct sfit_gpu_name sfit_gpu_name(struct sfit_gpu_id id)
{
	struct sfit_gpu_name name;

	if (id.instance == SFIT_WHOLE_GPU)
		snprintf(name.text, sizeof(name.text), "%u", id.number);
	else
		snprintf(name.text, sizeof(name.text), "%u:%d", id.number, id.instance);
	return name;
}

static bool take_whole(struct sfit_span text, double most, double *number)
{
	return sfit_number_parse(text, plain, number) && *number <= most &&
	       *number == floor(*number);
}

bool sfit_gpu_id_parse(struct sfit_span text, struct sfit_gpu_id *id)
{
	double number, instance = SFIT_WHOLE_GPU;

	if (!take_whole(sfit_span_cut(&text, ':'), UINT16_MAX, &number) ||
	    (text.length && !take_whole(text, INT16_MAX, &instance)))
		return false;
	*id = (struct sfit_gpu_id){(uint16_t)number, (int16_t)instance};
	return true;
}

void sfit_gpu_figures_clear(double figure[SFIT_FIGURE_COUNT])
{
	for (int i = FIRST_FIGURE; i <= LAST_FIGURE; i++)
		figure[i] = NAN;
}

static double sum_of_known(double a, double b)
{
	return sfit_known(a + b) ? a + b : fmax(a, b);
}

void sfit_gpu_figures_add(double total[SFIT_FIGURE_COUNT], const double part[SFIT_FIGURE_COUNT])
{
	static const int means[] = {SFIT_FIGURE_gpu, SFIT_FIGURE_gpu_idle};
	static const int sums[] = {SFIT_FIGURE_gpus_measured, SFIT_FIGURE_gpus_unused,
				   SFIT_FIGURE_gpu_energy};
	double had = total[SFIT_FIGURE_gpus_measured], more = part[SFIT_FIGURE_gpus_measured];

	for (size_t i = 0; more > 0 && i < SFIT_COUNT(means); i++) {
		double *mean = &total[means[i]];

		*mean = had > 0 ? (*mean * had + part[means[i]] * more) / (had + more)
				: part[means[i]];
	}
	for (size_t i = 0; i < SFIT_COUNT(sums); i++)
		total[sums[i]] = sum_of_known(total[sums[i]], part[sums[i]]);
	if (part[SFIT_FIGURE_gpu_held] >= fmax(total[SFIT_FIGURE_gpu_held], 0)) {
		total[SFIT_FIGURE_gpu_held] = part[SFIT_FIGURE_gpu_held];
		total[SFIT_FIGURE_gpu_total] = part[SFIT_FIGURE_gpu_total];
	}
}

static void add_one(double total[SFIT_FIGURE_COUNT], const struct sfit_gpu *gpu, double mib)
{
	struct {
		SFIT_FIGURE_MEMBERS;
	} one = {.gpu = gpu->use,
		 .gpu_idle = gpu->idle,
		 .gpus_measured = sfit_known(gpu->use) ? 1 : NAN,
		 .gpus_unused = sfit_known(gpu->use) ? (double)(gpu->use == 0) : NAN,
		 .gpu_held = gpu->held * mib,
		 .gpu_total = gpu->total * mib,
		 .gpu_energy = gpu->energy};

	sfit_gpu_figures_add(total, one.figure);
}

void sfit_gpu_figures_of(double figure[SFIT_FIGURE_COUNT], const struct sfit_gpu *gpus,
			 size_t count, double mib)
{
	sfit_gpu_figures_clear(figure);
	for (size_t i = 0; i < count; i++)
		add_one(figure, &gpus[i], mib);
}

void sfit_gpu_list_add(struct sfit_text *line, const struct sfit_gpu *gpus, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		sfit_text_printf(line, "%s%s/", i ? "+" : " " SFIT_GPU_LIST_KEY "=",
				 sfit_gpu_name(gpus[i].id).text);
		sfit_parts_add(line, gpus[i].part, report_units, SFIT_GPU_PARTS);
	}
}

bool sfit_gpu_list_parse(struct sfit_span value, struct sfit_gpu *gpus, size_t room, size_t *count)
{
	for (*count = 0; value.length && *count < room; ++*count) {
		struct sfit_span parts = sfit_span_cut(&value, '+');

		if (!sfit_gpu_id_parse(sfit_span_cut(&parts, '/'), &gpus[*count].id) ||
		    !sfit_parts_parse(parts, gpus[*count].part, report_units, SFIT_GPU_PARTS))
			return false;
	}
	return true;
}

static void add_word(struct sfit_text *line, const struct sfit_gpu *gpu)
{
	sfit_text_printf(line, " g%u.%s=", gpu->node, sfit_gpu_name(gpu->id).text);
	sfit_parts_add(line, gpu->part, record_units, SFIT_GPU_PARTS);
}

static int by_place(const void *left, const void *right)
{
	const struct sfit_gpu *a = *(const struct sfit_gpu *const *)left;
	const struct sfit_gpu *b = *(const struct sfit_gpu *const *)right;

	return (a > b) - (a < b);
}

static int by_use(const void *left, const void *right)
{
	double a = fmin((*(const struct sfit_gpu *const *)left)->use, INFINITY);
	double b = fmin((*(const struct sfit_gpu *const *)right)->use, INFINITY);

	return a == b ? by_place(left, right) : (a > b) - (a < b);
}

// They are written once by use, to see how many fit, and again in their own order.
void sfit_gpu_words_add(struct sfit_text *line, const struct sfit_gpu *gpus, size_t count,
			size_t room)
{
	const size_t size = sizeof(struct sfit_gpu *), start = line->length;
	const struct sfit_gpu **order = count ? calloc(count, size) : NULL;
	size_t fit = 0;

	line->failed |= count && !order;
	if (!order)
		return;
	for (size_t i = 0; i < count; i++)
		order[i] = &gpus[i];
	qsort(order, count, size, by_use);
	for (; fit < count; fit++) {
		add_word(line, order[fit]);
		if (line->length - start > room)
			break;
	}
	sfit_text_truncate(line, start);
	qsort(order, fit, size, by_place);
	for (size_t i = 0; i < fit; i++)
		add_word(line, order[i]);
	free(order);
}

bool sfit_gpu_key_parse(struct sfit_span key, struct sfit_gpu *gpu)
{
	struct sfit_span rest = {key.start + 1, key.length - 1};
	double node;

	if (key.start[0] != 'g' || !take_whole(sfit_span_cut(&rest, '.'), UINT32_MAX, &node))
		return false;
	gpu->node = (uint32_t)node;
	return sfit_gpu_id_parse(rest, &gpu->id);
}

bool sfit_gpu_value_parse(struct sfit_span value, struct sfit_gpu *gpu)
{
	return sfit_parts_parse(value, gpu->part, record_units, SFIT_GPU_PARTS);
}
