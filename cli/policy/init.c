// SPDX-License-Identifier: GPL-2.0-or-later
// sfit init: a first policy, which refuses only what Slurm would never have run.
#include "cli/commands.h"
#include "cli/policy/cluster.h"
#include "client/database.h"
#include "common/base/file.h"
#include "common/config/config.h"

#include <fcntl.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define PLAIN "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."

static const char usage[] = "Usage: sfit init [--output FILE]\n\n"
			    "Prints a first sfit.yaml with the running cluster's partitions, "
			    "nodes, defaults and limits.\n"
			    "It refuses only jobs that Slurm would never have run.\n\n"
			    "  -o, --output FILE  write it to FILE, which must not exist yet\n";

// The QOS that Slurm lets past a partition's MaxTime or MaxNodes, as YAML list items.
struct overrides {
	struct sfit_text time, nodes;
};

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

static void add_list_item(struct sfit_text *list, const char *name)
{
	sfit_text_add(list, list->length ? ", " : "");
	add_name(list, name);
}

static bool find_overrides(struct overrides *overrides, struct sfit_text *why)
{
	struct sfit_database database;
	const slurmdb_qos_rec_t *qos;

	if (!sfit_database_configured())
		return true;
	if (!sfit_database_open(&database, why))
		return false;
	SFIT_LIST *list = sfit_database_qos(&database, &(slurmdb_qos_cond_t){0});
	SFIT_LIST_ITERATOR *each = list ? slurm_list_iterator_create(list) : NULL;

	while (each && (qos = slurm_list_next(each))) {
		if (qos->flags & QOS_FLAG_PART_TIME_LIMIT)
			add_list_item(&overrides->time, qos->name);
		if (qos->flags & QOS_FLAG_PART_MAX_NODE)
			add_list_item(&overrides->nodes, qos->name);
	}
	if (list)
		slurm_list_destroy(list);
	else
		sfit_fail(why, "cannot list the QOS: %s", slurm_strerror(errno));
	sfit_database_close(&database);
	return each;
}

static bool allocates_memory(const partition_info_t *info)
{
	return (slurm_conf.select_type_param | info->cr_type) & SFIT_SELECT_MEMORY;
}

static void add_hardware(struct sfit_text *yaml, const struct sfit_live_partition *partition)
{
	const char *off = allocates_memory(partition->info) ? "" : "# ";

	if (!partition->hardware.count) {
		sfit_text_add(yaml,
			      "    # No hardware, as the partition's nodes are not all known.\n");
		return;
	}
	if (*off)
		sfit_text_add(yaml, "    # Slurm does not allocate memory here, so jobs may ask "
				    "for more than this.\n");
	sfit_text_printf(yaml, "    %shardware:\n", off);
	for (size_t i = 0; i < partition->hardware.count; i++) {
		const struct sfit_shape *shape = &partition->hardware.shapes[i];

		sfit_text_printf(yaml, "    %s  - {count: %" PRId64 ", cpus: %" PRId64 ", mem: %s",
				 off, shape->count, shape->cpus, sfit_format_size(shape->mem).text);
		for (size_t k = 0; k < shape->gpu_type_count; k++) {
			const struct sfit_gpus *gpus = &shape->gpu_types[k];

			sfit_text_printf(yaml, "%s%s%s%" PRId64, k ? "," : ", gpus: \"",
					 gpus->type ? gpus->type : "", gpus->type ? ":" : "",
					 gpus->count);
		}
		sfit_text_add(yaml, shape->gpu_type_count ? "\"}\n" : "}\n");
	}
}

static void add_entry(struct sfit_text *map, const char *key, struct sfit_label value)
{
	sfit_text_printf(map, "%s%s: %s", map->length ? ", " : "", key, value.text);
}

static void add_map(struct sfit_text *yaml, const char *key, struct sfit_text *map)
{
	if (map->length)
		sfit_text_printf(yaml, "    %s: {%s}\n", key, sfit_text_str(map));
	sfit_text_free(map);
}

static void add_memory(struct sfit_text *map, uint64_t own, uint64_t clusters, int64_t largest)
{
	uint64_t memory = own & ~MEM_PER_CPU ? own : clusters;
	int64_t mib = (int64_t)(memory & ~MEM_PER_CPU);

	if (mib && mib <= largest)
		add_entry(map, memory & MEM_PER_CPU ? "mem-per-cpu" : "mem", sfit_format_size(mib));
}

static void add_defaults(struct sfit_text *yaml, const struct sfit_live_partition *partition)
{
	const partition_info_t *info = partition->info;
	struct sfit_text map = {0};

	if (info->default_time && info->default_time < NO_VAL &&
	    info->default_time <= info->max_time)
		add_entry(&map, "time", sfit_format_duration(info->default_time));
	// A default from sfit would count as typed, and take the place of DefMemPerGPU.
	if ((info->job_defaults_str && *info->job_defaults_str) ||
	    (slurm_conf.job_defaults_list && slurm_list_count(slurm_conf.job_defaults_list)))
		sfit_text_add(yaml, "    # Default memory is left to Slurm, which has defaults per "
				    "GPU here.\n");
	else if (allocates_memory(info))
		add_memory(&map, info->def_mem_per_cpu, slurm_conf.def_mem_per_cpu,
			   sfit_hardware_extent(&partition->hardware, NULL).mem);
	add_map(yaml, "default", &map);
}

