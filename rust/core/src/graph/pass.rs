//! The pass over the edges that every solver is made of. [`Rows`] describes how they are stored.

use std::marker::PhantomData;
use std::ops::Range;

use super::rows::{Rows, Value, Weight};
use crate::runtime::lanes::{F64x4, Lanes};
use crate::runtime::{Isa, Reg, parallel, prefetch};

/// Memory latency limits a pass, so it prefetches values and edges this many groups ahead.
const VALUES_AHEAD: usize = 16;
const EDGES_AHEAD: usize = 128;
/// With one or two columns a group takes less time, so values are prefetched further ahead. That
/// pays only above `LARGE` nodes.
const NARROW_VALUES_AHEAD: usize = 96;
const LARGE: usize = 150_000;

/// The values around a node. The compiler drops the parts that a caller leaves unused.
#[derive(Clone, Copy)]
pub(crate) struct Around<R> {
    /// The sum of weight times value.
    pub mean: R,
    pub max: R,
    pub min: R,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Direction {
    Forward,
    Backward,
}

/// One worker's share of a field during a pass: its own nodes, and the ghosts to read.
pub(crate) struct Block<'a, V: Value> {
    first: usize,
    /// The offsets of this block's rows, and one more.
    offsets: &'a [usize],
    targets: &'a [[u32; 4]],
    weights: &'a [[V::Real; 4]],
    wide_weights: &'a [[f64; 4]],
    field: *mut V,
    /// Whether a field of one or two columns is too large for the cache.
    is_large: bool,
    borrow: PhantomData<&'a mut [V]>,
}

// SAFETY: blocks of one field own disjoint nodes, and share only the ghosts, which nobody writes.
unsafe impl<V: Value> Send for Block<'_, V> {}

impl Rows {
    /// Brings the ghosts up to date and hands the field out for one pass.
    pub fn pass<'a, V: Value>(&'a self, field: &'a mut [V]) -> Vec<Block<'a, V>> {
        const CHUNK: usize = 4096;
        let (nodes, ghosts) = field.split_at_mut(self.len());
        assert_eq!(
            ghosts.len(),
            self.ghosts().len(),
            "not a field of these rows"
        );
        parallel(
            ghosts.chunks_mut(CHUNK).zip(self.ghosts().chunks(CHUNK)),
            |(ghosts, originals)| {
                ghosts
                    .iter_mut()
                    .zip(originals)
                    .for_each(|(ghost, &node)| *ghost = nodes[node as usize]);
            },
        );
        let (weights, field) = (V::Real::weights(self), field.as_mut_ptr());
        let block = |nodes: &Range<usize>| Block {
            first: nodes.start,
            offsets: &self.offsets()[nodes.start..=nodes.end],
            targets: self.targets(),
            weights,
            wide_weights: f64::weights(self),
            field,
            is_large: self.len() > LARGE,
            borrow: PhantomData,
        };
        self.blocks().iter().map(block).collect()
    }
}

