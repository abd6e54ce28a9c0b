//! The mock as a cl_khr_icd 2.0 driver.

test_drivers::export_mock!(Icd2: clGetExtensionFunctionAddress);
