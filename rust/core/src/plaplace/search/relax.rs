//! Accelerated Gauss-Seidel sweeps for `u = T u + payoff`.
//!
//! Plain sweeps always converge, and Anderson mixing on a piecewise-linear map need not. So each
//! lane has a safeguard: when mixing stops making progress, the lane forgets its history and takes
//! a stretch of plain sweeps that doubles each time. It also takes less of the coarse correction
//! from then on, and in the end none.

use super::anderson::Anderson;
use super::coarse::CoarseCorrection;
use super::sweep::{ChangeSums, sweep};
use crate::error::Result;
use crate::graph::rows::{BLOCK_ALIGN, Value};
use crate::plaplace::batch::Batch;
use crate::runtime::lanes::{Real, mask};

/// How many steps may pass without progress.
const MAX_IDLE_STEPS: usize = 30;
const MIN_DAMPING: f64 = 0.05;
/// Only a move outward shows that a field is no bound yet. One inward just leaves it loose, so it
/// counts for this much less.
const INWARD: f64 = 0.3;
/// A lane that has met its target is swept on with the others, which costs nothing, until its
/// change is this share of the target. Its bound is then tighter, and surer to pass the check.
const AMPLY_MET: f64 = 0.1;
/// A rough solve multiplies its steps by `1 + OVER_RELAXATION * min(α, 1/2)`, where `α` is the
/// weight of the random walk in `T`. Longer steps make the sweeps unstable.
const OVER_RELAXATION: f64 = 0.4;

pub(super) struct Relaxation<'a, V: Value> {
    batch: &'a Batch<'a>,
    max_iter: usize,
    tol: f64,
    anderson: Anderson<V>,
    coarse: Option<CoarseCorrection<'a, V>>,
    /// The factor on each lane's coarse correction.
    damping: V,
    /// How many nodes share one sum in [`ChangeSums`].
    bucket: usize,
}

impl<'a, V: Value> Relaxation<'a, V> {
    pub fn new(
        batch: &'a Batch,
        max_iter: usize,
        tol: f64,
        coarse: Option<CoarseCorrection<'a, V>>,
    ) -> Self {
        let n = batch.rows().len();
        // A coarse correction leaves errors that vary over a few nodes, so mixing needs shorter
        // runs to see them. The correction is damped because it jumps between
        // aggregates, which distorts the maximum and the minimum over a node's neighbours.
        let (max_bucket, damping) = match &coarse {
            Some(coarse) => (
                16,
                coarse.strength() * batch.operator().walk.sqrt().clamp(0.5, 0.7),
            ),
            None => (BLOCK_ALIGN, 0.0),
        };
        let bucket = (n / 1024).clamp(1, max_bucket);
        Self {
            batch,
            max_iter,
            tol,
            anderson: Anderson::new(n, V::N.min(batch.width() + 1), batch.task.simd),
            bucket,
            coarse,
            damping: V::all(damping),
        }
    }

    pub fn batch(&self) -> &'a Batch<'a> {
        self.batch
    }

    /// Whether the graph needs coarse corrections.
    pub fn is_deep(&self) -> bool {
        self.coarse.is_some()
    }

