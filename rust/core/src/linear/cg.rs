//! Flexible conjugate gradients, with separate step lengths in every lane.
//!
//! Each direction is made conjugate to the last one explicitly, so the preconditioner may vary from
//! step to step, as one with inner iterations does.

use crate::error::Result;
use crate::graph::rows::Rows;
use crate::runtime::lanes::{Lanes, mask};
use crate::runtime::{Isa, Task, parallel, vectorize};

const CHUNK: usize = 2048;

/// After this many steps the solver restarts from the true residual, since rounding makes the
/// updated one drift.
pub(super) const MAX_STEPS_PER_ROUND: usize = 300;

/// When to stop.
#[derive(Clone, Copy)]
pub(crate) struct StoppingRule<'a, W> {
    /// The largest residual to accept in each lane.
    pub residual: W,
    pub max_iter: usize,
    /// Is called with the share of the work that is done.
    pub report: &'a (dyn Fn(f64) + Sync),
}

/// When a lane of one run is finished.
#[derive(Clone, Copy)]
pub(super) enum Target<V> {
    /// Its error or else its residual is within this. A lane with an infinite one is left out.
    Residual(V),
    /// A step changes it by no more than this share of its size.
    Change(f64),
}

/// A linear map that is positive definite in the inner product weighted by `mass`.
pub(super) trait LinearMap<V> {
    fn task(&self) -> &Task;
    fn mass(&self) -> &[f64];
    /// `field` is mutable only so that the pass can refresh its ghosts.
    fn apply(&mut self, field: &mut [V], image: &mut [V]);
    /// Overwrites `field` with a rough solution for `residual`.
    fn precondition(&mut self, residual: &[V], field: &mut [V]) -> Result<()>;
    /// The size of the last rough solution, if that is what to stop on and not the residual.
    fn error(&self) -> Option<V> {
        None
    }
}

pub(super) struct ConjugateGradients<V> {
    /// The right-hand side goes here.
    pub residual: Vec<V>,
    pub solution: Vec<V>,
    preconditioned: Vec<V>,
    direction: Vec<V>,
    image: Vec<V>,
}

impl<V: Lanes> ConjugateGradients<V> {
    pub fn new(rows: &Rows) -> Self {
        let [residual, solution, preconditioned, direction, image] =
            std::array::from_fn(|_| rows.zeros());
        Self {
            residual,
            solution,
            preconditioned,
            direction,
            image,
        }
    }

    /// Starts from zero, and stops each lane at its `target`. Takes
    /// at least one step and at most `steps`, and returns how many it took.
    pub fn solve(
        &mut self,
        map: &mut impl LinearMap<V>,
        target: Target<V>,
        steps: usize,
        report: &dyn Fn(V),
    ) -> Result<usize> {
        let limit = match target {
            Target::Residual(limit) => limit,
            Target::Change(share) => V::all(share),
        };
        let mut lanes = mask::<V>(|lane| limit.get(lane).is_finite());
        let mut curvature = V::Wide::all(0.0);
        let ratio = |above: V::Wide, below: V::Wide, lanes: u16| {
            let ratio = V::from_fn(|lane| above.get(lane) / below.get(lane));
            V::all(0.0).replace(
                lanes & mask::<V>(|lane| below.get(lane) > 0.0 && ratio.get(lane).is_finite()),
                ratio,
            )
        };
        for step in 0..steps {
            map.task().check()?;
            map.precondition(&self.residual, &mut self.preconditioned)?;
            if step == 0 {
                std::mem::swap(&mut self.preconditioned, &mut self.direction);
            } else {
                let [overlap] = dots(map, &self.preconditioned, [&self.image]);
                self.update_direction(map, ratio(overlap, curvature, lanes));
            }
            map.apply(&mut self.direction, &mut self.image);
            let slope;
            [curvature, slope] = dots(map, &self.direction, [&self.image, &self.residual]);
            let length = ratio(slope, curvature, lanes);
            let left = self.advance(map, length, step == 0);
            let left = match target {
                Target::Residual(_) => map.error().unwrap_or(left),
                Target::Change(_) => {
                    let [[moved], [size]] =
                        [&self.direction, &self.solution].map(|own| dots(map, own, [own]));
                    length.abs() * V::from_fn(|lane| (moved.get(lane) / size.get(lane)).sqrt())
                }
            };
            report(left);
            lanes &= mask::<V>(|lane| left.get(lane) > limit.get(lane) && length.get(lane) != 0.0);
            if lanes == 0 {
                return Ok(step + 1);
            }
        }
        Ok(steps)
    }

    fn update_direction(&mut self, map: &impl LinearMap<V>, overlap: V) {
        let (n, simd) = (map.mass().len(), map.task().simd);
        parallel(
            self.direction[..n]
                .chunks_mut(CHUNK)
                .zip(self.preconditioned.chunks(CHUNK)),
            |(direction, preconditioned)| {
                vectorize!(simd, |isa| {
                    for (direction, &preconditioned) in direction.iter_mut().zip(preconditioned) {
                        *direction =
                            (isa.load(preconditioned) - isa.load(overlap) * isa.load(*direction)).0;
                    }
                });
            },
        );
    }

    /// Moves along the direction, and returns the largest residual.
    fn advance(&mut self, map: &impl LinearMap<V>, length: V, from_zero: bool) -> V {
        let (n, simd, zero) = (map.mass().len(), map.task().simd, V::all(0.0));
        let written = self.solution[..n]
            .chunks_mut(CHUNK)
            .zip(self.residual.chunks_mut(CHUNK));
        let read = self.direction.chunks(CHUNK).zip(self.image.chunks(CHUNK));
        let left = parallel(
            written.zip(read),
            |((solution, residual), (direction, image))| {
                vectorize!(simd, |isa| {
                    let (mut largest, length) = (isa.load(zero), isa.load(length));
                    for i in 0..solution.len() {
                        let step = length * isa.load(direction[i]);
                        solution[i] = if from_zero {
                            step
                        } else {
                            step + isa.load(solution[i])
                        }
                        .0;
                        let left = isa.load(residual[i]) - length * isa.load(image[i]);
                        (residual[i], largest) = (left.0, largest.max(left.abs()));
                    }
                    largest.0
                })
            },
        );
        left.into_iter().fold(zero, V::max)
    }
}

/// The inner products of `field` with each of `others`, summed in a fixed order.
pub(super) fn dots<V: Lanes, const K: usize>(
    map: &impl LinearMap<V>,
    field: &[V],
    others: [&[V]; K],
) -> [V::Wide; K] {
    let (simd, zeros) = (map.task().simd, [V::Wide::all(0.0); K]);
    let parts = parallel(map.mass().chunks(CHUNK).enumerate(), |(chunk, mass)| {
        vectorize!(simd, |isa| {
            let mut sums = zeros;
            for (i, &mass) in (chunk * CHUNK..).zip(mass) {
                let weighted = isa.load(field[i].widen()).times(mass);
                for k in 0..K {
                    sums[k] = (isa.load(sums[k]) + weighted * isa.load(others[k][i].widen())).0;
                }
            }
            sums
        })
    });
    parts.into_iter().fold(zeros, |sums, part| {
        std::array::from_fn(|k| sums[k] + part[k])
    })
}

/// The largest magnitude in each lane.
pub(super) fn largest<V: Lanes>(field: &[V]) -> V {
    field
        .iter()
        .fold(V::all(0.0), |largest, value| largest.max(value.abs()))
}
