# Input: the trials of tests/e2e/verdicts.bats. $jobs: what the controller holds.
# Each check prints a line for every trial that fails it.

def trials:
	($jobs | map({key: (.id | tostring), value: .}) | from_entries) as $by_id
	| inputs | split("\t")
	| {site: .[0], options: .[1], verdict: .[2], expected: (.[3] | split(" ")),
	   try_status: .[4], tried: (.[5] | fromjson? // {}), said: .[7], real: $by_id[.[6]]};

def report(problem): "\(.site) \(.options): \(problem)";

def shown($job; $key): if $job | has($key) then $job[$key] | tostring else "-" end;

def meets_row($accepted; $job; $text):
	if $accepted != (.verdict == "accept") then report("wanted \(.verdict): \($text)")
	elif $accepted then
		. as $trial | .expected[] | split("=") as [$key, $value]
		| select(shown($job; $key) != $value)
		| $trial | report("\($key) is \(shown($job; $key)), not \($value)")
	else
		. as $trial | .expected[] | . as $word
		| select($text | ascii_downcase | contains($word | ascii_downcase) | not)
		| $trial | report("no \"\($word)\" in: \($text)")
	end;

def rows: trials | select(.verdict != "any");
def try_meets_rows: rows | meets_row(.tried.accepted; .tried.job; [.tried.messages[]?.text] | join(" "));
# Newer releases show a job without a node range as having a maximum of 1.
def sbatch_meets_rows: rows | meets_row(.real != null; .real | del(.["max-nodes"] | select(. == 1)); .said);

# Slurm adds to the counts of nodes, tasks and CPUs, so only what sfit says of those is compared.
# A job without a time gets the partition's, which is unlimited.
def field_differences:
	({time: 0} + .tried.job) as $job | ({time: 0} + .real) as $real
	| (("time", "mem", "mem-per-cpu", "mem-per-gpu", "gpus", "gpus-per-node", "gpus-per-task",
	    "cpus-per-gpu", "nice", "prefer", "ntasks-per-node", "cpus-per-task", "use-min-nodes"),
	   ("partition", "ntasks", "max-nodes" | select(. as $key | $job | has($key))),
	   ("exclusive" | select($job.exclusive)))
	| select(if . == "partition" then ($job[.] | split(",") | sort) != ($real[.] | split(",") | sort)
		 else $job[.] != $real[.] end)
	| "\(.) is \($job[.]) in try and \($real[.]) in the job";

def disagreements:
	trials
	| if (.try_status == "0") != (.real != null) then
		report("try exits with \(.try_status), but sbatch says: \(.said)")
	else
		(.said as $said | (.tried.messages[]?.text | select(. as $text | $said | contains($text) | not)) as $text
		 | report("sbatch does not say: \($text); it says: \($said)")),
		(select(.real) | report(field_differences))
	end;
