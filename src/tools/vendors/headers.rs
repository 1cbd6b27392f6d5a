//! Compares a profile's numbers and argument lists with the library's header, by having the host's compiler print them.

use super::names;
use crate::harness::contact::Fact;
use crate::vendor::{CType, CallStyle, Entry, Profile};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::{Command, Output};

pub struct Comparison {
    pub subject: String,
    pub agreement: Agreement,
}

pub enum Agreement {
    /// With the header's name for it.
    Same(String),
    /// With what the header has.
    Differs(String),
    NotFound,
}

#[derive(Debug, thiserror::Error)]
pub enum HeaderError {
    #[error("no `include` folder near the library has {0}; set `find.header` in the profile to name another header")]
    NotInstalled(String),
    #[error("the C++ compiler cannot be run: {0}; set CXX to name another compiler")]
    NoCompiler(#[from] std::io::Error),
    #[error("the header does not compile; set CPATH to add include folders\n{0}")]
    DoesNotCompile(String),
}

/// `show` prints a number, or for each parameter of a function `p` if it is a pointer, and otherwise its size.
const OPENING: &str = r#"#include <cstddef>
#include <cstdio>
#include <type_traits>
void show(long long number) { printf("%lld\n", number); }
template <class R, class... A> void show(R (*)(A...)) { (putchar(std::is_pointer_v<A> ? 'p' : '0' + sizeof(A)), ...), puts(""); }
int main() {
"#;

/// What the profile says, and the expressions of which one must print that.
struct Claim {
    subject: String,
    value: String,
    expressions: Vec<String>,
    kind: ClaimKind,
}

#[derive(Clone, Copy, PartialEq)]
enum ClaimKind {
    Constant,
    /// The sizes of an entry point's parameters.
    Prototype,
}

/// `symbols` has the exported name of each entry.
pub fn compare(
    profile: &Profile,
    library: &Path,
    symbols: &[Option<String>],
    int_bits: u32,
) -> Result<(PathBuf, Vec<Comparison>), HeaderError> {
    let compiler = Compiler::find(profile, library)?;
    let text = compiler.run("", &["-E", "-dD"]).and_then(succeeded)?;
    let identifiers: BTreeSet<_> = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').collect();

    // An Lt API has no math modes: those numbers only say what it can be asked for.
    let is_number = |fact: &Fact| {
        fact.table != "symbols" && (fact.table != "math" || profile.call_style() != CallStyle::Descriptors)
    };
    let constants = Fact::all_of(profile).into_iter().filter(is_number).map(|fact| Claim {
        subject: fact.to_string(),
        expressions: names::expressions(&fact, &identifiers),
        value: fact.value,
        kind: ClaimKind::Constant,
    });
    let entries = profile.entries.iter().zip(symbols).filter_map(|(entry, symbol)| Some((entry, symbol.as_ref()?)));
    let entries = entries.map(|(entry, symbol)| Claim {
        subject: format!("`{symbol}` as `{}`", entry.call),
        value: parameter_sizes(entry, int_bits),
        expressions: vec![format!("decltype(&{symbol}){{}}")],
        kind: ClaimKind::Prototype,
    });
    let claims: Vec<_> = constants.chain(entries).collect();
    let values = compiler.evaluate(claims.iter().flat_map(|claim| &claim.expressions).collect())?;

    let judge = |Claim { subject, value, expressions, kind }: &Claim| {
        let found: Vec<_> = values.iter().filter(|(expression, _)| expressions.contains(expression)).collect();
        let is_entry = *kind == ClaimKind::Prototype;
        let agreement = match (found.iter().find(|(_, its)| its == value), found.first()) {
            (Some(_), _) if is_entry => Agreement::Same("as declared".into()),
            (Some((expression, _)), _) => Agreement::Same((*expression).clone()),
            (None, Some((_, its))) if is_entry => {
                Agreement::Differs(format!("its parameters are {its} and not {value} (p is a pointer, a digit a size)"))
            }
            (None, Some((expression, its))) => Agreement::Differs(format!("{expression} is {its}")),
            (None, None) => Agreement::NotFound,
        };
        Comparison { subject: subject.clone(), agreement }
    };
    Ok((compiler.header.clone(), claims.iter().map(judge).collect()))
}

fn parameter_sizes(entry: &Entry, int_bits: u32) -> String {
    let size = |(.., c_type): &(_, _, CType)| match c_type {
        CType::Size if entry.int_bits.unwrap_or(int_bits) == 64 => '8',
        CType::Int | CType::Size | CType::Float => '4',
        CType::Long => '8',
        CType::Byte | CType::Char => '1',
        _ => 'p',
    };
    entry.call.parameters().iter().map(size).collect()
}

fn succeeded(output: Output) -> Result<String, HeaderError> {
    if output.status.success() {
        return Ok(String::from_utf8_lossy(&output.stdout).into());
    }
    let printed = String::from_utf8_lossy(&output.stderr);
    Err(HeaderError::DoesNotCompile(
        printed.lines().filter(|line| line.contains("error")).take(3).collect::<Vec<_>>().join("\n"),
    ))
}

struct Compiler {
    header: PathBuf,
    include: PathBuf,
    scratch: tempfile::TempDir,
}

impl Compiler {
    /// libmublas.so has mublas.h or mublas/mublas.h, unless the profile names its header.
    fn find(profile: &Profile, library: &Path) -> Result<Self, HeaderError> {
        let file = library.file_name().unwrap_or_default().to_string_lossy();
        let stem = file.trim_start_matches("lib").split('.').next().unwrap_or_default();
        let named = profile.find.as_ref().and_then(|find| find.header.clone());
        let names = named.map_or_else(|| vec![format!("{stem}/{stem}.h"), format!("{stem}.h")], |name| vec![name]);
        let folders = library.ancestors().skip(2).take(2).map(|root| root.join("include"));
        let mut places =
            folders.flat_map(|include| names.iter().map(move |name| (include.join(name), include.clone())));
        let (header, include) =
            places.find(|(header, _)| header.is_file()).ok_or(HeaderError::NotInstalled(names.join(" or ")))?;
        Ok(Self { header, include, scratch: tempfile::tempdir()? })
    }

    fn run(&self, source: &str, flags: &[&str]) -> Result<Output, HeaderError> {
        std::fs::write(self.scratch.path().join("probe.cpp"), source)?;
        let mut command = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
        command.current_dir(self.scratch.path()).args(["-std=c++17", "-w", "-D__HIP_PLATFORM_AMD__", "probe.cpp"]);
        command
            .args(flags)
            .arg("-I")
            .arg(std::path::absolute(&self.include)?)
            .arg("-include")
            .arg(std::path::absolute(&self.header)?);
        Ok(command.env("LC_ALL", "C").output()?)
    }

    /// Leaves out what does not compile: a function that is not declared or is overloaded, or a name that is no number.
    fn evaluate<'a>(&self, mut expressions: Vec<&'a String>) -> Result<Vec<(&'a String, String)>, HeaderError> {
        loop {
            let lines: String = expressions.iter().map(|expression| format!("show({expression});\n")).collect();
            let output = self.run(&format!("{OPENING}{lines}}}\n"), &["-o", "probe"])?;
            let (printed, before, mut line) =
                (String::from_utf8_lossy(&output.stderr), expressions.len(), OPENING.lines().count());
            expressions.retain(|_| {
                line += 1;
                output.status.success() || !printed.contains(&format!("probe.cpp:{line}:"))
            });
            if expressions.len() == before {
                succeeded(output)?;
                let values = succeeded(Command::new(self.scratch.path().join("probe")).output()?)?;
                return Ok(expressions.into_iter().zip(values.lines().map(String::from)).collect());
            }
        }
    }
}
