use rand_mt::Mt;

/// The shuffles of `numpy.random.RandomState(seed)`, which scikit-learn's splitters use.
///
/// ```
/// let mut rows = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9];
/// nestcv_folds::Shuffler::new(1).shuffle(&mut rows);
/// assert_eq!(rows, [2, 9, 6, 4, 0, 3, 1, 7, 8, 5]);
/// ```
#[derive(Clone, Debug)]
pub struct Shuffler(Mt);

impl Shuffler {
    /// Starts the sequence of shuffles that belongs to `seed`.
    pub fn new(seed: u32) -> Self {
        Self(Mt::new(seed))
    }

    /// Puts `items` in the next random order of the sequence.
    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for last in (1..items.len()).rev() {
            items.swap(last, self.up_to(last));
        }
    }

    /// The numbers below `len`, shuffled.
    pub fn permutation(&mut self, len: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..len).collect();
        self.shuffle(&mut order);
        order
    }

    /// Masks and rejects as NumPy does: `rand` samples a range differently, giving other folds.
    fn up_to(&mut self, most: usize) -> usize {
        let mask = usize::MAX >> most.leading_zeros();
        let narrow = u32::try_from(most).is_ok();
        loop {
            let bits = if narrow { self.0.next_u32().into() } else { self.0.next_u64() };
            let drawn = bits as usize & mask;
            if drawn <= most {
                return drawn;
            }
        }
    }
}
