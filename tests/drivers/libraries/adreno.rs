//! The Adreno-like driver, exporting everything.

test_drivers::export_adreno!(test_drivers::adreno::Adreno: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 3.1 deprecated);
