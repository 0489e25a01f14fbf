"""The parts of vm-images/hardware-test."""
