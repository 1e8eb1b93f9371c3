//! Accelerated Gauss-Seidel sweeps for `u = T u + payoff`.
//!
//! Plain sweeps always converge, and Anderson mixing on a piecewise-linear map need not. So each
//! lane has a safeguard: when mixing stops making progress, the lane forgets its history and takes
//! a stretch of plain sweeps that doubles each time. It also takes less of the coarse correction
//! from then on, and in the end none.

use super::anderson::{Anderson, MEMORY};
use super::coarse::CoarseCorrection;
use super::sweep::{ChangeSums, sweep};
use crate::error::Result;
use crate::graph::rows::{BLOCK_ALIGN, Value};
use crate::plaplace::batch::Batch;
use crate::runtime::lanes::{Lanes, Real, mask};

/// How many steps may pass without progress.
const MAX_IDLE_STEPS: usize = 30;
const MIN_DAMPING: f64 = 0.05;

pub(super) struct Relaxation<'a, V: Lanes> {
    batch: &'a Batch<'a>,
    max_iter: usize,
    tol: f64,
    anderson: Anderson<V>,
    coarse: Option<CoarseCorrection<'a, V>>,
    /// The factor on each lane's coarse correction, from 0 to 1.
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
        // runs and more memory to see them. The correction is damped because it jumps between
        // aggregates, which distorts the maximum and the minimum over a node's neighbours.
        let (coarsest, memory, damping) = match coarse {
            Some(_) => (8, MEMORY, batch.operator().walk.sqrt().clamp(0.5, 0.7)),
            None => (BLOCK_ALIGN, 5, 0.0),
        };
        let bucket = (n / 1024).clamp(1, coarsest);
        Self {
            batch,
            max_iter,
            tol,
            anderson: Anderson::new(n, memory, batch.task.simd),
            bucket,
            coarse,
            damping: V::all(damping),
        }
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
        let long_rows = rows.entries() > 4 * size_of::<V>() * rows.len();
        let sweeps = if long_rows && self.coarse.is_none() {
            1
        } else {
            2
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
            for _ in 0..sweeps.min(self.max_iter - *spent) {
                self.batch.task.check()?;
                change = sweep(self.batch.equations(), field, payoff, !lanes, &mut changes);
                *spent += 1;
            }
            plain = 0;
            let mut worst = 0.0_f64;
            for (lane, safeguard) in safeguards.iter_mut().enumerate() {
                if lanes & 1 << lane == 0 {
                    continue;
                }
                worst = worst.max(change.get(lane));
                match safeguard.next_step(change.get(lane), target.get(lane), V::Real::EPSILON) {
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
            if lanes == 0 || *spent == self.max_iter {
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
        if change <= target {
            return NextStep::Stop;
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
