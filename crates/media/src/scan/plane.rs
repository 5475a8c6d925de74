//! A rectangle of levels, and the filters that work on one.

#[derive(Clone, Default)]
pub struct Plane {
    pub width: usize,
    pub height: usize,
    pub levels: Vec<u8>,
}

/// Where each pixel of a new plane lies in an old one: `origin + x * across + y * down`.
pub struct View {
    pub size: [usize; 2],
    pub origin: [f32; 2],
    pub across: [f32; 2],
    pub down: [f32; 2],
}

/// Steps that double, and add up to `reach`.
fn steps(reach: usize) -> impl Iterator<Item = usize> {
    let mut covered = 0;
    std::iter::from_fn(move || {
        let step = (covered + 1).min(reach - covered);
        covered += step;
        (step > 0).then_some(step)
    })
}

/// Inlined, it no longer knows that two rows of one plane are apart, and goes byte by byte.
#[inline(never)]
fn merge(into: &mut [u8], from: &[u8], pick: impl Fn(u8, u8) -> u8) {
    into.iter_mut().zip(from).for_each(|(level, other)| *level = pick(*level, *other));
}

/// The weights of four pixels in a row, for a place that is `past` the second (Catmull-Rom).
fn cubic_weights(past: f32) -> [f32; 4] {
    let rest = 1.0 - past;
    let near = |distance: f32| 1.0 + distance * distance * (1.5 * distance - 2.5);
    [-0.5 * past * rest * rest, near(past), near(rest), -0.5 * rest * past * past]
}

