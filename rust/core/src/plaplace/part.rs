//! One part of a graph that is spread over several processes.
//!
//! A part has the whole rows of its own nodes. Their neighbours in other parts follow as nodes with
//! empty rows, whose values the caller brings up to date. So the equation and its check are exact
//! at every own node, and a field is a bound on the whole graph once it passes in every part.

use super::certificate::{Side, verify};
use super::equations::Equations;
use super::search::{ChangeSums, sweep};
use crate::error::{Result, require};
use crate::graph::Csr;
use crate::graph::columns::with_lanes;
use crate::graph::operator::Operator;
use crate::graph::pass::Direction;
use crate::graph::renumbered::{relative_degree, row_scale};
use crate::graph::rows::{BLOCK_ALIGN, Rows, Value};
use crate::runtime::lanes::{F64x2, F64x16, Lanes, Real};
use crate::runtime::{Isa, Task, parallel, vectorize};

/// As `with_lanes`, but with lanes that are at least as precise as `$real`.
macro_rules! with_precision {
    ($width:expr, $real:ty, $lanes:ident => $body:expr) => {
        if $width > 4 && size_of::<$real>() == 8 {
            type $lanes = F64x16;
            $body
        } else if $width == 2 {
            type $lanes = F64x2;
            $body
        } else {
            with_lanes!($width, $lanes => $body)
        }
    };
}

/// Its tables are row-major, with a row for each node.
pub struct Part {
    rows: Rows,
    held: Vec<u16>,
    operator: Operator,
    degree: Vec<f64>,
    weighted: Option<Vec<Operator>>,
}

impl Part {
    /// The equation applies at the `free` nodes. `unit` asks for the weighted form, and is the
    /// largest weight of the whole graph.
    pub fn new(
        matrix: &Csr,
        free: &[bool],
        p: f64,
        unit: Option<f64>,
        task: &Task,
    ) -> Result<Self> {
        let (n, operator) = (matrix.n_rows(), Operator::new(p)?);
        let largest = unit.unwrap_or(f64::MAX).min(f64::MAX);
        require!(
            matrix.weights().iter().all(|&w| w > 0.0 && w <= largest),
            "the weights must be positive, finite, and at most the unit."
        );
        require!(
            free.len() == n && (0..n).all(|i| !(free[i] && matrix.row_weights(i).is_empty())),
            "free must have an entry for each node, and a free node needs an edge."
        );
        let rows = Rows::new(n, task, |i| {
            let (largest, sum) = row_scale(matrix.row_weights(i));
            let share = 1.0 / sum;
            matrix.row(i).map(move |(j, w)| (j, w / largest * share))
        })?;
        let unit = unit.filter(|_| operator.player > 0.0);
        let degrees =
            |unit| (0..n).map(move |i| relative_degree(row_scale(matrix.row_weights(i)), unit));
        let degree = Vec::from_iter(unit.into_iter().flat_map(degrees));
        let stepping = |(i, &degree)| operator.stepping(degree, rows.weights(i));
        Ok(Self {
            weighted: unit.map(|_| degree.iter().enumerate().map(stepping).collect()),
            held: free
                .iter()
                .map(|&free| if free { 0 } else { u16::MAX })
                .collect(),
            rows,
            operator,
            degree,
        })
    }

    /// The table after so many sweeps for `u = T u + payoff`, with a payoff for each column.
    pub fn swept<T: Real>(
        &self,
        table: &[T],
        payoffs: &[f64],
        sweeps: usize,
        task: &Task,
    ) -> Result<Vec<T>> {
        let mut result = vec![T::of(0.0); table.len()];
        for own in self.batches(table, payoffs.len())? {
            with_precision!(own.width, T, V => {
                let (mut field, payoff) = (own.field::<V, _>(self, table), own.row(payoffs, 0));
                let mut changes = ChangeSums::new(&self.rows, BLOCK_ALIGN);
                for _ in 0..sweeps {
                    task.check()?;
                    sweep(self.equations(task), &mut field, payoff, V::all(1.0), &mut changes);
                }
                own.write(&field, &mut result);
            });
        }
        Ok(result)
    }

