"""The kernel decorator, and the intrinsics that kernels are written with."""

from populace.jit.decorator import compile_clock, kernel, view

__all__ = ["compile_clock", "kernel", "view"]
