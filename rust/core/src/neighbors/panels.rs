//! Reduced points in panels of 16, with a point in each lane, so that no product needs a sum
//! across a register.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;
use std::ops::Range;

use super::dots::{Chunk, TILE};
use super::reduced::{AXES, Point};
use crate::runtime::lanes::{F32x16, Lanes};
use crate::runtime::{InstructionSet, Isa, Simd, tabulate, vectorize};

pub(super) const PANEL: usize = 16;
/// What is added to a step, to store it without a sign.
const ZERO: i8 = 64;
/// The number of an empty lane.
pub(super) const EMPTY: u32 = u32::MAX;

pub(super) struct Panels {
    /// A chunk holds four coordinates of each point.
    chunks: Vec<Chunk>,
    stride: usize,
    /// For each panel: minus twice the scales, and the squares.
    headers: Vec<[F32x16; 2]>,
    pub members: Vec<[u32; PANEL]>,
}

impl Panels {
    pub fn new(points: &[Point], members: Vec<[u32; PANEL]>, width: usize) -> Self {
        let point = |panel: usize, lane: usize| points.get(members[panel][lane] as usize);
        let stride = width / 4;
        let chunks = tabulate(members.len() * stride, |chunk| {
            let mut bytes = [0; 64];
            for (lane, four) in bytes.as_chunks_mut::<4>().0.iter_mut().enumerate() {
                if let Some(point) = point(chunk / stride, lane) {
                    *four =
                        point.steps.as_chunks().0[chunk % stride].map(|step| (step + ZERO) as u8);
                }
            }
            Chunk(bytes)
        });
        let headers = tabulate(members.len(), |panel| {
            let lanes = |value: fn(&Point) -> f32, empty| {
                F32x16(std::array::from_fn(|lane| {
                    point(panel, lane).map_or(empty, value)
                }))
            };
            [
                lanes(|point| -2.0 * point.scale, 0.0),
                lanes(|point| point.square, f32::MAX),
            ]
        });
        Self {
            chunks,
            stride,
            headers,
            members,
        }
    }

    /// All of `points`, in their order.
    pub fn of_all(points: &[Point], width: usize) -> Self {
        let all: Vec<_> = (0..points.len() as u32).collect();
        Self::new(points, all.chunks(PANEL).map(filled).collect(), width)
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    /// Writes each query's squared distances to a run of panels into `out`, from its start there.
    /// They lack the query's own square, and are `f32::MAX` where they would not be finite.
    pub fn distances(
        &self,
        simd: Simd,
        queries: &[(&Query, usize)],
        panels: Range<usize>,
        out: &mut [F32x16],
    ) {
        vectorize!(simd, |isa| {
            for tile in queries.chunks(TILE) {
                let steps = |r: usize| &tile[r.min(tile.len() - 1)].0.steps;
                let steps = [steps(0), steps(1), steps(2), steps(3)];
                for (k, panel) in panels.clone().enumerate() {
                    let products = products(
                        simd,
                        steps,
                        &self.chunks[panel * self.stride..][..self.stride],
                    );
                    let [scales, squares] = self.headers[panel];
                    for (&(query, start), products) in tile.iter().zip(&products) {
                        let exact = F32x16(std::array::from_fn(|lane| {
                            (products[lane] - query.bias) as f32
                        }));
                        let scales = isa.load(scales) * isa.load(F32x16::splat(query.scale));
                        let distances = isa.load(squares) + isa.load(exact) * scales;
                        out[start + k] = distances.min(isa.load(F32x16::splat(f32::MAX))).0;
                    }
                }
            }
        });
    }
}

/// Up to 16 numbers, and then empty lanes.
pub(super) fn filled(members: &[u32]) -> [u32; PANEL] {
    std::array::from_fn(|lane| members.get(lane).copied().unwrap_or(EMPTY))
}

pub(super) struct Query {
    steps: [i8; AXES],
    scale: f32,
    /// What the offset `ZERO` adds to its products.
    bias: i32,
}

impl From<&Point> for Query {
    fn from(&Point { steps, scale, .. }: &Point) -> Self {
        let bias = i32::from(ZERO) * steps.iter().map(|&step| i32::from(step)).sum::<i32>();
        Self { steps, scale, bias }
    }
}

type Products = [[i32; PANEL]; TILE];

#[inline(always)]
fn products(simd: Simd, queries: [&[i8; AXES]; TILE], panel: &[Chunk]) -> Products {
    match simd.0 {
        // SAFETY: the variant and the guard prove the features.
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512(_) if is_x86_feature_detected!("avx512vnni") => unsafe {
            vnni(queries, panel)
        },
        // SAFETY: either variant proves the features.
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512(_) | InstructionSet::Avx2(_) => unsafe { avx2(queries, panel) },
        _ => queries.map(|query| {
            let mut sums = [0; PANEL];
            for (chunk, steps) in panel.iter().zip(query.as_chunks::<4>().0) {
                for (sum, bytes) in sums.iter_mut().zip(chunk.0.as_chunks::<4>().0) {
                    *sum += (0..4)
                        .map(|k| i32::from(bytes[k]) * i32::from(steps[k]))
                        .sum::<i32>();
                }
            }
            sums
        }),
    }
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn four(query: &[i8; AXES], chunk: usize) -> i32 {
    i32::from_le_bytes(query.as_chunks().0[chunk % (AXES / 4)].map(|step| step as u8))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vnni")]
fn vnni(queries: [&[i8; AXES]; TILE], panel: &[Chunk]) -> Products {
    // Two sums for each query hide the latency of the instruction.
    let mut sums = [[_mm512_setzero_si512(); 2]; TILE];
    for (k, pair) in panel.as_chunks::<2>().0.iter().enumerate() {
        // SAFETY: both types are 128 plain bytes.
        let pair = unsafe { std::mem::transmute::<[Chunk; 2], [__m512i; 2]>(*pair) };
        for (sums, query) in sums.iter_mut().zip(queries) {
            for (half, sum) in sums.iter_mut().enumerate() {
                let steps = _mm512_set1_epi32(four(query, 2 * k + half));
                *sum = _mm512_dpbusd_epi32(*sum, pair[half], steps);
            }
        }
    }
    let total = |r: usize| _mm512_add_epi32(sums[r][0], sums[r][1]);
    // SAFETY: both types are 64 `i32`.
    unsafe { std::mem::transmute([total(0), total(1), total(2), total(3)]) }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2(queries: [&[i8; AXES]; TILE], panel: &[Chunk]) -> Products {
    let mut sums = [[_mm256_setzero_si256(); 2]; TILE];
    for (k, [first, second]) in panel.as_chunks::<2>().0.iter().enumerate() {
        let (first, second) = (super::dots::halves(first), super::dots::halves(second));
        for (sums, query) in sums.iter_mut().zip(queries) {
            let a = _mm256_set1_epi32(four(query, 2 * k));
            let b = _mm256_set1_epi32(four(query, 2 * k + 1));
            for (half, sum) in sums.iter_mut().enumerate() {
                // Four products of up to 127 times 63 fit `i16`.
                let fours = _mm256_add_epi16(
                    _mm256_maddubs_epi16(first[half], a),
                    _mm256_maddubs_epi16(second[half], b),
                );
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(fours, _mm256_set1_epi16(1)));
            }
        }
    }
    // SAFETY: both types are 64 `i32`.
    unsafe { std::mem::transmute(sums) }
}
