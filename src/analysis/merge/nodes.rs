//! The nodes that must report, named as Slurm names them: `gpu[01-04,07],cpu1`.

use std::collections::{BTreeSet, HashSet};
use std::str::FromStr;

const MAX_NODES: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct NodeList(pub Vec<String>);

#[derive(Debug, thiserror::Error)]
pub enum NodeListError {
    #[error("`{0}` {1}")]
    Pattern(String, &'static str),
    #[error("it names no node")]
    Empty,
}

impl FromStr for NodeList {
    type Err = NodeListError;

    /// Names are parted by commas or white space. `#` begins a comment.
    fn from_str(text: &str) -> Result<Self, NodeListError> {
        let mut names = Vec::new();
        for line in text.lines().filter_map(|line| line.split('#').next()) {
            let mut in_brackets = false;
            let parts = |character: char| {
                in_brackets = character == '[' || (in_brackets && character != ']');
                !in_brackets && (character == ',' || character.is_whitespace())
            };
            for pattern in line.split(parts).filter(|pattern| !pattern.is_empty()) {
                expand("", pattern, &mut names).map_err(|why| NodeListError::Pattern(pattern.into(), why))?;
            }
        }
        if names.is_empty() { Err(NodeListError::Empty) } else { Ok(Self(names)) }
    }
}

fn expand(start: &str, rest: &str, names: &mut Vec<String>) -> Result<(), &'static str> {
    const MALFORMED: &str = "is neither a name nor a list such as gpu[01-04,07]";
    let Some((before, rest)) = rest.split_once('[') else {
        names.push(format!("{start}{rest}"));
        return match () {
            () if rest.contains(']') => Err(MALFORMED),
            () if names.len() > MAX_NODES => Err("makes more than a million names"),
            () => Ok(()),
        };
    };
    let (ranges, after) = rest.split_once(']').filter(|_| start.len() < 255).ok_or(MALFORMED)?;
    for range in ranges.split(',').map(str::trim) {
        let (first, last) = range.split_once('-').unwrap_or((range, range));
        let numbers = first.parse::<u64>().ok().zip(last.parse::<u64>().ok()).filter(|(first, last)| first <= last);
        let ((from, to), width) = (numbers.ok_or(MALFORMED)?, first.len());
        (from..=to).try_for_each(|number| expand(&format!("{start}{before}{number:0width$}"), after, names))?;
    }
    Ok(())
}

/// The expected nodes that are not among the hosts. A name with no domain matches one with any.
pub fn absent<'a>(expected: &'a [String], hosts: impl Iterator<Item = &'a str>) -> impl Iterator<Item = &'a String> {
    let short = |name: &str| name.split('.').next().unwrap_or_default().to_string();
    let hosts: HashSet<_> = hosts.map(str::to_lowercase).collect();
    let short_hosts: HashSet<_> = hosts.iter().map(|host| short(host)).collect();
    BTreeSet::from_iter(expected).into_iter().filter(move |name| {
        let name = name.to_lowercase();
        !(hosts.contains(&name) || short_hosts.contains(&name) || hosts.contains(&short(&name)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lists_expand_as_slurms_do() {
        let names = |text: &str| text.parse::<NodeList>().map(|list| list.0.join(" "));
        assert_eq!(
            names("gpu[08-10,7],cpu1 # spare\n\nr[1-2]n[0,5].lab").unwrap(),
            "gpu08 gpu09 gpu10 gpu7 cpu1 r1n0.lab r1n5.lab r2n0.lab r2n5.lab"
        );
        assert!(
            ["", "# none", "a[", "a]", "a[2-1]", "a[x]", "a[]", "a[0-99999999999]"]
                .iter()
                .all(|text| names(text).is_err())
        );
    }

    #[test]
    fn a_domain_counts_only_where_both_names_have_one() {
        let expected = ["a", "B.lab", "c.lab", "d"].map(String::from);
        let absent: Vec<_> = absent(&expected, ["a.lab", "b", "c.prod", "dd"].into_iter()).collect();
        assert_eq!(absent, ["c.lab", "d"]);
    }
}
