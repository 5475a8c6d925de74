//! Ceilings on work, and what is read below them.
