//! Imports and exports, of made-up saves and of the corpus of real ones.

mod corpus;
mod exports;
mod facts;
mod imports;
mod support;
