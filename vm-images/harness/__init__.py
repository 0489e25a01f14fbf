"""Makes the guest overlay, and tests it."""
