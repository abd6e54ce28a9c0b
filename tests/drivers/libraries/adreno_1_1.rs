//! The Adreno-like driver with only the symbols of OpenCL 1.1.

test_drivers::export_adreno!(test_drivers::adreno::Adreno<1, 1>: 1.0 1.1 deprecated);
