//! The Adreno-like driver with only the symbols of OpenCL 2.0.

test_drivers::export_adreno!(test_drivers::adreno::Adreno<2, 0>: 1.0 1.1 1.2 2.0 deprecated);
