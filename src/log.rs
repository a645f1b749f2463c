//! The log on standard error: warnings, and with `-v` what is being done.

use crate::output;
use std::io::{self, Write};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::fmt::FmtContext;
use tracing_subscriber::fmt::format::{FormatEvent, FormatFields, Writer};
use tracing_subscriber::registry::LookupSpan;

/// `verbosity` counts the `-v`.
pub fn start(verbosity: u8) {
    let builder = tracing_subscriber::fmt().with_writer(|| Notes);
    match verbosity {
        0 => builder.with_max_level(Level::WARN).event_format(Warning).init(),
        _ => {
            let level = if verbosity == 1 { LevelFilter::DEBUG } else { LevelFilter::TRACE };
            builder.with_max_level(level).with_target(false).with_timer(tracing_subscriber::fmt::time::uptime()).init()
        }
    }
}

/// It gets one event at a time.
struct Notes;

impl Write for Notes {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        output::note(String::from_utf8_lossy(event).trim_end());
        Ok(event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// As the command's own warnings are.
struct Warning;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Warning {
    fn format_event(&self, context: &FmtContext<S, N>, mut writer: Writer, event: &Event) -> std::fmt::Result {
        writer.write_str("warning: ")?;
        context.format_fields(writer, event)
    }
}
