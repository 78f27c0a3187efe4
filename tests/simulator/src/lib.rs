//! Runs the production services on a simulated network, clock and store.
