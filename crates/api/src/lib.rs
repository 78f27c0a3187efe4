//! Generated protobuf, and conversions to and from the types of the rules.