    /// Sweeps each of `lanes` until a sweep changes it by no more than `target`, it stalls at the
    /// level of rounding, or the sweeps run out.
    pub fn run(
        &mut self,
        field: &mut [V],
        payoff: V,
        target: V,
        mut lanes: u16,
        spent: &mut usize,
    ) -> Result<()> {
        let mut safeguards = vec![Safeguard::new(); V::N];
        self.anderson.restart();
        // Mixing after every sweep saves sweeps, but it reads several whole fields. That is only
        // worth it where a sweep reads still more, because rows are long.
        let rows = self.batch.rows();
        let long_rows = rows.entries() > 2 * size_of::<V>().max(16) * rows.len();
        let sweeps = if long_rows && self.coarse.is_none() {
            1
        } else {
            2
        };
        let counted = |sign: f64| {
            V::from_fn(|lane| {
                if sign * payoff.get(lane) < 0.0 {
                    INWARD
                } else {
                    1.0
                }
            })
        };
        let (of_rise, of_fall) = (counted(1.0), counted(-1.0));
        // Only the rough solve that aims the search has no payoff in its first lane.
        let over = if payoff.get(0) == 0.0 {
            OVER_RELAXATION * self.batch.operator().walk.min(0.5)
        } else {
            0.0
        };
        let mut plain = 0;
        while *spent < self.max_iter {
            let (mut changes, mut change) = (ChangeSums::new(rows, self.bucket), V::all(0.0));
            let weight = V::gate(!lanes | plain) * self.damping;
            if let Some(coarse) = &mut self.coarse
                && mask::<V>(|lane| weight.get(lane) > 0.0) != 0
            {
                coarse.correct(field, payoff, weight, &mut changes)?;
            }
            for turn in 0..sweeps.min(self.max_iter - *spent) {
                self.batch.task.check()?;
                let stride = V::all(if turn + 1 < sweeps { 1.0 + over } else { 1.0 });
                let stride = V::gate(!lanes) * stride.replace(plain, V::all(1.0));
                let [rise, fall] =
                    sweep(self.batch.equations(), field, payoff, stride, &mut changes);
                change = (rise * of_rise).max(fall * of_fall);
                *spent += 1;
            }
            plain = 0;
            let (mut worst, mut done) = (0.0_f64, 0);
            for (lane, safeguard) in safeguards.iter_mut().enumerate() {
                if lanes & 1 << lane == 0 {
                    continue;
                }
                worst = worst.max(change.get(lane));
                match safeguard.next_step(change.get(lane), target.get(lane), V::Real::EPSILON) {
                    NextStep::Met => done |= 1 << lane,
                    NextStep::Stop => lanes &= !(1 << lane),
                    NextStep::Plain => plain |= 1 << lane,
                    NextStep::Stalled => {
                        plain |= 1 << lane;
                        let damping = self.damping.get(lane);
                        if damping > 0.0 {
                            // Corrections may have undone the best step, so measure progress from
                            // here.
                            safeguard.best = change.get(lane);
                            let less = if damping > MIN_DAMPING {
                                0.6 * damping
                            } else {
                                0.0
                            };
                            self.damping.lanes_mut()[lane] = Real::of(less);
                        }
                    }
                    NextStep::Mix => {}
                }
            }
            if lanes & !done == 0 || *spent == self.max_iter {
                break;
            }
            self.batch
                .report(worst.ln() / (self.tol.min(0.1) * 1e-4).ln());
            self.anderson.forget(plain);
            self.anderson.mix(field, changes.sums, lanes);
        }
        Ok(())
    }
}

enum NextStep {
    Mix,
    /// Mixing has just been given up.
    Stalled,
    Plain,
    /// The target is met, and the lane goes on only while others do.
    Met,
    Stop,
}

#[derive(Clone)]
struct Safeguard {
    /// The smallest change so far, and the steps since it was seen.
    best: f64,
    idle: usize,
    /// The plain steps still to take, and how many to take next time.
    plain: usize,
    next_plain: usize,
}

impl Safeguard {
    fn new() -> Self {
        Self {
            best: f64::INFINITY,
            idle: 0,
            plain: 0,
            next_plain: 2,
        }
    }

    fn next_step(&mut self, change: f64, target: f64, rounding: f64) -> NextStep {
        if change <= AMPLY_MET * target {
            return NextStep::Stop;
        }
        if change <= target {
            return NextStep::Met;
        }
        if change < self.best {
            (self.best, self.idle) = (change, 0);
        }
        if self.plain > 0 {
            self.plain -= 1;
            return NextStep::Plain;
        }
        self.idle += 1;
        if self.idle <= MAX_IDLE_STEPS {
            return NextStep::Mix;
        }
        if self.best <= 64.0 * rounding {
            return NextStep::Stop;
        }
        *self = Self {
            best: self.best,
            idle: 0,
            plain: self.next_plain,
            next_plain: 2 * self.next_plain,
        };
        NextStep::Stalled
    }
}
