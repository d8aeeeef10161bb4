# Prints `count` requests for the cluster of allocation.bats. Goes after random.awk.

# Each of these prints a request that Slurm may spread unevenly. It returns one with room for at
# least as much, and the same on each node.
function uneven_tasks(    nodes, tasks, line) {
	nodes = one_of("2|2|2|3")
	tasks = one_of("4|5|6|8|9|10|12|15|16|20|24")
	line = "-p " one_of("spread|spread|spread|main") " " one_of("-N |-N |-N 1-|")
	line = (line ~ /N/ ? line nodes : line) " -n " tasks maybe(25, "-c ", "2|3") \
		maybe(60, "--mem", "=2G|-per-cpu=500|-per-cpu=1500") \
		maybe(35, "", "--hint=nomultithread|-m cyclic|-m plane=4|-m plane=4 -w n[1-2]|-O|" \
			"--ntasks-per-core=1")
	print line
	return line " -N " nodes " --ntasks-per-node=" int((tasks + nodes - 1) / nodes)
}

function listed_tasks(    first, second, hosts, line, i) {
	first = 1 + below(12)
	second = 1 + below(12)
	for (i = 0; i < first + second; i++)
		hosts = hosts (i ? "," : "") (i < first ? "n1" : "n2")
	line = "-p spread" maybe(40, "--mem-per-cpu=", "500|1500")
	print line " -m arbitrary -w " hosts
	return line " -N 2 --ntasks-per-node=" (first > second ? first : second)
}

function uneven_gpus(    gpus, each, line) {
	gpus = one_of("2|3|4|4|5|5|5|6|6") + 0
	each = int((gpus + 1) / 2)
	line = "-p " one_of("spreadgpu|oddgpu|oddgpu") maybe(70, "-N ", "2") \
		maybe(50, "--mem-per-gpu=", "2G|5000")
	if (below(100) < 35) {
		line = line " --gpus-per-task=1" maybe(40, "", "-c 2|-m plane=4")
		print line (line ~ /-N/ || below(2) ? " -n " : " --gpus=") gpus
		return line " -N 2 --ntasks-per-node=" each
	}
	if (below(100) < 40) {
		line = line " --ntasks-per-gpu=" one_of("1|2|3")
		print line (below(2) ? " --gpus=" gpus : " -n " gpus * substr(line, length(line)))
		return line " -N 2 --gpus-per-node=" each
	}
	line = line maybe(60, "", "-n 4|-n 7|-n 12|--cpus-per-gpu=4")
	print line " --gpus=" gpus
	return line " -N 2 --gpus-per-node=" each (line ~ /-n 12/ ? " --ntasks-per-node=6" : "")
}

BEGIN {
	for (i = 0; i < count; i++) {
		if (i + 1 < count && below(100) < 20) {
			kind = below(100)
			line = kind < 40 ? uneven_tasks() : kind < 50 ? listed_tasks() : uneven_gpus()
			print line " --comment=even"
			i++
			continue
		}
		place = one_of("-p main|-p main||-p mixed|-p mixed|-p gpu|-p gpu|-p gpu|-p whole|-p capped|" \
			"-p capped|-p pernode|-p closed|--reservation=class|-p sockets|-p short,capped|-p mixed,gpu|" \
			"-p spread|-p spreadgpu|-p alone")
		line = place maybe(50, "-t ", "10|45|90|5:00:00")
		line = line maybe(35, "-N ", "1|1|2|2|3|1-2|1-3|1-4|2-4")
		line = line maybe(45, "-n ", "1|2|3|4|5|7|8|12|20|30")
		line = line maybe(15, "--ntasks-per-node=", "1|2|3|4|8")
		cpus = maybe(35, "", "-c 1|-c 2|-c 3|-c 4|-c 5|-c 8|--mincpus=3|--mincpus=6")
		memory = maybe(50, "--mem", "=0|=1G|=5000|=9000|=17G|-per-cpu=500|-per-cpu=1500|" \
			"-per-cpu=3000|-per-cpu=5000|-per-cpu=16G")
		line = line maybe(30, "", "--exclusive|--exclusive|--hint=nomultithread|--hint=nomultithread|" \
			"--threads-per-core=1|--ntasks-per-core=1|-O|-m cyclic|-m plane=2|-C plain|-w n1|" \
			"--exclusive -C plain|--exclusive -C plain --prefer=fast|-C plain*2")
		if (below(100) < (place ~ /gpu/ ? 90 : place ~ /mixed|whole/ ? 35 : 0)) {
			line = line " " one_of("--gres=gpu|--gres=gpu:2|--gres=gpu:4|--gres=gpu:a100:1|" \
				"--gres=gpu:v100:2|--gpus=1|--gpus=3|--gpus=a100:2|--gpus-per-node=2|" \
				"--gpus-per-task=1|--gpus=2 --ntasks-per-gpu=2|" \
				"--gpus-per-socket=1 --sockets-per-node=1")
			if (!cpus)
				cpus = maybe(30, "--cpus-per-gpu=", "1|3|4|9")
			if (!memory)
				memory = maybe(30, "--mem-per-gpu=", "2G|9000")
		}
		print line cpus memory
	}
}
