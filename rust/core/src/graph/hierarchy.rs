//! Ever coarser copies of a graph: nodes that are strongly tied to each other merge into one.
//!
//! An edge is strong if it is among the heaviest at both of its ends. A node whose strong
//! neighbours are all unassigned forms an aggregate with them. In a second pass, each remaining
//! node joins the aggregate at the other end of its heaviest edge. No aggregate is then held
//! together by an edge that is weak for both halves, which is what keeps the method fast when
//! weights span many orders of magnitude.

use super::csr::Csr;
use super::rows::Rows;
use crate::error::Result;
use crate::runtime::{Task, tabulate};

const NONE: u32 = u32::MAX;
/// The share of a node's heaviest edge that makes an edge strong.
const STRENGTH: f64 = 0.3;
/// A level with no more nodes than this is the last, and is small enough for dense elimination.
const COARSEST: usize = 64;

/// A graph of aggregates, whose weights are the sums of those between their members.
#[derive(Debug)]
pub(crate) struct Coarse {
    /// The random walk.
    pub rows: Rows,
    pub degree: Vec<f64>,
    /// The aggregate of each finer node. It is out of range for a node without edges.
    pub parent: Vec<u32>,
    starts: Vec<u32>,
    members: Vec<u32>,
}

/// What an edge of the graph itself counts for.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Weights {
    Given,
    /// All alike, as they are to the players of the game.
    Equal,
}

#[derive(Debug)]
pub(crate) struct Hierarchy {
    /// The degrees of the graph itself.
    pub degree: Vec<f64>,
    pub levels: Vec<Coarse>,
}

impl Hierarchy {
    pub(super) fn new(walk: &Rows, degree: &[f64], weights: Weights, task: &Task) -> Result<Self> {
        let mut levels: Vec<Coarse> = Vec::new();
        let degree = tabulate(walk.len(), |i| match weights {
            Weights::Given => degree[i],
            Weights::Equal => walk.weights(i).iter().filter(|&&w| w > 0.0).count().max(1) as f64,
        });
        loop {
            let fine = match levels.last() {
                None => Fine {
                    rows: walk,
                    degree: &degree,
                    weights,
                },
                Some(last) => Fine {
                    rows: &last.rows,
                    degree: &last.degree,
                    weights: Weights::Given,
                },
            };
            if fine.rows.len() <= COARSEST {
                return Ok(Self { degree, levels });
            }
            levels.push(Coarse::new(fine, task)?);
        }
    }

    /// The same aggregates, with each edge multiplied by the `factors` of its ends. There is a
    /// factor for each aggregate of the first level, which its members share.
    pub fn scaled(&self, factors: &[f64], task: &Task) -> Result<Self> {
        let first = &self.levels[0];
        let factor = |i: usize| factors.get(first.parent[i] as usize).unwrap_or(&1.0);
        let degree = tabulate(self.degree.len(), |i| self.degree[i] * factor(i).powi(2));
        let sums = Csr::from_rows(
            factors.len(),
            task,
            || (),
            |(), a, writer| {
                for (b, chance) in first.rows.row(a).filter(|&(_, chance)| chance > 0.0) {
                    writer.push(b as u32, first.degree[a] * chance * factors[a] * factors[b]);
                }
                Ok(())
            },
        )?;
        let mut levels = vec![first.with_edges(&sums, task)?];
        for like in &self.levels[1..] {
            let Coarse { rows, degree, .. } = &levels[levels.len() - 1];
            let fine = Fine {
                rows,
                degree,
                weights: Weights::Given,
            };
            let sums = summed_edges(
                &like.parent,
                &like.starts,
                &like.members,
                |i| fine.edges(i),
                task,
            )?;
            levels.push(like.with_edges(&sums, task)?);
        }
        Ok(Self { degree, levels })
    }
}

/// The level that is being coarsened.
#[derive(Clone, Copy)]
struct Fine<'a> {
    rows: &'a Rows,
    degree: &'a [f64],
    weights: Weights,
}

impl Fine<'_> {
    /// The weight of an edge of `i` that the walk takes with this chance. Padding has none.
    #[inline]
    fn weight(self, i: usize, chance: f64) -> f64 {
        match self.weights {
            Weights::Given => self.degree[i] * chance,
            Weights::Equal => f64::from(chance > 0.0),
        }
    }

    #[inline]
    fn edges(self, i: usize) -> impl Iterator<Item = (usize, f64)> {
        self.rows
            .row(i)
            .map(move |(j, chance)| (j, self.weight(i, chance)))
    }
}

impl Coarse {
    fn new(fine: Fine, task: &Task) -> Result<Self> {
        let (parent, n) = aggregate(fine.rows, fine.degree, task)?;
        let (starts, members) = members_of(&parent, n);
        let sums = summed_edges(&parent, &starts, &members, |i| fine.edges(i), task)?;
        Self::from_edges(&sums, parent, starts, members, task)
    }

