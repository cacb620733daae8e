//! A module that comes back can be loaded by the device that the request names.
