//! Accelerated Gauss-Seidel sweeps for `u = T u + payoff`.
//!
//! Plain sweeps always converge, and Anderson mixing on a piecewise-linear map need not. So each
//! lane has a guard: when mixing stops making progress, the lane forgets its history and takes a
//! stretch of plain sweeps that doubles each time.

use super::anderson::Anderson;
use super::boundary::Batch;
use crate::Result;
use crate::graph::operator::Operator;
use crate::graph::pass::Direction;
use crate::graph::rows::{BLOCK_ALIGN, Value};
use crate::runtime::lanes::{Lanes, Real};
use crate::runtime::{Isa, parallel, split, vectorize};

pub(super) struct Relaxation<'a, V: Lanes> {
    batch: &'a Batch<'a>,
    operator: Operator,
    max_iter: usize,
    tol: f64,
    anderson: Anderson<V>,
    /// The sketch of a step sums the changes of `1 << shift` consecutive nodes.
    shift: u32,
}

impl<'a, V: Value> Relaxation<'a, V> {
    pub fn new(batch: &'a Batch, operator: Operator, max_iter: usize, tol: f64) -> Self {
        let n = batch.rows().len();
        let shift = (n / 1024).clamp(1, BLOCK_ALIGN).ilog2();
        Self {
            batch,
            operator,
            max_iter,
            tol,
            anderson: Anderson::new(n, batch.task.simd),
            shift,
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
        let mut guards = vec![Guard::new(); V::N];
        self.anderson.jump();
        // Mixing after every sweep saves sweeps, but only pays where the edges outweigh the fields.
        let rows = self.batch.rows();
        let sweeps = if rows.entries() > 4 * size_of::<V>() * rows.len() {
            1
        } else {
            2
        };
        while *spent < self.max_iter {
            let mut sketch = vec![V::all(0.0); rows.len().div_ceil(1 << self.shift)];
            let mut change = V::all(0.0);
            for _ in 0..sweeps.min(self.max_iter - *spent) {
                self.batch.task.check()?;
                change = self.sweep(field, payoff, !lanes, &mut sketch);
                *spent += 1;
            }
            let (mut plain, mut worst) = (0, 0.0_f64);
            for (lane, guard) in guards.iter_mut().enumerate() {
                if lanes & 1 << lane == 0 {
                    continue;
                }
                worst = worst.max(change.get(lane));
                match guard.judge(change.get(lane), target.get(lane), V::Real::EPSILON) {
                    Verdict::Stop => lanes &= !(1 << lane),
                    Verdict::Plain => plain |= 1 << lane,
                    Verdict::Mix => {}
                }
            }
            if lanes == 0 || *spent == self.max_iter {
                break;
            }
            self.batch
                .report(worst.ln() / (self.tol.min(0.1) * 1e-4).ln());
            self.anderson.forget(plain);
            self.anderson.mix(field, sketch, lanes);
        }
        Ok(())
    }

    /// One sweep that leaves the `frozen` lanes alone. Returns the largest change.
    fn sweep(&self, field: &mut [V], payoff: V, frozen: u16, sketch: &mut [V]) -> V {
        let (rows, held, operator, shift) = (
            self.batch.rows(),
            &self.batch.held[..],
            self.operator,
            self.shift,
        );
        let sketches = split(
            sketch,
            rows.blocks()
                .iter()
                .map(|block| block.len().div_ceil(1 << shift)),
        );
        let live = V::gate(frozen);
        let changes = parallel(
            rows.pass(field).into_iter().zip(sketches),
            |(block, sketch)| {
                vectorize!(self.batch.task.simd, |isa| {
                    let (mut block, operator, payoff, live) =
                        (block, operator, isa.load(payoff), isa.load(live));
                    let mut largest = isa.all(0.0);
                    for i in block
                        .nodes(Direction::Forward)
                        .filter(|&i| held[i] != u16::MAX)
                    {
                        let old = isa.load(block.get(i));
                        let mut change =
                            (operator.apply(block.around(isa, i)) - old + payoff) * live;
                        if held[i] != 0 {
                            change = change * isa.load(V::gate(held[i]));
                        }
                        block.set(i, (old + change).0);
                        let bucket = &mut sketch[block.local(i) >> shift];
                        *bucket = (isa.load(*bucket) + change).0;
                        largest = largest.max(change.abs());
                    }
                    largest.0
                })
            },
        );
        changes.into_iter().fold(V::all(0.0), V::max)
    }
}

enum Verdict {
    Mix,
    Plain,
    Stop,
}

#[derive(Clone)]
struct Guard {
    /// The smallest change so far, and the steps since it was seen.
    best: f64,
    idle: usize,
    /// The plain steps still to take, and how many to take next time.
    plain: usize,
    penalty: usize,
}

impl Guard {
    /// How many steps may pass without progress.
    const PATIENCE: usize = 30;

    fn new() -> Self {
        Self {
            best: f64::INFINITY,
            idle: 0,
            plain: 0,
            penalty: 2,
        }
    }

    fn judge(&mut self, change: f64, target: f64, rounding: f64) -> Verdict {
        if change <= target {
            return Verdict::Stop;
        }
        if change < self.best {
            (self.best, self.idle) = (change, 0);
        }
        if self.plain > 0 {
            self.plain -= 1;
            return Verdict::Plain;
        }
        self.idle += 1;
        if self.idle <= Self::PATIENCE {
            return Verdict::Mix;
        }
        if self.best <= 64.0 * rounding {
            return Verdict::Stop;
        }
        *self = Self {
            best: self.best,
            idle: 0,
            plain: self.penalty,
            penalty: 2 * self.penalty,
        };
        Verdict::Plain
    }
}
