//! Times whole processes.

use std::io;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use wait4::Wait4;

use crate::Result;

/// After this long, a command that has run three times is not run again.
const PATIENCE: Duration = Duration::from_secs(5);

pub struct Job {
    pub label: String,
    pub dir: PathBuf,
    pub command: Vec<String>,
    /// Runs before and after each run, untimed.
    pub reset: Box<dyn Fn() -> Result>,
}

pub struct Figures {
    pub median: Duration,
    pub fastest: Duration,
    pub peak_bytes: Option<u64>,
}

impl Job {
    pub fn new(label: &str, dir: &Path, command: &[&str]) -> Job {
        Job {
            label: label.to_owned(),
            dir: dir.to_owned(),
            command: command.iter().map(|&it| it.to_owned()).collect(),
            reset: Box::new(|| Ok(())),
        }
    }

    /// Every tool here exits with 1 for findings, or for none, and with more for a failure.
    pub fn run(&self) -> Result<(Duration, Output)> {
        (self.reset)()?;
        let start = Instant::now();
        let output = Command::new(&self.command[0])
            .args(&self.command[1..])
            .current_dir(&self.dir)
            .stdin(Stdio::null())
            .output();
        let time = start.elapsed();
        let output = output.map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => format!("`{}` is not installed", self.command[0]),
            _ => error.to_string(),
        })?;
        if !matches!(output.status.code(), Some(0 | 1)) {
            let text = [&output.stderr, &output.stdout].map(|it| String::from_utf8_lossy(it));
            let text = text.concat();
            let cause = text
                .lines()
                .find(|it| !it.trim().is_empty())
                .unwrap_or_default();
            return Err(format!("{}: {cause}", output.status).into());
        }
        (self.reset)()?;
        Ok((time, output))
    }

    /// A child's peak starts at its parent's, so it is measured from a process that is small.
    fn peak_bytes(&self) -> Option<u64> {
        (self.reset)().ok()?;
        let mut helper = Command::new(std::env::current_exe().ok()?);
        let output = helper
            .arg("--peak-of")
            .args(&self.command)
            .current_dir(&self.dir)
            .output();
        (self.reset)().ok()?;
        String::from_utf8(output.ok()?.stdout).ok()?.parse().ok()
    }
}

/// Takes the jobs in turn, so that a busy moment falls on all of them. The first run warms caches.
pub fn time(jobs: &[Job], runs: usize) -> Vec<Result<Figures>> {
    let mut samples: Vec<Result<Vec<Duration>>> = jobs
        .iter()
        .map(|job| job.run().map(|_| Vec::new()))
        .collect();
    for _ in 0..runs {
        for (job, samples) in jobs.iter().zip(&mut samples) {
            let Ok(times) = samples else { continue };
            if times.len() < 3 || times.iter().sum::<Duration>() < PATIENCE {
                match job.run() {
                    Ok((time, _)) => times.push(time),
                    Err(error) => *samples = Err(error),
                }
            }
        }
    }
    let summarize = |(job, times): (&Job, Result<Vec<Duration>>)| {
        let mut times = times?;
        times.sort();
        Ok(Figures {
            median: times[times.len() / 2],
            fastest: times[0],
            peak_bytes: job.peak_bytes(),
        })
    };
    jobs.iter().zip(samples).map(summarize).collect()
}

pub fn print_table(title: &str, jobs: &[Job], runs: usize) {
    let results = time(jobs, runs);
    let first = results[0]
        .as_ref()
        .map_or(f64::NAN, |it| it.median.as_secs_f64());
    println!("\n| {title} | median ms | fastest ms | times the first | peak MB |");
    println!("| --- | ---: | ---: | ---: | ---: |");
    for (job, result) in jobs.iter().zip(results) {
        match result {
            Ok(figures) => println!(
                "| {} | {:.1} | {:.1} | {:.2} | {:.0} |",
                job.label,
                figures.median.as_secs_f64() * 1e3,
                figures.fastest.as_secs_f64() * 1e3,
                figures.median.as_secs_f64() / first,
                figures.peak_bytes.map_or(f64::NAN, |it| it as f64 / 1e6),
            ),
            Err(error) => println!("| {} | failed: {error} | | | |", job.label),
        }
    }
}

pub fn print_peak(command: &[String]) -> Result {
    let mut child = Command::new(&command[0]);
    child
        .args(&command[1..])
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    print!("{}", child.spawn()?.wait4()?.rusage.maxrss);
    Ok(())
}
