//! What a search works out about a table, kept for later queries. It holds none of the rows.

use std::ops::Range;

use super::codes::{CodeSketch, Coder, Codes, Precision};
use super::collect::{Collector, Found, Nearest};
use super::features::{Features, Metric, ScaledFeatures, Scaling};
use super::kdtree::KdTree;
use super::sample::Sample;
use super::sieve::Sieve;
use super::sketch::Sketch;
use super::sparse::SparseSketch;
use super::table::Neighbors;
use super::{descent, scan};
use crate::error::{Result, require, require_memory};
use crate::runtime::Task;

/// Rows with more columns get fine codes for an exact scan.
const WIDE: usize = 1536;
/// Where cells do not help, descent measures about so many pairs a row, and slowly.
const DESCENT_PAIRS: f64 = 12_000.0;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Method {
    /// Exact where that is cheap.
    Auto,
    Exact,
    Approximate,
}

#[derive(Debug, Clone, Copy)]
pub struct Params {
    pub k: usize,
    pub metric: Metric,
    pub method: Method,
    pub seed: u64,
}

/// The structures of an exact search.
pub(super) enum Exact {
    Tree(KdTree),
    Codes(Coder, Codes),
    Sparse,
}

impl Exact {
    pub fn new(features: &ScaledFeatures, task: &Task) -> Result<Self> {
        if KdTree::suits(features) {
            return KdTree::new(features, task).map(Self::Tree);
        }
        let wide = features.width() > WIDE;
        Self::sketched(
            features,
            if wide {
                Precision::Fine
            } else {
                Precision::Byte
            },
            task,
        )
    }

    fn sketched(features: &ScaledFeatures, precision: Precision, task: &Task) -> Result<Self> {
        if features.sparse_width().is_some() {
            return Ok(Self::Sparse);
        }
        let coder = Coder::new(features, precision);
        let codes = coder.encode(features, 0..features.n(), task)?;
        Ok(Self::Codes(coder, codes))
    }

    fn with_sketch<R>(
        &self,
        features: &ScaledFeatures,
        task: &Task,
        work: impl FnOnce(&dyn Sketch) -> Result<R>,
    ) -> Result<R> {
        let Self::Codes(coder, codes) = self else {
            return work(&SparseSketch::new(features, task.simd));
        };
        let rows = Some(features.n()..features.len()).filter(|rows| !rows.is_empty());
        let queries = rows
            .map(|rows| coder.encode(features, rows, task))
            .transpose()?;
        work(&CodeSketch::new(
            codes,
            queries.as_ref(),
            coder.unit,
            task.simd,
        ))
    }

    /// `queries` are among the separate ones of `features`, if it has any.
    pub fn search<C: Collector>(
        &self,
        features: &ScaledFeatures,
        queries: impl Iterator<Item = u32>,
        collector: impl Fn() -> C + Sync,
        task: &Task,
    ) -> Result<Vec<Vec<Found>>> {
        let queries: Vec<_> = queries.collect();
        match self {
            _ if queries.is_empty() => Ok(Vec::new()),
            Self::Tree(tree) => tree.search(features, &queries, collector, task),
            _ => self.with_sketch(features, task, |sketch| {
                scan::search(features, sketch, &queries, collector, task, 1.0)
            }),
        }
    }
}

/// Every call must be given the data that it was made from.
pub struct Index {
    params: Params,
    scaling: Scaling,
    exact: Exact,
    sieve: Option<Sieve>,
    /// If present, the data's own neighbours come from descent.
    descent: Option<Sample>,
}

