//! The gateway: sessions, routing and fan-out.
