//! Short vectors of floats. A solver keeps one for each node, with one column in each lane.

use std::fmt::Debug;
use std::ops::{Add, Mul, Sub};

pub trait Real:
    Copy
    + Debug
    + PartialOrd
    + Send
    + Sync
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Into<f64>
    + 'static
{
    const EPSILON: f64;
    /// The nearest value of this type.
    fn of(value: f64) -> Self;
}

impl Real for f32 {
    const EPSILON: f64 = f32::EPSILON as f64;
    #[inline(always)]
    fn of(value: f64) -> Self {
        value as f32
    }
}

impl Real for f64 {
    const EPSILON: f64 = f64::EPSILON;
    #[inline(always)]
    fn of(value: f64) -> Self {
        value
    }
}

pub trait Lanes:
    Copy + Debug + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + 'static
{
    type Real: Real;
    /// The same number of lanes in `f64`.
    type Wide: Lanes<Real = f64, Wide = Self::Wide>;
    const N: usize;

    fn splat(value: Self::Real) -> Self;
    fn lanes(&self) -> &[Self::Real];
    fn lanes_mut(&mut self) -> &mut [Self::Real];

    #[inline(always)]
    fn all(value: f64) -> Self {
        Self::splat(Real::of(value))
    }

    #[inline(always)]
    fn get(&self, lane: usize) -> f64 {
        self.lanes()[lane].into()
    }

    #[inline(always)]
    fn from_fn(mut value: impl FnMut(usize) -> f64) -> Self {
        let mut result = Self::all(0.0);
        for lane in 0..Self::N {
            result.lanes_mut()[lane] = Real::of(value(lane));
        }
        result
    }

    #[inline(always)]
    fn zip(mut self, other: Self, combine: impl Fn(Self::Real, Self::Real) -> Self::Real) -> Self {
        for lane in 0..Self::N {
            self.lanes_mut()[lane] = combine(self.lanes()[lane], other.lanes()[lane]);
        }
        self
    }

    /// A lane that is NaN on either side takes `other`, as the processor's instruction does.
    #[inline(always)]
    fn max(self, other: Self) -> Self {
        self.zip(other, |a, b| if a > b { a } else { b })
    }

    #[inline(always)]
    fn min(self, other: Self) -> Self {
        self.zip(other, |a, b| if a < b { a } else { b })
    }

    #[inline(always)]
    fn abs(self) -> Self {
        self.max(Self::all(0.0) - self)
    }

    /// Takes `other` in the lanes whose bit is set in `mask`.
    #[inline(always)]
    fn replace(mut self, mask: u16, other: Self) -> Self {
        for lane in 0..Self::N {
            let (kept, taken) = (self.lanes()[lane], other.lanes()[lane]);
            self.lanes_mut()[lane] = if mask & (1 << lane) != 0 { taken } else { kept };
        }
        self
    }

    /// 0 in the lanes whose bit is set in `mask`, and 1 in the others.
    #[inline(never)]
    fn gate(mask: u16) -> Self {
        Self::all(1.0).replace(mask, Self::all(0.0))
    }

    /// Converts to another precision with as many lanes.
    #[inline(always)]
    fn cast<V: Lanes>(self) -> V {
        V::from_fn(|lane| self.get(lane))
    }

    #[inline(always)]
    fn widen(self) -> Self::Wide {
        self.cast()
    }
}

/// The mask of the lanes of `V` for which `test` holds.
pub fn mask<V: Lanes>(test: impl Fn(usize) -> bool) -> u16 {
    (0..V::N)
        .filter(|&lane| test(lane))
        .fold(0, |mask, lane| mask | 1 << lane)
}

macro_rules! lanes {
    ($name:ident, $real:ty, $n:literal, $wide:ty, align $align:literal) => {
        #[derive(Debug, Clone, Copy, PartialEq)]
        #[repr(C, align($align))]
        pub struct $name(pub [$real; $n]);

        impl Lanes for $name {
            type Real = $real;
            type Wide = $wide;
            const N: usize = $n;
            #[inline(always)]
            fn splat(value: $real) -> Self {
                Self([value; $n])
            }
            #[inline(always)]
            fn lanes(&self) -> &[$real] {
                &self.0
            }
            #[inline(always)]
            fn lanes_mut(&mut self) -> &mut [$real] {
                &mut self.0
            }
        }
        lanes!($name, Add::add);
        lanes!($name, Sub::sub);
        lanes!($name, Mul::mul);
    };
    ($name:ident, $operator:ident::$method:ident) => {
        impl $operator for $name {
            type Output = Self;
            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                self.zip(other, $operator::$method)
            }
        }
    };
}

lanes!(F64x1, f64, 1, F64x1, align 8);
lanes!(F64x2, f64, 2, F64x2, align 16);
lanes!(F64x4, f64, 4, F64x4, align 32);
lanes!(F64x16, f64, 16, F64x16, align 64);
lanes!(F32x16, f32, 16, F64x16, align 64);