    /// The same aggregates with other weights between them.
    fn with_edges(&self, sums: &Csr, task: &Task) -> Result<Self> {
        Self::from_edges(
            sums,
            self.parent.clone(),
            self.starts.clone(),
            self.members.clone(),
            task,
        )
    }

    /// `sums` holds the weight between each two aggregates.
    fn from_edges(
        sums: &Csr,
        parent: Vec<u32>,
        starts: Vec<u32>,
        members: Vec<u32>,
        task: &Task,
    ) -> Result<Self> {
        let degree: Vec<f64> = tabulate(sums.n_rows(), |a| sums.row_weights(a).iter().sum());
        let rows = Rows::new(sums.n_rows(), task, |a| {
            let degree = degree[a];
            sums.row(a).map(move |(b, sum)| (b, sum / degree))
        })?;
        Ok(Self {
            rows,
            degree,
            parent,
            starts,
            members,
        })
    }

    #[inline(always)]
    pub fn members(&self, aggregate: usize) -> &[u32] {
        &self.members[self.starts[aggregate] as usize..self.starts[aggregate + 1] as usize]
    }
}

/// The nodes sorted by their `n` aggregates, after where each aggregate starts.
pub(super) fn members_of(parent: &[u32], n: usize) -> (Vec<u32>, Vec<u32>) {
    let placed = || (0..).zip(parent).filter(|&(_, &a)| a != NONE);
    let mut starts = vec![0; n + 1];
    placed().for_each(|(_, &a)| starts[a as usize + 1] += 1);
    (0..n).for_each(|a| starts[a + 1] += starts[a]);
    let (mut members, mut next) = (vec![0; starts[n] as usize], starts.clone());
    for (i, &a) in placed() {
        members[next[a as usize] as usize] = i;
        next[a as usize] += 1;
    }
    (starts, members)
}

/// The total weight between each two aggregates.
pub(super) fn summed_edges<I: Iterator<Item = (usize, f64)>>(
    parent: &[u32],
    starts: &[u32],
    members: &[u32],
    edges: impl Fn(usize) -> I + Sync + Send,
    task: &Task,
) -> Result<Csr> {
    let n = starts.len() - 1;
    // The last sum takes the edges to nodes of no aggregate.
    let scratch = || (vec![0.0_f64; n + 1], vec![0; n + 2]);
    Csr::from_rows(n, task, scratch, |(sums, touched), a, writer| {
        let mut count = 0;
        for &i in &members[starts[a] as usize..starts[a + 1] as usize] {
            for (j, weight) in edges(i as usize) {
                let b = parent[j].min(n as u32);
                // A branch on whether `b` is new would often be mispredicted.
                touched[count] = b;
                count += usize::from((sums[b as usize] == 0.0) & (weight > 0.0));
                sums[b as usize] += weight;
            }
        }
        for &b in &touched[..count] {
            let sum = std::mem::take(&mut sums[b as usize]);
            if b as usize != a && (b as usize) < n {
                writer.push(b, sum);
            }
        }
        Ok(())
    })
}

/// The aggregate of each node, and how many there are: at most half as many as nodes.
fn aggregate(rows: &Rows, degree: &[f64], task: &Task) -> Result<(Vec<u32>, usize)> {
    let (n, weights) = (rows.len(), Weights::Given);
    let fine = Fine {
        rows,
        degree,
        weights,
    };
    let heaviest = tabulate(n, |i| {
        let chances = fine.rows.weights(i).iter();
        fine.weight(
            i,
            chances.fold(0.0, |max, &w| if w > max { w } else { max }),
        )
    });
    let mut parent = vec![NONE; n];
    let (mut count, mut strong) = (0, Vec::new());
    'nodes: for i in (0..n).filter(|&i| heaviest[i] > 0.0) {
        task.check()?;
        if parent[i] != NONE {
            continue;
        }
        strong.clear();
        for (j, weight) in fine.edges(i) {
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
    let first_pass = parent.clone();
    for i in (0..n).filter(|&i| heaviest[i] > 0.0) {
        task.check()?;
        if parent[i] != NONE {
            continue;
        }
        // Preferring a neighbour from the first pass keeps aggregates from growing into chains.
        let priority = |&(j, weight): &(usize, f64)| {
            if first_pass[j] == NONE {
                STRENGTH * weight
            } else {
                weight
            }
        };
        let (mut best, mut choice) = (0.0, None);
        for edge in fine.edges(i) {
            let priority = priority(&edge);
            (best, choice) = if priority > best {
                (priority, Some(edge.0))
            } else {
                (best, choice)
            };
        }
        if let Some(j) = choice {
            if parent[j] == NONE {
                parent[j] = count;
                count += 1;
            }
            parent[i] = parent[j];
        }
    }
    // Numbering the aggregates by their first members keeps neighbours close in memory.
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
