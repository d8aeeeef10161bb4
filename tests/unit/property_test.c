// SPDX-License-Identifier: GPL-2.0-or-later
// Compares the engine with a second, naive reading of the rules, over seeded policies and requests.
// The naive reading tries every node count and deals tasks and GPUs out one by one. Where the nodes
// are known, it also piles all that it can on the first node.
#include "tests/unit/policies.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <string.h>

#define POLICIES 400
#define REQUESTS 50
#define NODES_MAX 40
#define SECTIONS 6
#define LIMITS 3
#define NONE (-1)

#define PICK(seed, ...)                                                                            \
	((const int[]){__VA_ARGS__})[random_below(seed, SFIT_COUNT(((int[]){__VA_ARGS__})))]

struct limit {
	enum sfit_field field;
	const char *kind;
	int amount;
};

// Blocks "*", "a" and "b", and rules for QOS "q", for batch jobs, and for all but group "g".
struct policy {
	struct limit limits[SECTIONS][LIMITS];
	int count, cpus, mem, gpus; // the hardware of "b"
	struct sfit_text yaml;
	struct sfit_policy *read;
};

static const char *const heads[SECTIONS] = {
	"partitions:\n  '*': {",
	"  a: {",
	"  b: {",
	"rules:\n  - {when: {qos: q}, ",
	"  - {when: {interactive: false}, ",
	"  - {unless: {group: g}, ",
};

static int some_amount(uint64_t *seed, enum sfit_field field)
{
	if (sfit_fields[field].type == SFIT_TYPE_SIZE)
		return PICK(seed, 1000, 2000, 4000, 7000, 16000, 64000);
	return field == SFIT_TIME ? PICK(seed, 30, 60, 600) : PICK(seed, 1, 2, 3, 4, 6, 8, 16, 48);
}

static void make_section(uint64_t *seed, struct policy *policy, int section, bool rewrites)
{
	static const char *const kinds[LIMITS] = {"max", "min", "clamp"};

	sfit_text_add(&policy->yaml, heads[section]);
	for (int i = 0; i < LIMITS; i++) {
		struct limit *limit = &policy->limits[section][i];

		*limit = (struct limit){.field = random_below(seed, SFIT_TMP)};
		if (limit->field == SFIT_THREADS_PER_CORE || (i && random_below(seed, 4)) ||
		    (i == 2 && !rewrites))
			continue;
		limit->kind = kinds[i];
		limit->amount = random_below(seed, 8) ? some_amount(seed, limit->field) : NONE;
		sfit_text_printf(&policy->yaml, "%s: {%s: ", kinds[i],
				 sfit_fields[limit->field].name);
		sfit_text_printf(&policy->yaml, limit->amount == NONE ? "none}, " : "%d}, ",
				 limit->amount);
	}
	if (rewrites && random_below(seed, 2)) {
		enum sfit_field field =
			PICK(seed, SFIT_TIME, SFIT_NODES, SFIT_NTASKS, SFIT_NTASKS_PER_NODE,
			     SFIT_CPUS_PER_TASK, SFIT_CPUS_PER_GPU, SFIT_MEM, SFIT_MEM_PER_CPU,
			     SFIT_MEM_PER_GPU, SFIT_GPUS, SFIT_GPUS_PER_NODE);

		sfit_text_printf(&policy->yaml, "%s: {%s: %d}, ",
				 random_below(seed, 3) ? "default" : "set", sfit_fields[field].name,
				 some_amount(seed, field));
	}
	if (section == 2)
		sfit_text_printf(&policy->yaml,
				 "hardware: {count: %d, cpus: %d, mem: %d, gpus: %d}",
				 policy->count, policy->cpus, policy->mem, policy->gpus);
	sfit_text_add(&policy->yaml, "}\n");
}

// Tries again until the settings do not contradict each other.
static void make_policy(uint64_t *seed, struct policy *policy, bool rewrites)
{
	for (*policy = (struct policy){0}; !policy->read;) {
		struct sfit_findings findings = {0};

		policy->count = PICK(seed, 2, 8, 30);
		policy->cpus = PICK(seed, 8, 48);
		policy->mem = PICK(seed, 16000, 200000);
		policy->gpus = PICK(seed, 0, 4, 8);
		sfit_text_truncate(&policy->yaml, 0);
		for (int section = 0; section < SECTIONS; section++)
			make_section(seed, policy, section, rewrites);
		policy->read = sfit_config_read(policy->yaml.data, policy->yaml.length, &findings);
		sfit_findings_free(&findings);
	}
}

