//! Bonacich power centrality.

use super::{Graph, GraphError};

/// A smaller pivot counts as zero.
const LEAST_PIVOT: f64 = 1e-9;

impl Graph {
    pub(super) fn power(&self, exponent: f64) -> Result<Vec<f64>, GraphError> {
        // The rows of (I − bA | A 1).
        let mut system = vec![vec![0.0; self.nodes + 1]; self.nodes];
        for (node, degree) in self.out_degrees().into_iter().enumerate() {
            (system[node][node], system[node][self.nodes]) = (1.0, degree);
        }
        self.edges.iter().for_each(|&(from, to)| system[from][to] = -exponent);

        let mut power = solve(system).ok_or(GraphError::Singular { exponent })?;
        let length = power.iter().fold(0.0, |length: f64, &value| length.hypot(value));
        if length > 0.0 {
            power.iter_mut().for_each(|value| *value *= (self.nodes as f64).sqrt() / length);
        }
        Ok(power)
    }
}

/// Gaussian elimination with partial pivoting. Control flow runs mostly forwards, so few entries
/// lie below the diagonal, and skipping the zeros there makes this quadratic in practice.
fn solve(mut rows: Vec<Vec<f64>>) -> Option<Vec<f64>> {
    let size = rows.len();
    for column in 0..size {
        let magnitude = |row: usize| rows[row][column].abs();
        let largest = (column..size).max_by(|&a, &b| magnitude(a).total_cmp(&magnitude(b)))?;
        if magnitude(largest) < LEAST_PIVOT {
            return None;
        }
        rows.swap(column, largest);
        let (pivot, below) = rows[column..].split_first_mut()?;
        for row in below.iter_mut().filter(|row| row[column] != 0.0) {
            let factor = row[column] / pivot[column];
            row[column..].iter_mut().zip(&pivot[column..]).for_each(|(x, p)| *x -= factor * p);
        }
    }
    let mut solution = vec![0.0; size];
    for (at, row) in rows.iter().enumerate().rev() {
        let known: f64 = row[at + 1..].iter().zip(&solution[at + 1..]).map(|(a, x)| a * x).sum();
        solution[at] = (row[size] - known) / row[at];
    }
    solution.iter().all(|value| value.is_finite()).then_some(solution)
}
