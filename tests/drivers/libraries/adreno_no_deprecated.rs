//! The Adreno-like driver without the calls that OpenCL 1.1 to 2.0 deprecated.

test_drivers::export_adreno!(test_drivers::adreno::Adreno: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 3.1);