static void free_policy(struct policy *policy)
{
	sfit_policy_free(policy->read);
	sfit_text_free(&policy->yaml);
}

static void add_owner(uint64_t *seed, struct sfit_text *text, bool may_list)
{
	static const char *const partitions[] = {"a", "b", "c", "a,b", "b,c,a"};

	sfit_text_printf(text, "partition=%s qos=%s groups=%s time=%d",
			 partitions[random_below(seed, may_list ? 5 : 3)],
			 random_below(seed, 2) ? "q" : "r", random_below(seed, 2) ? "g" : "h",
			 PICK(seed, 10, 30, 60, 700));
	sfit_text_add(text, random_below(seed, 4) ? "" : " interactive");
}

// Only what Slurm would take: no more nodes than tasks, or than GPUs of the whole job.
static void make_request(uint64_t *seed, struct sfit_text *text, bool may_list)
{
	static const char *const memory[] = {"mem", "mem-per-cpu", "mem-per-gpu"};
	int low = PICK(seed, 0, 0, 1, 2, 3), high = low * PICK(seed, 1, 1, 4);
	int gpus = PICK(seed, 0, 0, 1, 2, 3), tasks = PICK(seed, 0, 1, 1, 2);

	add_owner(seed, text, may_list);
	if (low)
		sfit_text_printf(text, " nodes=%d-%d", low, high);
	if (tasks)
		sfit_text_printf(text, tasks == 1 ? " ntasks=%d" : " ntasks-per-node=%d",
				 (tasks == 1 ? high : 0) + PICK(seed, 1, 2, 5, 24));
	if (gpus)
		sfit_text_printf(text,
				 gpus == 1   ? " gpus=%d"
				 : gpus == 2 ? " gpus-per-node=%d"
					     : " gpus-per-task=%d",
				 (gpus == 1 ? high : 0) + PICK(seed, 1, 2, 4));
	if (random_below(seed, 2))
		sfit_text_printf(text,
				 gpus && random_below(seed, 2) ? " cpus-per-gpu=%d"
							       : " cpus-per-task=%d",
				 PICK(seed, 1, 2, 3, 8));
	if (random_below(seed, 3))
		sfit_text_printf(text, " %s=%d", memory[random_below(seed, gpus ? 3 : 2)],
				 PICK(seed, 500, 2000, 9000));
}

struct sums {
	long tasks, cpus, busy_cpus, gpus, mem;
};

static long get(const struct sfit_job *job, enum sfit_field field)
{
	return (long)sfit_job_amount(job, field, 0);
}

static long most(long a, long b)
{
	return a > b ? a : b;
}

static void add_cpus_and_memory(const struct sfit_job *job, struct sums *sums, int nodes)
{
	long per_task = most(1, get(job, SFIT_CPUS_PER_TASK));

	sums->gpus = most(sums->gpus, sums->tasks * get(job, SFIT_GPUS_PER_TASK));
	sums->cpus = sums->busy_cpus =
		most(sums->tasks * per_task, sums->gpus * get(job, SFIT_CPUS_PER_GPU));
	sums->cpus = most(sums->cpus, nodes * get(job, SFIT_NTASKS_PER_NODE) * per_task);
	sums->mem = nodes * get(job, SFIT_MEM) + sums->cpus * get(job, SFIT_MEM_PER_CPU) +
		    sums->gpus * get(job, SFIT_MEM_PER_GPU);
}

