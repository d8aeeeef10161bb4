# SPDX-License-Identifier: GPL-2.0-or-later
# Temporary arrays come and go faster than any sampler looks.
import numpy

values = numpy.random.default_rng(1).random(12_000_000)
spectrum = numpy.abs(numpy.fft.rfft(values))
print(round(float(numpy.sort(values)[::1000].sum() + spectrum.mean()), 3))
