// SPDX-License-Identifier: GPL-2.0-or-later
#include "common/record/gpu.h"

#include <stdio.h>

static const struct sfit_unit report_units[SFIT_GPU_PARTS] = {
	{"", 1}, {"", 0}, {"", 0}, {"", 0}, {"", 0}};

struct sfit_gpu_name sfit_gpu_name(struct sfit_gpu_id id)
{
	struct sfit_gpu_name name;

	if (id.instance == SFIT_WHOLE_GPU)
		snprintf(name.text, sizeof(name.text), "%u", id.number);
	else
		snprintf(name.text, sizeof(name.text), "%u:%d", id.number, id.instance);
	return name;
}

bool sfit_gpu_id_parse(struct sfit_span text, struct sfit_gpu_id *id)
{
	double number, instance = SFIT_WHOLE_GPU;

	if (!sfit_figure_parse_whole(sfit_span_cut(&text, ':'), UINT16_MAX, &number) ||
	    (text.length && !sfit_figure_parse_whole(text, INT16_MAX, &instance)))
		return false;
	*id = (struct sfit_gpu_id){(uint16_t)number, (int16_t)instance};
	return true;
}

// The GPU figures are consecutive rows of the table in figure.h.
void sfit_gpu_figures_clear(double figure[SFIT_FIGURE_COUNT])
{
	for (int i = SFIT_FIGURE_gpu; i <= SFIT_FIGURE_gpu_energy; i++)
		figure[i] = NAN;
}

// Means are weighted by the number of GPUs. The memory figures are those of the fullest GPU.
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
		sfit_add_known(&total[sums[i]], part[sums[i]]);
	if (part[SFIT_FIGURE_gpu_held] >= fmax(total[SFIT_FIGURE_gpu_held], 0)) {
		total[SFIT_FIGURE_gpu_held] = part[SFIT_FIGURE_gpu_held];
		total[SFIT_FIGURE_gpu_total] = part[SFIT_FIGURE_gpu_total];
	}
}

void sfit_gpu_figures_of(double figure[SFIT_FIGURE_COUNT], const struct sfit_gpu *gpus,
			 size_t count, double mib)
{
	sfit_gpu_figures_clear(figure);
	for (size_t i = 0; i < count; i++) {
		const struct sfit_gpu *gpu = &gpus[i];
		const struct {
			SFIT_FIGURE_MEMBERS;
		} one = {.gpu = gpu->use,
			 .gpu_idle = gpu->idle,
			 .gpus_measured = sfit_known(gpu->use) ? 1 : NAN,
			 .gpus_unused = sfit_known(gpu->use) ? (double)(gpu->use == 0) : NAN,
			 .gpu_held = gpu->held * mib,
			 .gpu_total = gpu->total * mib,
			 .gpu_energy = gpu->energy};

		sfit_gpu_figures_add(figure, one.figure);
	}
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
