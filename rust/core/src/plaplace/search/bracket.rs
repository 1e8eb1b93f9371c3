//! The search for bounds by sweeps.
//!
//! A field that solves `U = T U + ε` to within `ε` is a supersolution, and `-ε` gives a
//! subsolution. They are the values of the game with a running payoff, so their gap is about `2 ε`
//! times the length of the game. That length is unknown at first. Each stage measures it by the gap
//! it finds, and the next one shrinks both `ε` and that gap in proportion.

use super::coarse::CoarseCorrection;
use super::focus;
use super::relax::Relaxation;
use super::stage::{Stage, Twin, upper_guess};
use crate::error::Result;
use crate::graph::rows::Value;
use crate::linear::{Correction, Levels};
use crate::plaplace::batch::Batch;
use crate::plaplace::certificate::{ScaledBound, ScaledBounds, Side};
use crate::runtime::lanes::{F64x16, Lanes, Real, mask};
use crate::runtime::parallel;

/// With coarse levels, the first `ε` is this many tolerances over the length of the plain walk.
const FIRST_PAYOFF: f64 = 3.0;
/// Without them, a probe with this share of the tolerance as its payoff measures the game's length.
const PROBE: f64 = 0.3;
/// The estimate lies midway, so the bounds may be two tolerances apart, less 1% for rounding. The
/// search aims at a narrower gap, since it knows the game's length only roughly.
const MAX_GAP: f64 = 1.98;
const AIMED_GAP: f64 = 1.6;

pub(super) struct Bracket<'a, V> {
    pub bounds: ScaledBounds<'a, V>,
    /// In the proven lanes, the `ε` of the bounds and their largest gap.
    payoff: F64x16,
    gap: F64x16,
}

impl<'a, V: Value> Bracket<'a, V> {
    pub fn new(batch: &'a Batch<'a>) -> Self {
        let (zero, guess) = (F64x16::all(0.0), batch.first_guess());
        let lower = ScaledBound::new(batch, Side::Lower, batch.rows().field(|i| guess[i]));
        Self {
            bounds: ScaledBounds::new(lower, ScaledBound::new(batch, Side::Upper, guess)),
            payoff: zero,
            gap: zero,
        }
    }

    pub fn widen(self) -> Bracket<'a, V::Wide> {
        Bracket {
            bounds: self.bounds.widen(),
            payoff: self.payoff,
            gap: self.gap,
        }
    }
}

#[derive(Clone, Copy)]
pub(super) struct Search<'a> {
    pub batch: &'a Batch<'a>,
    /// If present, each step starts with a coarse correction.
    pub levels: Option<&'a Levels<'a>>,
    /// If present, these levels give the correction, and `levels` only the length of the game.
    pub focused: Option<&'a Levels<'a>>,
    pub tol: f64,
    pub max_iter: usize,
}

