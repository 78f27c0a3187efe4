//! Turns a server's save files into a world's rows, and back.
