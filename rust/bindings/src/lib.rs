//! `tugofwar._core`: converts arrays and errors between Python and the core. It holds no
//! mathematics, and its signatures are in `python/tugofwar/_core.pyi`.

mod assignment;
mod convert;
mod diffusion;
mod eikonal;
mod fingerprint;
mod forest;
mod game;
mod graph;
mod layout;
mod linear;
mod neighbors;
mod part;
mod plaplace;
mod probe;
mod product;
mod runner;
mod sources;

/// Solvers allocate fields of many megabytes. The system allocator returns each to the kernel and
/// faults it in again page by page; this one keeps them, in huge pages.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[pyo3::pymodule]
mod _core {
    #[pymodule_export]
    use crate::assignment::assign;
    #[pymodule_export]
    use crate::diffusion::diffuse;
    #[pymodule_export]
    use crate::eikonal::eikonal;
    #[pymodule_export]
    use crate::fingerprint::fingerprint;
    #[pymodule_export]
    use crate::forest::{grow_forest, predict_forest};
    #[pymodule_export]
    use crate::game::{homeward, play};
    #[pymodule_export]
    use crate::graph::{Graph, block_model};
    #[pymodule_export]
    use crate::layout::layout;
    #[pymodule_export]
    use crate::linear::solve_linear;
    #[pymodule_export]
    use crate::neighbors::{Index, places, query, within};
    #[pymodule_export]
    use crate::part::Part;
    #[pymodule_export]
    use crate::plaplace::solve;
    #[pymodule_export]
    use crate::probe::{limits, sweep_seconds};
    #[pymodule_export]
    use crate::product::Sparse;
    #[pymodule_export]
    use crate::runner::{Runner, simd_levels};
    #[pymodule_export]
    use crate::sources::{
        best_columns, by_likeness, combine, cut, gaussians, greens, listed_products, spread,
        standardize, triangles, vote,
    };
}
