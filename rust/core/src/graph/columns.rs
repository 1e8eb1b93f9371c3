//! Between the user's row-major tables and the solvers' fields.

use std::ops::Range;

use super::renumbered::RenumberedGraph;
use crate::error::{Result, require};
use crate::runtime::lanes::{F32x16, Lanes, Real};
use crate::runtime::{parallel, prefetch};

/// Rows are prefetched this many before their use.
const AHEAD: usize = 16;

/// Up to 16 neighbouring columns of a table with one row for each node.
pub(crate) struct Columns<'a> {
    pub renumbered: &'a RenumberedGraph,
    range: Range<usize>,
    stride: usize,
}

impl RenumberedGraph {
    /// Cuts the columns of `table` into batches.
    pub fn batches<T: Real>(&self, table: &[T], columns: usize) -> Result<Vec<Columns<'_>>> {
        require!(
            columns > 0 && table.len() == self.order.len() * columns,
            "the table must have one row for each node, and at least one column."
        );
        // Only a finite number times zero is zero.
        let finite = |all, &x: &T| all & (x * T::of(0.0) == T::of(0.0));
        require!(table.iter().fold(true, finite), "the table must be finite.");
        Ok(self.cut(columns))
    }

    /// The batches of any table with so many columns.
    pub fn cut(&self, columns: usize) -> Vec<Columns<'_>> {
        let batch = |first| Columns {
            renumbered: self,
            range: first..columns.min(first + F32x16::N),
            stride: columns,
        };
        (0..columns).step_by(F32x16::N).map(batch).collect()
    }
}

impl Columns<'_> {
    pub fn width(&self) -> usize {
        self.range.len()
    }

    /// The share of all columns that is finished when `done` of these is.
    pub fn progress(&self, done: f64) -> f64 {
        (self.range.start as f64 + done.clamp(0.0, 1.0) * self.width() as f64) / self.stride as f64
    }

    pub fn read<V: Lanes>(&self, table: &[impl Real]) -> Vec<V> {
        let order = &self.renumbered.order;
        let start = |node: u32| node as usize * self.stride + self.range.start;
        self.renumbered.walk.field(|place| {
            if let Some(&soon) = order.get(place + AHEAD) {
                prefetch(table.as_ptr().wrapping_add(start(soon)));
            }
            let (row, mut value) = (&table[start(order[place])..][..self.width()], V::all(0.0));
            for (lane, &x) in value.lanes_mut().iter_mut().zip(row) {
                *lane = Real::of(x.into());
            }
            value
        })
    }

    pub fn write<V: Lanes, T: Real>(&self, field: &[V], table: &mut [T]) {
        const STEP: usize = 2048;
        let chunks = table
            .chunks_mut(STEP * self.stride)
            .zip(self.renumbered.position.chunks(STEP));
        parallel(chunks, |(rows, places)| {
            for (k, (row, &place)) in rows.chunks_mut(self.stride).zip(places).enumerate() {
                if let Some(&soon) = places.get(k + AHEAD) {
                    prefetch(field.as_ptr().wrapping_add(soon as usize));
                }
                let lanes = field[place as usize].lanes();
                for (slot, &value) in row[self.range.clone()].iter_mut().zip(lanes) {
                    *slot = T::of(value.into());
                }
            }
        });
    }
}

/// Evaluates `$body` with `$lanes` as the cheapest type that holds `$width` columns. With few
/// columns the time goes to reading the edges, and `f32` values would not help.
macro_rules! with_lanes {
    ($width:expr, $lanes:ident => $body:expr) => {
        match $width {
            1 => {
                type $lanes = $crate::runtime::lanes::F64x1;
                $body
            }
            2..=4 => {
                type $lanes = $crate::runtime::lanes::F64x4;
                $body
            }
            _ => {
                type $lanes = $crate::runtime::lanes::F32x16;
                $body
            }
        }
    };
}
pub(crate) use with_lanes;
