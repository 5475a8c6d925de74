//! Reads a safetensors file one tensor at a time, so that the whole file is never in memory.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use safetensors::Dtype;
use safetensors::tensor::Metadata;

use crate::LoadError;

type Decode = fn(&[u8]) -> Vec<f32>;

const MAX_HEADER_BYTES: u64 = 100_000_000;
const VALUES_PER_READ: usize = 1 << 16;
/// It divides a read, so that no block lies in two.
pub const VALUES_PER_SCALE: usize = 32;

pub struct Weights {
    path: PathBuf,
    file: File,
    metadata: Metadata,
    data_offset: u64,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self, LoadError> {
        Self::read_header(path).map_err(|error| LoadError::unreadable(path, error))
    }

    fn read_header(path: &Path) -> io::Result<Self> {
        let mut file = File::open(path)?;
        let mut length = [0; 8];
        file.read_exact(&mut length)?;
        let header_bytes = u64::from_le_bytes(length);
        if header_bytes > MAX_HEADER_BYTES {
            return Err(io::Error::other("it is not a safetensors file"));
        }
        let mut header = vec![0; header_bytes as usize];
        file.read_exact(&mut header)?;
        let metadata: Metadata = serde_json::from_slice(&header)?;
        let data_offset = 8 + header_bytes;
        if file.metadata()?.len() != data_offset + metadata.data_len() as u64 {
            return Err(io::Error::other("it is cut off, or longer than its header says"));
        }
        Ok(Self { path: path.to_owned(), file, metadata, data_offset })
    }

    pub fn contains(&self, name: &str) -> bool {
        self.metadata.info(name).is_some()
    }

    pub fn read(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>, LoadError> {
        let mut values = Vec::new();
        self.read_in_parts(name, shape, |part, total| {
            values.reserve_exact(total - values.len());
            values.extend_from_slice(part);
        })?;
        Ok(values)
    }

    /// Zeros, for a layer that was trained without one.
    pub fn read_bias(&self, layer: &str, outputs: usize) -> Result<Vec<f32>, LoadError> {
        let name = format!("{layer}.bias");
        if self.contains(&name) { self.read(&name, &[outputs]) } else { Ok(vec![0.0; outputs]) }
    }

    /// Reads a tensor into half the memory of [`Self::read`].
    pub fn read_halves(&self, name: &str, shape: &[usize]) -> Result<Vec<f16>, LoadError> {
        let mut values = Vec::new();
        self.read_in_parts(name, shape, |part, total| {
            let start = values.len();
            values.reserve_exact(total - start);
            values.resize(start + part.len(), f16::ZERO);
            values[start..].convert_from_f32_slice(part);
        })?;
        Ok(values)
    }

    /// Reads a tensor as bytes, with a scale for each [`VALUES_PER_SCALE`] of them.
    pub fn read_bytes(
        &self,
        name: &str,
        shape: &[usize],
    ) -> Result<(Vec<i8>, Vec<f32>), LoadError> {
        let (mut values, mut scales) = (Vec::new(), Vec::new());
        self.read_in_parts(name, shape, |part, total| {
            values.reserve_exact(total - values.len());
            scales.reserve_exact(total.div_ceil(VALUES_PER_SCALE) - scales.len());
            for block in part.chunks(VALUES_PER_SCALE) {
                let peak = block.iter().fold(1e-12, |peak: f32, value| peak.max(value.abs()));
                let scale = peak / f32::from(i8::MAX);
                values.extend(block.iter().map(|value| (value / scale).round() as i8));
                scales.push(scale);
            }
        })?;
        Ok((values, scales))
    }

    /// Hands `take` each part of the tensor, with the tensor's count of values.
    fn read_in_parts(
        &self,
        name: &str,
        shape: &[usize],
        mut take: impl FnMut(&[f32], usize),
    ) -> Result<(), LoadError> {
        let fault = |reason: String| LoadError::unreadable(&self.path, format!("{name} {reason}"));
        let info = self.metadata.info(name).ok_or_else(|| fault("is missing".to_owned()))?;
        if info.shape != shape {
            return Err(fault(format!("has the shape {:?}, not {shape:?}", info.shape)));
        }
        let (value_bytes, decode): (usize, Decode) = match info.dtype {
            Dtype::F32 => (4, |bytes| values(bytes, f32::from_le_bytes)),
            Dtype::F16 => (2, |bytes| values(bytes, f16::from_le_bytes).to_f32_vec()),
            Dtype::BF16 => (2, |bytes| values(bytes, |pair| bf16::from_le_bytes(pair).to_f32())),
            other => return Err(fault(format!("has the unsupported type {other:?}"))),
        };
        let total: usize = shape.iter().product();
        let mut file = &self.file;
        let start = self.data_offset + info.data_offsets.0 as u64;
        file.seek(SeekFrom::Start(start)).map_err(|error| fault(error.to_string()))?;
        let mut buffer = vec![0; VALUES_PER_READ.min(total) * value_bytes];
        for first in (0..total).step_by(VALUES_PER_READ) {
            let bytes = &mut buffer[..VALUES_PER_READ.min(total - first) * value_bytes];
            file.read_exact(bytes).map_err(|error| fault(error.to_string()))?;
            take(&decode(bytes), total);
        }
        Ok(())
    }
}

fn values<const BYTES: usize, T>(bytes: &[u8], decode: impl Fn([u8; BYTES]) -> T) -> Vec<T> {
    bytes.as_chunks().0.iter().map(|&value| decode(value)).collect()
}
