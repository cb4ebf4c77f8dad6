//! Stackable override tables for GPU back-ends, with no cost at run time.
