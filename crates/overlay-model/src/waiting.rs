//! Tells a person at a terminal what a slow run is waiting for.

use std::io::{self, IsTerminal, Write};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

/// Work that ends sooner than this is not mentioned.
const PATIENCE: Duration = Duration::from_millis(700);

/// Does `work`. If that is slow and standard error is a terminal, says once that the run is
/// "Waiting for `what`", such as "Cargo to download dependencies".
pub fn waiting<T>(what: &str, work: impl FnOnce() -> T) -> T {
    match io::stderr().is_terminal() {
        true => announce_if_slow(what, PATIENCE, io::stderr(), work),
        false => work(),
    }
}

fn announce_if_slow<T>(
    what: &str,
    patience: Duration,
    mut out: impl Write + Send,
    work: impl FnOnce() -> T,
) -> T {
    thread::scope(|scope| {
        // Dropped when the work ends, which wakes the other thread.
        let (_working, ended) = mpsc::channel::<()>();
        scope.spawn(move || {
            if ended.recv_timeout(patience) == Err(RecvTimeoutError::Timeout) {
                // The work matters more than this line.
                _ = writeln!(out, "{:>12} for {what}", "Waiting");
            }
        });
        work()
    })
}

#[cfg(test)]
mod tests {
    use std::io::BufRead;

    use super::*;

    #[test]
    fn slow_work_is_announced_while_it_runs() {
        let (reader, writer) = io::pipe().unwrap();
        let first_line = || io::BufReader::new(reader).lines().next().unwrap().unwrap();
        let line = announce_if_slow("Julia", Duration::ZERO, writer, first_line);
        assert_eq!(line.trim(), "Waiting for Julia");
    }

    #[test]
    fn quick_work_is_not_announced() {
        let mut out = Vec::new();
        announce_if_slow("Julia", Duration::from_secs(3600), &mut out, || ());
        assert_eq!(out, b"");
    }
}
