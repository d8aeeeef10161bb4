// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/accounting/query.h"

#include "cli/output/memory.h"
#include "client/session.h"

struct sfit_accounting *sfit_accounting_open(struct sfit_text *why)
{
	struct sfit_accounting *accounting = sfit_alloc(1, sizeof(*accounting));

	return sfit_client_init(why) && sfit_database_open(&accounting->database, why) ? accounting
										       : NULL;
}

void sfit_accounting_close(struct sfit_accounting *accounting)
{
	if (!accounting)
		return;
	sfit_database_close(&accounting->database);
	sfit_list_free(accounting->qos);
	sfit_list_free(accounting->tres);
}

const char *sfit_accounting_qos_name(struct sfit_accounting *accounting, uint32_t id)
{
	SFIT_LIST_ITERATOR *each = NULL;
	const char *name = "";

	if (!accounting->qos)
		accounting->qos =
			sfit_database_qos(&accounting->database, &(slurmdb_qos_cond_t){0});
	if (!accounting->qos)
		accounting->qos = slurm_list_create(NULL);
	for (const slurmdb_qos_rec_t *qos; (qos = sfit_list_next(accounting->qos, &each));) {
		if (qos->id == id && qos->name)
			name = qos->name;
	}
	return name;
}

SFIT_LIST *sfit_accounting_tres(struct sfit_accounting *accounting)
{
	if (!accounting->tres)
		accounting->tres = sfit_database_tres(&accounting->database,
						      &(slurmdb_tres_cond_t){.count = NO_VAL});
	return accounting->tres;
}

// For 1+0 and 5+1, slurmdbd also sends 1+1 and 5+0.
static bool is_named(const slurmdb_job_rec_t *row, const struct sfit_attempt *job,
		     const struct sfit_jobid *ids, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (sfit_jobid_matches(&ids[i], job) && sfit_jobid_is_borne_out(&ids[i], row))
			return true;
	}
	return false;
}

static void keep_step_names(const slurmdb_job_rec_t *row, struct sfit_attempt *job)
{
	const size_t most = row->steps ? (size_t)slurm_list_count(row->steps) : 0;
	struct sfit_step_name *names = sfit_alloc(most + 1, sizeof(*names));
	SFIT_LIST_ITERATOR *each = NULL;

	for (const slurmdb_step_rec_t *step; (step = sfit_list_next(row->steps, &each));)
		if (step->step_id.step_id != SLURM_EXTERN_CONT)
			names[job->step_name_count++] = (struct sfit_step_name){
				step->step_id.step_id,
				sfit_string("%s", step->stepname ? step->stepname : "")};
	job->step_names = names;
}

bool sfit_accounting_find(struct sfit_accounting *accounting, const struct sfit_filter *filter,
			  const struct sfit_jobid *ids, size_t count,
			  const struct sfit_visitor *visitor, struct sfit_text *why)
{
	bool ok = true;

	for (size_t done = 0, asked; ok && done < count; done += asked) {
		const struct sfit_jobid *id = ids + done;
		slurm_selected_step_t selected[SFIT_IDS_PER_QUERY];
		SFIT_LIST_ITERATOR *each = NULL;
		struct sfit_attempt job;

		if (visitor->progress)
			visitor->progress((double)done / count);
		for (asked = 0; done + asked < count && asked < SFIT_IDS_PER_QUERY; asked++)
			selected[asked] = sfit_selected_job(id[asked].id, id[asked].array_task,
							    id[asked].het_offset);

		SFIT_LIST *rows = sfit_accounting_by_id(accounting, filter, selected, asked, why);
		ok = rows;
		for (const slurmdb_job_rec_t *row; (row = sfit_accounting_next(rows, &each));) {
			sfit_row_read(row, &accounting->gpu_tres, &job);
			sfit_row_read_steps(row, &accounting->gpu_tres, &job);
			if (!sfit_filter_passes(filter, &job) || !is_named(row, &job, id, asked))
				continue;
			keep_step_names(row, &job);
			ok = ok && sfit_visit(visitor, &job, why);
		}
		sfit_list_free(rows);
	}
	return ok;
}
