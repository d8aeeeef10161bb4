// SPDX-License-Identifier: GPL-2.0-or-later
#include "cli/policy/cluster.h"

#include "client/controller.h"
#include "client/describe.h"
#include "common/policy/cluster/description.h"

struct sfit_cluster *sfit_ask_cluster(struct sfit_text *why)
{
	struct sfit_describer describer = {0};
	struct sfit_cluster *cluster = NULL;
	sfit_auto_text text = {0};

	if (!sfit_controller_answers())
		sfit_fail(why, "no Slurm controller answers; see \"scontrol ping\"");
	else if (sfit_describe_cluster(&describer, &text, why) &&
		 !(cluster = sfit_description_read(text.data, text.length)))
		sfit_fail(why, "cannot make sense of the controller's description of the cluster");
	sfit_describer_free(&describer);
	return cluster;
}
