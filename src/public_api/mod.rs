//! clshim's own functions, for C and for Java.

mod c;
mod java;
