//! A child process that is given text and answers with text, within a time limit.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(120);

/// It is killed if it is dropped before it has ended.
pub(super) struct Process(Child);

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Process> {
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        command.spawn().map(Process)
    }

    /// For a line that is short enough to fit in the pipe. A failure shows when it is finished.
    pub fn send_line(&mut self, line: &str) {
        if let Some(stdin) = &mut self.0.stdin {
            let _ = writeln!(stdin, "{line}");
        }
    }

    /// What it prints for `input`. If it fails, the error has its first line of complaint.
    pub fn finish(mut self, input: String) -> io::Result<String> {
        let piped = "`start` asked for pipes";
        let mut stdin = self.0.stdin.take().expect(piped);
        let stdout = self.0.stdout.take().expect(piped);
        let stderr = self.0.stderr.take().expect(piped);
        // A thread for each pipe, so that a full one blocks no other. A process that does not
        // read its input is judged by its status.
        thread::spawn(move || stdin.write_all(input.as_bytes()));
        let complaint = thread::spawn(move || io::read_to_string(stderr));
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send((io::read_to_string(stdout), complaint.join())));
        let Ok((answer, complaint)) = receiver.recv_timeout(PATIENCE) else {
            let seconds = PATIENCE.as_secs();
            return Err(io::Error::other(format!(
                "it gave no answer in {seconds} s"
            )));
        };
        let status = self.0.wait()?;
        if status.success() {
            return answer;
        }
        let complaint = complaint.ok().and_then(Result::ok).unwrap_or_default();
        let first_line = complaint.lines().next().map(str::to_owned);
        Err(io::Error::other(first_line.unwrap_or(status.to_string())))
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.0.kill().is_ok() {
            let _ = self.0.wait();
        }
    }
}
