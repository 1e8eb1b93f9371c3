//! Up to 16 columns of given values, scaled for the search.
//!
//! `T` commutes with shifting and scaling, so each column is solved with its values mapped onto
//! `[-1/2, 1/2]`. On every component the solution lies between the smallest and the largest value
//! given there. Where those two agree there is nothing to solve, so the component is *held*: its
//! values are fixed, like those of the labelled nodes.

use std::ops::Range;

use super::boundary::{Boundary, NONE};
use super::equations::Equations;
use crate::graph::operator::Operator;
use crate::graph::rows::Rows;
use crate::runtime::Task;
use crate::runtime::lanes::{F64x16, Lanes, mask};

/// The given values of one component.
#[derive(Clone)]
pub(super) struct GivenValues {
    pub low: F64x16,
    pub high: F64x16,
    /// Their mean after scaling: the first guess.
    mean: F64x16,
}

/// Up to 16 columns that are solved together.
pub(super) struct Batch<'a> {
    boundary: &'a Boundary<'a>,
    columns: Range<usize>,
    parts: Vec<GivenValues>,
    centre: F64x16,
    radius: F64x16,
    held: Vec<u16>,
    pub task: &'a Task,
}

impl<'a> Batch<'a> {
    pub fn new(boundary: &'a Boundary, columns: Range<usize>, task: &'a Task) -> Self {
        let (zero, infinity) = (F64x16::all(0.0), F64x16::all(f64::INFINITY));
        let empty = GivenValues {
            low: infinity,
            high: zero - infinity,
            mean: zero,
        };
        let parts = vec![empty.clone(); boundary.n_labeled_components];
        let mut batch = Self {
            boundary,
            columns,
            parts,
            centre: zero,
            radius: zero,
            held: Vec::new(),
            task,
        };
        let (mut whole, mut counts) = (empty, vec![0.0; boundary.n_labeled_components]);
        for place in boundary.labeled_places() {
            let (value, part) = (
                batch.given(place),
                boundary.labeled_component(place) as usize,
            );
            for range in [&mut batch.parts[part], &mut whole] {
                (range.low, range.high) = (range.low.min(value), range.high.max(value));
            }
            counts[part] += 1.0;
        }
        let half = F64x16::all(0.5);
        (batch.centre, batch.radius) = (
            whole.high * half + whole.low * half,
            whole.high * half - whole.low * half,
        );
        for place in boundary.labeled_places() {
            let part = boundary.labeled_component(place) as usize;
            let share = batch.scale::<F64x16>(batch.given(place)) * F64x16::all(1.0 / counts[part]);
            batch.parts[part].mean = batch.parts[part].mean + share;
        }
        // Unused lanes are left unheld, because the kernels are fastest when no lane is held. They
        // start at zero, and nothing reads their results.
        let constant = |part: &GivenValues| {
            let constant = mask::<F64x16>(|lane| part.low.get(lane) == part.high.get(lane));
            if constant == u16::MAX {
                constant
            } else {
                constant & batch.lanes()
            }
        };
        let constant: Vec<_> = batch.parts.iter().map(constant).collect();
        batch.held = (0..boundary.given.len())
            .map(|place| {
                if boundary.is_free(place) {
                    constant[boundary.labeled_component(place) as usize]
                } else {
                    u16::MAX
                }
            })
            .collect();
        batch
    }

    pub fn boundary(&self) -> &'a Boundary<'a> {
        self.boundary
    }

    pub fn operator(&self) -> Operator {
        self.boundary.operator
    }

    pub fn equations(&self) -> Equations<'_> {
        Equations {
            rows: self.rows(),
            held: &self.held,
            operator: self.operator(),
            weighted: self.boundary.weighted.as_deref(),
            degree: &self.boundary.renumbered.degree,
            simd: self.task.simd,
        }
    }

    pub fn columns(&self) -> Range<usize> {
        self.columns.clone()
    }

    /// The middle of the range of each column's given values.
    pub fn centre(&self) -> F64x16 {
        self.centre
    }

    /// Half that range, which unlike the range itself cannot overflow.
    pub fn radius(&self) -> F64x16 {
        self.radius
    }

    pub fn component(&self, part: u32) -> &GivenValues {
        &self.parts[part as usize]
    }

    /// At each position, the lanes whose value is fixed, so that the equation does not apply.
    pub fn held(&self) -> &[u16] {
        &self.held
    }

    pub fn rows(&self) -> &'a Rows {
        &self.boundary.renumbered.walk
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    fn lanes(&self) -> u16 {
        mask::<F64x16>(|lane| lane < self.width())
    }

    /// The lanes with anything to solve.
    pub fn active(&self) -> u16 {
        self.held.iter().fold(0, |active, held| active | !held) & self.lanes()
    }

    /// Reports the share of this batch that is done.
    pub fn report(&self, done: f64) {
        let columns = self.columns.start as f64 + done.clamp(0.0, 1.0) * self.width() as f64;
        self.task
            .report(columns / self.boundary.problem.columns as f64);
    }

    fn read(&self, table: &[f64], row: usize) -> F64x16 {
        let mut value = F64x16::all(0.0);
        value.0[..self.width()]
            .copy_from_slice(&table[row * self.boundary.problem.columns..][self.columns.clone()]);
        value
    }

    /// The values at a labelled position, in the user's units.
    pub fn given(&self, place: usize) -> F64x16 {
        self.read(
            self.boundary.problem.values,
            self.boundary.given[place] as usize,
        )
    }

    fn scale<V: Lanes>(&self, value: F64x16) -> V {
        V::from_fn(|lane| match self.radius.get(lane) {
            0.0 => 0.0,
            radius => ((value.get(lane) - self.centre.get(lane)) / radius / 2.0).clamp(-0.5, 0.5),
        })
    }

    /// The scaled value at a position in the lanes where it is held, and a guess in the others.
    pub fn initial<V: Lanes>(&self, place: usize) -> V {
        match (
            self.boundary.given[place],
            self.boundary.labeled_component(place),
        ) {
            (_, NONE) => V::all(0.0),
            (NONE, part) => self.parts[part as usize].mean.cast(),
            _ => self.scale(self.given(place)),
        }
    }

    pub fn first_guess<V: Lanes>(&self) -> Vec<V> {
        self.rows()
            .field(|place| match self.boundary.problem.start {
                None => self.initial(place),
                Some(start) => {
                    let guess: V = self
                        .scale(self.read(start, self.boundary.renumbered.order[place] as usize));
                    guess.replace(
                        self.held[place] | mask::<V>(|lane| guess.get(lane).is_nan()),
                        self.initial(place),
                    )
                }
            })
    }
}
