//! Bounds in the scaled units of a batch, which know in which lanes they are proven.
//!
//! A lane becomes proven only by passing the check, and stays so only while its values stay as they
//! were. Each bound remembers its batch, so that a proof cannot be used for another problem.

use super::check::{Side, verify};
use crate::graph::rows::Value;
use crate::plaplace::batch::Batch;

/// A field that is meant to bound the solution from one side.
pub(in crate::plaplace) struct ScaledBound<'a, V> {
    batch: &'a Batch<'a>,
    side: Side,
    field: Vec<V>,
    proven: u16,
}

impl<'a, V: Value> ScaledBound<'a, V> {
    /// No lane is proven yet.
    pub fn new(batch: &'a Batch<'a>, side: Side, field: Vec<V>) -> Self {
        Self {
            batch,
            side,
            field,
            proven: 0,
        }
    }

    pub fn side(&self) -> Side {
        self.side
    }

    pub fn field(&self) -> &[V] {
        &self.field
    }

    /// Gives up the proof in every lane, since the caller may change any of them.
    pub fn field_mut(&mut self) -> &mut [V] {
        self.proven = 0;
        &mut self.field
    }

    /// Checks the field. Those of `lanes` that pass become the proven lanes, and are returned.
    pub fn check(&mut self, lanes: u16) -> u16 {
        self.proven = lanes & verify(self.batch.equations(), &mut self.field, self.side);
        self.proven
    }

    fn replace(&mut self, lanes: u16, new: Self) {
        assert!(
            std::ptr::eq(self.batch, new.batch) && self.side == new.side,
            "not a bound of the same batch and side"
        );
        // Lanes with nothing to solve are never read, so they are not worth a copy.
        if self.batch.active() & !lanes == 0 {
            *self = new;
        } else {
            let mixed = |i: usize| self.field[i].replace(lanes, new.field[i]);
            self.field = self.batch.rows().field(mixed);
            self.proven = self.proven & !lanes | new.proven & lanes;
        }
    }

    fn widen(self) -> ScaledBound<'a, V::Wide> {
        ScaledBound {
            batch: self.batch,
            side: self.side,
            field: self.batch.rows().field(|i| self.field[i].widen()),
            proven: self.proven,
        }
    }
}

/// A lower and an upper bound of one batch.
pub(in crate::plaplace) struct ScaledBounds<'a, V> {
    lower: ScaledBound<'a, V>,
    upper: ScaledBound<'a, V>,
}

impl<'a, V: Value> ScaledBounds<'a, V> {
    pub fn new(lower: ScaledBound<'a, V>, upper: ScaledBound<'a, V>) -> Self {
        assert!(
            std::ptr::eq(lower.batch, upper.batch)
                && (lower.side, upper.side) == (Side::Lower, Side::Upper),
            "not a lower and an upper bound of one batch"
        );
        Self { lower, upper }
    }

    pub fn batch(&self) -> &'a Batch<'a> {
        self.lower.batch
    }

    pub fn lower(&self) -> &[V] {
        &self.lower.field
    }

    pub fn upper(&self) -> &[V] {
        &self.upper.field
    }

    /// The lanes in which both bounds are proven.
    pub fn proven(&self) -> u16 {
        self.lower.proven & self.upper.proven
    }

    /// Takes `lanes` from `new`, each with its proof or its lack of one.
    pub fn replace(&mut self, lanes: u16, new: Self) {
        self.lower.replace(lanes, new.lower);
        self.upper.replace(lanes, new.upper);
    }

    /// The same bounds in `f64`. The conversion is exact, so the proofs still hold.
    pub fn widen(self) -> ScaledBounds<'a, V::Wide> {
        ScaledBounds {
            lower: self.lower.widen(),
            upper: self.upper.widen(),
        }
    }
}
