"""What boot-test checks. Each check returns a summary, or raises Failure."""
