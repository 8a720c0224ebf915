//! Reads the plain decimals of a text, such as `-12.375`, side by side in vector registers.
//!
//! That is over twice as fast as a general parser, which gets whatever this one leaves.

use std::array::from_fn;

use nestcv_core::vectorized;
use wide::u8x16;

/// Pieces that are read side by side.
const BATCH: usize = 64;

/// The most words of eight bytes that a piece is read from.
const MOST_WORDS: usize = 3;

/// A word that has 1 in each of its bytes.
const ONES: u64 = u64::MAX / 255;

/// The pieces of a text that end at a separator or a line break outside quotes.
pub(super) struct Pieces {
    /// Where each piece ends. The next one starts a byte later.
    pub(super) ends: Vec<u32>,
    /// The nearest `f64` to each piece, or NaN if it was not read.
    pub(super) values: Vec<f64>,
    /// How many of them end at a line break. CRLF is two, with an empty piece between them.
    pub(super) breaks: usize,
}

impl Pieces {
    /// Reads nearly all pieces that are up to 24 digits after any minus, with the decimal `mark`
    /// counted as one.
    pub(super) fn of(text: &[u8], separator: u8, mark: u8) -> Self {
        vectorized(
            #[inline(always)]
            || {
                let (ends, breaks) = ends(text, separator);
                let (mut values, mut start, mut words) = (Vec::with_capacity(ends.len()), 0, 1);
                // A batch most likely needs as many words as the one before it did.
                while values.len() < ends.len() {
                    let ends = &ends[values.len()..ends.len().min(values.len() + BATCH)];
                    let batch = Batch { text, start, ends, mark };
                    let needed = match words {
                        1 => batch.read::<1>(&mut values),
                        2 => batch.read::<2>(&mut values),
                        _ => batch.read::<MOST_WORDS>(&mut values),
                    };
                    if needed <= words {
                        start = ends[ends.len() - 1] + 1;
                    }
                    words = needed;
                }
                Self { ends, values, breaks }
            },
        )
    }
}

/// The places of the separators and line breaks, and the number of the latter.
#[inline(always)]
fn ends(text: &[u8], separator: u8) -> (Vec<u32>, usize) {
    let (blocks, rest) = text.as_chunks::<64>();
    let mut last = [0; 64];
    last[..rest.len()].copy_from_slice(rest);
    let (mut ends, mut count, mut breaks) = (vec![0; text.len() / 8], 0, 0);
    let mut in_quotes = false;
    for index in 0..=blocks.len() {
        let (mut separators, mut line_ends, mut quoted) = (0, 0, 0);
        for (part, &bytes) in blocks.get(index).unwrap_or(&last).as_chunks().0.iter().enumerate() {
            let is = |byte| u8x16::from_array(bytes).simd_eq(u8x16::splat(byte));
            separators |= u64::from(is(separator).to_bitmask()) << (16 * part);
            line_ends |= u64::from((is(b'\n') | is(b'\r')).to_bitmask()) << (16 * part);
            quoted |= u64::from(is(b'"').to_bitmask()) << (16 * part);
        }
        if quoted != 0 || in_quotes {
            // Each quote flips all the bits after it.
            quoted ^= u64::from(in_quotes);
            [1, 2, 4, 8, 16, 32].into_iter().for_each(|shift| quoted ^= quoted << shift);
            (separators, line_ends) = (separators & !quoted, line_ends & !quoted);
            in_quotes = quoted >> 63 == 1;
        }
        if ends.len() < count + 64 {
            ends.resize(2 * (count + 64), 0);
        }
        let (mut found, room) = (separators | line_ends, &mut ends[count..count + 64]);
        count += found.count_ones() as usize;
        breaks += line_ends.count_ones() as usize;
        // Writing too many is faster than a loop whose end cannot be predicted.
        for places in room.as_chunks_mut::<8>().0 {
            for place in places {
                *place = 64 * index as u32 + found.trailing_zeros();
                found &= found.wrapping_sub(1);
            }
            if found == 0 {
                break;
            }
        }
    }
    ends.truncate(count);
    (ends, breaks)
}

/// Some pieces in a row, the first of them at `start`.
#[derive(Clone, Copy)]
struct Batch<'a> {
    text: &'a [u8],
    start: u32,
    ends: &'a [u32],
    mark: u8,
}

