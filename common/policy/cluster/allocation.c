// SPDX-License-Identifier: GPL-2.0-or-later
// Follows _valid_pn_min_mem() in slurmctld, and dist_tasks() in select/cons_tres.
#include "common/policy/cluster/allocation.h"

// The job's options for CPUs and memory, once Slurm has filled them in.
struct demand {
	int64_t per_task, per_gpu, per_node; // CPUs
	enum sfit_field memory_option;	     // or SFIT_NO_FIELD
	int64_t memory;			     // SFIT_UNLIMITED for all of an unknown node's
};

void sfit_add_carried(struct sfit_slurm_settings *slurm, const struct sfit_slurm_settings *carried)
{
	if (slurm->default_time)
		slurm->default_time = sfit_larger(slurm->default_time, carried->default_time);
	slurm->default_cpus_per_gpu =
		sfit_larger(slurm->default_cpus_per_gpu, carried->default_cpus_per_gpu);
	// DefMemPerGPU leaves the job's memory at 0. In another partition, 0 means the whole node.
	if (carried->default_mem_per_gpu && !slurm->default_mem_per_gpu)
		slurm->default_mem_per_gpu = SFIT_UNLIMITED;
}

enum sfit_field sfit_default_memory(const struct sfit_slurm_settings *slurm,
				    const struct sfit_job *job, int64_t *amount)
{
	if (job->has & SFIT_MEMORY_FAMILY)
		return SFIT_NO_FIELD;
	if (slurm->default_mem_per_gpu && sfit_wants_gpus(job)) {
		*amount = slurm->default_mem_per_gpu == SFIT_UNLIMITED ? 0
								       : slurm->default_mem_per_gpu;
		return *amount ? SFIT_MEM_PER_GPU : SFIT_MEM;
	}
	if ((*amount = slurm->default_mem_per_cpu))
		return SFIT_MEM_PER_CPU;
	*amount = slurm->default_mem == SFIT_UNLIMITED ? 0 : slurm->default_mem;
	return slurm->default_mem ? SFIT_MEM : SFIT_NO_FIELD;
}

int64_t sfit_default_cpus_per_gpu(const struct sfit_slurm_settings *slurm,
				  const struct sfit_job *job)
{
	if (!slurm->default_cpus_per_gpu || sfit_job_has(job, SFIT_CPUS_PER_TASK) ||
	    sfit_job_has(job, SFIT_CPUS_PER_GPU) || !sfit_wants_gpus(job))
		return 0;
	return slurm->default_cpus_per_gpu;
}

static struct demand demand_of(const struct sfit_job *job, const struct sfit_node_kind *kind)
{
	struct demand demand = {sfit_job_amount(job, SFIT_CPUS_PER_TASK, 1),
				sfit_larger(sfit_asked(job, SFIT_CPUS_PER_GPU),
					    sfit_default_cpus_per_gpu(kind->slurm, job)),
				sfit_asked(job, SFIT_CPUS_PER_NODE), SFIT_NO_FIELD, 0};
	uint64_t options = job->has & SFIT_MEMORY_FAMILY;

	if (options) {
		demand.memory_option = sfit_next_field(&options);
		demand.memory =
			sfit_wants_all_memory(job) ? 0 : sfit_asked(job, demand.memory_option);
	} else {
		demand.memory_option = sfit_default_memory(kind->slurm, job, &demand.memory);
	}
	if (demand.memory_option != SFIT_NO_FIELD && !demand.memory) {
		demand.memory_option = SFIT_MEM;
		demand.memory = kind->mem ? kind->mem : SFIT_UNLIMITED;
	}
	return demand;
}

// Returns whether MaxMemPerCPU gives the job more CPUs.
static bool raise_for_memory(const struct sfit_job *job, const struct sfit_slurm_settings *slurm,
			     const struct sfit_layout *layout, struct demand *demand)
{
	if (!slurm->max_mem_per_cpu || demand->memory <= slurm->max_mem_per_cpu ||
	    demand->memory == SFIT_UNLIMITED || demand->memory_option == SFIT_MEM_PER_GPU)
		return false;
	int64_t cpus = sfit_divide_up(demand->memory, slurm->max_mem_per_cpu);
	int64_t tasks_per_node = sfit_asked(job, SFIT_NTASKS_PER_NODE), per_task = 0;

	if (demand->memory_option == SFIT_MEM_PER_CPU) {
		demand->per_task = sfit_times(demand->per_task, cpus);
		demand->memory = sfit_divide_up(demand->memory, cpus);
		return true;
	}
	if (tasks_per_node)
		per_task = sfit_divide_up(cpus, tasks_per_node);
	else if (slurm->raises_each_task)
		per_task = sfit_divide_up(sfit_times(cpus, layout->nodes), layout->job.tasks);
	demand->per_task = sfit_larger(demand->per_task, per_task);
	demand->per_node = sfit_larger(demand->per_node, cpus);
	return cpus > layout->node.cpus ||
	       sfit_times(per_task, layout->job.tasks) > layout->job.cpus;
}

