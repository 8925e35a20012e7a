"""Simulated robots under emulated boards: the real firmware and adapters, on modelled physics."""
