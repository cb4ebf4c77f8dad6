//! The attributes of device-overlay.
