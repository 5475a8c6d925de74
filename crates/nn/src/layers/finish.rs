/// What becomes of a layer's result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Finish {
    Store,
    Gelu,
    /// Adds it to what the output holds: the residual connection.
    Add,
}
