-- etc/sites/ftp.yaml as a site would script it: defaults, limits, the job's environment, and one
-- log line for each rewrite. It knows no partition lists, GPUs or updates, so it does less than sfit.
local queues = {
	a64fx = {exclusive = true, time = 30, tasks = 48, mem = 28000,
		max_nodes = 8, max_tasks = 48, max_mem = 28000},
	nvidia100_2 = {exclusive = true, time = 30, tasks = 80, mem_per_cpu = 6350,
		max_nodes = 4, max_tasks = 80, max_mem = 522400},
	dual_a_max = {exclusive = true, time = 30, tasks = 256, mem_per_cpu = 2035,
		max_nodes = 6, max_tasks = 256, max_mem = 520960},
	["intel-clv100"] = {exclusive = true, time = 30, tasks = 80, mem = 192000,
		max_nodes = 4, max_tasks = 80, max_mem = 192000},
	["amd-milan-mi100"] = {time = 1440, tasks = 2, mem = 8025,
		max_nodes = 1, max_tasks = 64, max_mem = 513600},
	["amd-milan-mi250"] = {time = 1440, tasks = 1, mem = 8025,
		max_nodes = 2, max_tasks = 256, max_mem = 1027200},
	["amd-milan-graphcore"] = {time = 1440, tasks = 2, mem = 8025,
		max_nodes = 1, max_tasks = 128, max_mem = 513600},
}

local function given(value, unset)
	return value ~= unset and value or nil
end

function slurm_job_submit(job, partitions, submit_uid)
	local name = job.partition
	local queue = queues[name]
	if not queue then return slurm.SUCCESS end

	local time = given(job.time_limit, slurm.NO_VAL)
	local nodes = given(job.min_nodes, slurm.NO_VAL) or 1
	local tasks = given(job.num_tasks, slurm.NO_VAL)
	local per_node = given(job.ntasks_per_node, slurm.NO_VAL16)
	local cpus = given(job.cpus_per_task, slurm.NO_VAL16)
	local mem, mem_per_cpu = job.min_mem_per_node, job.min_mem_per_cpu
	local changed = {}

	if not time then
		time = queue.time
		job.time_limit = time
		changed[#changed + 1] = "time"
	end
	if not (tasks or per_node or cpus) then
		per_node = queue.tasks
		job.ntasks_per_node = per_node
		job.min_cpus = nodes * per_node
		job.environment.SLURM_NTASKS_PER_NODE = per_node
		changed[#changed + 1] = "ntasks-per-node"
	end
	if not (mem or mem_per_cpu) then
		mem, mem_per_cpu = queue.mem, queue.mem_per_cpu
		if mem then job.min_mem_per_node = mem else job.min_mem_per_cpu = mem_per_cpu end
		changed[#changed + 1] = "mem"
	end
	if queue.exclusive then
		job.shared = 0
		changed[#changed + 1] = "exclusive"
	end

	per_node = per_node or math.ceil((tasks or 1) / queue.max_nodes)
	mem = mem or mem_per_cpu * per_node * (cpus or 1)
	if time > 1440 or nodes > queue.max_nodes or per_node > queue.max_tasks or
		mem == 0 or mem > queue.max_mem then
		slurm.log_user("the job is over the limits of partition %s", name)
		return slurm.ERROR
	end
	if tasks and job.max_nodes > queue.max_nodes then
		job.min_nodes = math.max(nodes, math.ceil(tasks / queue.max_tasks))
		job.max_nodes = queue.max_nodes
		job.bitflags = job.bitflags + slurm.USE_MIN_NODES
		changed[#changed + 1] = "nodes"
	end
	if #changed > 0 then
		slurm.log_info("job of uid %d changed in partition %s: %s", job.user_id, name,
			table.concat(changed, ", "))
	end
	return slurm.SUCCESS
end

function slurm_job_modify(job, record, partitions, modify_uid)
	return slurm.SUCCESS
end
