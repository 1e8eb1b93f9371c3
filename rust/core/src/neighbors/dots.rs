//! Integer products of rows of codes. Sums wrap around at 32 bits.
//!
//! Bytes are below 128, so x86's multiply-and-add of byte pairs cannot saturate. The plain loops are
//! ones that compilers turn into NEON's widening multiplies.

#[cfg(target_arch = "x86_64")]
use std::arch::x86_64::*;

use crate::runtime::{InstructionSet, Simd};

pub(crate) const TILE: usize = 4;

#[derive(Clone, Copy)]
#[repr(C, align(64))]
pub(crate) struct Chunk(pub [u8; 64]);

type Tile<'a, const ROWS: usize = TILE> = [&'a [Chunk]; ROWS];

/// Of each of `left` with each of `right`, where a chunk holds 64 numbers of seven bits.
#[inline(always)]
pub(crate) fn dots<const R: usize>(simd: Simd, left: Tile<R>, right: Tile) -> [[i32; TILE]; R] {
    match simd.0 {
        // SAFETY: the variant and the guard prove the features.
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512(_) if is_x86_feature_detected!("avx512vnni") => unsafe {
            vnni(left, right)
        },
        // SAFETY: either variant proves the features.
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512(_) | InstructionSet::Avx2(_) => unsafe { avx2(left, right) },
        _ => plain(left, right, |a, b| {
            let product = |(&a, &b)| i32::from(a) * i32::from(b);
            a.iter().zip(b).map(product).sum()
        }),
    }
}

/// The same where a chunk holds 32 little-endian `i16`, none of them the lowest.
#[inline(always)]
pub(super) fn fine_dots(simd: Simd, left: Tile, right: Tile) -> [[i32; TILE]; TILE] {
    match simd.0 {
        // SAFETY: either variant proves the features.
        #[cfg(target_arch = "x86_64")]
        InstructionSet::Avx512(_) | InstructionSet::Avx2(_) => unsafe { fine_avx2(left, right) },
        _ => plain(left, right, |a, b| {
            let number = |bytes: &[u8; 2]| i32::from(i16::from_le_bytes(*bytes));
            let pairs = a.as_chunks().0.iter().zip(b.as_chunks().0);
            pairs.fold(0, |sum, (a, b)| sum.wrapping_add(number(a) * number(b)))
        }),
    }
}

fn plain<const R: usize>(
    left: Tile<R>,
    right: Tile,
    chunk: impl Fn(&[u8; 64], &[u8; 64]) -> i32,
) -> [[i32; TILE]; R] {
    let dot = |a: &[Chunk], b: &[Chunk]| {
        let products = a.iter().zip(b).map(|(a, b)| chunk(&a.0, &b.0));
        products.fold(0, i32::wrapping_add)
    };
    left.map(|a| right.map(|b| dot(a, b)))
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f,avx512vnni")]
fn vnni<const R: usize>(left: Tile<R>, right: Tile) -> [[i32; TILE]; R] {
    // SAFETY: both types are 64 plain bytes.
    let load = |chunk: &Chunk| unsafe { std::mem::transmute::<Chunk, __m512i>(*chunk) };
    let length = left[0].len();
    assert!(left.iter().chain(&right).all(|code| code.len() == length));
    let mut sums = [[_mm512_setzero_si512(); TILE]; TILE];
    for chunk in 0..length {
        for (sums, a) in sums.iter_mut().zip(left) {
            for (sum, b) in sums.iter_mut().zip(right) {
                *sum = _mm512_dpbusd_epi32(*sum, load(&a[chunk]), load(&b[chunk]));
            }
        }
    }
    // A transposing sum: each step halves the registers and keeps the columns apart.
    let twos = |a, b| _mm512_add_epi32(_mm512_unpacklo_epi32(a, b), _mm512_unpackhi_epi32(a, b));
    let fours = |a, b| _mm512_add_epi32(_mm512_unpacklo_epi64(a, b), _mm512_unpackhi_epi64(a, b));
    let quarters = |a, b| {
        _mm512_add_epi32(
            _mm512_shuffle_i32x4(a, b, 0x88),
            _mm512_shuffle_i32x4(a, b, 0xdd),
        )
    };
    let row = |r: usize| fours(twos(sums[r][0], sums[r][1]), twos(sums[r][2], sums[r][3]));
    let all = quarters(quarters(row(0), row(1)), quarters(row(2), row(3)));
    // SAFETY: both types are sixteen `i32`.
    let all = unsafe { std::mem::transmute::<__m512i, [[i32; TILE]; TILE]>(all) };
    std::array::from_fn(|r| all[r])
}

#[cfg(target_arch = "x86_64")]
#[inline(always)]
pub(super) fn halves(chunk: &Chunk) -> [__m256i; 2] {
    // SAFETY: both types are 64 plain bytes.
    unsafe { std::mem::transmute(*chunk) }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn totals([a, b, c, d]: [__m256i; TILE]) -> [i32; TILE] {
    let both = _mm256_hadd_epi32(_mm256_hadd_epi32(a, b), _mm256_hadd_epi32(c, d));
    let row = _mm_add_epi32(
        _mm256_castsi256_si128(both),
        _mm256_extracti128_si256(both, 1),
    );
    // SAFETY: both types are four `i32`.
    unsafe { std::mem::transmute(row) }
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn avx2<const R: usize>(left: Tile<R>, right: Tile) -> [[i32; TILE]; R] {
    let length = left[0].len();
    assert!(left.iter().chain(&right).all(|code| code.len() == length));
    let mut products = [[0; TILE]; R];
    // Sixteen registers hold the sums of one row and its operands.
    for (products, a) in products.iter_mut().zip(left) {
        // A sum of four products fits `u16`, but the instruction that widens it reads `i16`. So
        // 2^15 is subtracted from each such sum, and the totals start higher by the same amount.
        let mut sums = [_mm256_set1_epi32((length as i32).wrapping_shl(16)); TILE];
        for chunk in 0..length {
            for (sum, b) in sums.iter_mut().zip(right) {
                let ([a0, a1], [b0, b1]) = (halves(&a[chunk]), halves(&b[chunk]));
                let fours =
                    _mm256_add_epi16(_mm256_maddubs_epi16(a0, b0), _mm256_maddubs_epi16(a1, b1));
                let signed = _mm256_xor_si256(fours, _mm256_set1_epi16(i16::MIN));
                *sum = _mm256_add_epi32(*sum, _mm256_madd_epi16(signed, _mm256_set1_epi16(1)));
            }
        }
        *products = totals(sums);
    }
    products
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx2")]
fn fine_avx2(left: Tile, right: Tile) -> [[i32; TILE]; TILE] {
    let length = left[0].len();
    assert!(left.iter().chain(&right).all(|code| code.len() == length));
    let mut products = [[0; TILE]; TILE];
    // Sixteen registers hold the sums of two rows and their operands.
    for (products, rows) in products.chunks_mut(2).zip(left.as_chunks::<2>().0) {
        let mut sums = [[_mm256_setzero_si256(); TILE]; 2];
        for chunk in 0..length {
            for (c, b) in right.iter().enumerate() {
                for (sums, a) in sums.iter_mut().zip(rows) {
                    let ([a0, a1], [b0, b1]) = (halves(&a[chunk]), halves(&b[chunk]));
                    let both =
                        _mm256_add_epi32(_mm256_madd_epi16(a0, b0), _mm256_madd_epi16(a1, b1));
                    sums[c] = _mm256_add_epi32(sums[c], both);
                }
            }
        }
        (products[0], products[1]) = (totals(sums[0]), totals(sums[1]));
    }
    products
}
