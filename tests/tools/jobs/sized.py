"""sized.py dask|parsl|submitit MIB REQUEST [FOLDER|LABEL]: runs a task of MIB in a job of REQUEST MiB."""
import sys


def task(mib):
    import time
    import zlib

    data = b"x" * (mib << 20)
    time.sleep(3)  # Dask's nanny must have time to look
    return zlib.crc32(data)


def with_dask(mib, request, label=None):
    import dask_jobqueue
    import distributed

    with dask_jobqueue.SLURMCluster(
        n_workers=1,
        cores=1,
        memory=f"{request}MiB",
        interface="lo",
        job_extra_directives=[f"--sfit-kind={label}"] if label else [],
        scheduler_options={"dashboard_address": "127.0.0.1:0"},
    ) as cluster, distributed.Client(cluster) as client:
        return client.submit(task, mib).result()


def with_parsl(mib, request):
    import parsl

    provider = parsl.providers.SlurmProvider(exclusive=False, scheduler_options=f"#SBATCH --mem={request}")
    executor = parsl.HighThroughputExecutor(
        label="htex", address="127.0.0.1", max_workers_per_node=1, provider=provider
    )
    with parsl.load(parsl.Config(executors=[executor], usage_tracking=0)):
        return parsl.python_app(task)(mib).result()


def with_submitit(mib, request, folder):
    import submitit

    executor = submitit.AutoExecutor(folder=folder, cluster="slurm")
    executor.update_parameters(slurm_mem=f"{request}M")
    return executor.submit(task, mib).result()


if __name__ == "__main__":
    tools = {"dask": with_dask, "parsl": with_parsl, "submitit": with_submitit}
    print(tools[sys.argv[1]](int(sys.argv[2]), *sys.argv[3:]))