static void add_limits(struct sfit_text *yaml, const partition_info_t *info)
{
	struct sfit_text map = {0};

	if (info->max_time && info->max_time < NO_VAL)
		add_entry(&map, "time", sfit_format_duration(info->max_time));
	if (info->max_nodes && info->max_nodes < NO_VAL)
		add_entry(&map, "nodes", sfit_field_format(SFIT_NODES, info->max_nodes));
	add_map(yaml, "max", &map);

	add_memory(&map, info->max_mem_per_cpu, slurm_conf.max_mem_per_cpu,
		   sfit_fields[SFIT_MEM].largest);
	if (info->max_cpus_per_node && info->max_cpus_per_node < NO_VAL)
		add_entry(&map, "cpus-per-node",
			  sfit_field_format(SFIT_CPUS, info->max_cpus_per_node));
	if (map.length)
		sfit_text_printf(yaml,
				 "    # Slurm reshapes some jobs to fit this; add it to max to "
				 "refuse them:\n"
				 "    #   %s\n",
				 sfit_text_str(&map));
	if (info->min_nodes > 1)
		sfit_text_printf(yaml,
				 "    # Slurm raises jobs to %" PRIu32
				 " nodes; to refuse them instead:\n"
				 "    # min: {nodes: %" PRIu32 "}\n",
				 info->min_nodes, info->min_nodes);
	sfit_text_free(&map);
}

static void add_partition(struct sfit_text *yaml, const struct sfit_live_partition *partition)
{
	const partition_info_t *info = partition->info;

	sfit_text_add(yaml, "  ");
	add_name(yaml, info->name);
	sfit_text_add(yaml,
		      info->flags & PART_FLAG_DEFAULT ? ":  # the default partition\n" : ":\n");
	if (info->alternate) {
		sfit_text_add(yaml,
			      "    # No limits, as Slurm may move its jobs to its Alternate.\n");
		return;
	}
	add_hardware(yaml, partition);
	add_defaults(yaml, partition);
	add_limits(yaml, info);
}

static void add_rules(struct sfit_text *yaml, const struct overrides *overrides)
{
	sfit_text_add(yaml,
		      "\nrules:\n"
		      "  # Slurm works out these jobs' time itself, from MaxTime and the QOS.\n"
		      "  - name: time-left-to-slurm\n"
		      "    when: [{time: missing}, {time-min: given}]\n"
		      "    max: {time: none}\n");
	if (overrides->time.length)
		sfit_text_printf(yaml,
				 "  - name: qos-overrides-time\n"
				 "    when: {qos: [%s]}\n"
				 "    max: {time: none}\n",
				 sfit_text_str(&overrides->time));
	if (overrides->nodes.length)
		sfit_text_printf(yaml,
				 "  - name: qos-overrides-nodes\n"
				 "    when: {qos: [%s]}\n"
				 "    max: {nodes: none}\n",
				 sfit_text_str(&overrides->nodes));
	sfit_text_add(yaml, "  # - name: interactive\n"
			    "  #   when: {interactive: true}\n"
			    "  #   clamp: {time: 4h}\n");
}

static void write_policy(struct sfit_text *yaml, const struct sfit_cluster *cluster,
			 const struct overrides *overrides)
{
	const char *slurm_user = slurm_conf.slurm_user_name;

	sfit_text_printf(
		yaml,
		"# The job policy of cluster %s; see sfit.yaml(5). Keep it beside slurm.conf.\n"
		"# As \"sfit init\" wrote it, it refuses only jobs that Slurm would never run.\n"
		"# After a change to it or to the nodes, run \"sfit check\".\n"
		"version: 1\n"
		"mode: enforce  # or warn, to try out new limits\n\n"
		"exempt: {user: [root",
		slurm_conf.cluster_name);
	if (slurm_user && strcmp(slurm_user, "root") != 0) {
		sfit_text_add(yaml, ", ");
		add_name(yaml, slurm_user);
	}
	sfit_text_add(yaml, "]}\n\npartitions:\n");
	for (size_t i = 0; i < cluster->count; i++)
		add_partition(yaml, &cluster->partitions[i]);
	add_rules(yaml, overrides);
}

static bool check_policy(const struct sfit_text *yaml, struct sfit_text *why)
{
	struct sfit_findings findings = {0};
	struct sfit_policy *policy = sfit_config_read(yaml->data, yaml->length, &findings);
	bool is_good = policy && !yaml->failed;

	if (!is_good) {
		sfit_text_add(why, "this cluster's settings make no good policy:\n");
		sfit_findings_format(&findings, SFIT_CONFIG_NAME, why);
		sfit_text_add(why, sfit_text_str(yaml));
	}
	sfit_policy_free(policy);
	sfit_findings_free(&findings);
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
	struct sfit_text yaml = {0}, why = {0};
	struct overrides overrides = {0};
	struct sfit_cluster cluster;
	const char *path = NULL;
	int option;

	while ((option = getopt_long(argc, argv, "ho:", options, NULL)) == 'o')
		path = optarg;
	if (option != -1 || optind < argc) {
		fputs(usage, option == 'h' ? stdout : stderr);
		return option == 'h' ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE;
	}
	bool is_done = sfit_cluster_load(&cluster, &why) && find_overrides(&overrides, &why);

	if (is_done) {
		write_policy(&yaml, &cluster, &overrides);
		is_done = check_policy(&yaml, &why) && save(&yaml, path, &why);
	}
	if (!is_done)
		fprintf(stderr, "sfit: %s\n", sfit_text_str(&why));
	sfit_cluster_free(&cluster);
	sfit_text_free(&overrides.time);
	sfit_text_free(&overrides.nodes);
	sfit_text_free(&yaml);
	sfit_text_free(&why);
	return is_done ? SFIT_EXIT_OK : SFIT_EXIT_TROUBLE;
}