impl<V: Value> Block<'_, V> {
    #[inline(always)]
    pub fn nodes(&self, direction: Direction) -> impl Iterator<Item = usize> + use<V> {
        let (first, count) = (self.first, self.offsets.len() - 1);
        (0..count).map(move |step| {
            first
                + if direction == Direction::Forward {
                    step
                } else {
                    count - 1 - step
                }
        })
    }

    /// The place of a node within the block.
    #[inline(always)]
    pub fn local(&self, i: usize) -> usize {
        let local = i.wrapping_sub(self.first);
        assert!(local < self.offsets.len() - 1, "not a node of this block");
        local
    }

    #[inline(always)]
    pub fn get(&self, i: usize) -> V {
        // SAFETY: `local` checks that the node is this block's own.
        unsafe { *self.field.add(self.first + self.local(i)) }
    }

    #[inline(always)]
    pub fn set(&mut self, i: usize, value: V) {
        // SAFETY: `local` checks that the node is this block's own.
        unsafe { *self.field.add(self.first + self.local(i)) = value }
    }

    #[inline(always)]
    pub fn around<I: Isa>(&self, isa: I, i: usize) -> Around<Reg<V, I>> {
        self.gather::<false, _, _>(
            isa,
            i,
            self.weights,
            #[inline(always)]
            |value| isa.load(value),
        )
    }

    /// The differences from the node's own value, in `f64`. Their rounding errors shrink as the
    /// field gets smoother, which those of [`Self::around`] do not.
    #[inline(always)]
    pub fn differences<I: Isa>(&self, isa: I, i: usize) -> Around<Reg<V::Wide, I>> {
        let own = isa.load(self.get(i).widen());
        self.gather::<false, _, _>(
            isa,
            i,
            self.wide_weights,
            #[inline(always)]
            |value| isa.load(value.widen()) - own,
        )
    }

    /// Of the differences times their weights. The maximum is at least 0, and the minimum at most,
    /// as the padding would make them anyway. That matters only where all differences have one sign,
    /// and leaves the sign of the operator as it is.
    #[inline(always)]
    pub fn slopes<I: Isa>(&self, isa: I, i: usize) -> Around<Reg<V, I>> {
        let own = isa.load(self.get(i));
        self.gather::<true, _, _>(
            isa,
            i,
            self.weights,
            #[inline(always)]
            |value| isa.load(value) - own,
        )
    }

    /// [`Self::slopes`] in `f64`.
    #[inline(always)]
    pub fn wide_slopes<I: Isa>(&self, isa: I, i: usize) -> Around<Reg<V::Wide, I>> {
        let own = isa.load(self.get(i).widen());
        self.gather::<true, _, _>(
            isa,
            i,
            self.wide_weights,
            #[inline(always)]
            |value| isa.load(value.widen()) - own,
        )
    }

    #[inline(always)]
    fn gather<const WEIGHTED: bool, W: Lanes, I: Isa>(
        &self,
        isa: I,
        i: usize,
        weights: &[[W::Real; 4]],
        map: impl Fn(V) -> Reg<W, I>,
    ) -> Around<Reg<W, I>> {
        let local = self.local(i);
        let range = self.offsets[local]..self.offsets[local + 1];
        let groups = self.targets[range.clone()]
            .iter()
            .zip(&weights[range.clone()]);
        let far = range.start + NARROW_VALUES_AHEAD..range.end + NARROW_VALUES_AHEAD;
        let soon = self
            .targets
            .get(range.start + VALUES_AHEAD..range.end + VALUES_AHEAD)
            .unwrap_or(&self.targets[range]);
        if V::N <= 2 && self.is_large {
            for &target in self.targets.get(far).unwrap_or(&[]).as_flattened() {
                prefetch(self.field.wrapping_add(target as usize));
            }
        }
        if const { V::N == 1 } {
            // With one column, the four lanes hold four neighbours instead.
            let mut part = Around::<Reg<F64x4, I>>::empty(isa, WEIGHTED);
            for (targets, weights) in groups {
                read_ahead(targets, weights);
                let [a, b, c, d] = self.values(targets);
                let values = isa.load(F64x4([
                    map(a).0.get(0),
                    map(b).0.get(0),
                    map(c).0.get(0),
                    map(d).0.get(0),
                ]));
                let terms = values * isa.load(F64x4::from_fn(|k| weights[k].into()));
                let values = if WEIGHTED { terms } else { values };
                part.mean = part.mean + terms;
                (part.max, part.min) = (part.max.max(values), part.min.min(values));
            }
            return Around {
                mean: isa.load(join(part.mean.0, W::add)),
                max: isa.load(join(part.max.0, W::max)),
                min: isa.load(join(part.min.0, W::min)),
            };
        }
        if const { V::N == 2 } {
            // With two columns, they hold two neighbours.
            let mut part = Around::<Reg<F64x4, I>>::empty(isa, WEIGHTED);
            for (targets, weights) in groups {
                read_ahead(targets, weights);
                let [a, b, c, d] = self.values(targets);
                let (a, b, c, d) = (map(a).0, map(b).0, map(c).0, map(d).0);
                let first = isa.load(F64x4([a.get(0), a.get(1), b.get(0), b.get(1)]));
                let second = isa.load(F64x4([c.get(0), c.get(1), d.get(0), d.get(1)]));
                let e = first * isa.load(F64x4::from_fn(|k| weights[k / 2].into()));
                let f = second * isa.load(F64x4::from_fn(|k| weights[2 + k / 2].into()));
                let (first, second) = if WEIGHTED { (e, f) } else { (first, second) };
                part.mean = part.mean + (e + f);
                part.max = part.max.max(first.max(second));
                part.min = part.min.min(first.min(second));
            }
            return Around {
                mean: isa.load(join_halves(part.mean.0, W::add)),
                max: isa.load(join_halves(part.max.0, W::max)),
                min: isa.load(join_halves(part.min.0, W::min)),
            };
        }
        let mut around = Around::empty(isa, WEIGHTED);
        for ((targets, w), soon) in groups.zip(soon) {
            read_ahead(targets, w);
            for &target in soon {
                prefetch(self.field.wrapping_add(target as usize));
            }
            let [a, b, c, d] = self.values(targets);
            let (a, b, c, d) = (map(a), map(b), map(c), map(d));
            let (e, f) = (a * isa.load(W::splat(w[0])), b * isa.load(W::splat(w[1])));
            let (g, h) = (c * isa.load(W::splat(w[2])), d * isa.load(W::splat(w[3])));
            let (a, b, c, d) = if WEIGHTED { (e, f, g, h) } else { (a, b, c, d) };
            around.mean = around.mean + ((e + f) + (g + h));
            around.max = around.max.max(a.max(b).max(c.max(d)));
            around.min = around.min.min(a.min(b).min(c.min(d)));
        }
        around
    }

    #[inline(always)]
    fn values(&self, &[a, b, c, d]: &[u32; 4]) -> [V; 4] {
        let field = self.field;
        // SAFETY: a target in one of this block's rows is a node of the block or a ghost, and
        // `Rows::pass` checked that the field has a slot for each.
        unsafe {
            [
                *field.add(a as usize),
                *field.add(b as usize),
                *field.add(c as usize),
                *field.add(d as usize),
            ]
        }
    }
}

impl<V: Lanes, I: Isa> Around<Reg<V, I>> {
    #[inline(always)]
    fn empty(isa: I, from_zero: bool) -> Self {
        let far = if from_zero { 0.0 } else { f64::INFINITY };
        Self {
            mean: isa.all(0.0),
            max: isa.all(-far),
            min: isa.all(far),
        }
    }
}

#[inline(always)]
fn read_ahead<T>(targets: *const [u32; 4], weights: *const [T; 4]) {
    prefetch(targets.wrapping_add(EDGES_AHEAD));
    prefetch(weights.wrapping_add(EDGES_AHEAD));
}

/// Joins the four quarters of a row.
#[inline(always)]
fn join<V: Lanes>(F64x4([a, b, c, d]): F64x4, op: impl Fn(V, V) -> V) -> V {
    op(op(V::all(a), V::all(c)), op(V::all(b), V::all(d)))
}

/// Joins the two halves of a row that has two columns.
#[inline(always)]
fn join_halves<V: Lanes>(halves: F64x4, op: impl Fn(V, V) -> V) -> V {
    op(
        V::from_fn(|lane| halves.get(lane % 2)),
        V::from_fn(|lane| halves.get(2 + lane % 2)),
    )
}