impl Plane {
    pub fn rows(&self) -> std::slice::ChunksExact<'_, u8> {
        self.levels.chunks_exact(self.width)
    }

    pub fn row_mut(&mut self, y: usize) -> &mut [u8] {
        &mut self.levels[y * self.width..][..self.width]
    }

    pub fn map(mut self, change: impl Fn(u8) -> u8) -> Self {
        self.levels.iter_mut().for_each(|level| *level = change(*level));
        self
    }

    pub fn merged(mut self, other: &Self, pick: impl Fn(u8, u8) -> u8) -> Self {
        merge(&mut self.levels, &other.levels, pick);
        self
    }

    /// Ink of the level `black` and over becomes black, and the faintest becomes paper.
    pub fn toned(self, black: u8) -> Self {
        let white = black / 10;
        let scale = 255.0 / f32::from(black - white);
        self.map(|level| (f32::from(level.saturating_sub(white)) * scale + 0.5) as u8)
    }

    /// A file of this ink, toned, on white paper.
    pub fn into_pgm(self, black: u8) -> Vec<u8> {
        let mut pgm = format!("P5\n{} {}\n255\n", self.width, self.height).into_bytes();
        pgm.extend(self.toned(black).map(|level| !level).levels);
        pgm
    }

    pub fn histogram(&self) -> [usize; 256] {
        let mut counts = [0; 256];
        self.levels.iter().for_each(|level| counts[usize::from(*level)] += 1);
        counts
    }

    /// Each level becomes the one that `pick` prefers among all within reach, across and down.
    pub fn spread(mut self, reach: [usize; 2], pick: impl Fn(u8, u8) -> u8 + Copy) -> Self {
        let (width, height) = (self.width, self.height);
        let mut before = vec![0; width];
        for row in self.levels.chunks_exact_mut(width) {
            for step in steps(reach[0].min(width - 1)) {
                before.copy_from_slice(row);
                merge(row, &before[step..], pick);
                merge(&mut row[step..], &before, pick);
            }
        }
        for step in steps(reach[1].min(height - 1)) {
            for y in step..height {
                let (above, below) = self.levels.split_at_mut(y * width);
                merge(&mut above[(y - step) * width..][..width], below, pick);
            }
            for y in (step..height).rev() {
                let (above, below) = self.levels.split_at_mut(y * width);
                merge(&mut below[..width], &above[(y - step) * width..], pick);
            }
        }
        self
    }

    /// Each square of `factor` pixels a side becomes its mean.
    pub fn shrunk(self, factor: usize) -> Self {
        if factor <= 1 {
            return self;
        }
        let (width, height) = (self.width.div_ceil(factor), self.height.div_ceil(factor));
        let mut levels = Vec::with_capacity(width * height);
        let mut sums = vec![0_u32; self.width];
        for band in self.levels.chunks(factor * self.width) {
            sums.fill(0);
            for row in band.chunks_exact(self.width) {
                sums.iter_mut().zip(row).for_each(|(sum, level)| *sum += u32::from(*level));
            }
            let rows = band.len() / self.width;
            let mean = |sums: &[u32]| (sums.iter().sum::<u32>() / (rows * sums.len()) as u32) as u8;
            levels.extend(sums.chunks(factor).map(mean));
        }
        Self { width, height, levels }
    }

    /// Each pixel gives a quarter of itself to either side, across and then down.
    pub fn softened(mut self) -> Self {
        let blend = |into: &mut [u8], before: &[u8], own: &[u8], after: &[u8]| {
            for (level, ((a, b), c)) in into.iter_mut().zip(before.iter().zip(own).zip(after)) {
                *level = ((u16::from(*a) + 2 * u16::from(*b) + u16::from(*c) + 2) / 4) as u8;
            }
        };
        let width = self.width;
        if width < 3 || self.height < 3 {
            return self;
        }
        let mut across = self.levels.clone();
        for (into, row) in across.chunks_exact_mut(width).zip(self.rows()) {
            blend(&mut into[1..], row, &row[1..], &row[2..]);
        }
        blend(&mut self.levels[width..], &across, &across[width..], &across[2 * width..]);
        self
    }

    /// What lies outside this plane is 0.
    pub fn viewed(&self, view: &View) -> Self {
        let [width, height] = view.size;
        let mut levels = Vec::with_capacity(width * height);
        for y in 0..height {
            let start = [0, 1].map(|axis| view.origin[axis] + y as f32 * view.down[axis]);
            let place = |x: usize| [0, 1].map(|axis| start[axis] + x as f32 * view.across[axis]);
            levels.extend((0..width).map(|x| self.level_at(place(x))));
        }
        Self { width, height, levels }
    }

    #[inline(always)]
    fn level_at(&self, [x, y]: [f32; 2]) -> u8 {
        // A float becomes 32 bits much faster than 64.
        let [column, row] = [x, y].map(|at| at as u32);
        if x < 0.0 || y < 0.0 || column as usize >= self.width || row as usize >= self.height {
            return 0;
        }
        let square = self.square_at(column as usize, row as usize);
        // Most of a page is blank.
        if square[1][1] | square[1][2] | square[2][1] | square[2][2] == 0 {
            return 0;
        }
        let (across, down) = (cubic_weights(x - column as f32), cubic_weights(y - row as f32));
        let along = |y: usize| (0..4).map(|x| across[x] * f32::from(square[y][x])).sum::<f32>();
        ((0..4).map(|y| down[y] * along(y)).sum::<f32>() + 0.5) as u8
    }

    /// Four rows of four levels, from one before the pixel to two after. The edges repeat.
    #[inline(always)]
    fn square_at(&self, x: usize, y: usize) -> [[u8; 4]; 4] {
        let around = |at: usize, length: usize| {
            [at.saturating_sub(1), at, (at + 1).min(length - 1), (at + 2).min(length - 1)]
        };
        let mut square = [[0; 4]; 4];
        for (levels, y) in square.iter_mut().zip(around(y, self.height)) {
            let row = &self.levels[y * self.width..][..self.width];
            let inside = row.get(x.wrapping_sub(1)..).and_then(<[u8]>::first_chunk).copied();
            *levels = inside.unwrap_or_else(|| around(x, self.width).map(|x| row[x]));
        }
        square
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spreading_picks_among_exactly_the_pixels_within_reach() {
        let (width, height) = (13, 9);
        let levels: Vec<u8> = (0..width * height).map(|at| (at * at * 31 % 251) as u8).collect();
        let plane = Plane { width, height, levels };
        for reach in [[0, 0], [1, 0], [2, 5], [6, 3], [40, 40]] {
            let spread = plane.clone().spread(reach, u8::max);
            for at in 0..width * height {
                let is_near = |other: &usize| {
                    (other % width).abs_diff(at % width) <= reach[0]
                        && (other / width).abs_diff(at / width) <= reach[1]
                };
                let most = (0..width * height).filter(is_near).map(|at| plane.levels[at]).max();
                assert_eq!(Some(spread.levels[at]), most, "{reach:?} at {at}");
            }
        }
    }
}
