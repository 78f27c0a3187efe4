//! Tests of the generator. They are one program, so that they link once.

mod building;
mod fitting;
mod invariants;
mod preview;
mod seeds;
mod shapes;
mod wishes;