impl Search<'_> {
    /// The lanes that do not meet the tolerance yet.
    pub fn unconverged<V: Value>(&self, bracket: &Bracket<V>) -> u16 {
        let tight = mask::<V>(|lane| bracket.gap.get(lane) <= MAX_GAP * self.tol);
        self.batch.active() & !(tight & bracket.bounds.proven())
    }

    /// Tightens the bracket until it meets the tolerance, `V` cannot resolve a smaller payoff, or
    /// the sweeps run out.
    pub fn tighten<V: Value>(&self, bracket: &mut Bracket<V>, spent: &mut usize) -> Result<()> {
        let floor = 2.0 * V::Real::EPSILON;
        let batch = self.batch;
        let coarse_of = |levels, strength| {
            Correction::new(levels, batch.task)
                .map(|own| CoarseCorrection::new(batch, own, strength))
        };
        let mut coarse = self.levels.and_then(|levels| coarse_of(levels, 1.0));
        let first = F64x16::all(match &mut coarse {
            Some(coarse) => FIRST_PAYOFF * self.tol / coarse.walk_length()?,
            None => (self.tol / 32.0).clamp(1e-7, 1e-2),
        });
        let mut is_unmeasured = coarse.is_none() && bracket.bounds.proven() == 0;
        if let Some(levels) = self.focused {
            coarse = coarse_of(levels, focus::STRENGTH);
        }
        let mut relaxation = Relaxation::<V>::new(batch, self.max_iter, self.tol, coarse);
        let mut improvable = u16::MAX;
        while *spent < self.max_iter {
            let proven = bracket.bounds.proven();
            // Shrink ε at most a thousandfold in a stage. The extra stages cost little, and their
            // bounds remain if a later stage fails.
            let shrink = F64x16::from_fn(|lane| {
                (AIMED_GAP * self.tol / bracket.gap.get(lane)).clamp(1e-3, 1.0)
            });
            let mut payoff = first
                .replace(proven, bracket.payoff * shrink)
                .max(F64x16::all(floor));
            improvable &=
                !proven | mask::<V>(|lane| payoff.get(lane) < 0.9 * bracket.payoff.get(lane));
            let lanes = self.unconverged(bracket) & improvable;
            if lanes == 0 {
                break;
            }
            let shrink = V::all(0.0).replace(
                proven,
                V::from_fn(|lane| payoff.get(lane) / bracket.payoff.get(lane)),
            );
            let twin = Twin::new::<V>(batch, lanes);
            let mut upper = upper_guess(&bracket.bounds, shrink, lanes, twin);
            if let Some(twin) = twin.filter(|_| std::mem::take(&mut is_unmeasured)) {
                let aimed = self.aim(&mut relaxation, &mut upper, twin, lanes, spent)?;
                payoff = F64x16::all(aimed.max(floor));
            }
            let stage = Stage {
                payoff: payoff.cast(),
                shrink,
                lanes,
                twin,
            };
            let found = stage.run(&mut relaxation, &mut bracket.bounds, upper, spent)?;
            bracket.payoff = bracket.payoff.replace(found, payoff);
            bracket.gap = self.gap(&bracket.bounds);
            improvable &= found;
        }
        Ok(())
    }

    /// Solves roughly, and measures the length of the game meanwhile. Returns the `ε` that will
    /// meet the tolerance, and moves `field` to about where that `ε` will put it.
    fn aim<V: Value>(
        &self,
        relaxation: &mut Relaxation<V>,
        field: &mut Vec<V>,
        twin: Twin,
        lanes: u16,
        spent: &mut usize,
    ) -> Result<f64> {
        let (rows, held) = (self.batch.rows(), self.batch.held());
        let probe = (PROBE * self.tol).clamp(1e-6, 1e-2);
        let payoff = V::all(0.0).replace(twin.mask(), V::all(-probe));
        relaxation.run(field, payoff, V::all(probe), lanes | twin.mask(), spent)?;
        let length = |i: usize| twin.gap(field[i]).max(0.0) / probe;
        let aimed = AIMED_GAP / 2.0 * self.tol / (0..rows.len()).map(length).fold(1.0, f64::max);
        // A far smaller ε is reached in stages, whose bounds remain if a later one fails.
        let aimed = aimed.clamp(1e-3 * probe, 1e-2);
        let shift = V::all(aimed).replace(twin.mask(), V::all(probe - aimed));
        *field = rows.field(|i| match held[i] {
            0 => field[i] + shift * V::all(length(i)),
            held => field[i] + shift * V::all(length(i)) * V::gate(held),
        });
        Ok(aimed)
    }

    fn gap<V: Value>(&self, bounds: &ScaledBounds<V>) -> F64x16 {
        let (lower, upper) = (bounds.lower(), bounds.upper());
        let gaps = parallel(self.batch.rows().blocks(), |block| {
            block
                .clone()
                .fold(V::all(0.0), |gap, i| gap.max(upper[i] - lower[i]))
        });
        let gap = gaps.into_iter().fold(V::all(0.0), V::max);
        F64x16::from_fn(|lane| if lane < V::N { gap.get(lane) } else { 0.0 })
    }
}
