//! Hands each record of a log to its format's reader, and keeps the records that take several lines.

use super::amd_tests::TestFile;
use super::inductor::Autotune;
use super::marks::{RecordFinder, RecordKind, looks_like_a_call};
use super::table::Table;
use super::wrapped::{OpenRecord, is_closed};
use super::{RecordError, RecordResult, UnreadCall};
use super::{amd_bench, amd_profile, cublas, lt, mkl, onednn, rocblas_trace, torch_error, tunable};
use crate::tools::import::text::Line;

pub struct Reader<'a> {
    /// Takes each call, with the number of the line where it began.
    report: &'a mut dyn FnMut(u64, RecordResult),
    marks: RecordFinder,
    open: Option<OpenRecord>,
    cublas: cublas::Parser,
    autotune: Option<Autotune>,
    tests: Option<TestFile>,
    table: Option<Table>,
    rocblas_allows_xf32: bool,
}

impl<'a> Reader<'a> {
    pub fn new(report: &'a mut dyn FnMut(u64, RecordResult)) -> Self {
        let (marks, cublas) = (RecordFinder::new(), cublas::Parser::default());
        Self { report, marks, open: None, cublas, autotune: None, tests: None, table: None, rocblas_allows_xf32: false }
    }

    pub fn read(&mut self, line: &Line) {
        let (text, number) = (&*line.text, line.number);
        // Between the two characters of a CRLF.
        if text.is_empty() {
            return;
        }
        let marks = self.marks.find(text);
        if line.too_long {
            self.close(None);
            let why = RecordError::Malformed("the line is longer than 1 MiB");
            return (self.report)(number, Err(UnreadCall { count: u64::from(!marks.is_empty()), ..why.into() }));
        }
        if marks.is_empty() && self.open.as_mut().is_some_and(|open| open.add(text)) {
            if self.open.as_ref().is_some_and(OpenRecord::is_closed) {
                self.close(None);
            }
            return;
        }
        let is_number = text.parse::<u64>().is_ok();
        self.close(is_number.then_some("a number alone on the line after a command is taken as no part of it"));
        if marks.iter().all(|(_, syntax)| *syntax == RecordKind::Profile)
            && self.tests.as_mut().is_some_and(|it| it.add(text))
        {
            return;
        }
        self.close_tests();
        if marks.is_empty() {
            return self.unmarked(text, number);
        }
        // A table's cells may name routines and tools.
        if let Some(row @ Ok(_)) = self.table.as_ref().and_then(|table| table.row(text)) {
            return (self.report)(number, row);
        }
        for (index, &(start, syntax)) in marks.iter().enumerate() {
            // The rest of a TunableOp row may say the same again, as hipBLASLt would.
            if syntax == RecordKind::TunableOp {
                return self.record(syntax, number, "", text, None);
            }
            let (margin, next) = (if index == 0 { &text[..start] } else { "" }, marks.get(index + 1));
            let record = &text[start..next.map_or(text.len(), |(next, _)| *next)];
            if next.is_some() || is_closed(syntax, record) {
                self.record(syntax, number, margin, record, None);
            } else if line.ended {
                self.open = Some(OpenRecord::new(syntax, number, margin, record, text.chars().count()));
            } else {
                self.record(syntax, number, margin, record, Some("the last line has no line end: taken to be whole"));
            }
        }
    }

    /// Reports the calls that the log ends in the middle of.
    pub fn finish(mut self) {
        self.close(None);
        self.close_tests();
        self.close_autotune();
        if let Some((began, unread)) = self.cublas.abandon() {
            (self.report)(began, Err(unread));
        }
    }

    fn unmarked(&mut self, text: &str, number: u64) {
        let is_taken = self.autotune.as_mut().is_some_and(|autotune| autotune.add(text));
        if !is_taken || self.autotune.as_ref().is_some_and(Autotune::is_whole) {
            self.close_autotune();
        }
        if is_taken {
            return;
        }
        if let Some(tests) = TestFile::begin(text, number) {
            self.tests = Some(tests);
        } else if looks_like_a_call(text) {
            let why = RecordError::Malformed("the line has a GEMM call's arguments, but not the beginning of a record");
            (self.report)(number, Err(why.into()));
        } else if let Some(row) = self.table.as_ref().and_then(|table| table.row(text)) {
            (self.report)(number, row);
        } else if let Some(table) = Table::begin(text) {
            self.table = Some(table);
        }
    }

