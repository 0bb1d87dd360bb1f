//! Entities and their components: spawning, queries and parallel loops.

mod large_values;
mod naive_model;
mod parallel;
mod queries;
