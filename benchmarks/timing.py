"""Timing two ways of doing the same work, side by side."""

import math
import platform
import re
import time
from pathlib import Path
from statistics import median
from unittest.mock import patch

import torch
import torch.nn.functional as F
from torch.utils.flop_counter import FlopCounterMode

from affetto.backbones.tiles import convolve
from affetto.hardware import best_device, resolve_precision

PROCESS = Path("/proc/self")  # Linux's


def compare(ours, peer, rounds):
    """Alternate the two after a warm-up. `ratio` is the median of the peer's time ÷ ours."""
    first, _ = _run(ours)[0], peer()
    mine, theirs = zip(*[(_run(ours), _run(peer)) for _ in range(rounds)], strict=True)
    ratios = [b[0] / a[0] for a, b in zip(mine, theirs, strict=True)]
    device = best_device()
    return {
        "ratio": round(median(ratios), 2),
        "lowest": round(min(ratios), 2),
        "highest": round(max(ratios), 2),
        "ours_seconds": round(median(seconds for seconds, _ in mine), 5),
        "peer_seconds": round(median(seconds for seconds, _ in theirs), 5),
        "ours_first_seconds": round(first, 5),  # with whatever is compiled or laid out once
        "ours_peak_mb": max(peak for _, peak in mine),  # of the process, which holds both models
        "peer_peak_mb": max(peak for _, peak in theirs),
        "hardware": f"{_processor()}, {torch.get_num_threads()} threads",
        "has_bfloat16": resolve_precision("auto", device) == "bfloat16",
    } | ({"card": torch.cuda.get_device_name()} if device.type == "cuda" else {})


def seconds(work):
    start = time.perf_counter()
    work()
    if torch.cuda.is_available():
        torch.cuda.synchronize()
    return time.perf_counter() - start


def with_throughput(result, ours, mixed=False):
    """Adds the rate of our matrix arithmetic, and its share of the machine's best at that precision."""
    if "card" in result:  # where replayed work cannot be counted
        return result

    def attention(query, key, *_, **__):
        return 4 * math.prod(query) * key[2]

    def attention_backward(_, query, key, *others, **__):
        return 5 * attention(query, key) // 2

    def tiled(first, end, conv, snake, slope, data, scratch):
        inputs, outputs = data.x.shape[2], data.out.shape[2]
        each = inputs * (conv.into.shape[1] + outputs) + outputs * len(conv.back)
        in_tiles.append(2 * (end - first) * len(conv.weights) * each)
        convolve(first, end, conv, snake, slope, data, scratch)

    def product(rows, weight, *_, **__):
        return 2 * math.prod(rows) * weight[0]

    uncounted = {
        torch.ops.aten._scaled_dot_product_flash_attention_for_cpu: attention,
        torch.ops.aten._scaled_dot_product_flash_attention_for_cpu_backward: attention_backward,
        torch.ops.aten.mkldnn_convolution: product,
        torch.ops.aten.conv_tbc: lambda x, taps, *_, **__: 2 * math.prod(x) * taps[0] * taps[2],
        torch.ops.aten.addmm_: lambda _, a, b, **__: 2 * math.prod(a) * b[1],
        torch.ops.mkldnn._linear_pointwise: product,
    }
    in_tiles, counter = [], FlopCounterMode(display=False, custom_mapping=uncounted)
    unhooked = patch("torch.utils.module_tracker.register_multi_grad_hook")  # fails in inference
    with unhooked, counter, patch("affetto.backbones.tiled.convolve", tiled):
        ours()
    precision = "bfloat16" if mixed else "float32"
    rate = (counter.get_total_flops() + sum(in_tiles)) / 1e9 / result["ours_seconds"]
    best = matrix_throughput(getattr(torch, precision))
    return result | {
        "precision": precision,
        "gflops": round(rate),
        "matrix_gflops": round(best),
        "share": round(rate / best, 2),
    }


def matrix_throughput(dtype):
    """GFLOP/s: the best of a product of large matrices and of a wide convolution."""
    shapes = (2048, 2048), (1, 1, 4096, 256), (256, 1, 7, 256)
    square, image, kernel = (torch.randn(shape, dtype=dtype) for shape in shapes)
    image, kernel = (own.permute(0, 3, 1, 2) for own in (image, kernel))
    works = {2048**3: lambda: square @ square, 4090 * 256**2 * 7: lambda: F.conv2d(image, kernel)}
    return max(2 * size / 1e9 / seconds(work) for size, work in works.items() for _ in range(8))


def _run(work):
    """Seconds, and peak memory in MB, or 0 where the system does not tell."""
    if not PROCESS.exists():
        return seconds(work), 0
    (PROCESS / "clear_refs").write_text("5")
    return seconds(work), int(
        re.search(r"VmHWM:\s*(\d+)", (PROCESS / "status").read_text())[1]
    ) // 1024


def _processor():
    info = PROCESS.parent / "cpuinfo"
    name = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    return name[1] if name else platform.processor()
