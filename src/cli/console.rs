//! Standard output and standard error.

use std::io::{self, ErrorKind, IsTerminal, Write};

use anstream::AutoStream;
use anstream::stream::{AsLockedWrite, RawStream};
use clap::ColorChoice;
use miette::miette;

use crate::tables::Screen;

pub(super) struct Console {
    pub color: ColorChoice,
}

impl Console {
    /// Whether standard error takes colour. Unless told, that follows the terminal and `NO_COLOR`.
    pub fn colors_err(&self) -> bool {
        self.colors(&io::stderr())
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

    /// Standard output. It has 80 columns unless it is a terminal or `COLUMNS` says otherwise.
    pub fn screen(&self) -> Screen {
        let told = std::env::var("COLUMNS").ok().and_then(|it| it.parse().ok());
        let measured = terminal_size::terminal_size_of(io::stdout()).map(|(it, _)| it.0.into());
        Screen {
            width: told.or(measured).unwrap_or(80),
            color: self.colors(&io::stdout()),
            is_terminal: io::stdout().is_terminal(),
        }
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
