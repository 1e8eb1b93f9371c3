//! Anderson mixing, in every lane at once.
//!
//! A step maps a field `x` to `g`, a change of `f = g - x`. Mixing finds the combination of recent
//! differences `Δf` that best cancels `f`, and takes the same combination of the `Δg` from `g`. The
//! least-squares problem sees each change only as sums over runs of nodes, so the one pass over
//! whole fields is the combination itself.

use super::history::History;
use crate::graph::rows::Value;
use crate::runtime::lanes::{Lanes, Real};
use crate::runtime::{Isa, Simd, parallel, vectorize};

/// How many differences are kept.
const MEMORY: usize = 12;
/// The same for a field of one lane. Only a shallow graph uses one, and there a few are enough.
const ONE_LANE_MEMORY: usize = 4;
/// With fewer sums than this, their products are not worth a thread each.
const FEW_SUMS: usize = 1024;

pub(super) struct Anderson<V: Value> {
    simd: Simd,
    /// The sums of the last `f`, unless there has been a restart since.
    last_change: Option<Vec<V>>,
    /// A ring of `Δg` and the sums of their `Δf`.
    steps: History<V>,
    changes: Vec<Vec<V>>,
    next: usize,
    /// For each slot of the ring, the lanes that may use it.
    usable: [u16; MEMORY],
    gram: [[V::Wide; MEMORY]; MEMORY],
}

impl<V: Value> Anderson<V> {
    /// Only the first `n_lanes` are ever mixed.
    pub fn new(n: usize, n_lanes: usize, simd: Simd) -> Self {
        let gram = [[V::Wide::all(0.0); MEMORY]; MEMORY];
        Self {
            simd,
            last_change: None,
            steps: History::new(n, n_lanes, simd),
            changes: Vec::new(),
            next: 0,
            usable: [0; MEMORY],
            gram,
        }
    }

    /// Starts from another field or payoff. The differences still describe the same operator and
    /// its slowly converging modes, so they are kept.
    pub fn restart(&mut self) {
        self.last_change = None;
    }

    pub fn forget(&mut self, lanes: u16) {
        self.usable.iter_mut().for_each(|usable| *usable &= !lanes);
    }

    /// Records the step that led to `field`, and extrapolates `lanes` of it.
    pub fn mix(&mut self, field: &mut [V], change: Vec<V>, lanes: u16) {
        let slot = self
            .last_change
            .take()
            .map(|last| self.record(&change, last, lanes));
        let products = self.products(&change, slot.map_or(&change, |slot| &self.changes[slot]));
        if let Some(slot) = slot {
            for (j, &[_, product]) in products.iter().enumerate() {
                (self.gram[slot][j], self.gram[j][slot]) = (product, product);
            }
        }
        let mut weights = vec![V::all(0.0); products.len()];
        for lane in (0..V::N).filter(|lane| lanes & 1 << lane != 0) {
            let solved = self.least_squares(lane, |j| products[j][0].get(lane));
            weights
                .iter_mut()
                .zip(solved)
                .for_each(|(weight, solved)| weight.lanes_mut()[lane] = Real::of(solved));
        }
        self.steps.combine(field, slot, &weights);
        self.last_change = Some(change);
    }

    fn record(&mut self, change: &[V], mut last: Vec<V>, lanes: u16) -> usize {
        let slot = self.next;
        self.next = (slot + 1) % if V::N == 1 { ONE_LANE_MEMORY } else { MEMORY };
        last.iter_mut()
            .zip(change)
            .for_each(|(last, &change)| *last = change - *last);
        if slot == self.changes.len() {
            self.changes.push(last);
        } else {
            self.changes[slot] = last;
        }
        self.usable[slot] = lanes;
        slot
    }

    /// The inner products of each `Δf` with `a` and with `b`.
    fn products(&self, a: &[V], b: &[V]) -> Vec<[V::Wide; 2]> {
        let products = |change: &Vec<V>| {
            vectorize!(self.simd, |isa| {
                let (mut with_a, mut with_b) = (isa.all(0.0), isa.all(0.0));
                for (change, (a, b)) in change.iter().zip(a.iter().zip(b)) {
                    with_a = with_a + isa.load(change.widen()) * isa.load(a.widen());
                    with_b = with_b + isa.load(change.widen()) * isa.load(b.widen());
                }
                [with_a.0, with_b.0]
            })
        };
        if a.len() > FEW_SUMS {
            parallel(&self.changes, products)
        } else {
            self.changes.iter().map(products).collect()
        }
    }

    /// Solves the normal equations by elimination from the newest slot to the oldest, leaving out
    /// any slot that the newer ones already span.
    fn least_squares(&self, lane: usize, target: impl Fn(usize) -> f64) -> [f64; MEMORY] {
        let count = self.changes.len();
        let slot = |age: usize| (self.next + count - 1 - age) % count;
        let (mut matrix, mut rhs) = ([[0.0; MEMORY]; MEMORY], [0.0; MEMORY]);
        for a in 0..count {
            rhs[a] = target(slot(a));
            (0..count).for_each(|b| matrix[a][b] = self.gram[slot(a)][slot(b)].get(lane));
        }
        let mut kept = [false; MEMORY];
        for a in 0..count {
            let norm = self.gram[slot(a)][slot(a)].get(lane);
            kept[a] = self.usable[slot(a)] & 1 << lane != 0 && matrix[a][a] > 1e-10 * norm;
            for b in (a + 1..count).filter(|_| kept[a]) {
                let factor = matrix[b][a] / matrix[a][a];
                (a..count).for_each(|c| matrix[b][c] -= factor * matrix[a][c]);
                rhs[b] -= factor * rhs[a];
            }
        }
        let mut weights = [0.0; MEMORY];
        for a in (0..count).rev().filter(|&a| kept[a]) {
            let known: f64 = (a + 1..count)
                .map(|b| matrix[a][b] * weights[slot(b)])
                .sum();
            weights[slot(a)] = (rhs[a] - known) / matrix[a][a];
        }
        if weights.iter().all(|weight| weight.abs() < 1e12) {
            weights
        } else {
            [0.0; MEMORY]
        }
    }
}
