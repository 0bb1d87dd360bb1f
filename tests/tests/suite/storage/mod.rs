//! Entities and their components: spawning, queries and parallel loops.

mod inline_values;
mod large_joins;
mod large_values;
mod many_tables;
mod naive_model;
mod parallel;
mod queries;
mod sparse_memory;
