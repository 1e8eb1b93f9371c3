//! The operator `T`, equations (4.1) and (4.2) of the paper. The solver, the certificate and the
//! game all take it from here.
//!
//! In the weighted form, mentioned under (3.14), the players compare `w (u(y) - u(x)) / m`, where `m`
//! is the graph's largest weight. That is the walk's chance of the step, times the difference, times
//! the degree in units of `m`. So it is the same formula on [`Block::slopes`], with the players'
//! share multiplied by that degree.
//!
//! [`Block::slopes`]: super::pass::Block::slopes

use super::pass::Around;
use crate::error::{Result, require};
use crate::runtime::lanes::Lanes;
use crate::runtime::{Isa, Reg};

#[derive(Debug, Clone, Copy)]
pub(crate) struct Operator {
    /// The chance of a random-walk step: the paper's `α = 1 / (p - 1)`.
    pub walk: f64,
    /// The chance that a given player moves the token: `(1 - α) / 2`.
    pub player: f64,
}

impl Operator {
    pub fn new(p: f64) -> Result<Self> {
        require!(p >= 2.0, "p is {p}, but must be from 2 to infinity.");
        let walk = 1.0 / (p - 1.0);
        Ok(Self {
            walk,
            player: (1.0 - walk) / 2.0,
        })
    }

    /// The weighted form at a node of this degree. At p = ∞ a common factor changes no solution.
    #[inline(always)]
    pub fn weighted(self, degree: f64) -> Self {
        let player = self.player * if self.walk == 0.0 { 1.0 } else { degree };
        Self { player, ..self }
    }

    /// The weighted form for a sweep, scaled to the longest step that keeps it monotone.
    pub fn stepping(self, degree: f64, chances: &[f64]) -> Self {
        let (first, second) = chances
            .iter()
            .fold((0.0_f64, 0.0_f64), |(first, second), &own| {
                (first.max(own), second.max(first.min(own)))
            });
        let Self { walk, player } = self.weighted(degree);
        let scale = (walk + player * (first + second)).max(f64::MIN_POSITIVE);
        Self {
            walk: walk / scale,
            player: player / scale,
        }
    }

    #[inline(always)]
    pub fn apply<V: Lanes, I: Isa>(self, around: Around<Reg<V, I>>) -> Reg<V, I> {
        around.mean.times(self.walk) + (around.max + around.min).times(self.player)
    }
}
