//! What one query keeps of the points that an exact search offers it.

/// Squared distances within this share of each other are tied, and the lower index wins. Without
/// it, rescaling the features would change their rounding, and with that the neighbours.
const TIE: f64 = 1e-6;

#[derive(Debug, Clone, Copy)]
pub(super) struct Found {
    pub index: u32,
    pub squared: f64,
}

pub(super) trait Collector {
    /// No point at a larger squared distance will be kept.
    fn bound(&self) -> f64;

    /// False if no point with this index or a higher one can be kept, however close it is.
    fn wants(&self, _index: u32) -> bool {
        true
    }

    fn offer(&mut self, found: Found);

    fn finish(self) -> Vec<Found>;
}

pub(super) struct Nearest {
    kept: Vec<Found>,
    k: usize,
    distinct: bool,
    bound: f64,
}

impl Nearest {
    pub fn new(k: usize, distinct: bool) -> Self {
        Self {
            kept: Vec::with_capacity(k),
            k,
            distinct,
            bound: f64::INFINITY,
        }
    }
}

fn precedes(a: Found, b: Found) -> bool {
    let tied = (a.squared - b.squared).abs() <= TIE * a.squared.min(b.squared);
    if tied {
        a.index < b.index
    } else {
        a.squared < b.squared
    }
}

impl Collector for Nearest {
    #[inline]
    fn bound(&self) -> f64 {
        self.bound
    }

    #[inline]
    fn wants(&self, index: u32) -> bool {
        self.bound > 0.0 || index < self.kept[self.k - 1].index
    }

    #[inline]
    fn offer(&mut self, found: Found) {
        if found.squared > self.bound || self.distinct && found.squared == 0.0 {
            return;
        }
        let place = self
            .kept
            .iter()
            .rposition(|&kept| !precedes(found, kept))
            .map_or(0, |place| place + 1);
        if place < self.k {
            self.kept.truncate(self.k - 1);
            self.kept.insert(place, found);
            if let Some(last) = self.kept.get(self.k - 1) {
                self.bound = last.squared * (1.0 + TIE);
            }
        }
    }

    fn finish(mut self) -> Vec<Found> {
        self.kept.sort_by(|a, b| a.squared.total_cmp(&b.squared));
        self.kept
    }
}

pub(super) struct Within {
    kept: Vec<Found>,
    bound: f64,
}

impl Within {
    /// A point on the sphere but for rounding is inside, as on a grid of spacing `radius`.
    pub fn new(radius: f64) -> Self {
        Self {
            kept: Vec::new(),
            bound: radius * radius * (1.0 + 1e-12),
        }
    }
}

impl Collector for Within {
    #[inline]
    fn bound(&self) -> f64 {
        self.bound
    }

    #[inline]
    fn offer(&mut self, found: Found) {
        if found.squared <= self.bound {
            self.kept.push(found);
        }
    }

    fn finish(mut self) -> Vec<Found> {
        self.kept.sort_unstable_by_key(|found| found.index);
        self.kept.shrink_to_fit();
        self.kept
    }
}
