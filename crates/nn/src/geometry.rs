use crate::LoadError;
use crate::simd::COLUMN_STEP;

/// The sizes of a stack of layers, whatever its family calls them.
#[derive(Clone, Copy)]
pub struct Geometry {
    pub hidden_size: usize,
    pub head_count: usize,
    pub intermediate_size: usize,
    pub norm_epsilon: f32,
    /// A block normalizes its input, and not its sum with the residual.
    pub normalizes_first: bool,
}

impl Geometry {
    pub fn check(self) -> Result<Self, LoadError> {
        if self.hidden_size == 0 || !self.hidden_size.is_multiple_of(self.head_count * COLUMN_STEP)
        {
            let rule = "the size of an attention head must be a multiple of 32";
            return Err(LoadError::Unsupported(rule.to_owned()));
        }
        Ok(self)
    }

    pub fn head_size(&self) -> usize {
        self.hidden_size / self.head_count
    }
}
