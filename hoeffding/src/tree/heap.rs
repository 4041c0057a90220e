//! Counting the bytes of vectors.

pub(super) fn bytes_of<T>(items: &[T]) -> usize {
    size_of_val(items)
}

/// Grows a vector to `length` with no spare capacity, and adds the growth to `bytes`.
#[inline]
pub(super) fn lengthen<T: Clone>(items: &mut Vec<T>, length: usize, filler: T, bytes: &mut usize) {
    if length > items.len() {
        let added = length - items.len();
        items.reserve_exact(added);
        items.resize(length, filler);
        *bytes += added * size_of::<T>();
    }
}