impl Batch<'_> {
    /// Returns the words that the longest piece needs, and adds the values if `N` are enough.
    /// Several short loops keep a CPU busier than one would.
    #[inline(always)]
    fn read<const N: usize>(self, values: &mut Vec<f64>) -> usize {
        let Self { text, mut start, ends, mark } = self;
        let (mut digits, mut lengths, mut signs) = ([[u64::MAX; BATCH]; N], [0; BATCH], [0; BATCH]);
        for (at, &end) in ends[..ends.len().min(BATCH)].iter().enumerate() {
            let through = &text[..=end as usize];
            signs[at] = u32::from(through[start as usize] == b'-');
            lengths[at] = end - start - signs[at];
            start = end + 1;
            if let Some(first) = (end as usize).checked_sub(8 * N) {
                let words = through[first..].as_chunks().0;
                (0..N).for_each(|i| digits[i][at] = u64::from_le_bytes(words[i]));
            }
        }
        let longest = lengths.iter().fold(1, |longest, &length| length.max(longest));
        let needed = MOST_WORDS.min(longest.div_ceil(8) as usize);
        if needed > N {
            return needed;
        }

        let (mut marks, mut faults) = ([[0; BATCH]; N], [0; BATCH]);
        for at in 0..BATCH {
            let words = Words::<N>::new(from_fn(|i| digits[i][at]), lengths[at], mark);
            (0..N).for_each(|i| (digits[i][at], marks[i][at]) = (words.digits[i], words.marks[i]));
            faults[at] = words.faults;
        }
        // Read as a digit 1 among zeros, the mark is the power of ten to divide by.
        join_digits(digits.as_flattened_mut());
        join_digits(marks.as_flattened_mut());
        let mut read = [0.0; BATCH];
        for at in 0..BATCH {
            let number = |words: &[[u64; BATCH]]| {
                let words = words.iter().map(|words| f64::from_bits(words[at]));
                words.reduce(|sum, word| sum * 1e8 + word).unwrap_or(0.0)
            };
            let (high, low, power) =
                (number(&digits[..N - 1]), number(&digits[N - 1..]), number(&marks));
            let scale = if power == 0.0 { 1.0 } else { power };
            // Two words are a whole number, or else exact, so they are rounded once (Clinger, 1990).
            let size = if N < 3 { (high * 1e8 + low) / scale } else { quotient(high, low, scale) };
            // Adding zero turns -0 into 0, as `Stored` requires.
            let value = f64::from_bits(size.to_bits() | u64::from(signs[at]) << 63) + 0.0;
            read[at] = if faults[at] == 0 { value } else { f64::NAN };
        }
        values.extend_from_slice(&read[..ends.len()]);
        needed
    }
}

/// A piece as words of eight bytes, the first of them lowest, with zeros in front.
struct Words<const N: usize> {
    /// The value of each digit, without the mark.
    digits: [u64; N],
    /// 1 where the mark was.
    marks: [u64; N],
    /// Zero for a plain decimal.
    faults: u64,
}

impl<const N: usize> Words<N> {
    /// Takes the last `length` bytes of the `words` apart, with no branch.
    #[inline(always)]
    fn new(words: [u64; N], length: u32, mark: u8) -> Self {
        let all_if = |condition: bool| u64::from(condition).wrapping_neg();
        let (mut digits, mut marks, mut faults) = ([0; N], [0; N], 0);
        for i in 0..N {
            let earlier_bytes = (8 * (N - i) as u32).saturating_sub(length);
            let bytes = (words[i] ^ (ONES * 0x30)) & u64::MAX.unbounded_shl(8 * earlier_bytes);
            // 1 in each byte that is above 9. All of those must be the mark.
            marks[i] = (bytes.wrapping_add(ONES * 0x76) | bytes) >> 7 & ONES;
            let marked = (marks[i] << 8).wrapping_sub(marks[i]);
            faults |= (bytes ^ (ONES * u64::from(mark ^ 0x30))) & marked;
            digits[i] = bytes & !marked;
        }
        let (mut later_marks, mut before) = (0, [0; N]);
        for i in (0..N).rev() {
            faults |= marks[i] & (marks[i].wrapping_sub(1) | all_if(later_marks != 0));
            later_marks |= marks[i];
            before[i] = digits[i] & marks[i].wrapping_sub(1) & all_if(later_marks != 0);
        }
        // The digits before the mark move up into its place.
        for i in 0..N {
            let carried = if i > 0 { before[i - 1] >> 56 } else { 0 };
            digits[i] = (digits[i] ^ before[i]) | before[i] << 8 | carried;
        }
        let has_digit = u64::from(length) > u64::from(later_marks != 0);
        Self {
            digits,
            marks,
            faults: faults | all_if(!has_digit | (u64::from(length) > 8 * N as u64)),
        }
    }
}

