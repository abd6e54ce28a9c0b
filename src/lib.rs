//! An OpenCL loader that makes hidden, broken and incomplete drivers work.

pub mod gpu;
