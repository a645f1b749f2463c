//! What one run of a program shows, whichever executor has run it.

use plumb_lowering::Tolerance;
use plumb_oracle::{ArgumentBuffer, Call, Datum, Dispute, Number, OpaqueOp, Poison, Probe, Run, Stop};
use plumb_sandbox::Death;
use std::fmt::{self, Display};

#[derive(Clone, Debug, Default)]
pub struct Observation {
    pub printed: Vec<Number>,
    /// The calls of functions that have no body.
    pub calls: Vec<Call>,
    pub end: End,
    /// What the buffers of its memref arguments hold at the end.
    pub buffers: Vec<ArgumentBuffer>,
    pub details: Details,
}

#[derive(Clone, Debug)]
pub enum End {
    Returned(Vec<Datum>),
    /// The oracle has found it undefined, or cannot run it.
    Stopped(Stop),
    /// Native code has crashed or run out of time.
    Died(Box<Death>),
}

/// What only the oracle can tell of a run. None of it is compared.
#[derive(Clone, Debug, Default)]
pub struct Details {
    pub steps: u64,
    /// How many heap allocations were live at the end.
    pub leaked: usize,
    pub most_stack_bytes: u64,
    pub computes_with_poison: bool,
    pub disputes: Vec<Dispute>,
    pub probes: Vec<Probe>,
    pub opaque: Vec<OpaqueOp>,
    /// The one that it has run with, if that matters to it.
    pub vscale: Option<u32>,
}

/// Where a number stands in an observation. Everything counts from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Printed(usize),
    Result { result: usize, element: usize },
    Buffer { argument: usize, element: usize },
    CallArgument { call: usize, argument: usize, element: usize },
}

impl Default for End {
    fn default() -> Self {
        Self::Returned(Vec::new())
    }
}

impl From<Run> for Observation {
    fn from(run: Run) -> Self {
        let Run { printed, calls, end, buffers, steps, leaked, computes_with_poison, disputes, probes, opaque, .. } =
            run;
        let end = end.map_or_else(End::Stopped, End::Returned);
        Self {
            printed,
            calls,
            end,
            buffers,
            details: Details {
                steps,
                leaked,
                most_stack_bytes: run.most_stack_bytes,
                computes_with_poison,
                disputes,
                probes,
                opaque,
                vscale: run.vscale,
            },
        }
    }
}

impl Observation {
    pub fn results(&self) -> &[Datum] {
        if let End::Returned(results) = &self.end { results } else { &[] }
    }

    pub fn has_returned(&self) -> bool {
        matches!(self.end, End::Returned(_))
    }

    pub fn stop(&self) -> Option<&Stop> {
        if let End::Stopped(stop) = &self.end { Some(stop) } else { None }
    }

    /// The poison that has made it undefined.
    pub fn poison(&self) -> Option<&Poison> {
        self.stop()?.poison()
    }

    /// Each number that it shows.
    pub fn numbers(&self) -> impl Iterator<Item = (Place, Number)> {
        fn elements(datum: &Datum, place: impl Fn(usize) -> Place) -> impl Iterator<Item = (Place, Number)> {
            datum.elements.iter().enumerate().map(move |(element, &number)| (place(element), number))
        }
        let printed = self.printed.iter().enumerate().map(|(position, &number)| (Place::Printed(position), number));
        let arguments = self.calls.iter().enumerate().flat_map(|(call, made)| {
            made.arguments.iter().enumerate().flat_map(move |(argument, datum)| {
                elements(datum, move |element| Place::CallArgument { call, argument, element })
            })
        });
        let results = self.results().iter().enumerate();
        let results =
            results.flat_map(|(result, datum)| elements(datum, move |element| Place::Result { result, element }));
        let buffers = self.buffers.iter().filter_map(|buffer| Some((buffer.argument, buffer.contents.as_ref()?)));
        let buffers =
            buffers.flat_map(|(argument, datum)| elements(datum, move |element| Place::Buffer { argument, element }));
        printed.chain(arguments).chain(results).chain(buffers)
    }

    /// The same, with each finite float allowing those that are this near.
    pub(crate) fn within(mut self, tolerance: Tolerance) -> Self {
        if tolerance == Tolerance::default() {
            return self;
        }
        let results = if let End::Returned(results) = &mut self.end { &mut results[..] } else { &mut [] };
        let arguments = self.calls.iter_mut().flat_map(|call| &mut call.arguments);
        let buffers = self.buffers.iter_mut().flat_map(|buffer| &mut buffer.contents);
        let data = results.iter_mut().chain(arguments).chain(buffers);
        for number in data.flat_map(|datum| &mut datum.elements).chain(&mut self.printed) {
            let (center, radius) = match *number {
                Number::Float(center) if center.is_finite() => (center, 0.0),
                Number::Near(center, radius) => (center, radius),
                _ => continue,
            };
            *number = Number::Near(center, radius + tolerance.absolute + tolerance.relative * center.abs());
        }
        self
    }

    pub fn buffer(&self, argument: usize) -> Option<&Datum> {
        self.buffers.iter().find(|buffer| buffer.argument == argument)?.contents.as_ref()
    }

    pub fn number_at(&self, place: Place) -> Option<Number> {
        let (numbers, position) = match place {
            Place::Printed(position) => (&self.printed, position),
            Place::Result { result, element } => (&self.results().get(result)?.elements, element),
            Place::Buffer { argument, element } => (&self.buffer(argument)?.elements, element),
            Place::CallArgument { call, argument, element } => {
                (&self.calls.get(call)?.arguments.get(argument)?.elements, element)
            }
        };
        numbers.get(position).copied()
    }

    /// Whether the IR leaves the number at this place open.
    pub fn is_open_at(&self, place: Place) -> bool {
        self.number_at(place) == Some(Number::Unspecified)
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Printed(position) => write!(f, "number {} of the output", position + 1),
            Self::Result { result, .. } => write!(f, "result {}", result + 1),
            Self::Buffer { argument, .. } => write!(f, "the buffer of argument {}", argument + 1),
            Self::CallArgument { call, .. } => write!(f, "an argument of external call {}", call + 1),
        }
    }
}
