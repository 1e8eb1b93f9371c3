//! One search for both bounds, at a given payoff.
//!
//! The upper bounds come first, and the lower ones start from them. A lane that no column uses
//! costs nothing, so it takes the lower bound of one column alongside. With a single column that is
//! all there is to do. With more, that column's gap shows the others where to start.

use super::finish::push_outward;
use super::relax::Relaxation;
use crate::error::Result;
use crate::graph::rows::Value;
use crate::plaplace::batch::Batch;
use crate::plaplace::certificate::{ScaledBound, ScaledBounds, Side};
use crate::runtime::lanes::Lanes;

/// On a deep graph, a single column is swept until it changes by this many payoffs. It is then
/// finished node by node.
const NEARLY: f64 = 10.0;

/// A spare lane of the upper field, which holds the lower bound of the lane `column`.
#[derive(Clone, Copy)]
pub(super) struct Twin {
    lane: usize,
    column: usize,
}

impl Twin {
    /// For the first of `lanes`, if a lane is spare.
    pub fn new<V: Lanes>(batch: &Batch, lanes: u16) -> Option<Self> {
        let (lane, column) = (batch.width(), lanes.trailing_zeros() as usize);
        (lane < V::N).then_some(Self { lane, column })
    }

    pub fn mask(self) -> u16 {
        1 << self.lane
    }

    pub fn gap<V: Lanes>(self, upper: V) -> f64 {
        upper.get(self.column) - upper.get(self.lane)
    }
}

/// The upper field to start from, if the gaps shrink by these factors.
pub(super) fn upper_guess<V: Value>(
    bounds: &ScaledBounds<V>,
    shrink: V,
    lanes: u16,
    twin: Option<Twin>,
) -> Vec<V> {
    let (batch, below, above) = (bounds.batch(), bounds.lower(), bounds.upper());
    let (held, inward) = (batch.held(), V::all(0.5) * (V::all(1.0) - shrink));
    batch.rows().field(|i| {
        let step = (above[i] - below[i]) * inward;
        let (mut upper, mut lower) = (above[i] - step, below[i] + step);
        if held[i] & lanes != 0 {
            let initial = batch.initial(i);
            (upper, lower) = (
                upper.replace(held[i], initial),
                lower.replace(held[i], initial),
            );
        }
        if let Some(twin) = twin {
            upper.lanes_mut()[twin.lane] = lower.lanes()[twin.column];
        }
        upper
    })
}

pub(super) struct Stage<V> {
    pub payoff: V,
    /// By which each lane's gap should shrink. It is 0 where there are no bounds yet.
    pub shrink: V,
    pub lanes: u16,
    pub twin: Option<Twin>,
}

impl<V: Value> Stage<V> {
    /// Updates `bounds`, and returns the lanes in which it has proven new ones.
    pub fn run(
        &self,
        relaxation: &mut Relaxation<V>,
        bounds: &mut ScaledBounds<V>,
        upper: Vec<V>,
        spent: &mut usize,
    ) -> Result<u16> {
        let batch = bounds.batch();
        let mut upper = ScaledBound::new(batch, Side::Upper, upper);
        let found = self.prove(relaxation, &mut upper, self.lanes, spent)?;
        let mut lower =
            ScaledBound::new(batch, Side::Lower, self.lower_guess(bounds, upper.field()));
        let is_alone = self.twin.is_some() && found.is_power_of_two() && found == self.lanes;
        let found = if is_alone && lower.check(found) == found {
            found
        } else {
            self.prove(relaxation, &mut lower, found, spent)?
        };
        // A lane that had no proof loses nothing by taking the new fields, which are more accurate.
        let taken = found | self.lanes & !bounds.proven();
        bounds.replace(taken, ScaledBounds::new(lower, upper));
        Ok(found)
    }

    fn lower_guess(&self, bounds: &ScaledBounds<V>, upper: &[V]) -> Vec<V> {
        let (batch, below, above) = (bounds.batch(), bounds.lower(), bounds.upper());
        let Some(twin) = self.twin else {
            return batch
                .rows()
                .field(|i| upper[i] - (above[i] - below[i]) * self.shrink);
        };
        // A lane's own earlier gap is a better guide than the twin's.
        let (held, where_unproven) = (batch.held(), V::gate(bounds.proven()));
        batch.rows().field(|i| {
            let own = (above[i] - below[i]) * self.shrink;
            let mut lower = upper[i] - own - V::all(twin.gap(upper[i])) * where_unproven;
            lower.lanes_mut()[twin.column] = upper[i].lanes()[twin.lane];
            if held[i] == 0 {
                lower
            } else {
                lower.replace(held[i], upper[i])
            }
        })
    }

    /// Sweeps `lanes` of a bound, and returns those that then pass the check.
    fn prove(
        &self,
        relaxation: &mut Relaxation<V>,
        bound: &mut ScaledBound<V>,
        lanes: u16,
        spent: &mut usize,
    ) -> Result<u16> {
        let equations = relaxation.batch().equations();
        let (mut signed, mut beside) = (self.payoff * V::all(bound.side().sign()), 0);
        if let Some(twin) = self.twin.filter(|_| bound.side() == Side::Upper) {
            (signed, beside) = (
                signed.replace(twin.mask(), V::all(-signed.get(twin.column))),
                twin.mask(),
            );
        }
        let mut proven = 0;
        if V::N == 2 && beside != 0 && equations.weighted.is_none() && relaxation.is_deep() {
            let target = signed.abs() * V::all(NEARLY);
            relaxation.run(bound.field_mut(), signed, target, lanes | beside, spent)?;
            push_outward(equations, bound.field_mut(), signed);
            proven = bound.check(lanes);
        }
        // A sweep that moves no value outward by more than ε leaves a bound in exact arithmetic.
        // Rounding can spoil that, so a lane that fails gets a second try with a stricter target.
        for share in [1.0, 0.4] {
            let failing = lanes & !proven;
            if failing == 0 {
                break;
            }
            let target = signed.abs() * V::all(share);
            relaxation.run(bound.field_mut(), signed, target, failing | beside, spent)?;
            proven = bound.check(lanes);
        }
        Ok(proven)
    }
}
