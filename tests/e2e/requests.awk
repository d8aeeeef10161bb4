# Prints `count` sets of sbatch options for a site's `partitions`. Goes after random.awk.
BEGIN {
	for (i = 0; i < count; i++) {
		line = "--qos=" one_of("normal|normal|normal|urgent")
		line = line maybe(85, "-p ", partitions)
		line = line maybe(55, "-t ", "5|30|31|2:00:00|12:00:01|1-0|47:45:00|3-0|0")
		line = line maybe(35, "-N ", "1|1|2|2|3|8|9|1-4|2-20|2,4,9")
		line = line maybe(35, "-n ", "1|2|4|8|48|96|385")
		line = line maybe(20, "--ntasks-per-node=", "1|2|4|48|49")
		line = line maybe(35, "", "-c 1|-c 2|-c 4|-c 5|-c 11|-c 48|--mincpus=8")
		line = line maybe(45, "--mem", "=0|=4G|=17G|=28000|=365G|-per-cpu=512|-per-cpu=4G|-per-cpu=5G")
		line = line maybe(12, "", "--exclusive|--exclusive=user|--hint=nomultithread|-O|-a 1-3")
		if (below(100) < gpu_percent) {
			line = line " " one_of("--gres=gpu|--gres=gpu:2|--gres=gpu:rtx4090:2|--gres=gpu:7|" \
				"--gpus=1|--gpus=12|--gpus=h200:4|--gpus-per-node=2|--gpus-per-task=1|" \
				"--gpus=4 --gpus-per-node=2|--gpus=2 --ntasks-per-gpu=2|" \
				"--gpus-per-socket=1 --sockets-per-node=1")
			line = line maybe(25, "", "--cpus-per-gpu=4|--cpus-per-gpu=6|--mem-per-gpu=32G|--mem-per-gpu=64G")
		}
		print line
	}
}
