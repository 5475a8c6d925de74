use rten_simd::SimdUnaryOp;
use rten_vecmath::Silu;

use super::{Dense, Finish, Geometry, LayerNorm, Linear, Scratch};
use crate::LoadError;
use crate::matrix::Matrix;
use crate::weights::Weights;

pub struct FeedForwardBlock {
    expand: Linear,
    /// Llama multiplies the expansion by this one's SiLU, where the others apply GELU.
    gate: Option<Linear>,
    contract: Linear,
    norm: LayerNorm,
    normalizes_first: bool,
}

impl FeedForwardBlock {
    pub fn load(
        weights: &Weights,
        [expand, contract, norm]: [String; 3],
        geometry: &Geometry,
    ) -> Result<Self, LoadError> {
        let (narrow, wide) = (geometry.hidden_size, geometry.intermediate_size);
        Ok(Self {
            expand: Dense::load(weights, &expand, narrow, wide)?.into(),
            gate: None,
            contract: Dense::load(weights, &contract, wide, narrow)?.into(),
            norm: LayerNorm::load(weights, &norm, geometry)?,
            normalizes_first: geometry.normalizes_first,
        })
    }

    pub fn gated(self, gate: Dense) -> Self {
        Self { gate: Some(gate.into()), ..self }
    }

    pub(super) fn apply(&self, hidden: &mut Matrix, room: &mut Scratch) {
        let input = match self.normalizes_first {
            true => self.norm.apply_into(hidden, &mut room.normalized),
            false => &*hidden,
        };
        if let Some(gate) = &self.gate {
            gate.apply(input, Finish::Store, &mut room.projected);
            Silu {}.map_mut(&mut room.projected.values);
            self.expand.apply(input, Finish::Store, &mut room.expanded);
            let gated = room.expanded.values.iter_mut().zip(&room.projected.values);
            gated.for_each(|(value, gate)| *value *= gate);
        } else {
            self.expand.apply(input, Finish::Gelu, &mut room.expanded);
        }
        self.contract.apply(&room.expanded, Finish::Add, hidden);
        if !self.normalizes_first {
            self.norm.apply(hidden);
        }
    }

    pub(super) fn linears(&mut self) -> impl Iterator<Item = &mut Linear> {
        [&mut self.expand, &mut self.contract].into_iter().chain(&mut self.gate)
    }
}
