//! What every service needs: transport, tasks, tokens, logs and shutdown.
