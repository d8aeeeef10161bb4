"""load.py KIND SECONDS: a load for a GPU, through PyTorch."""

import sys
import time
from collections.abc import Callable

import torch

GIB = 1 << 30


def repeat(seconds: float, action: Callable[[], object], pause: float = 0) -> None:
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        action()
        torch.cuda.synchronize()
        time.sleep(pause)


def hold(gib: int) -> torch.Tensor:
    return torch.empty(gib * GIB, dtype=torch.uint8, device="cuda")


def multiply(seconds: float) -> None:
    matrix = torch.rand(8192, 8192, device="cuda")
    repeat(seconds, lambda: matrix @ matrix)


def train(seconds: float) -> None:
    import torchvision

    model = torchvision.models.resnet50().cuda()
    optimizer = torch.optim.SGD(model.parameters(), lr=0.001)

    def step() -> None:
        images, labels = torch.rand(64, 3, 224, 224), torch.randint(1000, (64,))
        optimizer.zero_grad()
        torch.nn.functional.cross_entropy(model(images.cuda()), labels.cuda()).backward()
        optimizer.step()

    repeat(seconds, step)


def main(kind: str, seconds: float) -> None:
    if kind == "steady":
        held = hold(20)
        multiply(seconds)
        del held
    elif kind == "half":
        repeat(seconds, lambda: multiply(1), pause=1)
    elif kind == "burst":
        time.sleep(seconds / 2)
        multiply(0.1)
        time.sleep(seconds / 2)
    elif kind == "tiny":
        numbers = torch.ones(1000, device="cuda")
        repeat(seconds, lambda: numbers.add_(1), pause=0.1)
    elif kind == "hold":
        held = hold(10)
        time.sleep(seconds)
    elif kind == "train":
        train(seconds)
    else:
        sys.exit(f"no such load: {kind}")


main(sys.argv[1], float(sys.argv[2]))
