//! Scripts, called as the rules call them, on the demo pack.

mod budgets;
mod data;
mod examples;
mod loading;
mod sandbox;
mod stage;
mod verdicts;
