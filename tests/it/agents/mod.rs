//! Presets, replies as programs print them, large changes and the loop.
