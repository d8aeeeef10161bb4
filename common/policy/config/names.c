// SPDX-License-Identifier: GPL-2.0-or-later
// The names that a config may use, and the nearest to one that it may not.
#include "common/policy/config/reader.h"

#include "common/util/nearest.h"

#define LISTED_MAX 20

void sfit_field_names(const char *names[SFIT_NAME_COUNT])
{
	for (enum sfit_field field = 0; field < SFIT_FIELD_COUNT; field++)
		names[field] =
			sfit_fields[field].traits & SFIT_IN_POLICY ? sfit_fields[field].name : NULL;
	names[SFIT_NAME_MEMORY] = "memory";
	names[SFIT_NAME_TASKS] = "tasks";
}

uint64_t sfit_spellings_of(size_t name)
{
	switch (name) {
	case SFIT_NAME_MEMORY:
		return SFIT_MEMORY_FAMILY;
	case SFIT_NAME_TASKS:
		return SFIT_TASK_FAMILY;
	case SFIT_GPUS:
		return SFIT_GPU_FAMILY | SFIT_BIT(SFIT_NTASKS_PER_GPU);
	case SFIT_NODES:
		return SFIT_BIT(SFIT_NODES) | SFIT_BIT(SFIT_MAX_NODES);
	case SFIT_CPUS: // sbatch has no option of that name
		return SFIT_BIT(SFIT_CPUS) | SFIT_BIT(SFIT_CPUS_PER_NODE) |
		       SFIT_BIT(SFIT_CPUS_PER_TASK) | SFIT_BIT(SFIT_CPUS_PER_GPU);
	case SFIT_GRES: // --gres=gpu:1 arrives as --gpus-per-node=1
		return SFIT_BIT(SFIT_GRES) | SFIT_BIT(SFIT_GPUS_PER_NODE);
	default:
		return SFIT_BIT(name);
	}
}

enum sfit_field sfit_field_of(size_t name)
{
	if (name == SFIT_NAME_MEMORY)
		return SFIT_MEM;
	return name == SFIT_NAME_TASKS ? SFIT_NTASKS : (enum sfit_field)name;
}

void sfit_unknown_name(struct sfit_reader *reader, int line, const char *what, const char *text,
		       const char *const *names, size_t count)
{
	const char *nearest = sfit_nearest_name(text, names, count);
	struct sfit_text cure = {0};

	if (nearest)
		sfit_text_printf(&cure, "did you mean \"%s\"?", nearest);
	else if (count > LISTED_MAX)
		sfit_text_add(&cure, "sfit.yaml(5) lists them");
	for (size_t i = 0; !nearest && count <= LISTED_MAX && i < count; i++)
		if (names[i])
			sfit_text_printf(&cure, "%s%s", cure.length ? ", " : "the choices are ",
					 names[i]);
	sfit_mistake(reader, line, "unknown %s %s; %s", what, sfit_quoted(reader, text),
		     sfit_text_str(&cure));
	sfit_text_free(&cure);
}
