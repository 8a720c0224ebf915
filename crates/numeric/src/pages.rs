//! Hints about memory. None of them changes a result.

use crate::Real;

/// Asks Linux to back a large, fresh buffer with huge pages, as NumPy does. Faulting in small
/// pages can cost as much as the arithmetic that fills them. Elsewhere this does nothing.
pub fn prefer_huge_pages<T>(buffer: &mut Vec<T>) {
    const LARGE: usize = 4 << 20;
    const PAGE: usize = 4096;
    let (start, bytes) = (buffer.as_mut_ptr().cast::<u8>(), buffer.capacity() * size_of::<T>());
    if bytes >= LARGE {
        let before = start.addr() % PAGE;
        advise(start.wrapping_sub(before), before + bytes);
    }
}

#[cfg(target_os = "linux")]
#[expect(unsafe_code, reason = "no library gives this advice for a vector")]
fn advise(start: *mut u8, bytes: usize) {
    // SAFETY: this advice changes neither the contents nor the protection of any memory, and the
    // kernel checks the range. If it is refused, the pages just stay small.
    unsafe { libc::madvise(start.cast(), bytes, libc::MADV_HUGEPAGE) };
}

#[cfg(not(target_os = "linux"))]
fn advise(_: *mut u8, _: usize) {}

/// Asks for `cells` to be brought into the cache, without waiting for them. The processor cannot
/// foresee which row of a subset is read next.
#[inline(always)]
pub fn prefetch<T: Real>(cells: &[T]) {
    const LINE_BYTES: usize = 64;
    cells.iter().step_by(LINE_BYTES / size_of::<T>()).chain(cells.last()).for_each(prefetch_line);
}

#[cfg(target_arch = "x86_64")]
#[expect(unsafe_code, reason = "the standard library has no stable and safe form of this")]
#[inline(always)]
fn prefetch_line<T>(cell: &T) {
    use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
    // SAFETY: every x86-64 processor has this instruction, and it neither writes nor faults.
    unsafe { _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(cell).cast()) };
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch_line<T>(_: &T) {}
