# SPDX-License-Identifier: GPL-2.0-or-later
# Workers share their parent's list until counting references makes each copy a part of it.
import multiprocessing
import os

words = [str(number) * 3 for number in range(2_000_000)]


def count(digit):
    return sum(word.count(digit) for word in words)


workers = int(os.environ["SLURM_CPUS_PER_TASK"])
with multiprocessing.Pool(workers) as pool:
    print(workers, pool.map(count, "01234567", chunksize=1))
