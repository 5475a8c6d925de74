//! What an operator grants an organization binds all of its keys.