// The first node is dealt to first, so it is the fullest.
static void deal(const struct sfit_job *job, int nodes, struct sums *whole, struct sums *first)
{
	*whole = *first = (struct sums){0};
	whole->tasks = get(job, SFIT_NTASKS) ? get(job, SFIT_NTASKS)
					     : nodes * most(1, get(job, SFIT_NTASKS_PER_NODE));
	whole->gpus = most(get(job, SFIT_GPUS), nodes * get(job, SFIT_GPUS_PER_NODE));
	for (long i = 0; i < whole->tasks; i++)
		first->tasks += i % nodes == 0;
	for (long i = 0; i < whole->gpus; i++)
		first->gpus += i % nodes == 0;
	first->tasks = most(first->tasks, get(job, SFIT_NTASKS_PER_NODE));
	add_cpus_and_memory(job, whole, nodes);
	add_cpus_and_memory(job, first, 1);
}

// Moves tasks and GPUs to the first node, while it has room and the others have more than one.
static void pile(const struct policy *policy, const struct sfit_job *job, int nodes,
		 const struct sums *whole, struct sums *first)
{
	for (int is_gpu = 0; is_gpu < 2; is_gpu++) {
		struct sums next = *first;
		long *count = is_gpu ? &next.gpus : &next.tasks;

		if (is_gpu ? get(job, SFIT_GPUS_PER_NODE) || get(job, SFIT_GPUS_PER_TASK)
			   : get(job, SFIT_NTASKS_PER_NODE))
			continue;
		while (++*count <= (is_gpu ? whole->gpus : whole->tasks) - (nodes - 1)) {
			add_cpus_and_memory(job, &next, 1);
			if (next.cpus <= policy->cpus && next.gpus <= policy->gpus &&
			    next.mem <= policy->mem)
				*first = next;
		}
	}
}

// `piled_on` gives the hardware for an uneven spread, and is NULL for an even one.
static bool keeps(const struct limit *limit, const struct sfit_job *job, int nodes,
		  const struct policy *piled_on)
{
	struct sums all, node;

	deal(job, nodes, &all, &node);
	if (piled_on && strcmp(limit->kind, "min") != 0)
		pile(piled_on, job, nodes, &all, &node);
	const long values[SFIT_TMP][2] = {
		[SFIT_TIME] = {get(job, SFIT_TIME), 1},
		[SFIT_NODES] = {nodes, 1},
		[SFIT_NTASKS] = {all.tasks, 1},
		[SFIT_NTASKS_PER_NODE] = {node.tasks, 1},
		[SFIT_CPUS] = {all.cpus, 1},
		[SFIT_CPUS_PER_NODE] = {node.cpus, 1},
		[SFIT_CPUS_PER_TASK] = {all.busy_cpus, all.tasks},
		[SFIT_CPUS_PER_GPU] = {all.cpus, all.gpus},
		[SFIT_MEM] = {node.mem, !!all.mem},
		[SFIT_MEM_PER_CPU] = {all.mem, all.mem ? all.cpus : 0},
		[SFIT_MEM_PER_GPU] = {all.mem, all.mem ? all.gpus : 0},
		[SFIT_GPUS] = {all.gpus, 1},
		[SFIT_GPUS_PER_NODE] = {node.gpus, 1},
	};
	long total = values[limit->field][0], per = values[limit->field][1];

	if (!per)
		return true;
	return strcmp(limit->kind, "min") == 0 ? total >= limit->amount * per
					       : total <= limit->amount * per;
}

static bool applies(int section, char partition, const struct sfit_request *request,
		    const struct sfit_job *job)
{
	const bool holds[SECTIONS] = {true,
				      partition == 'a',
				      partition == 'b',
				      *job->value[SFIT_QOS].word == 'q',
				      !get(job, SFIT_INTERACTIVE),
				      *request->groups[0] != 'g'};

	return holds[section];
}

static bool is_allowed(const struct policy *policy, const struct sfit_request *request,
		       const struct sfit_job *job, char partition, int nodes, bool is_piled)
{
	bool lifted[LIMITS][SFIT_TMP] = {{false}};

	for (int section = SECTIONS; section--;) {
		for (int i = 0; i < LIMITS && applies(section, partition, request, job); i++) {
			const struct limit *limit = &policy->limits[section][i];

			lifted[i][limit->field] |= limit->amount == NONE;
			if (limit->kind && !lifted[i][limit->field] &&
			    !keeps(limit, job, nodes, is_piled ? policy : NULL))
				return false;
		}
	}
	return true;
}

