"""Kernel machines for many outputs at once: one Gram matrix, solvers that read it in place, and calibration."""

from .classifier import CalibratedSVM
from .kernel import Kernel, choose_blocks, kernel_on, strips
from .ridge import KernelRidge
from .sharing import shared_kernels

__all__ = ["CalibratedSVM", "Kernel", "KernelRidge", "choose_blocks", "kernel_on", "shared_kernels", "strips"]
