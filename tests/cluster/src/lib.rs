//! Tests of the built binary, on real processes, sockets and databases.
