use crate::kernel::Kernel;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precision {
    /// The reference: four times the memory, and about four times the time.
    F32,
    /// The fastest kernel, and weights with as much of 8 bits as it can take.
    Int8,
    /// 7-bit weights and the portable kernels, on any processor.
    Int7,
}

impl Precision {
    pub(crate) fn kernel(self) -> Option<Kernel> {
        Kernel::available().next().filter(|_| self == Self::Int8)
    }
}
