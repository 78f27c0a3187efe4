//! The rules of a Worldkeep world, free of I/O.
