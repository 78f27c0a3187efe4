//! Tests of the built binary. They are one program, so that they link once.

mod audit;
mod backups;
mod bots;
mod commands;
mod crash;
mod dev;
mod generate;
mod hooks;
mod imports;
mod layouts;
mod objects;
mod operating;
mod overview;
mod peers;
mod python;
mod readme;
mod saves;
mod security;
mod services;
mod support;
mod telemetry;
