# SPDX-License-Identifier: GPL-2.0-or-later
# The result depends on the number of ranks. They spend most of their time waiting, as for files.
import time

import numpy
from mpi4py import MPI

world = MPI.COMM_WORLD
values = numpy.random.default_rng(world.rank).random(6_000_000)
time.sleep(3)
total = world.reduce(float(numpy.sort(values)[::1000].sum()))
if world.rank == 0:
    print(world.size, round(total, 3))
