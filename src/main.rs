//! The `a2ui-batch` program.

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    // With a handler for SIGXFSZ, a write beyond `ulimit -f` returns an error, as on a full disk.
    #[cfg(unix)]
    let _ = signal_hook::flag::register(signal_hook::consts::SIGXFSZ, std::sync::Arc::default());
    a2ui_batch::cli::run(std::env::args_os()).into()
}