static bool fits(const struct policy *policy, const struct sfit_job *job, char partition, int nodes)
{
	struct sums all, node;

	deal(job, nodes, &all, &node);
	return partition != 'b' || (nodes <= policy->count && node.cpus <= policy->cpus &&
				    node.mem <= policy->mem && node.gpus <= policy->gpus);
}

static bool slurm_may_give(const struct sfit_job *job, int nodes)
{
	long tasks = get(job, SFIT_NTASKS), gpus = get(job, SFIT_GPUS),
	     low = most(1, get(job, SFIT_NODES));
	long per_node = get(job, SFIT_NTASKS_PER_NODE);
	long high = get(job, SFIT_MAX_NODES) ? get(job, SFIT_MAX_NODES)
		    : tasks || gpus	     ? NODES_MAX
					     : low;

	return nodes >= low && nodes <= high && (!tasks || nodes <= tasks) &&
	       (!gpus || nodes <= gpus) && (!per_node || nodes * per_node >= tasks);
}

static void assert_within_limits(const struct policy *policy, const struct sfit_request *request,
				 const struct sfit_job *job, const char *text)
{
	for (const char *name = job->value[SFIT_PARTITION].word; *name; name++)
		for (int nodes = 1; *name != ',' && nodes <= NODES_MAX; nodes++)
			if (slurm_may_give(job, nodes) && fits(policy, job, *name, nodes) &&
			    !is_allowed(policy, request, job, *name, nodes, *name == 'b'))
				fail_msg("%s passes a limit on %d nodes of %c in:\n%s", text, nodes,
					 *name, policy->yaml.data);
}

// Calls `check` for each pair of policy and request; it returns whether the job was accepted.
static void for_all(uint64_t seed, bool rewrites,
		    bool (*check)(uint64_t *seed, const struct policy *policy))
{
	int accepted = 0;

	for (int i = 0; i < POLICIES; i++) {
		struct policy policy;

		make_policy(&seed, &policy, rewrites);
		for (int k = 0; k < REQUESTS; k++)
			accepted += check(&seed, &policy);
		free_policy(&policy);
	}
	// Neither verdict may be so rare that the test says nothing.
	assert_in_range(accepted, POLICIES * REQUESTS / 10, POLICIES * REQUESTS * 9 / 10);
}

static bool check_accepted_job(uint64_t *seed, const struct policy *policy)
{
	struct sfit_text text = {0};
	struct test_request asked;
	struct sfit_verdict verdict;

	make_request(seed, &text, true);
	request_from(text.data, &asked);
	run_out_of_effort(policy->read, NULL, &asked.request, 7);
	sfit_decide(policy->read, &asked.request, &verdict);
	if (verdict.accepted)
		assert_within_limits(policy, &asked.request, &verdict.job, text.data);
	else
		assert_non_null(verdict.messages);
	sfit_verdict_free(&verdict);
	sfit_text_free(&text);
	return verdict.accepted;
}

TEST(an_accepted_job_is_within_every_limit)
{
	for_all(1, true, check_accepted_job);
}

static bool check_counts(uint64_t *seed, const struct policy *policy)
{
	struct sfit_text text = {0};
	struct test_request asked;
	struct sfit_verdict verdict;
	const struct sfit_job *job = &asked.request.job;

	make_request(seed, &text, false);
	request_from(text.data, &asked);
	sfit_decide(policy->read, &asked.request, &verdict);
	for (int nodes = 1; nodes <= NODES_MAX; nodes++) {
		char partition = *job->value[SFIT_PARTITION].word;
		bool is_good = slurm_may_give(job, nodes) && fits(policy, job, partition, nodes) &&
			       is_allowed(policy, &asked.request, job, partition, nodes, false);
		bool divides =
			get(job, SFIT_NTASKS) % nodes == 0 && get(job, SFIT_GPUS) % nodes == 0;

		// A job that is spread evenly keeps one count. Slurm can do that only without a
		// rest.
		if (is_good && (partition != 'b' || divides) &&
		    !(verdict.accepted && (verdict.spread || slurm_may_give(&verdict.job, nodes))))
			fail_msg("%s may not have %d nodes in:\n%s", text.data, nodes,
				 policy->yaml.data);
	}
	sfit_verdict_free(&verdict);
	sfit_text_free(&text);
	return verdict.accepted;
}

