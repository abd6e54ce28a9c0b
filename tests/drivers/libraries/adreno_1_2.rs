//! The Adreno-like driver with only the symbols of OpenCL 1.2.

test_drivers::export_adreno!(test_drivers::adreno::Adreno<1, 2>: 1.0 1.1 1.2 deprecated);
