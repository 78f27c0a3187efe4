//! The power service: which consumers generators reach.