impl Index {
    pub fn new(data: Features, params: Params, task: &Task) -> Result<Self> {
        let (
            Params {
                k,
                metric,
                method,
                seed,
            },
            n,
        ) = (params, data.rows);
        require!(
            0 < k && k < n,
            "k is {k}, but must be at least 1 and below the number of rows, {n}."
        );
        require_lists(n, k)?;
        let features = ScaledFeatures::new(data, None, metric, task)?;
        let approximate = match method {
            Method::Auto => !KdTree::suits(&features) && descent::is_faster(&features, k),
            Method::Exact => false,
            Method::Approximate => descent::applies(n, k),
        };
        let (scaling, mut sieve, mut descent) = (features.scaling(), None, None);
        if !approximate {
            let exact = Exact::new(&features, task)?;
            return Ok(Self {
                params,
                scaling,
                exact,
                sieve,
                descent,
            });
        }
        let mut exact = Exact::sketched(&features, Precision::Byte, task)?;
        let sample = exact.with_sketch(&features, task, |sketch| {
            Sample::new(&features, sketch, k, seed, task)
        })?;
        let pair = (features.width() + 150) as f64;
        let (scanning, descending) = (pair * n as f64, (pair + 850.0) * DESCENT_PAIRS);
        if let Exact::Codes(_, codes) = &exact {
            sieve = Sieve::new(&features, codes, &sample, (seed, scanning.max(1e6)), task)?;
        }
        let cost = sieve
            .as_ref()
            .map_or(f64::INFINITY, |sieve| sieve.cost(features.width()));
        // Rows that fall into no cells leave descent with a poor recall, so a slower scan is better.
        let scannable = !sample.is_too_rough && matches!(exact, Exact::Codes(..));
        if sieve.is_none() && method == Method::Auto && scannable && scanning < 3.0 * descending {
            if features.width() > WIDE {
                exact = Exact::new(&features, task)?;
            }
        } else if cost > descending {
            descent = Some(sample);
        }
        Ok(Self {
            params,
            scaling,
            exact,
            sieve,
            descent,
        })
    }

    /// The nearest other rows of each row.
    pub fn neighbors(&self, data: Features, task: &Task) -> Result<Neighbors> {
        let Params { k, seed, .. } = self.params;
        let features = self
            .scaling
            .of(data, None, task)?
            .expect("there are no queries");
        let (found, recall) = match (&self.descent, &self.sieve, &self.exact) {
            (Some(sample), ..) => {
                let descend =
                    |sketch: &dyn Sketch| descent::search(&features, sketch, sample, seed, task);
                let (found, recall) = self.exact.with_sketch(&features, task, descend)?;
                (found, Some(recall))
            }
            (_, Some(sieve), Exact::Codes(_, codes)) => {
                (sieve.neighbors(&features, codes, task)?, Some(sieve.recall))
            }
            _ => (vec![Vec::new(); data.rows], None),
        };
        let found = self.completed(&features, 0..data.rows, found, task)?;
        Ok(Neighbors {
            recall,
            ..Neighbors::new(&features, found, k)
        })
    }

    /// The nearest rows of each query, or None if a query is too large for the data's scaling.
    pub fn query(
        &self,
        data: Features,
        queries: Features,
        task: &Task,
    ) -> Result<Option<Neighbors>> {
        require_lists(queries.rows, self.params.k)?;
        let Some(features) = self.scaling.of(data, Some(queries), task)? else {
            return Ok(None);
        };
        let rows = features.n()..features.len();
        let found = match (&self.sieve, &self.exact) {
            (Some(sieve), Exact::Codes(coder, codes)) => sieve.query(
                &features,
                codes,
                &coder.encode(&features, rows.clone(), task)?,
                task,
            )?,
            _ => vec![Vec::new(); queries.rows],
        };
        let found = self.completed(&features, rows, found, task)?;
        Ok(Some(Neighbors::new(&features, found, self.params.k)))
    }

    /// Searches exactly for those of `rows` that have too few neighbours.
    fn completed(
        &self,
        features: &ScaledFeatures,
        rows: Range<usize>,
        mut found: Vec<Vec<Found>>,
        task: &Task,
    ) -> Result<Vec<Vec<Found>>> {
        let k = self.params.k;
        let short: Vec<_> = rows
            .clone()
            .filter(|i| found[i - rows.start].len() < k)
            .map(|i| i as u32)
            .collect();
        let exact = self.exact.search(
            features,
            short.iter().copied(),
            || Nearest::new(k, false),
            task,
        )?;
        for (i, exact) in short.into_iter().zip(exact) {
            found[i as usize - rows.start] = exact;
        }
        Ok(found)
    }
}

pub(super) fn require_lists(rows: usize, k: usize) -> Result<()> {
    require_memory(
        40.0 * rows as f64 * k as f64,
        "these neighbour lists",
        "Lower k.",
    )
}
