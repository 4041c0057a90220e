//! Rows from ndarray.

use ndarray::{Array2, ArrayView1, ArrayView2, s};

use crate::{ConfigError, Example, OnlineClassifier, RowError, setting};

/// Pairs the rows of a matrix with their classes, to learn or [`evaluate`](crate::evaluate) them.
///
/// Each row must be contiguous; call `as_standard_layout` on a matrix whose rows are not.
///
/// ```
/// use hoeffding::{HoeffdingTree, Schema, TreeConfig, array, evaluate};
///
/// let rows = ndarray::array![[0.1, 5.0], [0.9, 5.0], [0.2, 4.0], [0.8, 4.0]];
/// let classes = ndarray::array![0, 1, 0, 1];
/// let mut tree = HoeffdingTree::new(Schema::numeric(2), TreeConfig::default())?;
/// evaluate(&mut tree, array::examples(rows.view(), classes.view())?, 0)?;
/// assert_eq!(array::predict(&tree, rows.t().t())?.dim(), (4, 2));
/// assert!(array::examples(rows.t(), classes.slice(ndarray::s![..2])).is_err());
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn examples<'a>(
    rows: ArrayView2<'a, f64>,
    classes: ArrayView1<'_, usize>,
) -> Result<Vec<Example<'a>>, ConfigError> {
    let one_each = classes.len() == rows.nrows();
    setting::require(one_each, "classes.len()", classes.len(), "the number of rows")?;
    let paired = rows.into_outer_iter().zip(classes).map(|(row, &class)| {
        let row = row.to_slice();
        setting::require(row.is_some(), "rows", "strided", "in standard layout")?;
        Ok(Example::new(row.unwrap_or_default(), class))
    });
    paired.collect()
}

/// Predicts each row of a matrix in any layout. The result has a column for each class.
pub fn predict(
    learner: &dyn OnlineClassifier,
    rows: ArrayView2<'_, f64>,
) -> Result<Array2<f64>, RowError> {
    let (mut values, mut probabilities) = (Vec::new(), Vec::new());
    let mut matrix = Array2::zeros((0, 0));
    for (index, row) in rows.outer_iter().enumerate() {
        values.clear();
        values.extend(row);
        learner.predict(&values, &mut probabilities)?;
        if index == 0 {
            matrix = Array2::zeros((rows.nrows(), probabilities.len()));
        }
        matrix.slice_mut(s![index, ..]).iter_mut().zip(&probabilities).for_each(|(to, p)| *to = *p);
    }
    Ok(matrix)
}
