//! What depends on the operating system: paths, files in use, and threads.
//!
//! This is apart from the main suite so that it is cheap to build for Windows, where `.ci/run wine` runs it too.

mod in_use;
mod paths;
mod same_bytes;
mod support;
mod threads;
