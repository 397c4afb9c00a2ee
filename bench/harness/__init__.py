"""Drives the release binary from outside, checks its answers, and compares what it costs with the targets."""
