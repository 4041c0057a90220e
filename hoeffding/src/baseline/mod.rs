//! The learners that trees are usually compared with.
//!
//! They standardise their inputs, and take a missing value for the mean. Unlike the trees, they
//! allocate for each row and cannot be saved.
//!
//! ```
//! use hoeffding::baseline::{NearestNeighbors, WindowConfig};
//! use hoeffding::{Example, Schema, evaluate};
//!
//! let rows: Vec<[f64; 1]> = (0..300).map(|row| [f64::from(row * 7 % 20)]).collect();
//! let examples = rows.iter().map(|row| Example::new(row, usize::from(row[0] > 9.0)));
//! let mut learner = NearestNeighbors::new(Schema::numeric(1), 5, WindowConfig::default())?;
//! assert!(evaluate(&mut learner, examples, 0)?.overall.accuracy > 0.9);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod adapter;
mod neighbors;
mod network;
mod svm;
mod window;

pub use adapter::Smartcore;
pub use neighbors::NearestNeighbors;
pub use network::{NetworkConfig, NeuralNetwork};
/// The version that [`Smartcore`] takes models from.
pub use smartcore;
pub use svm::Svm;
pub use window::WindowConfig;
