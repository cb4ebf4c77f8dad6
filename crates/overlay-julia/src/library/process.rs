//! A child process that is given text and answers with text, within a time limit.

use std::io::{self, Write};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

const PATIENCE: Duration = Duration::from_secs(120);
const PIPED: &str = "`start` asked for pipes";

/// It is killed if it is dropped before it has ended.
pub(super) struct Process {
    child: Child,
    /// Leads to the thread that writes, so that a full pipe holds up nobody.
    input: Option<mpsc::Sender<String>>,
}

impl Process {
    pub fn start(command: &mut Command) -> io::Result<Process> {
        command.stdin(Stdio::piped());
        command.stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = command.spawn()?;
        let mut stdin = child.stdin.take().expect(PIPED);
        let (input, texts) = mpsc::channel::<String>();
        // A process that does not read its input is judged by its status.
        thread::spawn(move || (texts.iter()).try_for_each(|it| stdin.write_all(it.as_bytes())));
        let input = Some(input);
        Ok(Process { child, input })
    }

    /// Does not wait. A failure shows when the process is finished.
    pub fn send(&self, text: String) {
        if let Some(input) = &self.input {
            let _ = input.send(text);
        }
    }

    /// Ends its input, and gives what it prints. If it fails, the error has its first line of complaint.
    pub fn finish(mut self) -> io::Result<String> {
        self.input = None;
        let stdout = self.child.stdout.take().expect(PIPED);
        let stderr = self.child.stderr.take().expect(PIPED);
        // A thread for each pipe, so that a full one blocks no other.
        let complaint = thread::spawn(move || io::read_to_string(stderr));
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send((io::read_to_string(stdout), complaint.join())));
        let Ok((answer, complaint)) = receiver.recv_timeout(PATIENCE) else {
            let seconds = PATIENCE.as_secs();
            return Err(io::Error::other(format!(
                "it gave no answer in {seconds} s"
            )));
        };
        let status = self.child.wait()?;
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
        if self.child.kill().is_ok() {
            let _ = self.child.wait();
        }
    }
}