// How the job's CPUs map to cores.
struct cores {
	int64_t threads;  // of a core
	int64_t usable;	  // the threads of a core that the job may use
	int64_t per_task; // cores for each task; 0 if tasks may share a core
};

static struct cores cores_of(const struct sfit_job *job, const struct sfit_node_kind *kind,
			     const struct demand *demand)
{
	struct cores cores = {.threads = sfit_larger(kind->threads, 1)};
	int64_t tasks_per_core = sfit_job_amount(job, SFIT_NTASKS_PER_CORE,
						 kind->slurm->one_task_per_core &&
							 !sfit_asked(job, SFIT_MULTITHREAD));

	cores.usable = sfit_smaller(cores.threads,
				    sfit_job_amount(job, SFIT_THREADS_PER_CORE, cores.threads));
	if (tasks_per_core)
		cores.usable =
			sfit_smaller(cores.usable, sfit_times(tasks_per_core, demand->per_task));
	if (tasks_per_core == 1)
		cores.per_task = sfit_divide_up(demand->per_task, cores.usable);
	return cores;
}

// Overcommitted tasks share one task's CPUs on each node, unless each has GPUs or CPUs of its own.
static int64_t tasks_with_cpus(const struct sfit_job *job, const struct demand *demand,
			       int64_t tasks, int64_t nodes)
{
	bool has_own = sfit_asked(job, SFIT_GPUS_PER_TASK) ||
		       demand->per_task > sfit_job_amount(job, SFIT_CPUS_PER_TASK, 1);

	return sfit_asked(job, SFIT_OVERCOMMIT) && !has_own ? nodes : tasks;
}

// The CPUs that the tasks and GPUs in `typed` need on that many nodes.
static int64_t cpus_for(const struct sfit_job *job, const struct demand *demand,
			const struct sfit_resources *typed, int64_t nodes)
{
	int64_t tasks = tasks_with_cpus(job, demand, typed->tasks, nodes);

	return sfit_larger(sfit_larger(typed->cpus, sfit_times(tasks, demand->per_task)),
			   sfit_larger(sfit_times(typed->gpus, demand->per_gpu),
				       sfit_times(nodes, demand->per_node)));
}

static bool has_even_tasks(const struct sfit_job *job, const struct sfit_layout *layout)
{
	return layout->job.tasks == layout->nodes || sfit_asked(job, SFIT_NTASKS_PER_NODE);
}

static bool has_even_gpus(const struct sfit_job *job, const struct sfit_layout *layout)
{
	if (sfit_asked(job, SFIT_GPUS_PER_TASK))
		return has_even_tasks(job, layout);
	return layout->job.gpus == layout->nodes || sfit_asked(job, SFIT_GPUS_PER_NODE) ||
	       sfit_asked(job, SFIT_GPUS_PER_SOCKET);
}

// Slurm may put most tasks on one node and most GPUs on another, and both nodes need CPUs.
static int64_t cpus_when_apart(const struct sfit_job *job, const struct demand *demand,
			       const struct sfit_layout *layout)
{
	int64_t others = layout->nodes - 1;
	bool even_tasks = has_even_tasks(job, layout);
	int64_t most_tasks = even_tasks ? layout->node.tasks : layout->job.tasks - others;
	int64_t most_gpus = layout->job.gpus - others;
	int64_t least = sfit_larger(sfit_times(even_tasks ? most_tasks : 1, demand->per_task),
				    demand->per_gpu);

	least = sfit_larger(least, demand->per_node);
	return sfit_plus(sfit_times(others - 1, least),
			 sfit_plus(sfit_larger(least, sfit_times(most_tasks, demand->per_task)),
				   sfit_larger(least, sfit_times(sfit_larger(most_gpus, 1),
								 demand->per_gpu))));
}