    fn close(&mut self, doubt: Option<&'static str>) {
        if let Some(open) = self.open.take() {
            self.record(open.syntax, open.began, &open.margin, open.text(), doubt);
        }
    }

    fn close_tests(&mut self) {
        if let Some(tests) = self.tests.take() {
            let began = tests.began;
            tests.read().into_iter().for_each(|record| (self.report)(began, record));
        }
    }

    fn close_autotune(&mut self) {
        if let Some(autotune) = self.autotune.take() {
            (self.report)(autotune.began, autotune.read().map_err(Into::into));
        }
    }

    /// `doubt` says why a bench command may be truncated. Other formats have a terminator, so it is ignored for them.
    fn record(&mut self, syntax: RecordKind, number: u64, margin: &str, text: &str, doubt: Option<&'static str>) {
        // A table ends where a log begins.
        self.table = None;
        let reading = match syntax {
            RecordKind::Lt => lt::read(text),
            RecordKind::Mkl => mkl::read(text),
            RecordKind::OneDnn => onednn::read(text),
            RecordKind::RocblasBench => amd_bench::read_rocblas(text),
            RecordKind::HipblasLtBench => amd_bench::read_hipblaslt(text),
            RecordKind::Profile => amd_profile::read(text),
            RecordKind::TunableOp => tunable::read(text),
            RecordKind::TorchError => torch_error::read(text),
            RecordKind::RocblasTrace => {
                self.rocblas_allows_xf32 = rocblas_trace::sets_xf32(text).unwrap_or(self.rocblas_allows_xf32);
                rocblas_trace::read(text)
            }
            RecordKind::Autotune => {
                let is_mixed = self.autotune.is_some();
                self.close_autotune();
                self.autotune = Autotune::begin(text, number);
                return self.autotune.iter_mut().for_each(|autotune| autotune.is_mixed = is_mixed);
            }
            RecordKind::CublasHeader => {
                self.cublas.abandon().into_iter().for_each(|(began, unread)| (self.report)(began, Err(unread)));
                return self.cublas.begin(text, number);
            }
            RecordKind::CublasBody => {
                return self.cublas.add(text, number).into_iter().for_each(|(began, it)| (self.report)(began, it));
            }
        };
        let repeats = count_of_uniq(margin, syntax);
        match reading {
            Ok(None) => {}
            Ok(Some(mut found)) => {
                if syntax == RecordKind::RocblasTrace && self.rocblas_allows_xf32 {
                    found.call.allow_tf32();
                    found.assume([(true, "rocBLAS's trace names no handles: a math mode is taken to hold for all")]);
                }
                found.count = found.count.map(|count| count.saturating_mul(repeats.unwrap_or(1)));
                found.assume([(repeats.is_some(), "the number before a call is its count, from `uniq -c`")]);
                found.assumed.extend(doubt.filter(|_| syntax.is_command()).map(Into::into));
                if let Some(why) = found.lacks.take() {
                    (self.report)(number, Err(UnreadCall { count: repeats.unwrap_or(1), ..why.into() }));
                }
                (self.report)(number, Ok(found));
            }
            Err(why) => {
                let (partial, calls) = match syntax {
                    RecordKind::Lt => (lt::partial(text), None),
                    RecordKind::RocblasBench | RecordKind::HipblasLtBench => (amd_bench::partial(text), None),
                    RecordKind::RocblasTrace => (rocblas_trace::partial(text), None),
                    RecordKind::Profile => (amd_profile::partial(text), amd_profile::calls(text)),
                    _ => (None, None),
                };
                (self.report)(number, Err(UnreadCall { why, count: calls.or(repeats).unwrap_or(1), partial }));
            }
        }
    }
}

/// Logs are commonly passed around as the output of `sort | uniq -c`. A number without uniq's padding is more likely
/// a process's rank, unless it comes before a bench command.
fn count_of_uniq(margin: &str, syntax: RecordKind) -> Option<u64> {
    // After the number comes the beginning of the record's first word: a path, or `one` of `onednn`.
    let (padded, _) = margin.rsplit_once(' ')?;
    let count = padded.trim().parse::<u32>().ok().filter(|count| (1..1_000_000_000).contains(count))?;
    (syntax.is_command() || (padded.starts_with(' ') && padded.len() == 7)).then_some(count.into())
}
