# sized.R JOBS REQUEST: has batchtools run that many jobs, each with REQUEST MiB, in a new registry.
library(batchtools)
arguments <- as.integer(commandArgs(trailingOnly = TRUE))
registry <- makeRegistry(tempfile("registry", tmpdir = "."), conf.file = NA)
registry$cluster.functions <- makeClusterFunctionsSlurm("slurm-simple", scheduler.latency = 1)
batchMap(function(i) sum(rep(1, 1e7)), seq_len(arguments[1]))
submitJobs(resources = list(walltime = 600, ncpus = 1, memory = arguments[2]))
stopifnot(waitForJobs(sleep = 1))
cat(sum(unlist(reduceResultsList())), "\n")