// The most cores that a job gets if it is spread unevenly and each node has a partly idle core.
static int64_t uneven_cores(const struct sfit_job *job, const struct sfit_node_kind *kind,
			    const struct demand *demand, const struct cores *cores,
			    const struct sfit_layout *layout)
{
	int64_t cpus = cpus_for(job, demand, &layout->job, layout->nodes), usable = cores->usable;
	bool fills_cores = demand->per_task % usable == 0 && demand->per_gpu % usable == 0 &&
			   demand->per_node % usable == 0;
	// Slurm places single-CPU tasks in pairs, unless it spreads them over a range of nodes.
	bool is_spread = !sfit_takes_fewest_nodes(job) &&
			 sfit_asked(job, SFIT_MAX_NODES) > sfit_job_amount(job, SFIT_NODES, 1);
	bool is_packed = !is_spread && usable == 2 && demand->per_task == 1 && !demand->per_node &&
			 !layout->job.gpus && !sfit_asked(job, SFIT_OWN_DISTRIBUTION);

	if (kind->threads && demand->per_gpu && layout->job.gpus && !has_even_gpus(job, layout) &&
	    !sfit_asked(job, SFIT_GPUS_PER_TASK) && !sfit_asked(job, SFIT_NTASKS_PER_GPU))
		cpus = sfit_larger(cpus, cpus_when_apart(job, demand, layout));
	if (fills_cores || is_packed || cpus == SFIT_UNLIMITED)
		return sfit_larger(sfit_divide_up(cpus, usable), layout->nodes);
	return sfit_plus(cpus, layout->nodes * (usable - 1)) / usable;
}

static void take_cores(const struct sfit_job *job, const struct sfit_node_kind *kind,
		       const struct demand *demand, struct sfit_layout *layout)
{
	struct cores cores = cores_of(job, kind, demand);
	int64_t nodes = layout->nodes, cpus = cpus_for(job, demand, &layout->node, 1);
	int64_t on_node = sfit_larger(
		sfit_divide_up(cpus, cores.usable),
		sfit_times(tasks_with_cpus(job, demand, layout->node.tasks, 1), cores.per_task));
	int64_t in_all = sfit_times(on_node, nodes);

	if (nodes > 1 && (sfit_asked(job, SFIT_CPUS) || !has_even_tasks(job, layout) ||
			  (demand->per_gpu && !has_even_gpus(job, layout))))
		in_all = sfit_larger(
			uneven_cores(job, kind, demand, &cores, layout),
			sfit_times(tasks_with_cpus(job, demand, layout->job.tasks, nodes),
				   cores.per_task));
	in_all = sfit_times(in_all, cores.threads);
	if (in_all > cpus_for(job, demand, &layout->job, nodes) && cores.threads > 1)
		layout->growth |= SFIT_GROWS_TO_CORES;
	if (kind->most_cpus)
		in_all = sfit_smaller(in_all, sfit_times(nodes, kind->most_cpus));
	layout->job.cpus = sfit_larger(layout->job.cpus, in_all);
	layout->node.cpus = sfit_times(on_node, cores.threads);
}

// Slurm may put each task of a node on a different socket, and places --mincpus like tasks.
static void take_sockets(const struct sfit_node_kind *kind, const struct demand *demand,
			 struct sfit_layout *layout)
{
	int64_t each = kind->cpus / kind->sockets;
	int64_t sockets = sfit_larger(sfit_divide_up(layout->node.cpus, each),
				      sfit_larger(layout->node.tasks, layout->node.gpus));

	sockets = sfit_larger(
		sockets, sfit_larger(demand->per_node, layout->node.gpus ? demand->per_gpu : 0) /
				 demand->per_task);

	layout->node.cpus =
		sfit_larger(layout->node.cpus, sfit_smaller(sockets, kind->sockets) * each);
	layout->job.cpus = sfit_times(layout->node.cpus, layout->nodes);
	layout->growth = (layout->growth & ~SFIT_GROWS_TO_CORES) | SFIT_GROWS_TO_SOCKETS;
}

static void take_nodes(const struct sfit_node_kind *kind, bool with_gpus,
		       struct sfit_layout *layout)
{
	layout->node.cpus = sfit_larger(layout->node.cpus, kind->cpus);
	layout->job.cpus = sfit_larger(layout->job.cpus, sfit_times(kind->cpus, layout->nodes));
	layout->growth = SFIT_GROWS_TO_NODES;
	if (!with_gpus)
		return;
	layout->node.gpus = sfit_larger(layout->node.gpus, kind->gpus);
	layout->job.gpus = sfit_larger(layout->job.gpus, sfit_times(kind->gpus, layout->nodes));
}

