//! A discriminant's arithmetic on the compute threads, in parts that each take one turn.

use std::sync::Arc;

use rayon::prelude::*;
use weirgate_nn::{Basis, Moments, Solution};
use weirgate_slots::{ModelFault, SlotError, Turns};

use super::embedding::{Embedding, Kernel, Sight};

pub const PART_ROWS: usize = 1_024;
/// The products that take as long as a token of the largest model.
const PRODUCTS_PER_TOKEN: usize = 40_000_000;
const USUAL_CHANNELS: usize = 2_304;
pub const DAMAGED: ModelFault = ModelFault("an embedding is damaged");

#[derive(Clone)]
pub struct Row {
    /// `None` for a label's name.
    pub example: Option<usize>,
    pub key: u64,
    pub label: usize,
    pub embedding: Embedding,
}

/// Rows against the landmarks, on the compute threads.
#[derive(Clone)]
pub struct Bench<'a> {
    pub turns: &'a Turns<'a>,
    pub landmarks: Arc<[Sight]>,
    pub kernel: Kernel,
}

impl Bench<'_> {
    pub async fn run<Output: Send + 'static>(
        &self,
        row_count: usize,
        work: impl Fn() -> Result<Output, ModelFault> + Send + Sync + 'static,
    ) -> Result<Output, SlotError> {
        let size = self.landmarks.len();
        self.turns
            .run(row_count * size * (USUAL_CHANNELS + 2 * size) / PRODUCTS_PER_TOKEN, work)
            .await
    }

    /// `work` gets the rows' likenesses to the landmarks, and their labels.
    async fn on<Output: Send + 'static>(
        &self,
        rows: &[Row],
        work: impl Fn(&[Vec<f32>], &[usize]) -> Output + Send + Sync + 'static,
    ) -> Result<Output, SlotError> {
        let (rows, landmarks, kernel) = (rows.to_vec(), Arc::clone(&self.landmarks), self.kernel);
        let likenesses = move |row: &Row| Some(kernel.row(&row.embedding.sight()?, &landmarks));
        self.run(rows.len(), move || {
            let all: Option<Vec<_>> = rows.par_iter().map(&likenesses).collect();
            Ok(work(&all.ok_or(DAMAGED)?, &rows.iter().map(|row| row.label).collect::<Vec<_>>()))
        })
        .await
    }

    /// The first of `rows` are the landmarks.
    pub async fn solve(
        &self,
        rows: &[Row],
        label_count: usize,
        shrinkage: f32,
    ) -> Result<Arc<Solution>, SlotError> {
        let (first, rest) = rows.split_at(self.landmarks.len());
        let begin = move |rows: &[Vec<f32>], labels: &[usize]| {
            let basis = Basis::new(rows);
            (basis.moments(rows, labels, label_count), Arc::new(basis))
        };
        let (mut moments, basis): (Moments, _) = self.on(first, begin).await?;
        for part in rest.chunks(PART_ROWS) {
            let basis = Arc::clone(&basis);
            let sum = self.on(part, move |rows, labels| basis.moments(rows, labels, label_count));
            moments.add(&sum.await?);
        }
        self.run(first.len(), move || Ok(Arc::new(basis.solve(&moments, shrinkage)))).await
    }

    pub async fn left_out(
        &self,
        solution: &Arc<Solution>,
        rows: &[Row],
    ) -> Result<Vec<Vec<f32>>, SlotError> {
        if rows.is_empty() {
            return Ok(Vec::new());
        }
        let solution = Arc::clone(solution);
        self.on(rows, move |rows, labels| solution.left_out(rows, labels)).await
    }
}
