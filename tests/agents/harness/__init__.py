"""Runs real coding agents, with wasm-hook installed, against a scripted model."""
