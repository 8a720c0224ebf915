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
        // Drawing and swapping in turns lets the swaps wait for memory side by side.
        let (mut partners, mut end) = ([0; 64], items.len());
        while end > 1 {
            let partners = &mut partners[..(end - 1).min(64)];
            self.draw(partners, end - 1);
            for &partner in &*partners {
                end -= 1;
                items.swap(end, partner);
            }
        }
    }

    /// The numbers below `len`, shuffled.
    pub fn permutation(&mut self, len: usize) -> Vec<usize> {
        let mut order: Vec<usize> = (0..len).collect();
        self.shuffle(&mut order);
        order
    }

    /// Draws a number up to `most`, then one up to `most - 1`, and so on.
    ///
    /// It masks and rejects as NumPy does: `rand` samples a range differently, giving other folds.
    fn draw(&mut self, numbers: &mut [usize], most: usize) {
        let mut done = 0;
        while done < numbers.len() {
            let most = most - done;
            let narrow = u32::try_from(most).is_ok();
            let bits = if narrow { self.0.next_u32().into() } else { self.0.next_u64() };
            numbers[done] = bits as usize & (usize::MAX >> most.leading_zeros());
            done += usize::from(numbers[done] <= most);
        }
    }
}
