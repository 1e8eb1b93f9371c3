//! The recent steps of Anderson mixing, stored so that reading them all is cheap.
//!
//! Mixing reads every stored step at every node, which takes longer than a sweep if the steps are
//! whole fields. But a step only steers the search, so half of its digits will do, and only the
//! lanes in use are kept. The lanes of a tile of nodes are packed into one flat run, and weighed by
//! a run in which the lanes' weights repeat.

use crate::runtime::compact::Compact;
use crate::runtime::lanes::{F32x16, Lanes, Real};
use crate::runtime::{Isa, Simd, parallel, prefetch, tabulate, vectorize};

/// The nodes in a tile. With this many, any number of lanes fills whole vectors.
const TILE: usize = F32x16::N;
const TILES_PER_TASK: usize = 256;
/// Each step is prefetched this many vectors ahead.
const AHEAD: usize = 16;

type Vector<T> = [T; F32x16::N];
type Step<V> = Vec<Vector<<<V as Lanes>::Real as Compact>::Half>>;

pub(super) struct History<V: Lanes<Real: Compact>> {
    simd: Simd,
    n: usize,
    /// The first so many lanes are kept. That is also the number of vectors in a tile.
    n_lanes: usize,
    /// The field after the last step.
    last: Vec<Vector<V::Real>>,
    steps: Vec<Step<V>>,
}

impl<V: Lanes<Real: Compact>> History<V> {
    pub fn new(n: usize, n_lanes: usize, simd: Simd) -> Self {
        let last = tabulate(n.div_ceil(TILE) * n_lanes, |_| [Real::of(0.0); TILE]);
        Self {
            simd,
            n,
            n_lanes,
            last,
            steps: Vec::new(),
        }
    }

    /// Stores the step since the last call in `slot`, and subtracts the weighted steps from `field`.
    pub fn combine(&mut self, field: &mut [V], slot: Option<usize>, weights: &[V]) {
        let (n_lanes, simd) = (self.n_lanes, self.simd);
        if slot == Some(self.steps.len()) {
            self.steps
                .push(tabulate(self.last.len(), |_| Default::default()));
        }
        let repeated = |weight: &V| -> Vec<F32x16> {
            let vector = |v| F32x16::from_fn(|k| weight.get((v * TILE + k) % n_lanes));
            (0..n_lanes).map(vector).collect()
        };
        let weights: Vec<_> = weights.iter().map(repeated).collect();
        let mut fresh = slot.map(|slot| std::mem::take(&mut self.steps[slot]));
        let size = TILES_PER_TASK * n_lanes;
        let fresh_parts = fresh
            .iter_mut()
            .flat_map(|step| step.chunks_mut(size))
            .map(Some);
        let parts = field[..self.n]
            .chunks_mut(TILES_PER_TASK * TILE)
            .zip(self.last.chunks_mut(size))
            .zip(fresh_parts.chain(std::iter::repeat_with(|| None)));
        parallel(parts.enumerate(), |(part, ((field, last), mut fresh))| {
            let older = self
                .steps
                .iter()
                .zip(&weights)
                .filter(|(step, _)| !step.is_empty());
            let older: Vec<_> = older
                .map(|(step, weights)| (&step[part * size..][..last.len()], &weights[..n_lanes]))
                .collect();
            let fresh_weights = slot.map(|slot| &weights[slot][..n_lanes]);
            vectorize!(simd, |isa| {
                // One or two lanes are all in use. As a constant, that makes their packing a copy.
                let n_lanes = if V::N <= 2 { V::N } else { n_lanes };
                // One more vector takes what a node's unused lanes write past the end.
                let mut packed = [[V::Real::of(0.0); TILE]; TILE + 1];
                let mut corrections = [[0.0_f32; TILE]; TILE + 1];
                let gate = isa.load(V::gate((u32::MAX << n_lanes) as u16));
                for (tile, nodes) in field.chunks_mut(TILE).enumerate() {
                    for (k, node) in nodes.iter().enumerate() {
                        packed.as_flattened_mut()[k * n_lanes..][..V::N]
                            .copy_from_slice(node.lanes());
                    }
                    for v in 0..n_lanes {
                        let at = tile * n_lanes + v;
                        let step: Vector<f32> =
                            std::array::from_fn(|k| (packed[v][k] - last[at][k]).single());
                        last[at] = packed[v];
                        let mut sum = isa.all::<F32x16>(0.0);
                        if let (Some(fresh), Some(weights)) = (&mut fresh, fresh_weights) {
                            fresh[at] = std::array::from_fn(|k| V::Real::compact(step[k]));
                            sum = isa.load(F32x16(step)) * isa.load(weights[v]);
                        }
                        for (steps, weights) in &older {
                            prefetch(steps.as_ptr().wrapping_add(at + AHEAD));
                            let step = std::array::from_fn(|k| V::Real::restore(steps[at][k]));
                            sum = sum + isa.load(F32x16(step)) * isa.load(weights[v]);
                        }
                        // Values lie within 1/2 of zero, so no useful step is longer than 1.
                        corrections[v] = sum.min(isa.all(1.0)).max(isa.all(-1.0)).0.0;
                    }
                    for (k, node) in nodes.iter_mut().enumerate() {
                        let own = &corrections.as_flattened()[k * n_lanes..][..V::N];
                        let correction = isa.load(V::from_fn(|lane| own[lane].into()));
                        *node = (isa.load(*node) - correction * gate).0;
                    }
                }
            });
        });
        if let Some((slot, fresh)) = slot.zip(fresh) {
            self.steps[slot] = fresh;
        }
    }
}
