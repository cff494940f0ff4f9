//! Enlarges the buffer of a pipe that is read.
//!
//! A read returns at most that buffer, which by default is 64 KiB. Handing work items of that size
//! to workers wakes threads twenty times as often as a file does. A read still returns whatever has
//! arrived, so a slow writer waits no longer for its verdicts.

/// The most that Linux grants an unprivileged process by default.
const PIPE_BYTES: usize = 1 << 20;

/// Enlarges the buffer of `file` if it is a pipe and the system allows it.
pub(super) fn enlarge_pipe(file: impl std::os::fd::AsFd) {
    if rustix::pipe::fcntl_getpipe_size(&file).is_ok_and(|size| size < PIPE_BYTES) {
        _ = rustix::pipe::fcntl_setpipe_size(&file, PIPE_BYTES);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pipe_is_enlarged() {
        let (reader, _writer) = std::io::pipe().unwrap();
        enlarge_pipe(&reader);
        assert_eq!(rustix::pipe::fcntl_getpipe_size(&reader), Ok(PIPE_BYTES));
    }
}
