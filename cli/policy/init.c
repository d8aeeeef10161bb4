// SPDX-License-Identifier: GPL-2.0-or-later
// sfit init: a first policy, which changes nothing until it is edited.
#include "cli/commands.h"
#include "client/describe.h"
#include "common/util/file.h"
#include "common/policy/config/config.h"

#include <fcntl.h>
#include <getopt.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static const char usage[] =
	"Usage: sfit init [--output FILE]\n\n"
	"Prints a first sfit.yaml, with a block for each partition of the running cluster.\n"
	"This policy changes no job until you edit it.\n\n"
	"  -o, --output FILE  write it to FILE, which must not exist yet\n";

static void add_name(struct sfit_text *yaml, const char *name)
{
	if (!name[strspn(name, PLAIN)] && *name != '-' && !sfit_name_is(name, "null")) {
		sfit_text_add(yaml, name);
		return;
	}
	sfit_text_add(yaml, "'");
	for (; *name; name++) {
		if (strchr("*?[\\", *name))
			sfit_text_add(yaml, "\\");
		sfit_text_printf(yaml, *name == '\'' ? "'%c" : "%c", *name);
	}
	sfit_text_add(yaml, "'");
}

// Slurm's settings are written only as comments: a copy would go stale and override slurm.conf.
static void add_partition(struct sfit_text *yaml, const struct sfit_live_partition *partition)
{
	sfit_auto_text settings = {0};

	sfit_text_add(yaml, "  ");
	add_name(yaml, partition->name);
	sfit_text_add(yaml, partition->is_default ? ":  # the default partition\n" : ":\n");
	if (partition->hardware.count) {
		sfit_text_add(yaml, "    # Nodes: ");
		sfit_describe_hardware(yaml, &partition->hardware);
		sfit_text_add(yaml, partition->has_unknown_nodes ? ", and some that Slurm hides\n"
								 : "\n");
	}
	sfit_describe_slurm_settings(&settings, partition);
	if (settings.length)
		sfit_text_printf(yaml, "    # Slurm applies %s\n", sfit_text_str(&settings));
}

static void write_policy(struct sfit_text *yaml, const struct sfit_cluster *cluster)
{
	const char *slurm_user = slurm_conf.slurm_user_name;

	sfit_text_printf(
		yaml,
		"# The job policy of cluster %s; see sfit.yaml(5). Keep it beside slurm.conf.\n"
		"# As \"sfit init\" wrote it, it refuses and changes nothing. sfit follows Slurm's "
		"nodes,\n"
		"# defaults and limits by itself, so add only what Slurm does not do. Then run "
		"\"sfit check\".\n"
		"version: 1\n"
		"mode: enforce  # or warn or log, to try out new limits\n\n"
		"exempt: {user: [root",
		slurm_conf.cluster_name);
	if (slurm_user && strcmp(slurm_user, "root") != 0) {
		sfit_text_add(yaml, ", ");
		add_name(yaml, slurm_user);
	}
	sfit_text_add(yaml, "]}\n\n"
			    "# Limits go under a partition's name, as in\n"
			    "#   max: {time: 1d, cpus: 64, mem-per-cpu: 4G}\n"
			    "partitions:\n"
			    "  '*':\n"
			    "    sizing: advise  # sbatch says what earlier runs needed\n");
	for (size_t i = 0; i < cluster->partition_count; i++)
		add_partition(yaml, &cluster->partitions[i]);
	sfit_text_add(yaml, "\nrules:\n"
			    "  # - name: interactive\n"
			    "  #   when: {interactive: true}\n"
			    "  #   clamp: {time: 4h}\n");
}

static bool check_policy(const struct sfit_text *yaml, struct sfit_text *why)
{
	sfit_auto_findings findings = {0};
	struct sfit_policy *policy = sfit_config_read(yaml->data, yaml->length, &findings);
	bool is_good = policy && !yaml->failed;

	if (!is_good) {
		sfit_text_add(why, "this cluster's settings make no good policy:\n");
		sfit_findings_format(&findings, SFIT_CONFIG_NAME, why);
		sfit_text_add(why, sfit_text_str(yaml));
	}
	sfit_policy_free(policy);
	return is_good;
}

static bool save(const struct sfit_text *yaml, const char *path, struct sfit_text *why)
{
	if (!path)
		return fputs(sfit_text_str(yaml), stdout) >= 0 ||
		       sfit_fail(why, "cannot write: %m");
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);

	if (fd < 0)
		return sfit_fail(why, "cannot create %s: %m", path);
	bool is_saved = sfit_file_write_fd(fd, yaml->data, yaml->length);

	if (close(fd) == 0 && is_saved)
		return true;
	sfit_fail(why, "cannot write %s: %m", path);
	unlink(path);
	return false;
}

int sfit_init_main(int argc, char **argv)
{
	static const struct option options[] = {
		{"output", required_argument, NULL, 'o'}, {"help", no_argument, NULL, 'h'}, {0}};
	sfit_auto_text yaml = {0}, why = {0};
	const char *path = NULL;
	int option;

	while ((option = getopt_long(argc, argv, "ho:", options, NULL)) == 'o')
		path = optarg;
	if (option != -1 || optind < argc) {
		fputs(usage, option == 'h' ? stdout : stderr);
		return option == 'h' ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE;
	}
	struct sfit_cluster *cluster = sfit_ask_cluster(&why);
	bool is_done = cluster;

	if (is_done) {
		write_policy(&yaml, cluster);
		is_done = check_policy(&yaml, &why) && save(&yaml, path, &why);
	}
	if (!is_done)
		fprintf(stderr, "sfit: %s\n", sfit_text_str(&why));
	sfit_cluster_free(cluster);
	return is_done ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE;
}