// `counted` is the share of the CPUs that --mem-per-cpu is multiplied by.
static void take_memory(const struct demand *demand, struct sfit_ratio counted,
			struct sfit_layout *layout)
{
	int64_t on_node = 1, in_all = layout->nodes;

	layout->cpus_with_memory =
		sfit_divide_up(sfit_times(layout->node.cpus, counted.total), counted.per);
	if (demand->memory_option == SFIT_MEM_PER_CPU) {
		on_node = layout->cpus_with_memory;
		in_all = sfit_divide_up(sfit_times(layout->job.cpus, counted.total), counted.per);
	} else if (demand->memory_option == SFIT_MEM_PER_GPU) {
		on_node = layout->node.gpus;
		in_all = layout->job.gpus;
	}
	layout->node.mem = sfit_times(demand->memory, on_node);
	layout->job.mem = sfit_times(demand->memory, in_all);
}

// A request sent through the API may have several memory options. The largest counts.
static void keep_typed_memory(const struct sfit_layout *typed, struct sfit_layout *layout)
{
	if (typed->node.mem == SFIT_UNLIMITED)
		return;
	layout->node.mem = sfit_larger(layout->node.mem, typed->node.mem);
	layout->job.mem = sfit_larger(layout->job.mem, typed->job.mem);
}

void sfit_lay_out_least(const struct sfit_job *job, int64_t nodes,
			const struct sfit_node_kind *kind, struct sfit_layout *layout)
{
	struct demand demand = demand_of(job, kind);

	sfit_lay_out(job, nodes, layout);
	const struct sfit_layout typed = *layout;

	layout->default_time = kind->slurm->default_time;
	layout->node.cpus = cpus_for(job, &demand, &typed.node, 1);
	layout->job.cpus = cpus_for(job, &demand, &typed.job, nodes);
	if (kind->is_whole)
		take_nodes(kind, typed.job.gpus, layout);
	take_memory(&demand, (struct sfit_ratio){1, 1}, layout);
	keep_typed_memory(&typed, layout);
	layout->mem_per_cpu =
		(struct sfit_ratio){layout->job.mem, layout->job.mem ? layout->job.cpus : 0};
}

// Divides the memory by the fewest CPUs that the job can get. The CPUs that MaxMemPerCPU adds do
// not count, so that a site can refuse the jobs that Slurm would enlarge.
static struct sfit_ratio mem_per_cpu(const struct sfit_job *job, const struct sfit_node_kind *kind,
				     const struct demand *demand, const struct sfit_layout *typed,
				     const struct sfit_layout *layout)
{
	struct cores cores = cores_of(job, kind, demand);
	struct sfit_resources certain = typed->job;

	certain.cpus = typed->asked_cpus;
	int64_t cpus = cpus_for(job, demand, &certain, typed->nodes);

	if (kind->is_whole)
		cpus = layout->job.cpus;
	else
		cpus = sfit_times(sfit_larger(sfit_divide_up(cpus, cores.usable), typed->nodes),
				  cores.threads);
	return (struct sfit_ratio){layout->job.mem, layout->job.mem ? cpus : 0};
}

// Turns the layout of the request into that of the allocation.
static void allocate(const struct sfit_job *job, const struct sfit_node_kind *kind,
		     struct sfit_layout *layout)
{
	const struct demand filled_in = demand_of(job, kind);
	struct demand demand = filled_in;
	int64_t threads = sfit_larger(kind->threads, 1);
	struct sfit_ratio counted = {
		sfit_smaller(threads, sfit_job_amount(job, SFIT_THREADS_PER_CORE, threads)),
		threads};
	const struct sfit_layout typed = *layout;

	layout->default_time = kind->slurm->default_time;
	if (sfit_times(demand.per_gpu, typed.job.gpus) > typed.job.cpus)
		layout->growth |= SFIT_GROWS_BY_GPUS;
	if (raise_for_memory(job, kind->slurm, &typed, &demand))
		layout->growth |= SFIT_GROWS_BY_MEMORY;
	if (kind->is_whole)
		take_nodes(kind, true, layout);
	else
		take_cores(job, kind, &demand, layout);
	if (!kind->is_whole && kind->slurm->unit == SFIT_UNIT_SOCKET && kind->sockets &&
	    kind->cpus >= kind->sockets)
		take_sockets(kind, &demand, layout);
	take_memory(&demand, counted, layout);
	keep_typed_memory(&typed, layout);
	if ((job->has & SFIT_MEMORY_FAMILY & ~SFIT_BIT(SFIT_MEM_PER_CPU)) ||
	    demand.memory_option != SFIT_MEM_PER_CPU)
		layout->mem_per_cpu = mem_per_cpu(job, kind, &filled_in, &typed, layout);
	else
		layout->mem_per_cpu = (struct sfit_ratio){
			sfit_times(filled_in.memory, counted.total), counted.per};
}