    /// `T u - u` at the free nodes, in the units of a sweep, and 0 at the others.
    pub fn residuals<T: Real>(&self, table: &[T], columns: usize, task: &Task) -> Result<Vec<T>> {
        let mut result = vec![T::of(0.0); table.len()];
        for own in self.batches(table, columns)? {
            with_precision!(own.width, T, V => {
                own.write(&self.changes(own.field::<V, _>(self, table), task), &mut result);
            });
        }
        Ok(result)
    }

    /// For each column, whether it is proven a supersolution here, or else a subsolution.
    pub fn check(
        &self,
        table: &[f64],
        columns: usize,
        is_upper: bool,
        task: &Task,
    ) -> Result<Vec<bool>> {
        let (side, mut passed) = (if is_upper { Side::Upper } else { Side::Lower }, Vec::new());
        for own in self.batches(table, columns)? {
            let lanes = with_precision!(own.width, f64, V => {
                verify(self.equations(task), &mut own.field::<V, _>(self, table), side)
            });
            passed.extend((0..own.width).map(|lane| lanes & 1 << lane != 0));
        }
        Ok(passed)
    }

    fn changes<V: Value>(&self, mut field: Vec<V>, task: &Task) -> Vec<V> {
        let (mut changes, equations) = (vec![V::all(0.0); self.rows.len()], self.equations(task));
        let blocks = self
            .rows
            .pass(&mut field)
            .into_iter()
            .zip(self.rows.split(&mut changes));
        parallel(blocks, |(block, changes)| {
            vectorize!(task.simd, |isa| {
                let nodes = block.nodes(Direction::Forward).zip(changes);
                for (i, slot) in nodes.filter(|&(i, _)| self.held[i] == 0) {
                    *slot = equations.change(&block, isa, i).0;
                }
            });
        });
        changes
    }

    fn equations<'a>(&'a self, task: &Task) -> Equations<'a> {
        Equations {
            rows: &self.rows,
            held: &self.held,
            operator: self.operator,
            weighted: self.weighted.as_deref(),
            degree: &self.degree,
            simd: task.simd,
        }
    }

    fn batches(&self, table: &[impl Real], stride: usize) -> Result<impl Iterator<Item = Span>> {
        require!(
            stride > 0 && Some(table.len()) == self.rows.len().checked_mul(stride),
            "the table must have one row for each node, and at least one column."
        );
        Ok((0..stride).step_by(F64x16::N).map(move |first| Span {
            first,
            width: F64x16::N.min(stride - first),
            stride,
        }))
    }
}

/// Up to 16 neighbouring columns of a table.
struct Span {
    first: usize,
    width: usize,
    stride: usize,
}

impl Span {
    fn row<V: Lanes>(&self, table: &[impl Real], i: usize) -> V {
        let (row, mut value) = (
            &table[i * self.stride + self.first..][..self.width],
            V::all(0.0),
        );
        for (lane, &x) in value.lanes_mut().iter_mut().zip(row) {
            *lane = Real::of(x.into());
        }
        value
    }

    fn field<V: Lanes, T: Real>(&self, part: &Part, table: &[T]) -> Vec<V> {
        // Where the rows fill the lanes, their length is known, and a copy is a few instructions.
        if self.stride == V::N {
            let row = |row: &[T]| V::from_fn(|lane| row[lane].into());
            return part.rows.field(|i| row(&table[i * V::N..][..V::N]));
        }
        part.rows.field(|i| self.row(table, i))
    }

    fn write<V: Lanes, T: Real>(&self, field: &[V], table: &mut [T]) {
        if self.stride == V::N {
            for (row, value) in table.chunks_exact_mut(V::N).zip(field) {
                (0..V::N).for_each(|lane| row[lane] = T::of(value.get(lane)));
            }
            return;
        }
        for (row, value) in table.chunks_mut(self.stride).zip(field) {
            for (slot, &x) in row[self.first..][..self.width]
                .iter_mut()
                .zip(value.lanes())
            {
                *slot = T::of(x.into());
            }
        }
    }
}