TEST(no_count_within_the_limits_is_lost)
{
	for_all(2, false, check_counts);
}

static bool check_update(uint64_t *seed, const struct policy *policy)
{
	struct sfit_text old = {0}, new = {0};
	struct test_request before, after;
	struct sfit_verdict first, second = {0};

	make_request(seed, &old, true);
	make_request(seed, &new, true);
	request_from(old.data, &before);
	request_from(new.data, &after);
	after.request.groups = before.request.groups;
	sfit_decide(policy->read, &before.request, &first);
	before.request.job = first.job;
	if (first.accepted)
		sfit_decide_update(policy->read, &before.request, &after.request, &second);
	if (second.accepted)
		assert_within_limits(policy, &after.request, &after.request.job, new.data);
	sfit_verdict_free(&first);
	sfit_verdict_free(&second);
	sfit_text_free(&old);
	sfit_text_free(&new);
	return second.accepted;
}

TEST(an_accepted_update_is_within_every_limit)
{
	for_all(3, false, check_update);
}

// `tasks` on each of `nodes` nodes, with `gpus` and `cpus` each, and `mem` for each CPU.
struct shape {
	int nodes, tasks, gpus, cpus, mem;
};

static void spell(uint64_t *seed, struct shape job, struct sfit_text *text)
{
	const struct {
		const char *field;
		int amount;
	} ways[4][4] = {
		{{"ntasks", job.nodes * job.tasks}, {"ntasks-per-node", job.tasks}},
		{{"gpus", job.nodes * job.tasks * job.gpus},
		 {"gpus-per-node", job.tasks * job.gpus},
		 {"gpus-per-task", job.gpus},
		 {"sockets-per-node=1 gpus-per-socket", job.tasks * job.gpus}},
		{{"cpus-per-task", job.cpus},
		 {"cpus-per-gpu", job.cpus / job.gpus},
		 {"cpus-per-node", job.tasks * job.cpus},
		 {"cpus", job.nodes * job.tasks * job.cpus}},
		{{"mem", job.tasks * job.cpus * job.mem},
		 {"mem-per-cpu", job.mem},
		 {"mem-per-gpu", job.cpus / job.gpus * job.mem}},
	};
	static const uint32_t counts[] = {2, 4, 4, 3};

	sfit_text_printf(text, " nodes=%d", job.nodes);
	for (size_t i = 0; i < SFIT_COUNT(counts); i++) {
		uint32_t way = random_below(seed, counts[i]);

		sfit_text_printf(text, " %s=%d", ways[i][way].field, ways[i][way].amount);
	}
}

static bool check_spellings(uint64_t *seed, const struct policy *policy)
{
	struct shape job = {0};
	struct sfit_text text = {0};
	bool accepted = false;

	job.nodes = PICK(seed, 1, 1, 2, 3);
	job.tasks = PICK(seed, 1, 1, 2, 3);
	job.gpus = PICK(seed, 1, 1, 2);
	job.cpus = job.gpus * PICK(seed, 1, 2, 4);
	job.mem = PICK(seed, 500, 1000, 4000);
	add_owner(seed, &text, true);
	for (size_t owner_length = text.length, i = 0; i < 4; i++) {
		struct test_request asked;
		struct sfit_verdict verdict;

		sfit_text_truncate(&text, owner_length);
		spell(seed, job, &text);
		request_from(text.data, &asked);
		sfit_decide(policy->read, &asked.request, &verdict);
		if (i && verdict.accepted != accepted)
			fail_msg("%s differs from its other spellings in:\n%s", text.data,
				 policy->yaml.data);
		accepted = verdict.accepted;
		sfit_verdict_free(&verdict);
	}
	sfit_text_free(&text);
	return accepted;
}

TEST(equivalent_spellings_get_the_same_verdict)
{
	for_all(4, false, check_spellings);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(an_accepted_job_is_within_every_limit),
		cmocka_unit_test(no_count_within_the_limits_is_lost),
		cmocka_unit_test(an_accepted_update_is_within_every_limit),
		cmocka_unit_test(equivalent_spellings_get_the_same_verdict),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
