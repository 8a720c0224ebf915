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
