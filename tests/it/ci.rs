//! The gate, in clones made as each forge makes them.
