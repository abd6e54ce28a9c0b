//! The mock as PoCL and NVIDIA are: one export, and a table.

test_drivers::export_mock!(Icd: clGetExtensionFunctionAddress);
