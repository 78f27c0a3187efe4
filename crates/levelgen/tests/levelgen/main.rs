//! Tests of the generator. They are one program, so that they link once.

mod building;
mod fitting;
mod seeds;
mod shapes;
mod wishes;
