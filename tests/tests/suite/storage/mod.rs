//! Entities and their components: spawning, queries and parallel loops.

mod inline_values;
mod large_values;
mod naive_model;
mod parallel;
mod queries;
