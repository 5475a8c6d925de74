//! The connected patches of ink in a plane.

use std::ops::Range;

use super::plane::Plane;

/// The least level that counts as ink.
const INKED: u8 = 100;
/// Many times the letters of the densest page.
const MAX_MARKS: usize = 1_000_000;

/// `right` and `bottom` are just outside it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mark {
    pub left: f32,
    pub top: f32,
    pub right: f32,
    pub bottom: f32,
    pub ink_pixels: u32,
}

impl Mark {
    /// A place on the page, with no ink of its own.
    pub fn area([left, right]: [f32; 2], [top, bottom]: [f32; 2]) -> Self {
        Self { left, top, right, bottom, ink_pixels: 0 }
    }

    pub fn width(&self) -> f32 {
        self.right - self.left
    }

    pub fn height(&self) -> f32 {
        self.bottom - self.top
    }

    pub fn size(&self) -> f32 {
        self.width().max(self.height())
    }

    pub fn centre(&self) -> [f32; 2] {
        [(self.left + self.right) / 2.0, (self.top + self.bottom) / 2.0]
    }

    pub fn columns(&self) -> Range<usize> {
        self.left as usize..self.right as usize
    }

    pub fn rows(&self) -> Range<usize> {
        self.top as usize..self.bottom as usize
    }

    pub fn grown(&self, across: f32, down: f32) -> Self {
        let (left, right) = (self.left - across, self.right + across);
        Self { left, right, top: self.top - down, bottom: self.bottom + down, ..*self }
    }

    pub fn holds(&self, [x, y]: [f32; 2]) -> bool {
        (self.left..self.right).contains(&x) && (self.top..self.bottom).contains(&y)
    }

    pub fn joined(&self, other: &Self) -> Self {
        Self {
            left: self.left.min(other.left),
            top: self.top.min(other.top),
            right: self.right.max(other.right),
            bottom: self.bottom.max(other.bottom),
            ink_pixels: self.ink_pixels + other.ink_pixels,
        }
    }
}

/// The stretches of ink in one row.
pub fn runs(row: &[u8]) -> impl Iterator<Item = Range<usize>> {
    let mut end = 0;
    std::iter::from_fn(move || {
        let start = end + row[end..].iter().position(|level| *level >= INKED)?;
        end = start + row[start..].iter().take_while(|level| **level >= INKED).count();
        Some(start..end)
    })
}

fn root(parents: &mut [usize], mut index: usize) -> usize {
    while parents[index] != index {
        parents[index] = parents[parents[index]];
        index = parents[index];
    }
    index
}

/// A plane with too many marks is a texture, and has none.
pub fn marks_in(plane: &Plane) -> Vec<Mark> {
    let (mut marks, mut parents) = (Vec::<Mark>::new(), Vec::new());
    let (mut above, mut current) = (Vec::<(Range<usize>, usize)>::new(), Vec::new());
    for (y, row) in plane.rows().enumerate() {
        let mut passed = 0;
        for run in runs(row) {
            passed += above[passed..].iter().take_while(|(over, _)| over.end < run.start).count();
            let [left, top, right, bottom] = [run.start, y, run.end, y + 1].map(|at| at as f32);
            let mut mark = Mark { left, top, right, bottom, ink_pixels: run.len() as u32 };
            let mut owner = None;
            for (_, index) in above[passed..].iter().take_while(|(over, _)| over.start <= run.end) {
                let touched = root(&mut parents, *index);
                if owner != Some(touched) {
                    mark = mark.joined(&marks[touched]);
                    parents[touched] = *owner.get_or_insert(touched);
                }
            }
            let owner = owner.unwrap_or_else(|| {
                parents.push(marks.len());
                marks.push(mark);
                marks.len() - 1
            });
            marks[owner] = mark;
            current.push((run, owner));
        }
        if marks.len() > MAX_MARKS {
            return Vec::new();
        }
        std::mem::swap(&mut above, &mut current);
        current.clear();
    }
    let is_whole = |(index, _): &(usize, Mark)| parents[*index] == *index;
    marks.into_iter().enumerate().filter(is_whole).map(|(_, mark)| mark).collect()
}

/// Marks, filed by where their centres are.
#[derive(Default)]
pub struct Chart {
    /// In the order of their cells.
    pub marks: Vec<Mark>,
}

impl Chart {
    const BAND_PIXELS: f32 = 16.0;

    fn cell([x, y]: [f32; 2]) -> (u32, u32) {
        ((y / Self::BAND_PIXELS) as u32, x as u32)
    }

    pub fn new(mut marks: Vec<Mark>) -> Self {
        marks.sort_by_key(|mark| Self::cell(mark.centre()));
        Self { marks }
    }

    /// Those whose centres lie in `area`.
    pub fn within(&self, area: Mark) -> impl Iterator<Item = &Mark> {
        self.indexes_within(area).map(|index| &self.marks[index])
    }

    /// Those whose centres lie in none of the areas.
    pub fn outside(&self, areas: impl Iterator<Item = Mark>) -> Self {
        let mut marks: Vec<_> = self.marks.iter().copied().map(Some).collect();
        areas.flat_map(|area| self.indexes_within(area)).for_each(|index| marks[index] = None);
        Self { marks: marks.into_iter().flatten().collect() }
    }

    fn indexes_within(&self, area: Mark) -> impl Iterator<Item = usize> {
        let (top, left) = Self::cell([area.left, area.top]);
        let (bottom, right) = Self::cell([area.right, area.bottom]);
        let count_before = |cell| self.marks.partition_point(|it| Self::cell(it.centre()) < cell);
        (top..=bottom)
            .flat_map(move |band| count_before((band, left))..count_before((band, right + 1)))
            .filter(move |index| area.holds(self.marks[*index].centre()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arms_that_meet_lower_down_or_at_a_corner_are_one_mark() {
        let rows = ["#.#.#..#", "#.#.#...", ".####..#", "......#."];
        let levels = rows.concat().bytes().map(|cell| if cell == b'#' { 255 } else { 0 }).collect();
        let found = marks_in(&Plane { width: 8, height: 4, levels });
        let found: Vec<_> =
            found.iter().map(|it| (it.columns(), it.rows(), it.ink_pixels)).collect();
        assert_eq!(found, [(0..5, 0..3, 10), (7..8, 0..1, 1), (6..8, 2..4, 2)]);
    }
}
