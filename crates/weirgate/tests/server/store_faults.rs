//! A store that is damaged, replaced or restored.
