//! Chooses how to search for bounds, from p and from how far the labels are.
//!
//! A sweep spreads the labels' influence by only a few edges, so the number of sweeps grows with the
//! depth: the most edges between a node and its nearest label. Coarse levels remove that growth, at
//! about twice the cost of a sweep. They model the game as a random walk, which is less true the
//! larger p is.

use super::bent;
use super::bracket::{Bracket, Search};
use super::depth::depth;
use super::focus::focused;
use super::harmonic::Harmonic;
use crate::error::Result;
use crate::graph::hierarchy::{Hierarchy, Weights};
use crate::graph::rows::Value;
use crate::linear::Levels;
use crate::plaplace::batch::Batch;
use crate::plaplace::boundary::Boundary;
use crate::plaplace::certificate::BoundsWriter;
use crate::plaplace::problem::Params;
use crate::runtime::Task;
use crate::runtime::lanes::F64x2;

/// Coarse levels save time at depths above `DEEP * sqrt(p - 1)`, and above `ALWAYS_DEEP` at any p.
const DEEP: f64 = 25.0;
const ALWAYS_DEEP: f64 = 1000.0;
/// Where every node has a labelled neighbour, p = 2 tries this many sweeps before it builds levels.
const SWEEPS_BEFORE_LINEAR: usize = 40;
/// From this depth a single column takes a second lane, for its lower bound. A shallower graph
/// needs so few sweeps for that bound that the wider ones would cost more.
const PAIRED_DEPTH: usize = 8;
/// From this depth p = ∞ tries steepest paths first. They may read the edges a few times for each
/// step of depth, which takes about as long as sweeps would, since one reading costs several sweeps.
const EXACT_DEPTH: usize = 70;
const READINGS_PER_DEPTH: usize = 3;
const SWEEPS_PER_READING: usize = 6;

enum Method<'a> {
    Sweeps,
    /// With the plain levels, and any that are focused on the labels.
    Multilevel(&'a Hierarchy, Option<Hierarchy>),
    /// Sweeps that give way to `Linear` if they are slow.
    SweepsThenLinear,
    Linear(Harmonic<'a>),
}

pub(in crate::plaplace) struct Solver<'a> {
    boundary: &'a Boundary<'a>,
    params: Params,
    task: &'a Task,
    method: Method<'a>,
    depth: usize,
    /// The edges that the exact solution of a column at p = ∞ may read. It is 0 once that has failed.
    budget: usize,
}

impl<'a> Solver<'a> {
    pub fn new(boundary: &'a Boundary, params: Params, task: &'a Task) -> Result<Self> {
        let deep = (DEEP * (params.p - 1.0).sqrt()).min(ALWAYS_DEEP) as usize;
        let depth = depth(boundary, if params.p == 2.0 { 2 } else { deep });
        let exact = params.p == f64::INFINITY && depth >= EXACT_DEPTH;
        let readings = (READINGS_PER_DEPTH * depth).min(params.max_iter / SWEEPS_PER_READING);
        let method = if params.p == 2.0 {
            if depth < 2 {
                Method::SweepsThenLinear
            } else {
                Method::Linear(Harmonic::new(boundary, params.max_iter, task)?)
            }
        } else if depth < deep {
            Method::Sweeps
        } else {
            let plain = boundary.renumbered.hierarchy(Weights::Equal, task)?;
            Method::Multilevel(plain, focused(plain, boundary, task)?)
        };
        Ok(Self {
            boundary,
            params,
            task,
            method,
            depth,
            budget: usize::from(exact) * readings * boundary.renumbered.walk.entries(),
        })
    }

    /// Hands the batch's bounds to `writer`, and returns the iterations that took.
    pub fn run<V: Value>(&mut self, batch: &Batch, writer: &mut BoundsWriter) -> Result<usize> {
        let (Params { tol, max_iter, .. }, mut spent) = (self.params, 0);
        let search = Search {
            batch,
            levels: None,
            focused: None,
            tol,
            max_iter,
        };
        if self.budget > 0 {
            match bent::bounds::<V::Wide>(batch, tol, self.budget)? {
                Some(bounds) => return writer.write(&bounds).map(|()| 1),
                None => self.budget = 0,
            }
        }
        if let Method::SweepsThenLinear = self.method {
            let search = Search {
                max_iter: SWEEPS_BEFORE_LINEAR.min(max_iter / 2),
                ..search
            };
            let mut bracket = Bracket::<V>::new(batch);
            search.tighten(&mut bracket, &mut spent)?;
            if search.unconverged(&bracket) == 0 {
                return writer.write(&bracket.bounds).map(|()| spent);
            }
            self.method = Method::Linear(Harmonic::new(self.boundary, max_iter, self.task)?);
        }
        let (plain, focused) = match &self.method {
            Method::Linear(harmonic) => {
                let bounds = harmonic.bounds::<V>(batch, tol, max_iter, &mut spent)?;
                return writer.write(&bounds).map(|()| spent);
            }
            Method::Multilevel(plain, focused) => (Some(*plain), focused.as_ref()),
            Method::Sweeps | Method::SweepsThenLinear => (None, None),
        };
        let levels = |hierarchy| Levels::new(batch.rows(), hierarchy, self.boundary.free());
        let (plain, focused) = (plain.map(levels), focused.map(levels));
        let search = Search {
            levels: plain.as_ref(),
            focused: focused.as_ref(),
            ..search
        };
        if V::N == 1 && self.depth >= PAIRED_DEPTH {
            by_sweeps::<F64x2>(search, writer, &mut spent)?;
        } else {
            by_sweeps::<V>(search, writer, &mut spent)?;
        }
        Ok(spent)
    }
}

/// Goes on in `f64` if `V` is too coarse for the tolerance.
fn by_sweeps<V: Value>(search: Search, writer: &mut BoundsWriter, spent: &mut usize) -> Result<()> {
    let mut narrow = Bracket::<V>::new(search.batch);
    search.tighten(&mut narrow, spent)?;
    if size_of::<V>() == size_of::<V::Wide>()
        || *spent >= search.max_iter
        || search.unconverged(&narrow) == 0
    {
        return writer.write(&narrow.bounds);
    }
    let mut wide = narrow.widen();
    search.tighten(&mut wide, spent)?;
    writer.write(&wide.bounds)
}
