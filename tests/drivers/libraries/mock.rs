//! The mock as Android drivers are: it exports everything, and its handles are small numbers.

test_drivers::export_mock!(Bare: 1.0 1.1 1.2 2.0 2.1 2.2 3.0 3.1 deprecated);
