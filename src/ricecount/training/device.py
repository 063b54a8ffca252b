"""Readies a CPU or a GPU for training."""

import ctypes
import platform

import cv2
import torch

from ricecount.cores import usable_cores
from ricecount.runtimes.choose import choose_device


def usable_gpus() -> int:
    return torch.cuda.device_count() if choose_device("auto") == "cuda" else 0


def prepare_device(rank: int, processes: int) -> torch.device:
    torch.set_num_threads(max(usable_cores() // processes, 1))
    cv2.setNumThreads(1)  # samples are small, and its idle threads would spin against torch's
    if platform.libc_ver()[0] == "glibc":
        # Otherwise every step hands its activations back to the kernel and faults them in again.
        m_trim_threshold, m_mmap_max, libc = -1, -4, ctypes.CDLL(None)
        libc.mallopt(m_trim_threshold, 2**31 - 1)
        libc.mallopt(m_mmap_max, 0)
    if not usable_gpus():
        return torch.device("cpu")
    torch.cuda.set_device(rank)
    return torch.device("cuda", rank)


def drawing_workers(device: torch.device, processes: int) -> int:
    """A GPU would wait for the one core that draws its batches. On a CPU, the network needs every core."""
    return max(usable_cores() // processes - 1, 1) if device.type == "cuda" else 0


def has_bfloat16(device: torch.device) -> bool:
    """Emulated bfloat16 is much slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return torch.cpu._is_avx512_bf16_supported()