void sfit_lay_out_most(const struct sfit_job *job, int64_t nodes, const struct sfit_node_kind *kind,
		       struct sfit_layout *layout)
{
	sfit_lay_out(job, nodes, layout);
	allocate(job, kind, layout);
}

// `room` is 0 if it is unknown.
static int64_t at_most(int64_t amount, int64_t room)
{
	return room ? sfit_smaller(amount, room) : amount;
}

// The most tasks that the largest node has CPUs and GPUs for, if the node gets that many GPUs.
static int64_t room_for_tasks(const struct sfit_job *job, const struct sfit_node_kind *kind,
			      int64_t gpus)
{
	const struct demand demand = demand_of(job, kind);
	const struct cores cores = cores_of(job, kind, &demand);
	int64_t room = SFIT_UNLIMITED;

	if (!sfit_asked(job, SFIT_OVERCOMMIT))
		room = at_most(room, sfit_divide_up(kind->most_cpus, cores.threads) * cores.usable /
					     demand.per_task);
	if (sfit_asked(job, SFIT_GPUS_PER_TASK))
		room = at_most(room, kind->most_gpus / sfit_asked(job, SFIT_GPUS_PER_TASK));
	return at_most(room, sfit_times(gpus, sfit_asked(job, SFIT_NTASKS_PER_GPU)));
}

// A step deals whole planes to a node while it has CPUs and GPUs, whatever --ntasks-per-node says.
static int64_t tasks_in_planes(const struct sfit_job *job, int64_t size,
			       const struct sfit_layout *layout)
{
	const int64_t gpus_per_task = sfit_asked(job, SFIT_GPUS_PER_TASK);
	int64_t tasks = sfit_smaller(sfit_times(sfit_divide_up(layout->node.tasks, size), size),
				     layout->job.tasks - (layout->nodes - 1));

	if (!sfit_asked(job, SFIT_OVERCOMMIT))
		tasks = sfit_smaller(tasks, layout->cpus_with_memory /
						    sfit_job_amount(job, SFIT_CPUS_PER_TASK, 1));
	return gpus_per_task ? sfit_smaller(tasks, layout->node.gpus / gpus_per_task) : tasks;
}

// Slurm gives each node one task and one GPU, and may put all the rest on one node.
void sfit_lay_out_fullest(const struct sfit_job *job, int64_t nodes,
			  const struct sfit_node_kind *kind, struct sfit_layout *layout)
{
	const int64_t others = nodes - 1, gpus_per_task = sfit_asked(job, SFIT_GPUS_PER_TASK);
	const int64_t least_cpus =
		sfit_larger(sfit_asked(job, SFIT_CPUS_PER_NODE),
			    sfit_times(sfit_job_amount(job, SFIT_CPUS_PER_TASK, 1),
				       sfit_job_amount(job, SFIT_NTASKS_PER_NODE, 1)));
	const struct sfit_own_distribution own = sfit_distribution_of(job);
	struct sfit_resources *node = &layout->node;

	sfit_lay_out(job, nodes, layout);
	if (!gpus_per_task && !has_even_gpus(job, layout))
		node->gpus = sfit_larger(node->gpus,
					 at_most(layout->job.gpus - others, kind->most_gpus));
	node->tasks = sfit_larger(node->tasks, own.most_on_a_host);
	if (!has_even_tasks(job, layout) && !own.most_on_a_host)
		node->tasks = sfit_larger(node->tasks,
					  sfit_smaller(layout->job.tasks - others,
						       room_for_tasks(job, kind, node->gpus)));
	node->gpus = sfit_larger(node->gpus, sfit_times(node->tasks, gpus_per_task));
	node->cpus = sfit_larger(
		node->cpus, at_most(sfit_asked(job, SFIT_CPUS) - sfit_times(others, least_cpus),
				    kind->most_cpus));
	allocate(job, kind, layout);
	// A step follows the list also where the allocation does not.
	if (own.listed && !own.most_on_a_host)
		node->tasks = sfit_larger(node->tasks, layout->job.tasks - others);
	if (own.plane_size)
		node->tasks =
			sfit_larger(node->tasks, tasks_in_planes(job, own.plane_size, layout));
	node->cpus = at_most(node->cpus, kind->most_cpus);
	node->mem = at_most(node->mem, kind->most_mem);
}
