# Holds each row of accounting to the truth that faults.job noted, and prints what is wrong.
# Input: "launches", the names of the *.worked files, and the rows. `slack` is the CPU-seconds and
# `extra` the MiB that Slurm's own processes and the shell may add on a node.

function word(key, i) {
	for (i = 7; i <= NF; i++)
		if (index($i, key "=") == 1) return substr($i, length(key) + 2)
	return ""
}

function hold(key, least, most) {
	if (word(key) != "" && (word(key) + 0 < least || word(key) + 0 > most))
		print "wrong:", key, "is not from", least, "to", most, "in", $0
}

FILENAME ~ /launches$/ {
	split($1, part, ".")
	run = part[1] "." part[2]
	launch[run, ++launches[run]] = $1
	if ($1 in mib && mib[$1] != $2) print "wrong: Slurm gave two tasks the ID in", $1
	mib[$1] = $2
	burn[$1] = $3
	next
}

FILENAME ~ /worked$/ {
	sub(/\.worked$/, "")
	worked[$0] = 1
	next
}

# JOB SUBMIT START END NODES SUSPENDED RECORD..., each job's in order
{
	# What the row's launches did for certain, and what they may have done.
	least_mib = most_mib = least_cpu = most_cpu = longest = 0
	run = $1 "." attempts[$1]++
	for (i = 1; i <= launches[run]; i++) {
		name = launch[run, i]
		if (mib[name] > most_mib) most_mib = mib[name]
		most_cpu += burn[name]
		if (!worked[name]) continue
		least_mib = mib[name]
		least_cpu += burn[name]
		longest = burn[name]
	}
	if ($7 != "sfit1") {
		print "missing:", $0
		next
	}
	whole = word("nodes") == $5 "/" $5
	bound = word("accuracy") == "lower-bound"
	if (word("need") != "" && !whole && !bound) print "wrong: nodes are missing in", $0
	hold("need", bound ? 0 : least_mib - 2, most_mib + extra)
	hold("peak", bound ? 0 : least_mib, most_mib + 2 * extra)
	hold("cputime", whole ? least_cpu - 0.05 : 0, most_cpu + $5 * slack)
	hold("oom", 0, 0)
	hold("cpus", $5, $5)
	hold("limit", 500, 500)
	# One thread; only srun works beside it.
	hold("cpu", 0, $5 == 1 ? 125 : 200)
	if ($4) hold("runtime", word("cputime") == "" || $6 ? 0 : longest - 0.05, $4 - $3 - $6 + 2 + slack)
}
