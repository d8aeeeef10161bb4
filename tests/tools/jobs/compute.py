"""compute.py pool|dask|submitit MIB: has that tool run tasks which need so much memory."""
import sys
import time
import zlib


def task(mib):
    data = b"x" * (mib << 20)
    time.sleep(1)  # Dask's nanny must have time to look
    return zlib.crc32(data)


def with_pool(mib):
    import multiprocessing

    with multiprocessing.Pool(2) as pool:
        print(*pool.map(task, [mib, mib + 1]))


def with_dask(mib):
    import dask_jobqueue
    import distributed

    with dask_jobqueue.SLURMCluster(
        n_workers=1,
        cores=1,
        memory="1000MiB",
        interface="lo",
        log_directory="logs",
        scheduler_options={"dashboard_address": "127.0.0.1:0"},
    ) as cluster, distributed.Client(cluster) as client:
        print(*client.gather(client.map(task, [mib, mib + 1])))
        (worker,) = client.scheduler_info()["workers"].values()
        print(worker["memory_limit"] >> 20)


def with_submitit(mib):
    import submitit

    executor = submitit.AutoExecutor(folder="logs", cluster="slurm")
    executor.update_parameters(mem_gb=1, timeout_min=30)
    print(*(job.result() for job in executor.map_array(task, [mib, mib + 1])))


if __name__ == "__main__":
    tools = {"pool": with_pool, "dask": with_dask, "submitit": with_submitit}
    tools[sys.argv[1]](int(sys.argv[2]))
