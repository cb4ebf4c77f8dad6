//! The grammar of device-overlay's attributes, shared by the macros and the linter.
