use crate::matrix::Matrix;

/// Buffers that the layers of one forward pass share.
#[derive(Default)]
pub struct Scratch {
    pub(super) normalized: Matrix,
    pub(super) projected: Matrix,
    pub(super) projected_memory: Matrix,
    pub(super) context: Matrix,
    pub(super) expanded: Matrix,
}
