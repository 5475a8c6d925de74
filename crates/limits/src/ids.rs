/// Everything that one admission touches belongs to one scope, such as a customer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Scope(pub u64);

/// Names a call until it is settled. The caller keeps it unique.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallId(pub u64);
