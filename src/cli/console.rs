//! Standard output and standard error.

use std::io::{self, ErrorKind, Write};

use anstream::AutoStream;
use anstream::stream::{AsLockedWrite, RawStream};
use clap::ColorChoice;
use miette::miette;

pub(super) struct Console {
    pub color: ColorChoice,
}

impl Console {
    /// Whether standard error takes colour. Unless told, that follows the terminal and `NO_COLOR`.
    pub fn colors_err(&self) -> bool {
        self.colors(&io::stderr())
    }

    pub fn colors_out(&self) -> bool {
        self.colors(&io::stdout())
    }

    fn colors<S: RawStream>(&self, stream: &S) -> bool {
        match self.color {
            ColorChoice::Auto => AutoStream::choice(stream) != anstream::ColorChoice::Never,
            choice => choice == ColorChoice::Always,
        }
    }

    pub fn out(&self, text: &str) -> miette::Result<()> {
        write(io::stdout(), text)
    }

    pub fn err(&self, text: &str) -> miette::Result<()> {
        write(io::stderr(), text)
    }

    /// The terminal's columns, or 80 when the output goes elsewhere.
    pub fn width(&self) -> usize {
        let told = std::env::var("COLUMNS").ok().and_then(|it| it.parse().ok());
        let measured = || terminal_size::terminal_size_of(io::stdout()).map(|(it, _)| it.0.into());
        told.or_else(measured).unwrap_or(80)
    }
}

/// A reader that has seen enough is no failure.
fn write(stream: impl RawStream + AsLockedWrite, text: &str) -> miette::Result<()> {
    let mut stream = AutoStream::always(stream);
    match stream
        .write_all(text.as_bytes())
        .and_then(|()| stream.flush())
    {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(miette!("could not write the output: {error}"))
        }
        _ => Ok(()),
    }
}
