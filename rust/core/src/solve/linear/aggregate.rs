//! Coarsening: nodes that are strongly tied to each other merge into one.
//!
//! An edge is strong if it is among the heaviest at both of its ends. A node whose strong
//! neighbours are all unclaimed founds an aggregate with them, and the nodes left over follow their
//! own heaviest edges. No aggregate is then held together by an edge that is weak for both halves,
//! which is what keeps the method fast when weights span many orders of magnitude.

use rayon::prelude::*;

use crate::Result;
use crate::graph::Csr;
use crate::graph::rows::Rows;
use crate::runtime::Task;

pub(super) const NONE: u32 = u32::MAX;

/// The share of a node's heaviest edge that makes an edge strong.
const STRENGTH: f64 = 0.3;

/// The system `u - P u = source` at the free nodes, with `u = 0` at the others.
#[derive(Clone, Copy)]
pub(super) struct Level<'a> {
    pub rows: &'a Rows,
    /// The diagonal that each row was divided by.
    pub mass: &'a [f64],
    pub free: &'a [bool],
    /// What each row lacks of summing to 1, kept apart so that it is never found by subtraction.
    /// Empty if no row lacks anything.
    pub leak: &'a [f64],
}

impl Level<'_> {
    pub fn leak(&self, i: usize) -> f64 {
        self.leak.get(i).copied().unwrap_or(0.0)
    }
}

/// The next level down, and how it is tied to the one above.
pub(super) struct Coarse {
    rows: Rows,
    mass: Vec<f64>,
    free: Vec<bool>,
    leak: Vec<f64>,
    /// The aggregate of each fine node, or `NONE` where smoothing alone is enough.
    pub parent: Vec<u32>,
    /// Row `a` lists the members of aggregate `a`, each with its mass over that of `a`.
    pub members: Csr,
}

impl Coarse {
    pub fn new(fine: Level, task: &Task) -> Result<Self> {
        let (parent, n) = aggregate(fine, task)?;
        let nodes: Vec<u32> = (0..parent.len() as u32)
            .filter(|&i| parent[i as usize] != NONE)
            .collect();
        let parents: Vec<u32> = nodes.iter().map(|&i| parent[i as usize]).collect();
        let masses: Vec<f64> = nodes.iter().map(|&i| fine.mass[i as usize]).collect();
        let members = Csr::from_entries(parent.len(), &parents, &nodes, &masses, task)?;

        // The Galerkin product. The diagonal entry, which comes first, carries the leak.
        let scratch = || (vec![-1.0; n], Vec::new());
        let sums = Csr::from_rows(n, task, scratch, |(sums, touched), a, writer| {
            let mut leak = 0.0;
            for (i, mass) in members.row(a) {
                leak += mass * fine.leak(i as usize);
                for (j, weight) in fine.rows.row(i as usize) {
                    match sums.get_mut(parent[j] as usize) {
                        None => leak += mass * weight,
                        Some(sum) if *sum >= 0.0 => *sum += mass * weight,
                        Some(sum) => {
                            *sum = mass * weight;
                            touched.push(parent[j]);
                        }
                    }
                }
            }
            writer.push(a as u32, leak);
            for b in touched.drain(..) {
                let sum = std::mem::replace(&mut sums[b as usize], -1.0);
                if b as usize != a {
                    writer.push(b, sum);
                }
            }
            Ok(())
        })?;
        let mass: Vec<f64> = (0..n)
            .map(|a| {
                sums.row_weights(a)
                    .iter()
                    .sum::<f64>()
                    .max(f64::MIN_POSITIVE)
            })
            .collect();
        let leak = (0..n).map(|a| sums.row_weights(a)[0] / mass[a]).collect();
        let rows = Rows::new(n, task, |a| {
            let mass = mass[a];
            sums.row(a).skip(1).map(move |(b, sum)| (b, sum / mass))
        })?;
        let members = Csr::from_rows(
            n,
            task,
            || (),
            |(), a, writer| {
                members
                    .row(a)
                    .for_each(|(i, own)| writer.push(i, own / mass[a]));
                Ok(())
            },
        )?;
        Ok(Self {
            rows,
            mass,
            free: vec![true; n],
            leak,
            parent,
            members,
        })
    }

    pub fn level(&self) -> Level<'_> {
        Level {
            rows: &self.rows,
            mass: &self.mass,
            free: &self.free,
            leak: &self.leak,
        }
    }
}

/// The aggregate of each node, and how many there are: at most half as many as nodes.
fn aggregate(level: Level, task: &Task) -> Result<(Vec<u32>, usize)> {
    let n = level.rows.len();

    // Each node's heaviest edge, or 0 if the walk leaves from there so fast that it needs no help.
    let heaviest: Vec<f64> = (0..n)
        .into_par_iter()
        .with_min_len(1024)
        .map(|i| {
            let inner = level
                .rows
                .row(i)
                .filter(|&(j, _)| level.free[j])
                .map(|(_, weight)| weight);
            let (sum, max) = inner.fold((0.0, 0.0), |(sum, max), w| {
                (sum + w, if w > max { w } else { max })
            });
            if level.free[i] && sum > 0.25 {
                max * level.mass[i]
            } else {
                0.0
            }
        })
        .collect();
    let edges = |i: usize| {
        level
            .rows
            .row(i)
            .filter(|&(j, _)| heaviest[j] > 0.0)
            .map(move |(j, weight)| (j, weight * level.mass[i]))
    };
    let mut parent = vec![NONE; n];
    let (mut count, mut strong) = (0, Vec::new());
    'nodes: for i in (0..n).filter(|&i| heaviest[i] > 0.0) {
        task.check()?;
        if parent[i] != NONE {
            continue;
        }
        strong.clear();
        for (j, weight) in edges(i) {
            if weight >= STRENGTH * heaviest[i].max(heaviest[j]) {
                if parent[j] != NONE {
                    continue 'nodes;
                }
                strong.push(j);
            }
        }
        if !strong.is_empty() {
            strong.iter().chain([&i]).for_each(|&j| parent[j] = count);
            count += 1;
        }
    }
    let founded = parent.clone();
    for i in (0..n).filter(|&i| heaviest[i] > 0.0) {
        task.check()?;
        if parent[i] != NONE {
            continue;
        }
        // Favouring the founders keeps aggregates from growing long tails.
        let appeal = |&(j, weight): &(usize, f64)| {
            if founded[j] == NONE {
                STRENGTH * weight
            } else {
                weight
            }
        };
        if let Some((j, _)) = edges(i).max_by(|a, b| appeal(a).total_cmp(&appeal(b))) {
            if parent[j] == NONE {
                parent[j] = count;
                count += 1;
            }
            parent[i] = parent[j];
        }
    }
    // Numbering the aggregates by their first members hands the locality on.
    let (mut number, mut next) = (vec![NONE; count as usize], 0);
    for parent in parent.iter_mut().filter(|parent| **parent != NONE) {
        if number[*parent as usize] == NONE {
            number[*parent as usize] = next;
            next += 1;
        }
        *parent = number[*parent as usize];
    }
    Ok((parent, count as usize))
}