/// Replaces each word of eight digits by the bits of its value. Neighbours are joined in pairs,
/// then in fours, then all.
#[inline(always)]
fn join_digits(words: &mut [u64]) {
    for pair in bytemuck::cast_slice_mut::<_, u16>(words) {
        *pair = pair.wrapping_mul((10 << 8) + 1) >> 8;
    }
    for four in bytemuck::cast_slice_mut::<_, u32>(words) {
        *four = four.wrapping_mul((100 << 16) + 1) >> 16;
    }
    // Most CPUs have no vector instruction that turns a `u64` into an `f64`.
    const UNITS: f64 = (1_u64 << 52) as f64;
    for word in words {
        let all = (*word & 0xffff_ffff) * 10_000 + (*word >> 32);
        *word = (f64::from_bits(UNITS.to_bits() | all) - UNITS).to_bits();
    }
}

/// `(high · 1e8 + low) / scale`, corrected for what each step rounds off (Dekker, 1971). It is NaN
/// if an operand may be inexact, or if the result is too near a tie to be sure of.
#[inline(always)]
fn quotient(high: f64, low: f64, scale: f64) -> f64 {
    let product = high * 1e8;
    let sum = product + low;
    let lost = high.mul_add(1e8, -product) + (product - sum + low);
    let inverse = 1.0 / scale;
    let rough = sum * inverse;
    let correction = (rough.mul_add(-scale, sum) + lost) * inverse;
    let (under, over) = (rough + correction * (1.0 - 1e-9), rough + correction * (1.0 + 1e-9));
    if (under == over) & (high < 9e15) & (scale <= 1e22) { over } else { f64::NAN }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// The piece's value beside neighbours that take one, two and three words.
    fn readings(piece: &str) -> [Option<u64>; 3] {
        ["1", "1234567890", "12345678901234567"].map(|neighbour| {
            let text = format!("1.1,2.2,3.3,4.4,5.5,6.6,{piece},{neighbour}\n");
            let value = Pieces::of(text.as_bytes(), b',', b'.').values[6];
            (!value.is_nan()).then(|| value.to_bits())
        })
    }

    fn by_std(piece: &str) -> Option<u64> {
        piece.parse::<f64>().ok().map(|value| (value + 0.0).to_bits())
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 3_000,
            rng_seed: RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn decimals_have_the_bits_of_the_standard_library(
            piece in r"-?([0-9]{1,15}|[0-9]{1,10}\.[0-9]{0,12}|[0-9]?\.0{0,4}[0-9]{1,18})",
        ) {
            prop_assert_eq!(readings(&piece), [by_std(&piece); 3]);
        }

        #[test]
        fn decimals_beside_a_tie_round_the_right_way_or_are_left(value in 1.0..9.0_f64) {
            let own: u128 = format!("{value:.21}").replace('.', "").parse().unwrap();
            let tie = own + ((value.next_up() - value) * 5e20) as u128;
            for (digits, must_read) in [(tie - 99, true), (tie, false), (tie + 1, false), (tie + 99, true)] {
                let piece = format!("{}.{}", &digits.to_string()[..1], &digits.to_string()[1..]);
                let [.., reading] = readings(&piece);
                prop_assert!(reading == by_std(&piece) || (reading.is_none() && !must_read));
            }
        }

        #[test]
        fn anything_else_is_left_or_read_rightly(piece in r"[-0-9]{0,14}[-.e/: é]{0,2}[.0-9]{0,14}") {
            for reading in readings(&piece).into_iter().flatten() {
                prop_assert_eq!(Some(reading), by_std(&piece));
            }
        }
    }

    #[test]
    fn a_sign_or_a_mark_alone_is_no_number() {
        for piece in ["", "-", ".", "-.", "--1", "1-", "1.2.3", "1.2345678.9"] {
            assert_eq!(readings(piece), [None; 3], "{piece}");
        }
    }
}
