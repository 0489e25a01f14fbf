"""The shim under containerd, Kata's own runtime and QEMU."""
