# Input: a line for each request of allocation.bats, then what came of it without sfit, under the
# output of "sfit init", and under limits. $limits: the policy, which is JSON.

def mebibytes: capture("(?<n>[0-9.]+)(?<unit>.*)") | (.n | tonumber) * {M: 1, G: 1024}[.unit];

# "0-3,8 Mem=500 GRES=gpu:a100:2(IDX:0-1)" is what one node gave a job, or several alike.
def share:
	capture("(?<ids>\\S*) Mem=(?<mem>[0-9]+) GRES=(?<gres>.*)")
	| {"cpus-per-node": (.ids | split(",") | map(split("-") | map(tonumber) | last - first + 1) | add),
	   mem: (.mem | tonumber), "gpus-per-node": ([.gres | scan(":([0-9]+)\\(IDX") | first | tonumber] | add // 0)};

# "PARTITION|MINUTES|NODES|TRES|SHARE;SHARE;" for a job that ran; else what the user was told.
def job:
	select(test("\\|.*cpu=")) | split("|") as [$partition, $time, $nodes, $list, $shares]
	| [$shares | split(";")[] | share] as $shares
	| if $shares == [] then error("a job did not say what each node gave it: \(.)") else . end
	| ($list | split(",") | map(split("=") | {(.[0]): .[1]}) | add) as $tres
	| {$partition, time: ($time | tonumber? // infinite), cpus: ($tres.cpu | tonumber),
	   nodes: ($tres.node | tonumber), gpus: ($tres["gres/gpu"] // 0 | tonumber),
	   a100: ($tres["gres/gpu:a100"] // 0 | tonumber), total: ($tres.mem | mebibytes)}
	| reduce ($shares[] | to_entries[]) as $share (.; .[$share.key] = ([.[$share.key], $share.value] | max))
	| .["mem-per-cpu"] = .total / .cpus
	| .["cpu-hours"] = .cpus * .time / 60
	| if .gpus > 0 then .["cpus-per-gpu"] = .cpus / .gpus | .["mem-per-gpu"] = .total / .gpus else . end;

def excesses:
	. as $job
	| ($limits[0].partitions[.partition].max | to_entries[] | select($job[.key] > .value)
	   | "\(.key) is \($job[.key]), over \(.value)"),
	  (select(.partition == "gpu" and .a100 > $limits[0].rules.max.gpus) | "\(.a100) A100s");

def as_if_even: .mem = .total / .nodes | .["cpus-per-node"] = .cpus / .nodes | .["gpus-per-node"] = .gpus / .nodes;

def trials: inputs | split("\t") | {request: .[0], plain: .[1], first: .[2], limited: .[3]};

def over_a_limit: trials | . as $trial | .limited | job | excesses | "\($trial.request): \(.): \($trial.limited)";

def changed_by_init: trials | select(.plain != .first) | "\(.request): \(.plain), but \(.first)";

# Without sfit these kept every limit, and yet it refuses them.
def refused_though_within:
	trials | select(.limited | test("limit of|no node has|the nodes in|only [0-9]+ nodes"))
	| select([.plain | job | [excesses] == []] == [true]);

# Slurm has no choice of shape, spread or sockets for these, so there is nothing to be cautious about.
def has_one_allocation: (.plain | job | .nodes == 1) and (.request | test("mixed|gpu|whole|sockets|alone") | not);

def keeps_limits: [job | [excesses] == []] == [true];

# Without sfit the request ran, and either it or the next, which is the same spread evenly, kept every limit.
def fit_evenly:
	[trials] | range(length - 1) as $i | .[$i] as $trial | .[$i + 1]
	| select(.request | endswith("--comment=even"))
	| select([$trial.plain | job] != [] and any($trial.plain, .plain; keeps_limits)) | $trial;

# Slurm cannot bound a node's share of these, and a further GPU would bring further tasks.
def has_odd_gpus_with_tasks: (.request | test("--ntasks-per-gpu")) and (.plain | job | .gpus % 2 == 1);

def tally:
	[trials] | {requests: length, ran: map(.plain | job) | length,
		    were_over: map(select([.plain | job | excesses] != [])) | length,
		    were_over_unevenly: map(.plain | job | select([excesses] != [] and [as_if_even | excesses] == [])) | length,
		    ran_under_limits: map(.limited | job) | length};
